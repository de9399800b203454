#include "runtime/ir/opaque.h"
#include "runtime/ir/storage.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft {
namespace {

/// What a Constant node with this attribute gives, if it is dense and known.
Tensor constantFrom(const Attribute& attribute) {
  const auto lengthOf = [](const auto& list) { return std::array{static_cast<int64_t>(list.size())}; };
  if (const auto* tensor = attribute.get<Tensor>()) return *tensor;
  if (const auto* number = attribute.get<int64_t>()) return Tensor::scalar(*number);
  if (const auto* number = attribute.get<float>()) return Tensor::scalar(*number);
  if (const auto* text = attribute.get<std::string>()) return {{}, std::vector{*text}};
  if (const auto* list = attribute.get<std::vector<int64_t>>()) return Tensor::list(*list);
  if (const auto* list = attribute.get<std::vector<float>>())
    return Tensor::of<float>(lengthOf(*list), *list);
  if (const auto* list = attribute.get<std::vector<std::string>>()) return {lengthOf(*list), *list};
  return {};
}

/// The payload of a node's attribute, or else what `fromSchema` takes from its default.
template <class Payload, class Returned, class FromSchema>
std::optional<Returned> readAttribute(const Node& node, std::string_view name, AttributeKind kind,
                                      FromSchema fromSchema) {
  if (const Attribute* attribute = node.attribute(name)) {
    const Payload* payload = attribute->get<Payload>();
    return payload ? std::optional<Returned>(*payload) : std::nullopt;
  }
  const AttributeSchema* schema = node.schema() ? node.schema()->attribute(name) : nullptr;
  if (!schema || !schema->hasDefault || schema->kind != kind) return std::nullopt;
  return fromSchema(*schema);
}

} // namespace

OperatorName::OperatorName(std::string_view domain, std::string_view type, std::string_view overload)
    : domain(domain == "ai.onnx" ? "" : domain), type(type), overload(overload) {
  if (this->domain.empty() && overload.empty()) op = opNamed(type);
}

std::string OperatorName::str() const {
  return printable(concat(domain, domain.empty() ? "" : "::", type, overload.empty() ? "" : ":", overload));
}

void Node::resolveSchema() {
  const OperatorName& name = *operatorName_;
  if (name.op != Op::Unknown)
    schema_ = findSchema(name.op, graph_->opset());
  else if (!name.domain.empty() && name.overload.empty() && latestOpsetOf(name.domain) != 0)
    schema_ = findSchema(name.domain, name.type, graph_->opset(name.domain));
  if (schema_ && foreignAttribute(*this, *schema_)) schema_ = nullptr;
  op_ = schema_ ? schema_->op : Op::Unknown;
}

Function* Node::callee() const {
  return schema_ ? nullptr : graph_->model().storage_->liveFunctions.lookup(operatorName_);
}

void Node::setName(std::string_view name) {
  if (name == name_) return;
  // Exporters name a result after its node.
  const bool isStem = output() && output()->name().starts_with(name);
  name_ = isStem ? output()->name().substr(0, name.size()) : graph_->model().storage_->copy(name);
  graph_->model().revision_ += isLive();
}

void Node::setInput(size_t position, Value* value) {
  if (position >= inputCount_) resizeInputs(position + 1);
  uses_[position].set(value);
}

void Node::resizeInputs(size_t count) {
  if (count == inputCount_) return;
  for (size_t position = count; position < inputCount_; ++position)
    uses_[position].set(nullptr);
  if (count > inputCount_) {
    Model::Storage& storage = *graph_->model().storage_;
    auto* inputs = storage.allocate<Value*>(count);
    auto* uses = storage.allocate<Use>(count);
    for (size_t position = 0; position < count; ++position) {
      uses[position].owner_.node = this;
      uses[position].index_ = position;
      uses[position].value_ = inputs[position] = input(position);
      if (!isLive() || position >= inputCount_) continue;
      uses_[position].unlink();
      uses[position].link();
    }
    inputs_ = inputs;
    uses_ = uses;
  }
  inputCount_ = count;
  if (isLive()) graph_->model().notify(&Listener::nodeChanged, *this);
}

bool Node::omitOutput(size_t position) {
  Value* value = output(position);
  if (!value) return true;
  if (value->isUsed()) return false;
  graph_->retire(*value);
  outputs_[position] = nullptr;
  if (isLive()) graph_->model().notify(&Listener::nodeChanged, *this);
  return true;
}

