// A pass written in Python. It rewrites through a Transaction, as a rule does.
#include "graft/node_pass.h"

#include "graft/edit.h"
#include "graft/pipeline.h"
#include "graft/shapes.h"
#include "python/binding.h"
#include "runtime/rewrite/transaction.h"
#include "runtime/support/text.h"

#include <nanobind/stl/variant.h>

#include <algorithm>
#include <array>

namespace graft::python {
namespace {

using Values = std::vector<Value*>;
using Given = std::variant<Value*, int64_t, double, std::string, std::vector<int64_t>, std::vector<double>,
                           std::vector<std::string>>;
/// What each alternative of Given becomes where no schema says.
constexpr std::array naturalKinds{AttributeKind::Tensor, AttributeKind::Int,  AttributeKind::Float,
                                  AttributeKind::String, AttributeKind::Ints, AttributeKind::Floats,
                                  AttributeKind::Strings};

Result<Attribute> attributeFrom(const std::string& name, const Given& given, const OpSchema* schema) {
  const AttributeSchema* declared = schema ? schema->attribute(name) : nullptr;
  if (schema && !declared) return failure("", concat(schema->name, " has no attribute ", quote(name)));
  const auto argument = std::visit([](const auto& held) { return rewrite::Argument{held}; }, given);
  auto payload = rewrite::payloadOf(argument, declared ? declared->kind : naturalKinds[given.index()]);
  if (!payload) return failure("", concat("attribute ", quote(name), " cannot hold what it is given"));
  return Attribute(name, *std::move(payload));
}

Status checkComplete(const OpSchema& schema, const Values& inputs, std::span<const Attribute> attributes) {
  for (const AttributeSchema& declared : schema.attributes)
    if (declared.required &&
        std::ranges::find(attributes, declared.name, &Attribute::name) == attributes.end())
      return failure("", concat(schema.name, " needs the attribute ", quote(declared.name)));
  for (size_t position = 0; position < inputs.size(); ++position)
    if (const OperandSchema* operand = schema.inputAt(position);
        operand && !inputs[position] && operand->arity != OperandSchema::Arity::Optional)
      return failure("", concat(schema.name, " needs the input ", quote(operand->name)));
  return {};
}

/// With the schema's defaults. Graphs, types and sparse tensors are left out.
nb::dict attributesOf(const Node& node) {
  nb::dict all;
  const auto add = [&](const Attribute& attribute) {
    const auto convert = [&]<class T>(const T& held) {
      if constexpr (std::is_constructible_v<Given, T>)
        all[attribute.name.c_str()] = nb::cast(held, nb::rv_policy::reference);
    };
    std::visit(convert, rewrite::argumentOf(attribute, nullptr, node.graph()).payload);
  };
  if (node.schema())
    for (const AttributeSchema& declared : node.schema()->attributes)
      if (const std::optional<Attribute> fallback = Attribute::defaultOf(declared)) add(*fallback);
  std::ranges::for_each(node.attributes(), add);
  return all;
}

/// One call of the Python function. Python must not use it, or any node or value, after that call.
class Attempt {
public:
  Attempt(rewrite::Transaction& transaction, Node& node)
      : transaction_(&transaction), node_(&node), matched_{{&node, true}} {
    transaction.begin(node.graph());
  }

  Node* node() const { return node_; }
  Value* constant(const Tensor& tensor) { return &transaction_->constant(tensor); }

  /// A node that is looked at counts as matched, so that encodings and randomness on the way are respected.
  Node* producer(const Value& value) {
    Node* found = value.producer();
    if (!found || !found->isLive() || &found->graph() != &node_->graph() || found->hasReferenceAttribute())
      return nullptr;
    matched_.push_back({found, true});
    return found;
  }

  Values build(const std::string& domain, const std::string& type, const Values& inputs,
               const std::vector<std::pair<std::string, Given>>& given, size_t outputCount) {
    const OperatorName name(domain, type);
    const OpSchema* schema = findSchema(name.domain, type, node_->graph().opset(name.domain));
    std::vector<Attribute> attributes;
    for (const auto& [key, held] : given) {
      Result<Attribute> attribute = attributeFrom(key, held, schema);
      require(attribute.status());
      attributes.push_back(*std::move(attribute));
    }
    if (schema) require(checkComplete(*schema, inputs, attributes));
    const auto outputs = transaction_->build(name, inputs, std::move(attributes), outputCount);
    if (outputs.empty()) require(failure("", transaction_->refusal().reason));
    domains_.emplace_back(name.domain);
    return {outputs.begin(), outputs.end()};
  }

