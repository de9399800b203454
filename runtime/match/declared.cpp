#include "runtime/match/declared.h"

#include "graft/edit.h"
#include "graft/pass_context.h"
#include "graft/shapes.h"
#include "graft/traversal.h"
#include "runtime/match/attempt.h"
#include "runtime/rewrite/node_view.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::match {
namespace {

constexpr std::string_view overloadPrefix = "graft_";
constexpr int64_t firstIrVersionWithFunctions = 8, firstIrVersionWithOverloads = 10;

/// An operator's body, built for one call in a model of its own, where nothing is known of the inputs but
/// what addInput() says.
class Instance {
public:
  explicit Instance(const Node& call) : call_(call), transaction_(model_, context_), attempt_(model_) {
    const int64_t opset = call.graph().opset();
    model_.setOpsets({{"", opset != 0 ? opset : int64_t{latestOpset}}});
    attempt_.inlinesBodies = true;
  }

  /// For each of the call's inputs in turn. With `constant`, the body may read its numbers.
  void addInput(const Facts& facts, const Tensor* constant = nullptr) {
    const std::string name = concat("input", inputs_.size());
    Graph& graph = model_.graph();
    if (!call_.input(inputs_.size()))
      inputs_.push_back(nullptr);
    else
      inputs_.push_back(constant ? &graph.addInitializer(name, *constant)
                                 : &graph.addInput(name, typeOf(facts)));
  }

  bool build(const DeclaredOperator& declared, std::vector<Attribute> attributes) {
    transaction_.begin(model_.graph());
    attempt_.begin(transaction_, nullptr, nullptr);
    Node& copy = model_.graph().createNode(call_.operatorName(), inputs_, std::move(attributes));
    const MatchedOperator matched{&copy, declared.schema};
    llvm::SmallVector<Datum> parameters;
    for (unsigned parameter = 0; parameter < parameterCount(*declared.schema); ++parameter)
      parameters.push_back(attempt_.parameter({&matched, false}, parameter));
    results_ = buildBody(attempt_, declared, Datums(parameters)).value_or(results_);
    return !results_.empty();
  }

  std::span<Value* const> inputs() const { return inputs_; }
  std::span<Value* const> results() const { return results_; }

  void describeResults(ShapeQuery& query) {
    for (size_t position = 0; position < std::min(results_.size(), call_.outputs().size()); ++position) {
      const Facts& facts = attempt_.facts(*results_[position]);
      if (!facts.isTensor()) continue;
      llvm::SmallVector<Dim, 8> dims;
      for (const Dim dim : facts.dims)
        dims.push_back(outerDim(dim));
      query.setOutput(position, facts.elementType, facts.hasRank ? std::optional<Dims>(dims) : std::nullopt);
    }
  }

  /// The nodes that the results need, in order.
  std::vector<const Node*> nodes() const {
    llvm::SmallVector<const Value*> pending(results_.begin(), results_.end());
    std::vector<const Node*> byId(model_.nodeIdLimit());
    while (!pending.empty()) {
      const Value* value = pending.pop_back_val();
      const Node* node = value ? value->producer() : nullptr;
      if (node && !std::exchange(byId[node->id()], node))
        pending.append(node->inputs().begin(), node->inputs().end());
    }
    std::erase(byId, nullptr);
    return byId;
  }

private:
  static std::string symbolName(size_t number) { return concat("dim", number); }

  Type typeOf(const Facts& facts) {
    Type type = facts.toType();
    if (!type.shape || !facts.isTensor()) return type;
    for (size_t axis = 0; axis < facts.dims.size(); ++axis) {
      if (facts.dims[axis].isStatic()) continue;
      const size_t number = std::ranges::find(symbols_, facts.dims[axis]) - symbols_.begin();
      if (number == symbols_.size()) symbols_.push_back(facts.dims[axis]);
      (*type.shape)[axis].name = symbolName(number);
    }
    return type;
  }

  Dim outerDim(Dim dim) const {
    if (dim.isStatic()) return dim;
    const std::string name = dim.str();
    for (size_t number = 0; number < symbols_.size(); ++number)
      if (name == symbolName(number)) return symbols_[number];
    return Dim::unknown();
  }

