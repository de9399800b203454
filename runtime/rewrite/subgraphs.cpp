#include "runtime/rewrite/subgraphs.h"

#include "runtime/shape/tracker.h"
#include "runtime/support/text.h"

#include <llvm/Support/SaveAndRestore.h>

#include <array>

namespace graft::rewrite {
namespace {

using Kind = Refusal::Kind;

/// A Loop's body takes a counter and a condition before the state, and gives a condition before it.
constexpr size_t loopControls = 2;

/// Without the names of dims, which would claim that they are the sizes of those names elsewhere.
std::optional<Type> declarationOf(const Facts& facts) {
  if (facts.kind == Type::Kind::Unspecified || (facts.isTensor() && !isKnown(facts.elementType)))
    return std::nullopt;
  if (facts.contained) {
    const std::optional<Type> contained = declarationOf(*facts.contained);
    if (!contained) return std::nullopt;
    return Type{facts.kind, facts.elementType, std::nullopt, std::make_shared<const Type>(*contained)};
  }
  if (!facts.isTensor()) return std::nullopt;
  Type type = Type::tensor(facts.elementType);
  if (facts.hasRank) type.shape.emplace();
  for (const Dim dim : facts.dims)
    type.shape->push_back({dim.asStatic()});
  return type;
}

Type withoutShape(Type type) {
  type.shape.reset();
  if (type.contained) type.contained = std::make_shared<const Type>(withoutShape(*type.contained));
  return type;
}

bool differ(ElementType a, ElementType b) { return a != b && isKnown(a) && isKnown(b); }

/// Whether the body of `holder` is given what it would be given in `other`, as far as shapes go.
bool feedsAlike(const Node& holder, const Node& other, Shapes& shapes) {
  if (holder.operatorName() != other.operatorName() || holder.inputs().size() != other.inputs().size())
    return false;
  for (const std::string_view name : {"num_scan_inputs", "scan_input_axes"}) {
    const Attribute *mine = holder.attribute(name), *theirs = other.attribute(name);
    if (mine && theirs ? !mine->hasSamePayload(*theirs) : mine != theirs) return false;
  }
  for (size_t position = holder.is(Op::Loop) ? loopControls : 0; position < holder.inputs().size();
       ++position) {
    const Value *mine = holder.input(position), *theirs = other.input(position);
    if (mine == theirs) continue;
    if (!mine || !theirs) return false;
    const Facts &a = shapes.facts(*mine), &b = shapes.facts(*theirs);
    if (!a.hasRank || !b.hasRank || a.elementType != b.elementType || !std::ranges::equal(a.dims, b.dims))
      return false;
  }
  return true;
}

} // namespace

/// What an operator gives its subgraph.
struct Subgraphs::Signature {
  std::vector<const Facts*> inputs;
  /// So many inputs from `firstCarried` on are, after the first iteration, the results from the first on.
  size_t firstCarried = 0, carried = 0;
};

/// Copies the nodes of one subgraph, and of those in it, to where the transaction builds.
class Subgraphs::Copier {
public:
  /// Declared shapes hold only for what the original is given, so they are dropped unless `keepsShapes`.
  Copier(Subgraphs& owner, bool keepsShapes) : owner_(owner), keepsShapes_(keepsShapes) {}

  void map(const Value& original, Value* copy) { copies_[&original] = copy; }

  /// Nothing if one of them cannot be reached.
  std::optional<std::vector<Value*>> counterparts(std::span<Value* const> originals) {
    std::vector<Value*> values;
    for (Value* original : originals) {
      values.push_back(original ? owner_.reach(*copies_.lookup_or(original, original)) : nullptr);
      if (original && !values.back()) return std::nullopt;
    }
    return values;
  }

  /// A draft that nothing has checked or folded, or null.
  Node* copy(const Node& node) {
    const std::optional<std::vector<Value*>> inputs = counterparts(node.inputs());
    if (!inputs) return nullptr;
    std::vector<Attribute> attributes(node.attributes().begin(), node.attributes().end());
    for (Attribute& attribute : attributes) {
      std::vector<Graph*> graphs;
      for (const Graph* graph : attribute.graphs())
        if (!graphs.emplace_back(copy(*graph))) return nullptr;
      if (attribute.get<Graph*>())
        attribute.payload = graphs.front();
      else if (!graphs.empty())
        attribute.payload = std::move(graphs);
    }
    Node& draft =
        owner_.graph_->createNode(node.operatorName(), *inputs, std::move(attributes), node.outputs().size());
    for (size_t position = 0; position < node.outputs().size(); ++position) {
      if (const Value* output = node.output(position))
        adopt(*output, *draft.output(position), !node.schema());
      else
        draft.omitOutput(position);
    }
    draft.notes = node.notes;
    return &draft;
  }

