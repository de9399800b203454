// Makes nodes and inserts them at one place.
#pragma once

#include "graft/model.h"

#include <initializer_list>

namespace graft {

class Builder {
public:
  /// A node's inputs, in braces or from a container. Null omits one. It owns nothing, so use it only as an
  /// argument.
  class Inputs : public std::span<Value* const> {
  public:
    Inputs(std::initializer_list<Value*> values) : span(values.begin(), values.size()) {}
    Inputs(std::span<Value* const> values) : span(values) {}
    Inputs(const std::vector<Value*>& values) : span(values) {}
  };

  static Builder atEnd(Graph& graph) { return {graph, nullptr}; }
  /// `node` must stay live while the builder is in use.
  static Builder before(Node& node) { return {node.graph(), &node}; }
  /// The node that follows `node` must stay live while the builder is in use.
  static Builder after(Node& node) { return {node.graph(), node.next()}; }

  Graph& graph() const { return *graph_; }

  /// The node is not adapted to the opset; ask Graph::opset() where versions differ.
  Node& node(const OperatorName& name, Inputs inputs, std::vector<Attribute> attributes = {},
             size_t outputCount = 1) const;
  /// The result of a new node with one output: `builder.value(Op::Add, {x, builder.scalar(1.0F)})`.
  Value* value(const OperatorName& name, Inputs inputs, std::vector<Attribute> attributes = {}) const {
    return node(name, inputs, std::move(attributes)).output();
  }

  /// Constants join the graph at their first use, in the form that is legal there.
  Value* constant(Tensor tensor) const { return &graph_->constant(std::move(tensor)); }
  template <class T>
  Value* scalar(T element) const {
    return constant(Tensor::scalar(element));
  }
  /// An int64 tensor of rank 1.
  Value* list(std::span<const int64_t> elements) const { return constant(Tensor::list(elements)); }
  Value* list(std::initializer_list<int64_t> elements) const {
    return list({elements.begin(), elements.size()});
  }

private:
  Builder(Graph& graph, Node* position) : graph_(&graph), position_(position) {}

  Graph* graph_;
  Node* position_;
};

} // namespace graft
