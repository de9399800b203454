// Where each tensor came from.
#pragma once

#include "graft/model.h"

#include <llvm/ADT/DenseMap.h>

namespace graft::quant {

/// A graph of its own, from each value to those that it was made from or stands for. A change adds an edge,
/// and paths are followed only when somebody asks.
class Trace final : public Extension {
public:
  struct Origin {
    std::string name;
    /// What was done to the original, first step first, as JSON objects. None for a copy.
    std::vector<std::string> steps;
  };

  Trace() = default;
  /// The values that the model has now are the originals.
  explicit Trace(const Model& model);

  std::vector<Origin> originsOf(const Value& value) const;
  void markStacked(Value& stack, std::span<Value* const> parts);

  void valueReplaced(Value& old, Value& replacement) override;
  void valueDerived(Value& derived, Value& origin, const Derivation& how) override;
  void nodeFolded(Node& node, std::span<Value* const> constants) override;
  std::unique_ptr<Extension> cloneFor(Model& clone,
                                      FunctionRef<Value*(const Value&)> counterpart) const override;

private:
  struct Edge {
    size_t source;
    std::string step;
  };
  struct Record {
    /// Empty unless the value is an original.
    std::string name;
    std::vector<Edge> edges;
  };

  size_t recordOf(const Value& value);
  void link(const Value& value, const Value& source, std::string step);

  std::vector<Record> records_;
  llvm::DenseMap<const Value*, size_t> positions_;
};

} // namespace graft::quant
