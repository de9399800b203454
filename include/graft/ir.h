// Values, nodes and graphs.
//
// The model owns them all and frees none before it dies, so pointers stay valid and an erased node can still
// be asked isErased(). Every change goes through the methods here, which tell the model's listeners.
//
// A node starts as a draft: its inputs do not count it as a user, and no listener knows of it. Inserting it
// makes it real; a draft that is never inserted leaves no trace.
#pragma once

#include "graft/attribute.h"
#include "graft/detail/linked_range.h"

#include <array>

namespace graft {

class Function;
class Graph;
class Model;
class NameTable;
class Node;
class Value;

namespace detail {
/// Only a Model makes IR objects.
class ModelKey {
  friend class graft::Model;
  friend class graft::Graph;
  ModelKey() = default;
};

/// The nodes of one operator lie this far apart, each with its first result at this offset.
inline constexpr ptrdiff_t nodeStride = 384, nodeResultOffset = 272;

/// Starts to fetch the node at this address and its first result. There need not be one.
[[gnu::always_inline]] inline void prefetchNode(const void* address) {
  const auto* node = static_cast<const char*>(address);
  __builtin_prefetch(node);
  __builtin_prefetch(node + 64);
  __builtin_prefetch(node + nodeResultOffset);
  __builtin_prefetch(node + nodeResultOffset + 64);
}
} // namespace detail

/// A node's input or a graph's output. A node in a subgraph uses an outer value directly.
class Use {
public:
  Value* value() const { return value_; }
  /// Null for a graph's output.
  Node* user() const { return isGraphOutput_ ? nullptr : owner_.node; }
  bool isGraphOutput() const { return isGraphOutput_; }
  /// The position among the node's inputs or the graph's outputs.
  size_t index() const { return index_; }
  /// The graph that the user is in, or whose output this is.
  Graph& graph() const;
  /// The node of `graph` that is the user or holds it in a subgraph. Null for an output of `graph` itself.
  Node* userIn(const Graph& graph) const;

  /// Makes this use read `value`. Null omits a node's input.
  void set(Value* value);

  const Use* next() const { return next_; }
  Use* next() { return next_; }

private:
  friend class Graph;
  friend class Node;
  void link();
  void unlink();

  Value* value_ = nullptr;
  Use* next_ = nullptr;
  /// The first use points back at the last.
  Use* previous_ = nullptr;
  union {
    Node* node;
    Graph* graph;
  } owner_{};
  uint32_t index_ = 0;
  bool isGraphOutput_ = false;
};

/// A graph's input, an initializer, both, or a node's output.
class Value {
public:
  Value(detail::ModelKey, Graph& graph, uint32_t id) : id_(id), graph_(&graph) {}
  Value(const Value&) = delete;

  /// Dense and never reused within the model: an index for side tables.
  uint32_t id() const { return id_; }
  /// Empty on a draft that has not been named; it gets a fresh name when it joins its graph.
  std::string_view name() const { return name_; }
  /// The caller keeps names apart; see Model::uniqueName().
  void setName(std::string_view name);
  /// Takes over the name of `donor`, which gets a fresh one, as does any nested value that would now clash.
  void takeName(Value& donor);

  Graph& graph() const { return *graph_; }
  /// Null for inputs and initializers.
  Node* producer() const { return producer_; }
  size_t outputIndex() const { return outputIndex_; }

  bool isGraphInput() const { return isInput_; }
  bool isGraphOutput() const { return outputUseCount_ != 0; }
  bool isInitializer() const { return isInitializer_; }
  /// Whether it is part of its graph: neither a draft nor erased.
  bool isLive() const { return isLive_; }

  /// An initializer's dense data, even if it is only an input's default.
  const Tensor* initializer() const { return isInitializer_ && tensor_ ? &tensor_ : nullptr; }
  const SparseTensor* sparseInitializer() const { return sparse_.get(); }
  /// The value if it is known now: a Constant node's dense result, or an initializer that no caller can
  /// override. Before IR version 4 that is every initializer of the main graph.
  const Tensor* constant() const { return tensor_ && (!isInput_ || isFixedInput()) ? &tensor_ : nullptr; }