  /// False if it would be unsafe. A null result leaves that output as it is.
  bool commit(const Values& results) {
    if (results.size() != node_->outputs().size())
      require(failure("", concat("it has ", counted(node_->outputs().size(), "output"), ", but is given ",
                                 counted(results.size(), "replacement"))));
    std::vector<rewrite::Replacement> replacements;
    for (size_t position = 0; position < results.size(); ++position)
      if (results[position] && node_->output(position))
        replacements.push_back({node_->output(position), results[position]});
    if (!transaction_->commit(matched_, replacements)) {
      const rewrite::Refusal& refusal = transaction_->refusal();
      if (refusal.kind == rewrite::Refusal::Kind::Contradiction) require(failure("", refusal.reason));
      return false;
    }
    for (const std::string& domain : domains_)
      transaction_->graph().importOpset(domain, 1);
    return true;
  }

private:
  void require(const Status& status) const {
    if (!status) raise(status.within(node_->place()));
  }

  rewrite::Transaction* transaction_;
  Node* node_;
  std::vector<rewrite::MatchedNode> matched_;
  std::vector<std::string> domains_;
};

const Facts& factsOf(const Value& value) { return Shapes::of(value.graph().model()).facts(value); }

nb::object shapeOf(const Value& value) {
  const Facts& facts = factsOf(value);
  if (!facts.hasRank) return nb::none();
  nb::list dims;
  for (const Dim dim : facts.dims)
    dims.append(dim.isStatic() ? nb::cast(dim.value()) : nb::cast(dim.str()));
  return nb::tuple(dims);
}

Tensor makeTensor(std::string_view typeName, const std::vector<int64_t>& dims, const nb::bytes& data) {
  const std::optional<ElementType> type = elementTypeNamed(typeName);
  if (!type || Tensor::byteSizeOf(*type, dims) != data.size())
    raise(failure("", concat("cannot make a tensor of ", typeName)));
  return {*type, dims, Bytes::copyOf({static_cast<const std::byte*>(data.data()), data.size()})};
}

nb::object dataOf(const Value& value) {
  if (!value.constant()) return nb::none();
  const Bytes bytes = valueOf(value.constant()->read());
  const Tensor::Dims dims = value.constant()->dims();
  return nb::make_tuple(std::vector(dims.begin(), dims.end()), nb::bytes(bytes.data(), bytes.size()));
}

} // namespace

PassPtr createNodePass(std::string name, nb::handle visit) {
  return makePass({.name = std::move(name)}, [visit](Model& model, PassContext& context) -> Result<size_t> {
    const nb::gil_scoped_acquire acquire;
    rewrite::Transaction transaction(model, context);
    const auto offer = [&](Node& node) -> Result<bool> {
      return !node.hasReferenceAttribute() && nb::cast<bool>(visit(Attempt(transaction, node)));
    };
    GRAFT_ASSIGN(const PassResult result, detail::countRewrites(model, {}, offer));
    GRAFT_TRY(verify(model));
    return result.changes;
  });
}

void defineNodes(nb::module_& module) {
  constexpr auto borrowed = nb::rv_policy::reference;
  nb::class_<Tensor>(module, "Tensor").def(nb::new_(&makeTensor));
  nb::class_<Value>(module, "Value")
      .def("name", &Value::name)
      .def("use_count", &Value::useCount)
      .def("element_type", [](const Value& value) { return nameOf(factsOf(value).elementType); })
      .def("shape", &shapeOf)
      .def("data", &dataOf);
  nb::class_<Node>(module, "Node")
      .def("name", &Node::name)
      .def("op", [](const Node& node) { return node.operatorName().str(); })
      .def(
          "inputs", [](const Node& node) { return Values(node.inputs().begin(), node.inputs().end()); },
          borrowed)
      .def(
          "outputs", [](const Node& node) { return Values(node.outputs().begin(), node.outputs().end()); },
          borrowed)
      .def("attributes", &attributesOf);
  nb::class_<Attempt>(module, "Attempt")
      .def("node", &Attempt::node, borrowed)
      .def("producer", &Attempt::producer, borrowed)
      .def("constant", &Attempt::constant, borrowed)
      .def("build", &Attempt::build, borrowed)
      .def("commit", &Attempt::commit);
}

} // namespace graft::python
