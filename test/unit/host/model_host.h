// A host whose own IR is another Model, so that the edits can be checked with verify() and by running it.
#pragma once

#include "graft/host.h"

namespace graft::test {

/// Nodes of the domain "effect" are foreign.
class ModelHost final : public host::Host {
public:
  /// Its initializers become Constant nodes, so that their places count too.
  explicit ModelHost(Model& model);

  /// The outputs keep their names.
  Status run(const Pass& pass);

  void describe(host::Handle graph, host::Description& description) override;
  Type typeOf(host::Handle value) override;
  void report(const Diagnostic& diagnostic, host::Handle node) override;
  Result<host::Added> addNode(const host::NewNode& node) override;
  Result<host::Added> addSubgraph(host::Handle owner, std::string_view attribute,
                                  std::span<const host::NewValue> inputs) override;
  void move(host::Handle node, host::Place place) override;
  void setInput(host::Handle node, size_t position, host::Handle value) override;
  void setOutput(host::Handle graph, size_t position, host::Handle value) override;
  void erase(host::Handle node) override;

  /// An operator that it refuses to add.
  std::string refused;
  /// A line for each edit and diagnostic, with nodes called by their first results: "add Gemm from p y".
  std::vector<std::string> log;

private:
  Model& model_;
};

} // namespace graft::test
