#include "runtime/match/instance.h"

#include "runtime/match/params.h"
#include "runtime/schema/parameters.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::match {
namespace {

/// Before it, a Constant cannot hold every kind of attribute, and building a node may need an attribute's
/// number.
constexpr int64_t firstOpsetForReferences = 13;

std::string symbolName(size_t number) { return concat("dim", number); }

} // namespace

Value* readReference(Attempt& attempt, const Attribute& reference, ElementType type) {
  const AttributeKind kind = reference.kind();
  if (!isKnown(type) || (kind != AttributeKind::Int && kind != AttributeKind::Ints &&
                         kind != AttributeKind::Float && kind != AttributeKind::Floats))
    return nullptr;
  const ElementType held =
      kind == AttributeKind::Int || kind == AttributeKind::Ints ? ElementType::Int64 : ElementType::Float;
  rewrite::Transaction& transaction = attempt.transaction();
  auto results =
      transaction.build(Op::Constant, {}, {Attribute(concat("value_", nameOf(kind)), reference.payload)});
  if (results.empty()) return nullptr;

  // Inference knows nothing of a reference outside a call, so an input lends it a type.
  const DeclaredShape shape(kind == AttributeKind::Ints || kind == AttributeKind::Floats ? 1 : 0);
  const Value& lender =
      attempt.graph().addInput(attempt.model().uniqueName(reference.name), Type::tensor(held, shape));
  Shapes::of(attempt.model()).copyFacts(*results.front(), lender);
  if (type != held)
    results = transaction.build(Op::Cast, results, {Attribute("to", static_cast<int64_t>(type))});
  return results.empty() ? nullptr : results.front();
}

Instance::Instance(const Node& call) : call_(call), transaction_(model_, context_), attempt_(model_) {
  const int64_t outer = call.graph().opset();
  model_.setOpsets({{"", outer != 0 ? outer : int64_t{latestOpset}}});
  setParams(model_, paramsOf(call.graph().model()));
  attempt_.inlinesBodies = true;
}

void Instance::addInput(const Facts& facts, const Tensor* constant) {
  const std::string name = concat("input", inputs_.size());
  Graph& graph = model_.graph();
  if (!call_.input(inputs_.size()))
    inputs_.push_back(nullptr);
  else
    inputs_.push_back(constant ? &graph.addInitializer(name, *constant)
                               : &graph.addInput(name, typeOf(facts)));
}

Attempt& Instance::begin(const OpSchema& schema, std::vector<Attribute> attributes) {
  transaction_.begin(model_.graph());
  attempt_.begin(transaction_, nullptr, nullptr);
  matched_ = {&model_.graph().createNode(call_.operatorName(), inputs_, std::move(attributes)), &schema};
  return attempt_;
}

bool Instance::build(const DeclaredOperator& declared, std::vector<Attribute> attributes, Attributes how) {
  const OpSchema& schema = *declared.schema;
  attempt_.hidesAttributes = how == Attributes::ByReference;
  if (attempt_.hidesAttributes && opset() < firstOpsetForReferences) return false;
  begin(schema, std::move(attributes));
  llvm::SmallVector<Datum> parameters;
  references_.reserve(schema.attributes.size());
  for (unsigned parameter = 0; parameter < parameterCount(schema); ++parameter) {
    parameters.push_back(this->parameter(parameter));
    const AttributeSchema* attribute = asAttribute(schema, parameter);
    if (!attribute || !attempt_.hidesAttributes || parameters.back().isNone()) continue;
    references_.emplace_back(attribute->name,
                             AttributeReference{std::string(attribute->name), attribute->kind});
    parameters.back() = Datum(&references_.back());
  }
  results_ = buildBody(attempt_, declared, Datums(parameters)).value_or(results_);
  return !results_.empty();
}

std::vector<const Node*> Instance::nodes() const {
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

void Instance::describeResults(ShapeQuery& query) {
  for (size_t position = 0; position < std::min(results_.size(), call_.outputs().size()); ++position) {
    const Facts& facts = attempt_.facts(*results_[position]);
    if (!facts.isTensor()) continue;
    llvm::SmallVector<Dim, 8> dims;
    for (const Dim dim : facts.dims)
      dims.push_back(outerDim(dim));
    query.setOutput(position, facts.elementType, facts.hasRank ? std::optional<Dims>(dims) : std::nullopt);
  }
}

Type Instance::typeOf(const Facts& facts) {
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

Dim Instance::outerDim(Dim dim) const {
  if (dim.isStatic()) return dim;
  const std::string name = dim.str();
  for (size_t number = 0; number < symbols_.size(); ++number)
    if (name == symbolName(number)) return symbols_[number];
  return Dim::unknown();
}

} // namespace graft::match