void Node::dropTrailingOmittedOutputs() {
  const uint32_t before = outputCount_;
  while (outputCount_ > 0 && !outputs_[outputCount_ - 1])
    --outputCount_;
  if (outputCount_ != before && isLive()) graph_->model().notify(&Listener::nodeChanged, *this);
}

const Attribute* Node::attribute(std::string_view name) const {
  for (const Attribute& attribute : attributes())
    if (attribute.name == name) return &attribute;
  return nullptr;
}

std::optional<int64_t> Node::intAttribute(std::string_view name) const {
  return readAttribute<int64_t, int64_t>(*this, name, AttributeKind::Int,
                                         [](const AttributeSchema& schema) { return schema.defaultInts[0]; });
}

std::optional<float> Node::floatAttribute(std::string_view name) const {
  return readAttribute<float, float>(*this, name, AttributeKind::Float,
                                     [](const AttributeSchema& schema) { return schema.defaultFloats[0]; });
}

std::optional<std::string_view> Node::stringAttribute(std::string_view name) const {
  return readAttribute<std::string, std::string_view>(
      *this, name, AttributeKind::String,
      [](const AttributeSchema& schema) { return schema.defaultStrings[0]; });
}

std::optional<std::span<const int64_t>> Node::intsAttribute(std::string_view name) const {
  return readAttribute<std::vector<int64_t>, std::span<const int64_t>>(
      *this, name, AttributeKind::Ints, [](const AttributeSchema& schema) { return schema.defaultInts; });
}

bool Node::hasReferenceAttribute() const {
  return std::ranges::any_of(attributes(), &Attribute::isReference);
}

std::vector<Attribute>& Node::ownAttributes() {
  if (attributes_.use_count() != 1)
    attributes_ = std::make_shared<std::vector<Attribute>>(attributes().begin(), attributes().end());
  return *attributes_;
}

void Node::setAttribute(Attribute attribute) {
  std::vector<Attribute>& own = ownAttributes();
  const auto existing = std::ranges::find(own, attribute.name, &Attribute::name);
  if (existing == own.end()) {
    own.push_back(std::move(attribute));
  } else {
    for (Graph* graph : existing->graphs())
      if (std::ranges::find(attribute.graphs(), graph) == attribute.graphs().end()) graph->clear();
    *existing = std::move(attribute);
  }
  attributesChanged();
}

bool Node::removeAttribute(std::string_view name) {
  const Attribute* existing = attribute(name);
  if (!existing) return false;
  for (Graph* graph : existing->graphs())
    graph->clear();
  const ptrdiff_t position = existing - attributes().data();
  std::vector<Attribute>& own = ownAttributes();
  own.erase(own.begin() + position);
  attributesChanged();
  return true;
}

void Node::attributesChanged() {
  if (!schema_ || foreignAttribute(*this, *schema_)) resolveSchema();
  hasSubgraphs_ = false;
  for (const Attribute& attribute : attributes()) {
    for (Graph* graph : attribute.graphs()) {
      graph->owner_ = this;
      graph->parent_ = graph_;
      hasSubgraphs_ = graph_->heldSubgraphs_ = true;
    }
  }
  if (operatorName_->op == Op::Constant && output())
    output()->tensor_ =
        is(Op::Constant) && attributes().size() == 1 ? constantFrom(attributes()[0]) : Tensor();
  if (isLive()) graph_->model().notify(&Listener::nodeChanged, *this);
}

std::vector<Graph*> Node::subgraphs() const {
  std::vector<Graph*> graphs;
  if (hasSubgraphs_)
    for (const Attribute& attribute : attributes())
      graphs.insert(graphs.end(), attribute.graphs().begin(), attribute.graphs().end());
  return graphs;
}

std::string Node::place() const {
  std::string text;
  if (!name_.empty())
    text = concat("node ", quote(name_), " (", operatorName_->str(), ')');
  else if (output() && !output()->name().empty())
    text = concat("node ", quote(output()->name()), " = ", operatorName_->str());
  else
    text = concat(isDraft() ? "a new " : "an unnamed ", operatorName_->str(), " node");
  const std::string scope = graph_->place();
  return scope.empty() ? text : concat(text, " in ", scope);
}

} // namespace graft