  Graph* copy(const Graph& original) {
    Graph& graph = owner_.graph_->createSubgraph();
    const llvm::SaveAndRestore scope(owner_.graph_, &graph);
    graph.name = original.name;
    graph.notes = original.notes;
    for (const Value* input : original.inputs()) {
      if (input->isInitializer())
        return owner_.refuse(Kind::Illegal, concat("the input ", quote(input->name()), " has a default"));
      // ONNX Runtime gives a Loop's counter and condition the rank that they declare.
      const bool isControl = original.owner()->is(Op::Loop) && graph.inputs().size() < loopControls;
      std::optional<Type> type;
      if (input->type()) type = keepsShapes_ || isControl ? *input->type() : withoutShape(*input->type());
      Value& copied = graph.addInput(graph.model().uniqueName(input->name()), std::move(type));
      owner_.derive(copied, *input);
      map(*input, &copied);
    }
    for (const Node& node : original.nodes()) {
      Node* draft = copy(node);
      if (!draft) return nullptr;
      draft->setName(node.name());
    }
    const std::optional<std::vector<Value*>> results = counterparts(original.outputs());
    if (!results) return nullptr;
    for (const auto [result, declared] : llvm::zip(*results, original.outputs())) {
      Value* output = owner_.asOutput(*result);
      if (!output) return nullptr;
      declare(*output, *declared);
      graph.addOutput(*output);
    }
    return &graph;
  }

private:
  void declare(Value& copy, const Value& original) const {
    if (original.type()) copy.setType(keepsShapes_ ? *original.type() : withoutShape(*original.type()));
  }

  /// Only its declaration tells the element type of an unknown operator's result.
  void adopt(const Value& original, Value& copy, bool isOpaque) {
    if (keepsShapes_ || isOpaque) declare(copy, original);
    owner_.derive(copy, original);
    map(original, &copy);
  }