  const Node& call_;
  Model model_;
  PassContext context_;
  rewrite::Transaction transaction_;
  Attempt attempt_;
  std::vector<Value*> inputs_, results_;
  /// The call's dims that are not static.
  std::vector<Dim> symbols_;
};

void inferFromBody(const DeclaredOperator& declared, ShapeQuery& query) {
  Instance instance(query.node());
  for (size_t position = 0; position < query.node().inputs().size(); ++position) {
    const Value* input = query.node().input(position);
    const Tensor* constant = input ? input->constant() : nullptr;
    const bool mayGiveShapes =
        constant && static_cast<size_t>(constant->elementCount()) <= maxInferredElements;
    instance.addInput(query.input(position), mayGiveShapes ? constant : nullptr);
  }
  std::vector<Attribute> attributes;
  for (const Attribute& attribute : query.node().attributes())
    if (const Attribute* resolved = query.attribute(attribute.name))
      attributes.emplace_back(attribute.name, resolved->payload);
  if (instance.build(declared, std::move(attributes))) instance.describeResults(query);
}

/// Null if the body cannot be built for this call.
std::unique_ptr<Instance> instantiate(const Node& call, const DeclaredOperator& declared) {
  Shapes& shapes = Shapes::of(call.graph().model());
  // Weights stay out of the function unless the body cannot do without their numbers.
  for (const bool seesConstants : {false, true}) {
    auto instance = std::make_unique<Instance>(call);
    for (const Value* input : call.inputs())
      instance->addInput(input ? shapes.facts(*input) : Facts(),
                         input && seesConstants ? input->constant() : nullptr);
    if (instance->build(declared, {call.attributes().begin(), call.attributes().end()})) return instance;
  }
  return nullptr;
}

/// Writes an instance into an empty function.
class FunctionWriter {
public:
  explicit FunctionWriter(Function& function) : function_(function), body_(function.body()) {}

  void write(const Instance& instance, const Node& call, const OpSchema& schema) {
    function_.setOpsets({{"", call.graph().opset() != 0 ? call.graph().opset() : int64_t{latestOpset}}});
    for (const AttributeSchema& attribute : schema.attributes)
      function_.parameters.emplace_back(attribute.name, std::monostate());
    for (size_t position = 0; position < instance.inputs().size(); ++position) {
      const OperandSchema* input = schema.inputAt(position);
      copies_[instance.inputs()[position]] =
          &body_.addInput(body_.model().uniqueName(input ? input->name : "input"));
    }
    for (const Node* node : instance.nodes())
      copyNode(*node);
    for (size_t position = 0; position < instance.results().size(); ++position)
      addOutput(*copyOf(instance.results()[position]));
  }

private:
  Value* copyOf(const Value* value) {
    if (!value) return nullptr;
    Value*& copy = copies_[value];
    if (!copy) copy = &body_.constant(*value->constant());
    return copy;
  }

  void copyNode(const Node& node) {
    llvm::SmallVector<Value*> inputs;
    for (const Value* input : node.inputs())
      inputs.push_back(copyOf(input));
    const std::string_view domain = node.operatorName().domain;
    body_.importOpset(domain, std::max<int64_t>({1, node.graph().opset(domain), latestOpsetOf(domain)}));
    Node& copy =
        body_.createNode(node.operatorName(), inputs, {node.attributes().begin(), node.attributes().end()},
                         node.outputs().size());
    body_.append(copy);
    for (size_t position = 0; position < node.outputs().size(); ++position)
      copies_[node.output(position)] = copy.output(position);
  }

  /// Each output of a function comes from a node, and has a name of its own.
  void addOutput(Value& result) {
    Value* output = &result;
    if (!result.producer() || result.isGraphOutput()) {
      Node& identity = body_.createNode(Op::Identity, {&output, 1});
      body_.append(identity);
      output = identity.output();
    }
    body_.addOutput(*output);
  }