  /// The declared type, or null. It is saved as value_info.
  const Type* type() const { return type_.get(); }
  void setType(std::optional<Type> type);

  /// Oldest first. The use in hand may be redirected or removed during a loop, but no other.
  detail::LinkedRange<Use> uses() const { return {firstUse_}; }
  size_t useCount() const { return useCount_; }
  bool isUsed() const { return useCount_ != 0; }

private:
  friend class Graph;
  friend class NameTable;
  friend class Node;
  friend class Use;
  bool isFixedInput() const;
  void dropName();
  /// `name` is in the table, which already counts this value among its holders.
  void adoptName(std::string_view name);

  // What every pass reads comes first, to share a cache line.
  Node* producer_ = nullptr;
  Use* firstUse_ = nullptr;
  uint32_t id_;
  uint32_t useCount_ = 0;
  uint32_t outputUseCount_ = 0;
  uint32_t outputIndex_ = 0;
  bool isInput_ = false;
  bool isInitializer_ = false;
  bool isLive_ = false;
  /// A mark for Graph::initializers().
  bool isListed_ = false;
  /// It still shows a name that another value has taken; see NameTable::moveName().
  bool isNameGiven_ = false;
  Tensor tensor_;
  Graph* graph_;
  std::unique_ptr<const Type> type_;
  std::string_view name_;
  std::unique_ptr<const SparseTensor> sparse_;

public:
  /// Of its declaration as an input, output or value_info. An initializer's own are on its tensor.
  Notes notes;
};

/// What a node calls. The strings need only outlive the call that takes them.
struct OperatorName {
  OperatorName(Op op) : type(nameOf(op)), op(op) {}
  /// "ai.onnx" becomes "".
  OperatorName(std::string_view domain, std::string_view type, std::string_view overload = {});

  /// "Relu", "com.acme::Fused", "local::f:overload".
  std::string str() const;
  friend bool operator==(const OperatorName&, const OperatorName&) = default;

  std::string_view domain, type, overload;
  Op op = Op::Unknown;
};

class Node {
public:
  Node(detail::ModelKey, Graph& graph, uint32_t id, const OperatorName& name)
      : id_(id), graph_(&graph), operatorName_(&name) {}
  Node(const Node&) = delete;

  /// Dense and never reused within the model: an index for side tables.
  uint32_t id() const { return id_; }
  Graph& graph() const { return *graph_; }
  bool isLive() const { return state_ == State::Live; }
  bool isDraft() const { return state_ == State::Draft; }
  bool isErased() const { return state_ == State::Erased; }

  /// Op::Unknown outside the default domain, and where schema() is null.
  Op op() const { return op_; }
  bool is(Op op) const { return op_ == op; }
  /// At the opset in force here. Null for calls, and for opaque nodes: those of an unknown operator or opset,
  /// and those with an attribute that the schema lacks.
  const OpSchema* schema() const { return schema_; }
  /// Its strings live as long as the model.
  const OperatorName& operatorName() const { return *operatorName_; }
  /// The model's function that this node calls, or null.
  Function* callee() const;

  std::string_view name() const { return name_; }
  void setName(std::string_view name);

  /// Null stands for an omitted input.
  std::span<Value* const> inputs() const { return {inputs_, inputCount_}; }
  /// Null if it is omitted or past the end.
  Value* input(size_t position) const { return position < inputCount_ ? inputs_[position] : nullptr; }
  void setInput(size_t position, Value* value);
  /// Drops trailing inputs, or adds omitted ones.
  void resizeInputs(size_t count);

  /// Null stands for an omitted output.
  std::span<Value* const> outputs() const { return {outputs_, outputCount_}; }
  Value* output(size_t position = 0) const { return position < outputCount_ ? outputs_[position] : nullptr; }
  /// Leaves the position empty. Refused, with false, if the output is in use.
  bool omitOutput(size_t position);
  void dropTrailingOmittedOutputs();