  Subgraphs& owner_;
  bool keepsShapes_;
  llvm::DenseMap<const Value*, Value*> copies_;
};

void Subgraphs::clear() {
  handedOn_.clear();
  originals_.clear();
  copied_.clear();
  constants_.clear();
}

std::nullptr_t Subgraphs::refuse(Kind kind, std::string reason) {
  refusal_ = {kind, std::move(reason)};
  return nullptr;
}

void Subgraphs::derive(Value& copy, const Value& original) {
  originals_[&copy] = &original;
  copied_.insert(&original);
  graph_->model().markDerived(copy, const_cast<Value&>(original));
}

const Node* Subgraphs::originalOf(const Node& copy) const {
  for (const Value* output : copy.outputs())
    if (const Value* original = output ? originalOf(*output) : nullptr) return original->producer();
  return nullptr;
}

Value* Subgraphs::reach(Value& value) {
  if (value.graph().encloses(*graph_)) return &value;
  if (!value.constant())
    return refuse(Kind::Unsafe, concat(quote(value.name()), " exists only inside ", value.graph().place()));
  Value*& copy = constants_[{&value, graph_}];
  if (!copy) derive(*(copy = &graph_->constant(*value.constant())), value);
  return copy;
}

/// A subgraph must compute each of its outputs, and each must be a value of its own.
Value* Subgraphs::asOutput(Value& result) {
  Value* value = reach(result);
  if (!value || (&value->graph() == graph_ && value->producer() && !value->isGraphOutput())) return value;
  const std::span<Value* const> copy =
      transaction_.add(graph_->createNode(Op::Identity, std::array{value}), /*folds=*/false);
  return copy.empty() ? nullptr : copy.front();
}

Subgraphs::Signature Subgraphs::signatureIn(const Node& holder, size_t inputCount) {
  shape::FactStore& store = shapes_.tracker().solver().store();
  const auto operand = [&](size_t position) {
    const Value* input = holder.input(position);
    if (!input) return &shape::FactStore::nothing;
    const Facts& facts = shapes_.facts(*input);
    return facts.isTensor() ? &store.tensor(facts.elementType, facts.shape()) : &store.typeOf(facts);
  };
  Signature signature;
  const size_t count = holder.inputs().size();
  if (holder.is(Op::Loop)) {
    signature = {{&store.tensor(ElementType::Int64, Dims()), &store.tensor(ElementType::Bool, Dims())}, 1};
    for (size_t position = loopControls; position < count; ++position)
      signature.inputs.push_back(operand(position));
    signature.carried = signature.inputs.size() - 1;
  } else if (holder.is(Op::Scan)) {
    // The first version had lengths, and a batch axis.
    const bool hasBatch = holder.schema()->sinceVersion < 9;
    for (size_t position = hasBatch ? 1 : 0; position < count; ++position)
      signature.inputs.push_back(hasBatch ? &store.typeOf(*operand(position)) : operand(position));
    const int64_t size = std::ssize(signature.inputs);
    signature.carried =
        size - std::clamp<int64_t>(holder.intAttribute("num_scan_inputs").value_or(0), 0, size);
    const auto axes = holder.intsAttribute("scan_input_axes").value_or(std::span<const int64_t>());
    for (const auto [index, input] : llvm::enumerate(llvm::drop_begin(signature.inputs, signature.carried))) {
      std::vector<Dim> dims(input->dims.begin(), input->dims.end());
      const int64_t axis = index < axes.size() ? axes[index] : 0, rank = std::ssize(dims);
      const bool isKnown = axis >= -rank && axis < rank && !holder.hasReferenceAttribute();
      if (isKnown) dims.erase(dims.begin() + (axis + rank) % rank);
      input = isKnown ? &store.tensor(input->elementType, Dims(dims)) : &store.typeOf(*input);
    }
  } else if (holder.is(Op::SequenceMap)) {
    for (size_t position = 0; position < count; ++position) {
      const Facts* item = shapes_.facts(*holder.input(position)).contained;
      signature.inputs.push_back(item ? item : operand(position));
    }
  } else if (!holder.is(Op::If)) {
    signature.inputs.assign(inputCount, &shape::FactStore::nothing);
  }
  return signature;
}

Graph* Subgraphs::buildOnce(const GraphArgument& argument, const Signature& signature,
                            std::span<const ElementType> resultTypes) {
  Graph& graph = graph_->createSubgraph();
  const llvm::SaveAndRestore scope(graph_, &graph);
  graph.name = argument.name;
  shape::Solver& solver = shapes_.tracker().solver();
  for (const Facts* facts : signature.inputs)
    solver.assign(
        graph.addInput(graph.model().uniqueName(concat(argument.name, "_input")), declarationOf(*facts)),
        &solver.store().nameUnknowns(*facts));
  const std::optional<std::vector<Value*>> results = argument.build(graph.inputs(), resultTypes);
  if (!results) return nullptr;
  for (Value* result : *results) {
    Value* output = asOutput(*result);
    if (!output) return nullptr;
    output->setType(declarationOf(shapes_.facts(*output)));
    graph.addOutput(*output);
  }
  return &graph;
}

/// The body is first built for the shapes that the state starts with. If it changes them, it is built again
/// for what they have in common, and at last for their element types alone.
Graph* Subgraphs::build(const Node& holder, const GraphArgument& argument,
                        std::span<const ElementType> resultTypes) {
  Signature signature = signatureIn(holder, argument.inputCount);
  const std::span<const Facts*> carried =
      std::span(signature.inputs).subspan(signature.firstCarried, signature.carried);
  std::vector<ElementType> carriedTypes;
  for (const Facts* facts : carried)
    carriedTypes.push_back(facts->elementType);

  shape::FactStore& store = shapes_.tracker().solver().store();
  constexpr int lastRound = 2;
  for (int round = 0;; ++round) {
    Graph* graph = buildOnce(argument, signature, carried.empty() ? resultTypes : carriedTypes);
    if (!graph) return nullptr;
    // ONNX Runtime needs the rank of the condition.
    if (holder.is(Op::Loop)) graph->inputs()[1]->setType(Type::tensor(ElementType::Bool, DeclaredShape()));
    bool holds = true;
    for (const auto [before, result] : llvm::zip(carried, graph->outputs())) {
      const Facts& common = store.either(*before, shapes_.facts(*result));
      if (!before->hasRank || (common.hasRank && std::ranges::equal(common.dims, before->dims))) continue;
      holds = false;
      before = &store.tensor(before->elementType, common.shape());
    }
    if (holds) return graph;
    if (round + 1 == lastRound)
      for (const Facts*& facts : carried)
        facts = &store.typeOf(*facts);
  }
}

Graph* Subgraphs::handOn(const Node& holder, Graph& original) {
  const bool isUnchanged = original.inputs().empty() || feedsAlike(holder, *original.owner(), shapes_);
  Graph* copy = Copier(*this, isUnchanged).copy(original);
  if (copy && isUnchanged) handedOn_.push_back({&original, copy});
  return copy;
}

bool Subgraphs::fits(const Node& holder, const Graph& graph) {
  const Signature signature = signatureIn(holder, graph.inputs().size());
  const auto misfit = [&](const auto&... pieces) {
    refuse(Kind::Contradiction, concat("the subgraph of the new ", holder.operatorName().str(), pieces...));
    return false;
  };
  if (graph.inputs().size() != signature.inputs.size())
    return misfit(" has ", counted(graph.inputs().size(), "input"), ", but is given ",
                  signature.inputs.size());
  const size_t least = std::max<size_t>(signature.carried, holder.is(Op::Loop) ? 2 : 1);
  if (graph.outputs().size() < least)
    return misfit(" has ", counted(graph.outputs().size(), "result"), ", but needs ", least);
  for (const auto [given, input] : llvm::zip(signature.inputs, graph.inputs()))
    if (input->type() && input->type()->isTensor() && differ(given->elementType, input->type()->elementType))
      return misfit(" takes ", nameOf(input->type()->elementType), ", but is given ",
                    nameOf(given->elementType));
  for (size_t index = 0; index < signature.carried; ++index) {
    const ElementType before = signature.inputs[signature.firstCarried + index]->elementType,
                      after = shapes_.elementType(*graph.outputs()[index]);
    if (differ(before, after)) return misfit(" gives ", nameOf(after), " where it takes ", nameOf(before));
  }
  return true;
}

bool Subgraphs::agree(const Graph& branch, const Graph& other) {
  const auto agrees = [&](const Value* a, const Value* b) {
    return !differ(shapes_.elementType(*a), shapes_.elementType(*b));
  };
  if (std::ranges::equal(branch.outputs(), other.outputs(), agrees)) return true;
  refuse(Kind::Contradiction,
         "the branches of the new If differ in the number or the types of their results");
  return false;
}

Node* Subgraphs::attach(const Node& draft, std::span<const GraphArgument> graphs, ElementType resultType) {
  std::vector<Attribute> attributes(draft.attributes().begin(), draft.attributes().end());
  std::vector<ElementType> resultTypes;
  if (draft.is(Op::If)) resultTypes = {resultType};
  const Graph* last = nullptr;
  for (const GraphArgument& argument : graphs) {
    Graph* graph =
        argument.existing ? handOn(draft, *argument.existing) : build(draft, argument, resultTypes);
    if (!graph || (draft.schema() && !fits(draft, *graph))) return nullptr;
    attributes.emplace_back(argument.name, graph);
    if (draft.is(Op::If)) {
      if (last && !agree(*graph, *last)) return nullptr;
      resultTypes.clear();
      for (const Value* output : graph->outputs())
        resultTypes.push_back(shapes_.elementType(*output));
    }
    last = graph;
  }
  const size_t outputCount =
      draft.schema() ? last->outputs().size() - (draft.is(Op::Loop) ? 1 : 0) : draft.outputs().size();
  Node& whole = graph_->createNode(draft.operatorName(), draft.inputs(), std::move(attributes), outputCount);
  // A Loop lists its controls even if they are omitted.
  if (whole.is(Op::Loop) && whole.inputs().size() < loopControls) whole.resizeInputs(loopControls);
  return &whole;
}

std::optional<std::vector<Value*>> Subgraphs::inlineGraph(const Graph& source,
                                                          std::span<Value* const> inputs) {
  Copier copier(*this, /*keepsShapes=*/false);
  const Model& model = graph_->model();
  for (const auto [input, given] : llvm::zip(source.inputs(), inputs)) {
    if (differ(shapes_.elementType(*input), shapes_.elementType(*given)))
      refuse(Kind::Contradiction, concat("the input ", quote(input->name()), " of the inlined graph is ",
                                         nameOf(shapes_.elementType(*input)), ", but is given ",
                                         nameOf(shapes_.elementType(*given))));
    else if (!model.allowsAbsorbing(*input) && !model.allowsReplacing(*input, *given))
      refuse(Kind::Unsafe, concat(quote(input->name()), " would lose its encoding"));
    else {
      copier.map(*input, given);
      continue;
    }
    return std::nullopt;
  }
  for (const Node& node : source.nodes()) {
    // reach() copies constants, once for all the times that a body is inlined.
    if (node.outputs().empty() || (node.is(Op::Constant) && node.output()->constant())) continue;
    Node* draft = copier.copy(node);
    const std::span<Value* const> outputs = draft ? transaction_.add(*draft) : std::span<Value* const>();
    if (outputs.empty()) return std::nullopt;
    for (const auto [original, copy] : llvm::zip(node.outputs(), outputs))
      if (original) copier.map(*original, copy);
  }
  return copier.counterparts(source.outputs());
}

} // namespace graft::rewrite