  Function& function_;
  Graph& body_;
  llvm::DenseMap<const Value*, Value*> copies_;
};

/// Whether two bodies are the same but for their names.
bool areAlike(const Graph& a, const Graph& b) {
  if (a.nodeCount() != b.nodeCount() || a.inputs().size() != b.inputs().size()) return false;
  llvm::DenseMap<const Value*, const Value*> twins;
  const auto pair = [&](const Value* x, const Value* y) {
    return twins.try_emplace(x, y).first->second == y;
  };
  const auto pairAll = [&](std::span<Value* const> x, std::span<Value* const> y) {
    return std::ranges::equal(x, y, pair);
  };
  const auto sameAttribute = [](const Attribute& x, const Attribute& y) {
    return x.name == y.name && x.hasSamePayload(y);
  };
  pairAll(a.inputs(), b.inputs());
  for (const Node *x = a.firstNode(), *y = b.firstNode(); x; x = x->next(), y = y->next())
    if (x->operatorName() != y->operatorName() || !pairAll(x->inputs(), y->inputs()) ||
        !pairAll(x->outputs(), y->outputs()) ||
        !std::ranges::equal(x->attributes(), y->attributes(), sameAttribute))
      return false;
  return pairAll(a.outputs(), b.outputs());
}

/// The model's function that holds `instance`. It is added if there is none.
Function& functionFor(const Instance& instance, const Node& call, const OpSchema& schema) {
  Model scratch;
  Function& wanted = *scratch.addFunction({schema.domain, schema.name});
  FunctionWriter(wanted).write(instance, call, schema);

  Model& model = call.graph().model();
  for (size_t number = 0;; ++number) {
    const std::string overload = number == 0 ? "" : concat(overloadPrefix, number);
    const OperatorName name(schema.domain, schema.name, overload);
    if (Function* added = model.addFunction(name)) {
      FunctionWriter(*added).write(instance, call, schema);
      model.irVersion =
          std::max(model.irVersion, number == 0 ? firstIrVersionWithFunctions : firstIrVersionWithOverloads);
      return *added;
    }
    Function& existing = *model.findFunction(name);
    if (areAlike(existing.body(), wanted.body())) return existing;
  }
}

void redirect(Node& call, const Function& function) {
  Graph& graph = call.graph();
  Node& copy = graph.createNode(function.name(), call.inputs(),
                                {call.attributes().begin(), call.attributes().end()}, call.outputs().size());
  copy.notes = call.notes;
  graph.insertBefore(&call, copy);
  copy.setName(call.name());
  for (size_t position = 0; position < call.outputs().size(); ++position)
    if (call.output(position)) replaceAllUses(*call.output(position), *copy.output(position));
  graph.erase(call);
}

const DeclaredOperator* declarationWithBody(const Node& node, Tables tables) {
  if (node.op() != Op::Unknown) return nullptr;
  for (const auto& table : tables)
    for (const DeclaredOperator* declared : table->operators)
      if (declared->body && isCallOf(node, *declared->schema)) return declared;
  return nullptr;
}

} // namespace

bool isCallOf(const Node& node, const OpSchema& schema) {
  const OperatorName& name = node.operatorName();
  return name.type == schema.name && name.domain == schema.domain &&
         (name.overload.empty() || name.overload.starts_with(overloadPrefix));
}

void addShapeFunctions(Model& model, Tables tables) {
  std::optional<ShapeRegistry> extended;
  for (const auto& table : tables) {
    for (const DeclaredOperator* declared : table->operators) {
      const OpSchema& schema = *declared->schema;
      if (!declared->body || model.graph().opset(schema.domain) == 0) continue;
      const ShapeRegistry& registry = Shapes::of(model).registry();
      if (registry.find(schema.domain, schema.name)) continue;
      if (!extended) extended = registry;
      // The table keeps the declaration alive.
      extended->add(std::string(schema.domain), std::string(schema.name),
                    [table, declared](ShapeQuery& query) { inferFromBody(*declared, query); });
    }
  }
  if (extended) Shapes::of(model).setRegistry(*std::move(extended));
}

Result<size_t> defineCalls(Model& model, Tables tables, FunctionRef<bool(const Node&)> isChosen) {
  if (std::ranges::all_of(tables, [](const auto& table) { return table->operators.empty(); })) return 0;
  addShapeFunctions(model, tables);

  // Every body is built before the first function is added, which would change what is known of later calls.
  struct Pending {
    Node* call;
    const OpSchema* schema;
    std::unique_ptr<Instance> instance;
  };
  std::vector<Pending> calls;
  walk(model, [&](Node& node) {
    const DeclaredOperator* declared = declarationWithBody(node, tables);
    if (declared && isChosen(node)) calls.push_back({&node, declared->schema, instantiate(node, *declared)});
  });
  for (const Pending& pending : calls)
    if (!pending.instance)
      return failure(
          pending.call->place(),
          concat("cannot write the body of ", pending.call->operatorName().str(),
                 " as a function: it needs a type, shape or attribute that is not known here, or an "
                 "operator that opset ",
                 pending.call->graph().opset(), " lacks"));

  size_t changed = 0;
  for (const auto& [call, schema, instance] : calls) {
    const uint64_t revision = model.revision();
    const Function& function = functionFor(*instance, *call, *schema);
    if (call->callee() != &function) redirect(*call, function);
    changed += model.revision() != revision ? 1 : 0;
  }
  return changed;
}

} // namespace graft::match