  std::span<const Attribute> attributes() const {
    return attributes_ ? *attributes_ : std::span<const Attribute>();
  }
  const Attribute* attribute(std::string_view name) const;
  /// The attribute or else its schema's default. Nothing if there is neither, or if it is a reference.
  std::optional<int64_t> intAttribute(std::string_view name) const;
  std::optional<float> floatAttribute(std::string_view name) const;
  std::optional<std::string_view> stringAttribute(std::string_view name) const;
  std::optional<std::span<const int64_t>> intsAttribute(std::string_view name) const;
  bool hasReferenceAttribute() const;
  /// Adds or replaces. The node takes over the attribute's graphs, and those that it replaces are erased.
  void setAttribute(Attribute attribute);
  bool removeAttribute(std::string_view name);

  bool hasSubgraphs() const { return hasSubgraphs_; }
  std::vector<Graph*> subgraphs() const;

  /// Neighbours in the graph. On an erased node, they lead on to live ones near where it was.
  Node* next() const { return nearestLive(&Node::next_, detail::nodeStride); }
  Node* previous() const { return nearestLive(&Node::previous_, -detail::nodeStride); }
  /// O(1). Both are live in one graph.
  bool isBefore(const Node& other) const { return order_ < other.order_; }

  /// For diagnostics: "node 'n' (Add) in graph 'body' of node 'loop' (Loop)".
  std::string place() const;

private:
  friend class Graph;
  friend class Model;
  friend class Use;
  enum class State : uint8_t { Draft, Live, Erased };
  void resolveSchema();
  std::vector<Attribute>& ownAttributes();
  void attributesChanged();

  Node* nearestLive(Node* Node::* link, ptrdiff_t stride) const {
    Node* node = this->*link;
    while (node && node->isErased())
      node = node->*link;
    if (!node) return nullptr;
    // A walk over a large graph mostly waits for memory. It will soon come to the next node of this operator.
    __builtin_prefetch(node->*link);
    detail::prefetchNode(reinterpret_cast<const char*>(node) + stride);
    return node;
  }

  // What every pass reads comes first, to share a cache line.
  Node* next_ = nullptr;
  Op op_ = Op::Unknown;
  State state_ = State::Draft;
  bool hasSubgraphs_ = false;
  uint32_t id_;
  uint32_t inputCount_ = 0;
  uint32_t outputCount_ = 0;
  Value** inputs_ = nullptr;
  Value** outputs_ = &onlyOutput_;
  Value* onlyOutput_ = nullptr;
  Node* previous_ = nullptr;
  const OpSchema* schema_ = nullptr;
  Graph* graph_;
  /// Null for none. Nodes that were made alike share them until one is edited.
  std::shared_ptr<std::vector<Attribute>> attributes_;
  uint64_t order_ = 0;
  Use* uses_ = nullptr;
  const OperatorName* operatorName_;
  std::string_view name_;

public:
  Notes notes;
};

/// A model's main graph, a function's body, or a node's subgraph. Between passes, its nodes are in
/// topological order.
class Graph {
public:
  Graph(detail::ModelKey, Model& model, Function* function, Graph* parent)
      : model_(&model), function_(function), parent_(parent) {}
  Graph(const Graph&) = delete;

  Model& model() const { return *model_; }
  /// The function that this graph lies in, at any depth, or null.
  Function* function() const { return function_; }
  /// For a subgraph, the enclosing graph and the node that holds it; otherwise null.
  Graph* parent() const { return parent_; }
  Node* owner() const { return owner_; }
  /// Whether `other` is this graph or nested in it, and so can see its values.
  bool encloses(const Graph& other) const;
  /// The version in force here: the enclosing function's, else the model's. 0 if it is not imported.
  int64_t opset(std::string_view domain = {}) const;
  /// Imports `domain` where this graph looks for it, and into the model, unless it is there.
  void importOpset(std::string_view domain, int64_t version);
  /// For diagnostics; empty for the main graph.
  std::string place() const;

