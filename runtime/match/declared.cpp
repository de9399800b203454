#include "runtime/match/declared.h"

#include "graft/edit.h"
#include "graft/shapes.h"
#include "graft/traversal.h"
#include "runtime/ir/opaque.h"
#include "runtime/match/instance.h"
#include "runtime/schema/parameters.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <set>

namespace graft::match {
namespace {

/// Parts an operator's name from the number of a variant. Overloads would be neater, but ONNX Runtime ignores
/// them and runs the wrong body.
constexpr std::string_view variantMark = "__";
constexpr int64_t firstIrVersionWithFunctions = 8;

/// Whether the body can speak for `call`: it has no attribute, input or output that the declaration lacks.
bool isCovered(const Node& call, const OpSchema& schema) {
  const auto hasExtra = [](std::span<Value* const> operands, size_t most) {
    return operands.size() > most && llvm::any_of(operands.subspan(most), std::identity());
  };
  return !foreignAttribute(call, schema) && !hasExtra(call.inputs(), schema.maxInputs) &&
         !hasExtra(call.outputs(), schema.maxOutputs);
}

std::vector<Attribute> resolvedAttributes(const ShapeQuery& query) {
  std::vector<Attribute> attributes;
  for (const Attribute& attribute : query.node().attributes())
    if (const Attribute* resolved = query.attribute(attribute.name))
      attributes.emplace_back(attribute.name, resolved->payload);
  return attributes;
}

/// What DeclaredOperator::shapes takes for an input.
Datum typeAndDims(Attempt& attempt, const Facts& facts) {
  if (!facts.isTensor()) return Datum::unknown();
  const Datum dims =
      attempt.makeList(facts.dims.size(), [&](size_t axis) { return attempt.fromDim(facts.dims[axis]); });
  return builtin::list(attempt, {facts.elementType, facts.hasRank ? dims : Datum::unknown()});
}

/// False if the inputs are not of the declared types. The first operand of a variadic input stands for all.
bool inferFromDeclaration(const DeclaredOperator& declared, ShapeQuery& query) {
  const OpSchema& schema = *declared.schema;
  const Node& call = query.node();
  Instance instance(call);
  Attempt& attempt = instance.begin(schema, resolvedAttributes(query));
  llvm::SmallVector<Datum> parameters;
  for (unsigned parameter = 0; parameter < parameterCount(schema); ++parameter)
    parameters.push_back(parameter < schema.inputs.size() ? typeAndDims(attempt, query.input(parameter))
                                                          : instance.parameter(parameter));
  const Datum answer = declared.shapes(attempt, declared, Datums(parameters));
  for (const Datum demand : answer[0].items()) {
    if (!demand[0].isFalse()) continue;
    query.contradict(concat("its declaration asks for ", quote(demand[1].text())));
    return false;
  }
  const std::span<const Datum> results = answer[1].items();
  for (size_t position = 0; position < call.outputs().size() && !results.empty(); ++position) {
    const Datum result = results[std::min(position, results.size() - 1)];
    if (result[0].isUnknown() && result[1].isUnknown()) continue;
    llvm::SmallVector<Dim, 8> dims;
    for (const Datum dim : result[1].items())
      dims.push_back(dim.dim());
    query.setOutput(position, result[0].elementType(),
                    result[1].isUnknown() ? std::nullopt : std::optional<Dims>(dims));
  }
  return true;
}

void inferFromBody(const DeclaredOperator& declared, ShapeQuery& query) {
  Instance instance(query.node());
  for (size_t position = 0; position < query.node().inputs().size(); ++position) {
    const Value* input = query.node().input(position);
    const Tensor* constant = input ? input->constant() : nullptr;
    const bool mayGiveShapes =
        constant && static_cast<size_t>(constant->elementCount()) <= maxInferredElements;
    instance.addInput(query.input(position), mayGiveShapes ? constant : nullptr);
  }
  if (instance.build(declared, resolvedAttributes(query), Instance::Attributes::ByValue))
    instance.describeResults(query);
}

void inferCall(const DeclaredOperator& declared, ShapeQuery& query) {
  if (!isCovered(query.node(), *declared.schema)) return;
  if (declared.shapes && !inferFromDeclaration(declared, query)) return;
  if (declared.body) inferFromBody(declared, query);
}

/// Null if the body cannot be built so.
std::unique_ptr<Instance> tryToInstantiate(const Node& call, const DeclaredOperator& declared,
                                           bool seesConstants, Instance::Attributes how) {
  Shapes& shapes = Shapes::of(call.graph().model());
  auto instance = std::make_unique<Instance>(call);
  for (const Value* input : call.inputs())
    instance->addInput(input ? shapes.facts(*input) : Facts(),
                       input && seesConstants ? input->constant() : nullptr);
  if (!instance->build(declared, {call.attributes().begin(), call.attributes().end()}, how)) return nullptr;
  return instance;
}

/// The most general body that is right for this call, or null. The numbers of attributes and weights stay out
/// of it unless it cannot be built without them.
std::unique_ptr<Instance> instantiate(const Node& call, const DeclaredOperator& declared) {
  for (const bool seesConstants : {false, true}) {
    auto special = tryToInstantiate(call, declared, seesConstants, Instance::Attributes::ByValue);
    if (!special && !call.hasReferenceAttribute()) continue;
    auto general = tryToInstantiate(call, declared, seesConstants, Instance::Attributes::ByReference);
    if (general || special) return general ? std::move(general) : std::move(special);
  }
  return nullptr;
}

/// Writes an instance into an empty function.
class FunctionWriter {
public:
  explicit FunctionWriter(Function& function) : function_(function), body_(function.body()) {}

