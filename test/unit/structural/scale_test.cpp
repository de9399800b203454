// Every pass on graphs that are extreme in one way. `./dev bench scaling` times such graphs.
#include "graft/builder.h"
#include "graft/edit.h"
#include "runtime/support/text.h"
#include "test/unit/structural/structural.h"

#include <gtest/gtest.h>

namespace graft::test {
namespace {

class Scale : public testing::Test {
protected:
  void runAllPassesOn(Value* result) {
    graph.addOutput(*result);
    for (const char* pass :
         {"sort", "unused-functions", "dead-code", "cse", "inline", "remove-dropout", "remove-identity",
          "lift-constants", "lift-subgraph-initializers", "dedup-initializers", "cse", "dead-code",
          "add-default-attributes", "clear-metadata", "fix-names", "fix-outputs", "unused-opsets",
          "add-initializers-to-inputs", "remove-initializers-from-inputs"})
      runPasses(pass, *model, {});
    EXPECT_TRUE(verify(*model));
  }

  static Value* constantNode(const Builder& builder, int value) {
    return builder.value(Op::Constant, {}, {{"value_float", static_cast<float>(value)}});
  }

  std::unique_ptr<Model> model =
      modelFrom(R"(<ir_version: 10, opset_import: ["" : 21, "l" : 1]> g (float x, bool c) => () {})");
  Graph& graph = model->graph();
  Builder builder = Builder::atEnd(graph);
  Value* x = graph.inputs()[0];
};

TEST_F(Scale, LongChain) {
  Value* last = x;
  for (int i = 0; i < 100'000; ++i)
    last = builder.value(i % 2 ? Op::Neg : Op::Identity, {last});
  runAllPassesOn(last);
  EXPECT_EQ(graph.nodeCount(), 50'000U);
}

TEST_F(Scale, ManyUsers) {
  std::vector<Value*> terms(100'000);
  for (size_t i = 0; i < terms.size(); ++i)
    terms[i] = builder.value(Op::Add, {x, constantNode(builder, static_cast<int>(i / 10))});
  runAllPassesOn(builder.value(Op::Sum, terms));
  EXPECT_EQ(graph.nodeCount(), terms.size() / 10 + 1);
}

TEST_F(Scale, ManySubgraphsThatShareTheirNames) {
  const auto branch = [&](int addend) {
    Graph& subgraph = graph.createSubgraph();
    const Builder inner = Builder::atEnd(subgraph);
    Value* constant = constantNode(inner, addend);
    constant->setName("k");
    subgraph.addOutput(*inner.value(Op::Identity, {inner.value(Op::Add, {x, constant})}));
    subgraph.outputs()[0]->setName("result");
    return &subgraph;
  };
  std::vector<Value*> terms(5'000);
  for (size_t i = 0; i < terms.size(); ++i)
    terms[i] = builder.value(Op::If, {graph.inputs()[1]},
                             {{"then_branch", branch(static_cast<int>(i / 2))}, {"else_branch", branch(0)}});
  runAllPassesOn(builder.value(Op::Sum, terms));
  EXPECT_EQ(graph.nodeCount(), terms.size() / 2 + 1);
}

TEST_F(Scale, ManyNestedFunctions) {
  const int count = 10'000;
  for (int i = 0; i < count; ++i) {
    Function& function = *model->addFunction({"l", concat('F', i)});
    function.setOpsets({{"", 21}, {"l", 1}});
    const Builder body = Builder::atEnd(function.body());
    Value* result = body.value(Op::Neg, {&function.body().addInput("x")});
    if (i + 1 < count) result = body.value({"l", concat('F', i + 1)}, {result});
    result->setName("y");
    result->producer()->setName("node");
    function.body().addOutput(*result);
  }
  Value* y = builder.value({"l", "F0"}, {x});
  y->setName("y");
  runAllPassesOn(y);
  EXPECT_EQ(graph.nodeCount(), static_cast<size_t>(count));
  EXPECT_EQ(graph.outputs()[0]->name(), "y");
}

TEST_F(Scale, ManyWeightsThatDifferOnlyWhereNoSampleLooks) {
  std::vector<float> elements(2048);
  const int64_t dims[] = {2048};
  std::vector<Value*> weights(5'000);
  for (size_t i = 0; i < weights.size(); ++i) {
    elements[1700] = static_cast<float>(i % (weights.size() / 2));
    weights[i] = builder.constant(Tensor::of<float>(dims, elements));
  }
  runAllPassesOn(builder.value(Op::Sum, weights));
  EXPECT_EQ(graph.initializers().size(), weights.size() / 2);
}

} // namespace
} // namespace graft::test
