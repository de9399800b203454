#include "test/property/rules/random_graph.h"

#include "graft/builder.h"
#include "test/property/rules/random_rules.h"
#include "test/unit/support/models.h"

#include <random>

namespace graft::test {

std::unique_ptr<Model> randomGraph(unsigned seed) {
  auto model =
      modelFrom("g (float[N] a, float[N] b, bool c) => () <float k0 = {0}, float k1 = {1}, float k2 = {2}, "
                "float l0 = {0}, float l1 = {1}, float l2 = {2}> {}");
  Graph& graph = model->graph();
  const std::vector<Value*> constants = graph.initializers();
  std::vector<Value*> values(graph.inputs().begin(), graph.inputs().end() - 1);
  std::mt19937 random(seed);
  const auto recent = [&] {
    return values[values.size() - 1 - random() % std::min<size_t>(values.size(), 4)];
  };
  const auto addNode = [&](Graph& scope) {
    const RandomOperator& op = randomOperators[random() % std::size(randomOperators)];
    const bool joins = random() % 8 == 0;
    std::vector<Value*> inputs{recent()};
    while (inputs.size() < op.operands)
      inputs.insert(inputs.begin() + random() % (inputs.size() + 1),
                    !joins && random() % 2 == 0 ? constants[random() % constants.size()] : recent());
    const Builder builder = Builder::atEnd(scope);
    return joins ? builder.value(Op::Concat, inputs, {Attribute("axis", int64_t{0})})
                 : builder.value(opNamed(op.name), inputs);
  };
  const auto branch = [&](std::string_view name) {
    Graph& inner = graph.createSubgraph();
    inner.name = name;
    const size_t outerCount = values.size();
    for (size_t count = random() % 3; count > 0; --count)
      values.push_back(addNode(inner));
    inner.addOutput(values.size() > outerCount ? *values.back()
                                               : *Builder::atEnd(inner).value(Op::Identity, {recent()}));
    values.resize(outerCount);
    return Attribute(name, &inner);
  };
  for (int count = 0; count < 40; ++count) {
    if (random() % 6 != 0) {
      values.push_back(addNode(graph));
      continue;
    }
    std::vector branches{branch("then_branch"), branch("else_branch")};
    values.push_back(Builder::atEnd(graph).value(Op::If, {graph.inputs().back()}, std::move(branches)));
  }
  for (Value* value : values)
    if (value->producer() && (!value->isUsed() || random() % 10 == 0)) graph.addOutput(*value);
  return model;
}

} // namespace graft::test
