// Graft's IR over a host's graph.
#pragma once

#include "runtime/host/ledger.h"

namespace graft::host {

class Mirror {
public:
  Mirror(Host& host, std::vector<OpsetImport> opsets);

  Status describe(Handle graph);
  /// The node whose result `diagnostic` names first, or null.
  Handle subjectOf(const Diagnostic& diagnostic) const;

  std::unique_ptr<Model> model = std::make_unique<Model>();
  Original original;

private:
  friend class Description;

  void describe(Handle handle, Graph& graph);
  void fail(Status status) { status_ = status_ ? std::move(status) : status_; }
  Position addNode(Handle node, Handles inputs);
  void define(Handle handle, Value& value);
  Value& addInput(Handle handle, Graph& graph);
  Value* find(Handle handle, const Graph& reader);
  /// With a token, it also reads the last token and gives the next.
  Node& append(Handle handle, Graph& graph, const OperatorName& name, Handles inputs, Handles outputs,
               std::vector<Attribute> attributes, bool hasToken);

  Host& host_;
  /// It joins the model once that is described.
  std::unique_ptr<Ledger> ledger_ = std::make_unique<Ledger>();
  llvm::DenseMap<Handle, Value*> values_;
  /// The index of the graph that is being described.
  uint32_t current_ = 0;
  /// Foreign nodes hand a token on, and the last one is an output. That keeps them, and keeps them in order.
  Value* token_ = nullptr;
  Status status_;
};

} // namespace graft::host
