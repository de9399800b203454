// A toy compiler: imports a model into its own IR, runs Graft's default pipeline on that, and lists the
// instructions that are left, each with the layers that it computes. toyc MODEL

#include "adaptor.h"
#include "graft/optimizer.h"
#include "graft/passes.h"

#include <iostream>

namespace {

/// A real compiler has an importer of its own. This one borrows Graft's reader.
class Importer {
public:
  graft::Status import(const graft::Graph& graph, toy::Block& block) {
    for (const graft::Value* input : graph.inputs())
      if (!input->constant()) define(input, block.arguments);
    for (const graft::Value* weight : graph.initializers()) {
      if (!weight->constant()) continue;
      toy::Instruction& constant = block.insertBefore(nullptr);
      constant.opcode = "Constant";
      GRAFT_ASSIGN(constant.parameters["value"], toParameter({"value", *weight->constant()}));
      define(weight, constant.results);
    }
    for (const graft::Node& node : graph.nodes())
      GRAFT_TRY(import(node, block.insertBefore(nullptr)));
    for (const graft::Value* output : graph.outputs())
      block.results.push_back(variables_[output]);
    return {};
  }

private:
  graft::Status import(const graft::Node& node, toy::Instruction& instruction) {
    instruction.domain = node.operatorName().domain;
    instruction.opcode = node.operatorName().type;
    if (!node.name().empty()) instruction.layers.emplace_back(node.name());
    for (const graft::Value* input : node.inputs())
      instruction.operands.push_back(variables_[input]);
    for (const graft::Attribute& attribute : node.attributes()) {
      toy::Parameter& parameter = instruction.parameters[attribute.name];
      GRAFT_ASSIGN(parameter, toParameter(attribute));
      if (const auto* block = std::get_if<std::unique_ptr<toy::Block>>(&parameter))
        GRAFT_TRY(import(*attribute.graphs()[0], **block));
    }
    for (const graft::Value* output : node.outputs())
      define(output, instruction.results);
    return {};
  }

  void define(const graft::Value* value, std::vector<std::unique_ptr<toy::Variable>>& owner) {
    variables_[value] =
        owner.emplace_back(value ? toVariable(value->type() ? *value->type() : graft::Type()) : nullptr)
            .get();
  }

  std::map<const graft::Value*, toy::Variable*> variables_;
};

void list(const toy::Block& block, const std::string& indent) {
  for (const toy::Instruction& instruction : block.code) {
    if (instruction.opcode == "Constant") continue;
    std::cout << indent << instruction.opcode;
    for (const std::string& layer : instruction.layers)
      std::cout << ' ' << layer;
    std::cout << '\n';
    for (const auto& [name, parameter] : instruction.parameters)
      if (const auto* body = std::get_if<std::unique_ptr<toy::Block>>(&parameter))
        list(**body, indent + "  ");
  }
}

graft::Status compile(const char* path) {
  GRAFT_ASSIGN(const auto model, graft::loadModel(path));
  GRAFT_TRY(graft::inlineFunctions(*model));
  toy::Block program;
  GRAFT_TRY(Importer().import(model->graph(), program));

  GRAFT_ASSIGN(const graft::PassPtr pipeline, graft::Optimizer().pipeline());
  GRAFT_TRY(runOnToy(*pipeline, program, {model->opsets().begin(), model->opsets().end()}));
  list(program, "");
  return {};
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: toyc MODEL\n";
    return 2;
  }
  const graft::Status status = compile(argv[1]);
  if (!status) std::cerr << status.error().str();
  return status ? 0 : 1;
}
