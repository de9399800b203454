// All that the toy compiler needs to run Graft's passes on its own IR. A handle is a pointer into that.

#include "adaptor.h"

#include <algorithm>

using namespace graft;
using host::Handle;

std::unique_ptr<toy::Variable> toVariable(const Type& type) {
  auto variable = std::make_unique<toy::Variable>(static_cast<int>(type.elementType));
  if (type.shape) variable->shape.emplace();
  for (const DeclaredDim& dim : type.shape.value_or(DeclaredShape()))
    variable->shape->push_back({dim.size, dim.name});
  return variable;
}

Result<toy::Parameter> toParameter(const Attribute& attribute) {
  const auto convert = [&]<class T>(const T& payload) -> Result<toy::Parameter> {
    if constexpr (std::is_same_v<T, Tensor>) {
      GRAFT_ASSIGN(const Bytes bytes, payload.read());
      return toy::Array{static_cast<int>(payload.elementType()),
                        {payload.dims().begin(), payload.dims().end()},
                        {bytes.begin(), bytes.end()}};
    } else if constexpr (std::is_same_v<T, Graph*>) {
      return std::make_unique<toy::Block>();
    } else if constexpr (std::is_constructible_v<toy::Parameter, T>) {
      return payload;
    } else {
      return failure("", "the toy has no form for the attribute " + attribute.name);
    }
  };
  return std::visit(convert, attribute.payload);
}

namespace {

toy::Block& blockOf(Handle graph) { return *static_cast<toy::Block*>(graph); }
toy::Instruction* instructionOf(Handle node) { return static_cast<toy::Instruction*>(node); }
toy::Variable* variableOf(Handle value) { return static_cast<toy::Variable*>(value); }

Attribute toAttribute(const std::string& name, const toy::Parameter& parameter,
                      host::Description& description) {
  const auto convert = [&]<class T>(const T& payload) -> Attribute {
    if constexpr (std::is_same_v<T, toy::Array>) // The data is borrowed.
      return {name, Tensor(ElementType{payload.elementType}, payload.dims, Bytes(payload.data))};
    else if constexpr (std::is_same_v<T, std::unique_ptr<toy::Block>>)
      return description.subgraph(name, payload.get());
    else
      return {name, payload};
  };
  return std::visit(convert, parameter);
}

host::Added create(Handle owner, std::span<const host::NewValue> values,
                   std::vector<std::unique_ptr<toy::Variable>>& variables) {
  host::Added added{owner};
  for (const host::NewValue& value : values)
    added.values.push_back(
        variables.emplace_back(value.facts ? toVariable(value.facts->toType()) : nullptr).get());
  return added;
}

class ToyHost final : public host::Host {
public:
  void describe(Handle graph, host::Description& description) override {
    for (const auto& argument : blockOf(graph).arguments)
      description.input(argument.get());
    for (toy::Instruction& each : blockOf(graph).code) {
      const std::vector<Handle> inputs(each.operands.begin(), each.operands.end());
      std::vector<Handle> outputs;
      outputs.reserve(each.results.size());
      for (const auto& result : each.results)
        outputs.push_back(result.get());
      std::vector<Attribute> attributes;
      attributes.reserve(each.parameters.size());
      for (const auto& [name, parameter] : each.parameters)
        attributes.push_back(toAttribute(name, parameter, description));
      if (each.opcode == "Constant" && each.parameters.contains("value"))
        description.constant(&each, outputs[0], *attributes[0].get<Tensor>());
      else
        description.node(&each, {each.domain, each.opcode}, inputs, outputs, std::move(attributes));
    }
    for (toy::Variable* result : blockOf(graph).results)
      description.output(result);
  }

  Type typeOf(Handle value) override {
    const toy::Variable& variable = *variableOf(value);
    if (variable.elementType == 0) return {};
    Type type = Type::tensor(ElementType{variable.elementType});
    if (variable.shape) type.shape.emplace();
    for (const toy::Extent& extent : variable.shape.value_or(std::vector<toy::Extent>()))
      type.shape->push_back({extent.size, extent.name, ""});
    return type;
  }

  Result<host::Added> addNode(const host::NewNode& node) override {
    std::map<std::string, toy::Parameter> parameters;
    for (const Attribute& attribute : node.attributes) {
      GRAFT_ASSIGN(parameters[attribute.name], toParameter(attribute));
    }
    toy::Instruction& added = blockOf(node.place.graph).insertBefore(instructionOf(node.place.next));
    added.domain = node.name.domain;
    added.opcode = node.name.type;
    added.parameters = std::move(parameters);
    for (const Handle input : node.inputs)
      added.operands.push_back(variableOf(input));
    for (const Handle origin : node.origins)
      std::ranges::copy(instructionOf(origin)->layers, std::back_inserter(added.layers));
    return create(&added, node.outputs, added.results);
  }

  Result<host::Added> addSubgraph(Handle owner, std::string_view attribute,
                                  std::span<const host::NewValue> inputs) override {
    auto& block =
        std::get<std::unique_ptr<toy::Block>>(instructionOf(owner)->parameters[std::string(attribute)]);
    return create(block.get(), inputs, block->arguments);
  }

  void move(Handle node, host::Place place) override {
    toy::Instruction& moved = *instructionOf(node);
    toy::Block& block = blockOf(place.graph);
    block.code.splice(place.next ? instructionOf(place.next)->position : block.code.end(), moved.block->code,
                      moved.position);
    moved.block = &block;
  }

  void setInput(Handle node, size_t position, Handle value) override {
    instructionOf(node)->operands[position] = variableOf(value);
  }

  void setOutput(Handle graph, size_t position, Handle value) override {
    std::vector<toy::Variable*>& results = blockOf(graph).results;
    (position < results.size() ? results[position] : results.emplace_back()) = variableOf(value);
  }

  void erase(Handle node) override { instructionOf(node)->block->code.erase(instructionOf(node)->position); }
};

} // namespace

Result<host::Outcome> runOnToy(const Pass& pass, toy::Block& program, std::vector<OpsetImport> opsets) {
  ToyHost host;
  return host::run(pass, host, &program, std::move(opsets));
}
