#pragma once

#include "runtime/io/declarations.h"
#include "runtime/ir/passive_extension.h"
#include "runtime/support/file.h"

#include <map>

namespace graft::io {

/// What a loaded model remembers of where it came from, for when it is saved.
class Origin : public PassiveExtension {
public:
  /// A value has one type in the IR, but a file may declare it again, and differently, as a graph's output.
  struct OutputDeclaration {
    std::optional<Type> type;
    Notes notes;
    /// The declaration lapses when the value's own type changes.
    std::optional<Type> typeOfValue;
  };

  std::unique_ptr<Extension> cloneFor(Model& clone,
                                      FunctionRef<Value*(const Value&)> counterpart) const override;

  /// Null unless the file declared `value` otherwise, as an output of `graph`, than the IR has it.
  const OutputDeclaration* outputDeclaration(const Graph& graph, const Value& value) const;
  /// Whether the model has not changed since it was loaded.
  bool isPristine(const Model& model) const { return revision == model.revision(); }

  std::optional<FileIdentity> modelFile;
  std::vector<FileIdentity> dataFiles;
  std::optional<uint64_t> revision;
  /// The sizes of those files. A clone has none.
  uint64_t modelBytes = 0, dataBytes = 0;
  /// How many nodes of the file the reader has merged into others.
  std::map<Op, int64_t> leftOut;
  /// The revision at which the reader left `cse{quick}` nothing to do.
  std::optional<uint64_t> mergedRevision;
  std::map<std::pair<const Graph*, const Value*>, OutputDeclaration> outputDeclarations;
};

/// The size of what the model was loaded from, with its external data.
std::optional<uint64_t> fileBytesOf(const Model& model);

} // namespace graft::io