  void write(const Instance& instance, const OpSchema& schema) {
    function_.setOpsets({{"", instance.opset()}});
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

/// The model's function that holds `instance`. It is added if there is none. Its name is not among those
/// of `opaque` nodes, which would then call it.
Function& functionFor(const Instance& instance, const Node& call, const OpSchema& schema,
                      const std::set<std::string>& opaque) {
  Model scratch;
  Function& wanted = *scratch.addFunction({schema.domain, schema.name});
  FunctionWriter(wanted).write(instance, schema);

  Model& model = call.graph().model();
  for (size_t number = 0;; ++number) {
    const std::string type =
        number == 0 ? std::string(schema.name) : concat(schema.name, variantMark, number + 1);
    const OperatorName name(schema.domain, type);
    if (opaque.contains(name.str())) continue;
    if (Function* added = model.addFunction(name)) {
      FunctionWriter(*added).write(instance, schema);
      model.irVersion = std::max(model.irVersion, firstIrVersionWithFunctions);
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
      if (declared->body && namesOperator(node.operatorName(), *declared->schema)) return declared;
  return nullptr;
}

} // namespace

bool namesOperator(const OperatorName& name, const OpSchema& schema) {
  llvm::StringRef suffix = name.type;
  if (name.domain != schema.domain || !name.overload.empty() || !suffix.consume_front(schema.name))
    return false;
  return suffix.empty() ||
         (suffix.consume_front(variantMark) && !suffix.empty() && llvm::all_of(suffix, llvm::isDigit));
}

void addShapeFunctions(Model& model, Tables tables) {
  std::optional<ShapeRegistry> extended;
  for (const auto& table : tables) {
    for (const DeclaredOperator* declared : table->operators) {
      const OpSchema& schema = *declared->schema;
      // A new call gets the shapes of the body that is built with it.
      if (!declared->shapes && (!declared->body || model.graph().opset(schema.domain) == 0)) continue;
      const ShapeRegistry& registry = Shapes::of(model).registry();
      if (registry.find(schema.domain, schema.name)) continue;
      if (!extended) extended = registry;
      // The table keeps the declaration alive.
      extended->add(std::string(schema.domain), std::string(schema.name),
                    [table, declared](ShapeQuery& query) { inferCall(*declared, query); });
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
  std::set<std::string> opaque;
  walk(model, [&](Node& node) {
    const DeclaredOperator* declared = declarationWithBody(node, tables);
    if (!declared) return;
    if (!isCovered(node, *declared->schema))
      opaque.insert(node.operatorName().str());
    else if (isChosen(node))
      calls.push_back({&node, declared->schema, instantiate(node, *declared)});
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
    // A function's own defaults would need a newer IR version.
    for (const AttributeSchema& attribute : schema->attributes)
      if (attribute.hasDefault && !call->attribute(attribute.name))
        call->setAttribute(*Attribute::defaultOf(attribute));
    const Function& function = functionFor(*instance, *call, *schema, opaque);
    if (call->callee() != &function) redirect(*call, function);
    changed += model.revision() != revision ? 1 : 0;
  }
  return changed;
}

} // namespace graft::match
