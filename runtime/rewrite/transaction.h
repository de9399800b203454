#pragma once

#include "runtime/rewrite/argument.h"

#include <functional>

namespace graft {
class PassContext;
}

namespace graft::rewrite {

/// Why a transaction was dropped.
struct Refusal {
  enum class Kind : uint8_t {
    None,
    /// A new node is not legal at this opset or element type, or a type cannot hold a number.
    Illegal,
    /// The operands of a new node, or a result and what it replaces, contradict each other. The rule is
    /// wrong.
    Contradiction,
    /// A node outside the match uses an inner result.
    SharedResult,
    /// It would close a cycle, repeat a random operator, lose an encoding, or change nothing.
    Unsafe,
  };
  Kind kind = Kind::None;
  /// For `--explain` and `graft check`: "also used by node 'x'".
  std::string reason;
  /// For SharedResult, the matched node whose result it is.
  const Node* node = nullptr;
};

struct MatchedNode {
  Node* node;
  /// Under `shared`: others may use its results.
  bool shared = false;
};

struct Replacement {
  Value* old;
  Value* with;
  /// If new nodes compute `with` from `old`, they go on reading it, and only its other readers change.
  /// Without this, that is a cycle.
  bool readsTarget = false;
};

/// A subgraph for an attribute of a new node.
struct GraphArgument {
  std::string_view name;
  /// One of the model's, which is handed on.
  Graph* existing = nullptr;
  /// Otherwise this builds its results, or fails, while the transaction is in the subgraph. `resultTypes`
  /// are for numbers among the first results.
  std::function<std::optional<std::vector<Value*>>(std::span<Value* const> inputs,
                                                   std::span<const ElementType> resultTypes)>
      build;
  /// For an operator outside ONNX, which does not say how many inputs it gives.
  size_t inputCount = 0;
};

/// Who makes a rewrite, which decides what the target lets it build.
struct Author {
  /// Empty for a pattern that is written in C++.
  std::string_view set;
  /// What a lowering builds has been judged by the search.
  bool isLowering = false;
};

/// A call of an operator, in the signature that the rule is written against.
struct OpCall {
  /// One of ONNX's schemas, or the signature of a declared operator, whose `sinceVersion` is the opset to
  /// import.
  const OpSchema* written;
  /// Absent ones are left out. Where a name comes twice the first wins, so explicit arguments go before
  /// `**rest`; but a variadic input takes them all, in order, so that numbers can stand among its values.
  std::span<const NamedArgument> arguments;
  /// Nothing means as many as `split` or `num_outputs` say, and without those, one.
  std::optional<size_t> outputCount = 1;
  /// The element type of the result that this call replaces, if it does: it types numbers when nothing else
  /// does.
  ElementType resultType = ElementType::Undefined;
  /// The rule names its opsets, and so answers itself for an operator whose meaning has changed.
  bool acrossMeanings = false;
  /// For a declared operator with a body: builds the body in the same transaction, for the shapes of its
  /// results.
  FunctionRef<std::optional<std::vector<Value*>>(std::span<Value* const> inputs)> buildBody;
  /// With these, an operator of ONNX has as many outputs as they give it.
  std::span<const GraphArgument> graphs;
};

/// One rewrite: nodes are built aside, validated, and then committed together or not at all. One object
/// serves many attempts in one model.
class Transaction {
public:
  Transaction(Model& model, PassContext& context);
  ~Transaction();

  /// Starts an attempt in `graph`, and drops what is left of the last one.
  void begin(Graph& graph);
  /// Where nodes are built: that graph, or a subgraph that is being built.
  Graph& graph() const;

  /// Builds a node in the form of the graph's opset, infers its shapes, and folds it if its operands are
  /// constant. Returns its outputs, valid until the next begin(). Empty if it is refused; see refusal(). A
  /// refused call does not spoil the attempt, and drafts that no replacement reaches are dropped.
  std::span<Value* const> build(const OpCall& call);
  /// The same for a node that is already in the form of the graph's opset. All its outputs are returned.
  std::span<Value* const> build(const OperatorName& name, std::span<Value* const> inputs,
                                std::vector<Attribute> attributes = {}, size_t outputCount = 1);
  /// The same for a draft of graph(). A node without a schema is taken as it is.
  std::span<Value* const> add(Node& draft, bool folds = true);
  /// add() for a draft that lacks these subgraphs.
  std::span<Value* const> add(Node& draft, std::span<const GraphArgument> graphs);
  /// Builds the nodes of a subgraph of the model anew, with a value for each input, and gives its results.
  std::optional<std::vector<Value*>> inlineGraph(const Graph& source, std::span<Value* const> inputs);
  Value& constant(Tensor tensor);
  /// The constant that `value` comes to, DequantizeLinear included and whatever its size. Null if it is
  /// refused.
  Value* fold(Value& value);
  /// Every node that the attempt has built.
  std::span<Node* const> drafts() const;

  /// Validates, and then inserts the drafts that the replacements need, moves the uses, and erases what is
  /// left dead. `matched` may repeat nodes. On false the model is untouched, refusal() says why, and the
  /// attempt may go on with another match.
  bool commit(std::span<const MatchedNode> matched, std::span<const Replacement> replacements,
              Author author = {});

  /// After a commit: why a new node over constants was not folded, or "" if all were.
  const std::string& unfolded() const;

  /// Drops a rewrite as unsafe, for a reason of the caller's.
  void refuse(std::string reason, Refusal::Kind kind = Refusal::Kind::Unsafe);
  const Refusal& refusal() const;

private:
  class State;
  std::unique_ptr<State> state_;
};

} // namespace graft::rewrite