  /// A loop may insert and erase any node, the one in hand too. It will visit nodes inserted further on.
  detail::LiveRange<Node, &Node::next> nodes() const { return {first_}; }
  detail::LiveRange<Node, &Node::previous> reversedNodes() const { return {last_}; }
  Node* firstNode() const { return first_; }
  Node* lastNode() const { return last_; }
  size_t nodeCount() const { return nodeCount_; }
  /// Of its own nodes, those whose operatorName() has this operator.
  size_t nodeCount(Op op) const { return operatorCounts_[static_cast<size_t>(op)]; }
  bool mayHold(Op op) const { return nodeCount(op) != 0; }
  /// False if none of its own nodes has ever had a subgraph, which spares a search.
  bool mayHoldSubgraphs() const { return heldSubgraphs_; }

  std::span<Value* const> inputs() const { return inputs_; }
  std::span<Value* const> outputs() const { return outputs_; }
  /// Oldest first. It is a copy, so a loop may add and remove initializers.
  std::vector<Value*> initializers() const;

  Value& addInput(std::string_view name, std::optional<Type> type = std::nullopt);
  /// Lists an initializer among the inputs too.
  void addInput(Value& initializer);
  /// An initializer stays one. Any other input is erased: refused, with false, if it is in use.
  bool removeInput(Value& input);

  Value& addInitializer(std::string_view name, Tensor tensor);
  /// Gives an input of this graph a default, or an initializer other data.
  void setInitializer(Value& value, Tensor tensor);
  void setInitializer(Value& value, SparseTensor tensor);
  /// An input stays one, unless before IR version 4 it was listed only as a weight. Any other initializer is
  /// erased: refused, with false, if it is in use.
  bool removeInitializer(Value& initializer);
  /// Moves an initializer that is no input from another graph of the model to this one.
  void adoptInitializer(Value& initializer);

  /// A constant that joins the graph at its first use, in the form that is legal here: an initializer, or in
  /// a function a Constant node. Until then it is a draft. A name that it has been given by then is kept.
  Value& constant(Tensor tensor);

  void addOutput(Value& value);
  void setOutput(size_t position, Value& value);
  void removeOutput(size_t position);

  /// A draft with unnamed outputs.
  Node& createNode(const OperatorName& name, std::span<Value* const> inputs,
                   std::vector<Attribute> attributes = {}, size_t outputCount = 1);
  /// A draft with the operator, the attributes and the number of outputs of `other`, which is in the same
  /// function or main graph and has no subgraphs.
  Node& createNodeLike(const Node& other, std::span<Value* const> inputs);
  /// An empty graph for an attribute of one of this graph's nodes. Its nodes count as users of outer values
  /// from the moment they are inserted.
  Graph& createSubgraph();

  /// Inserts a draft of this graph, or moves a live node from any graph of the same function or main graph.
  /// A null `position` is the end.
  void insertBefore(Node* position, Node& node);
  void append(Node& node) { insertBefore(nullptr, node); }
  /// Erases a node with its subgraphs. Refused, with false, if one of its outputs is in use.
  bool erase(Node& node);

  std::string name;
  Notes notes;

private:
  friend class Model;
  friend class Node;
  friend class Use;
  /// In the pool, unless it has a `place`.
  Value& createValue(void* place = nullptr);
  Node& allocateNode(const OperatorName& interned, std::span<Value* const> inputs, size_t outputCount);
  void admit(Value& value, std::string_view nameHint);
  void admitConstant(Value& constant);
  void retire(Value& value);
  void linkBefore(Node* position, Node& node);
  void unlink(Node& node);
  void renumberFrom(Node& node);
  void discard(Node& node);
  void clear();

  Model* model_;
  Function* function_;
  Graph* parent_;
  Node* owner_ = nullptr;
  Node* first_ = nullptr;
  Node* last_ = nullptr;
  size_t nodeCount_ = 0;
  bool heldSubgraphs_ = false;
  std::vector<Value*> inputs_;
  std::vector<Value*> outputs_;
  std::vector<Use*> outputUses_;
  /// May hold values that have since left; see initializers().
  mutable std::vector<Value*> initializers_;
  std::array<uint32_t, opCount> operatorCounts_{};
};

} // namespace graft
