#include "graft/edit.h"
#include "runtime/ir/name_table.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace graft::test {
namespace {

constexpr const char* chain =
    "g (float[2] x) => (float[2] y) { a = Abs(x) b = Neg(a) c = Relu(x) y = Exp(b) }";

constexpr const char* branches = R"(g (float[2] x, bool c) => (float[2] y) {
  t = Abs(x)
  y = If(c) <then_branch = yes () => (float[2] p) { p = Neg(t) }, else_branch = no () => (float[2] q) { q = Exp(x) }>
})";

std::string operatorsOf(const Graph& graph) {
  std::string text;
  for (const Node& node : graph.nodes())
    text += std::string(node.operatorName().type) + ' ';
  return text;
}

TEST(Graph, RefusesToRemoveWhatIsInUse) {
  const auto model = modelFrom("g (float[2] x) => (float[2] y) <float w = {1}> { a = Add(x, w) y = Neg(a) }");
  Graph& graph = model->graph();
  EXPECT_FALSE(graph.erase(*graph.firstNode()));
  EXPECT_FALSE(graph.erase(*graph.lastNode()));
  EXPECT_FALSE(graph.firstNode()->omitOutput(0));
  EXPECT_FALSE(graph.removeInput(valueNamed(*model, "x")));
  EXPECT_FALSE(graph.removeInitializer(valueNamed(*model, "w")));
  EXPECT_EQ(operatorsOf(graph), "Add Neg ");
  EXPECT_TRUE(verify(*model));
}

TEST(Graph, CountsItsNodesByOperator) {
  const auto model = modelFrom(branches);
  Graph& graph = model->graph();
  Node& second = graph.createNode(Op::Abs, graph.inputs().first(1));
  EXPECT_EQ(graph.nodeCount(Op::Abs), 1U);
  graph.append(second);
  EXPECT_EQ(graph.nodeCount(Op::Abs), 2U);
  EXPECT_FALSE(graph.mayHold(Op::Neg));

  Node& inner = *valueNamed(*model, "p").producer();
  const Graph& branch = inner.graph();
  graph.insertBefore(graph.firstNode()->next(), inner);
  ASSERT_TRUE(graph.erase(second));
  EXPECT_EQ(graph.nodeCount(Op::Abs), 1U);
  EXPECT_EQ(graph.nodeCount(Op::Neg), 1U);
  EXPECT_EQ(branch.nodeCount(Op::Neg), 0U);
}

TEST(Graph, NodesThatWereMadeAlikeAreEditedApart) {
  const auto model = modelFrom(R"(g (float[2,2] x) => (float[2,2] y) {
    a = Softmax<axis = 0>(x) b = Softmax<axis = 0>(a) y = Softmax<axis = 0>(b)
    one = Constant<value_int = 1>() other = Constant<value_int = 1>()
  })");
  const auto node = [&](std::string_view name) -> Node& { return *valueNamed(*model, name).producer(); };
  const Node& copy = model->graph().createNodeLike(node("a"), node("b").inputs());
  EXPECT_EQ(node("a").attributes().data(), node("y").attributes().data());

  node("a").setAttribute({"axis", int64_t{1}});
  EXPECT_TRUE(node("b").removeAttribute("axis"));
  node("one").setAttribute({"value_int", int64_t{2}});
  EXPECT_EQ(node("a").intAttribute("axis"), 1);
  EXPECT_TRUE(node("b").attributes().empty());
  EXPECT_EQ(node("y").intAttribute("axis"), 0);
  EXPECT_EQ(copy.intAttribute("axis"), 0);
  EXPECT_EQ(valueNamed(*model, "one").constant()->toInts(), std::vector<int64_t>{2});
  EXPECT_EQ(valueNamed(*model, "other").constant()->toInts(), std::vector<int64_t>{1});
}

TEST(Graph, ADonorThatStaysGetsANameOfItsOwn) {
  const auto model = modelFrom(chain);
  Value &donor = valueNamed(*model, "a"), &heir = valueNamed(*model, "c");
  NameTable::moveName(donor, heir);
  NameTable::renameIfAlive(donor);
  EXPECT_EQ(heir.name(), "a");
  EXPECT_EQ(donor.name(), "a_1");
  EXPECT_EQ(NameTable::recordOf(heir.name()).holders, 1U);
  EXPECT_TRUE(verify(*model));
}

TEST(Graph, IterationSurvivesMutation) {
  const auto model =
      modelFrom("g (float[2] x) => (float[2] y) { a = Abs(x) b = Neg(x) c = Relu(x) y = Exp(x) }");
  Graph& graph = model->graph();
  std::string visited;
  for (Node& node : graph.nodes()) {
    visited += std::string(node.operatorName().type) + ' ';
    if (!node.is(Op::Abs)) continue;
    Node& following = *node.next();
    ASSERT_TRUE(graph.erase(node));
    ASSERT_TRUE(graph.erase(following));
    graph.insertBefore(graph.lastNode(), graph.createNode(Op::Sin, graph.inputs()));
  }
  EXPECT_EQ(visited, "Abs Relu Sin Exp ");
  EXPECT_TRUE(verify(*model));
}

TEST(Graph, OrderQueriesHoldUnderCrowdedInsertions) {
  const auto model = modelFrom(chain);
  Graph& graph = model->graph();
  std::vector<Node*> nodes{graph.firstNode(), graph.lastNode()};
  std::mt19937 random(7); // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  for (int step = 0; step < 20'000; ++step) {
    // Mostly at the same two places, which uses up the gaps between the numbers.
    Node* position = step % 3 == 0   ? graph.firstNode()
                     : step % 3 == 1 ? nodes[1]
                                     : nodes[random() % nodes.size()];
    nodes.push_back(&graph.createNode(Op::Sin, graph.inputs()));
    graph.insertBefore(position, *nodes.back());
  }
  for (const Node& node : graph.nodes())
    ASSERT_TRUE(!node.next() || (node.isBefore(*node.next()) && !node.next()->isBefore(node)));
}

TEST(Graph, ACaptureIsAUse) {
  const auto model = modelFrom(branches);
  Value& captured = valueNamed(*model, "t");
  ASSERT_EQ(captured.useCount(), 1U);
  const Use& use = *captured.uses().begin();
  EXPECT_TRUE(use.user()->is(Op::Neg));
  EXPECT_EQ(use.userIn(model->graph()), model->graph().lastNode());
  EXPECT_EQ(use.user()->place(), "node 'p' = Neg in then_branch of node 'y' = If");
  EXPECT_EQ(captures(use.graph()), std::vector{&captured});

  model->graph().removeOutput(0);
  EXPECT_EQ(eraseIfDead(*model->graph().lastNode()), 2U);
  EXPECT_EQ(model->graph().nodeCount(), 0U);
  EXPECT_TRUE(verify(*model));
}

TEST(Graph, DraftsLeaveNoTrace) {
  const auto model = modelFrom(chain);
  const std::string before = textOf(*model);
  const uint64_t revision = model->revision();
  Value& x = valueNamed(*model, "x");
  model->graph().createNode(Op::Add, std::array{&x, &model->graph().constant(Tensor::scalar(1.0F))});
  EXPECT_EQ(x.useCount(), 2U);
  EXPECT_EQ(model->revision(), revision);
  EXPECT_EQ(textOf(*model), before);
}

TEST(Graph, AConstantTakesTheFormThatIsLegal) {
  const auto useConstant = [](Graph& graph) -> Value& {
    Value& constant = graph.constant(Tensor::scalar(1.0F));
    graph.append(graph.createNode(Op::Neg, std::array{&constant}));
    EXPECT_NE(constant.constant(), nullptr);
    EXPECT_TRUE(verify(graph.model()));
    return constant;
  };
  const auto recent = modelFrom(chain);
  EXPECT_FALSE(useConstant(recent->graph()).isGraphInput());
  EXPECT_TRUE(useConstant(recent->addFunction({"local", "f"})->body()).producer()->is(Op::Constant));
  const auto old = modelFrom(std::string(R"(<ir_version: 3, opset_import: ["" : 8]>)") + chain);
  EXPECT_TRUE(useConstant(old->graph()).isGraphInput());
}

TEST(Graph, AnInputsDefaultIsNoConstant) {
  const auto model = modelFrom("g (float gain) => (float y) <float gain = {1}> { y = Neg(gain) }");
  EXPECT_NE(valueNamed(*model, "gain").initializer(), nullptr);
  EXPECT_EQ(valueNamed(*model, "gain").constant(), nullptr);
}

TEST(Graph, OperatorsOfANewerOpsetAreUnknown) {
  const auto model = modelFrom(chain);
  EXPECT_TRUE(model->graph().firstNode()->is(Op::Abs));
  model->setOpsets({{"", latestOpset + 1}});
  EXPECT_TRUE(model->graph().firstNode()->is(Op::Unknown));
}

TEST(Graph, ANodeIsOpaqueWhileItHasAnUnknownAttribute) {
  const auto model = modelFrom(chain);
  Node& node = *model->graph().firstNode();
  node.setAttribute({"axis", int64_t{1}});
  EXPECT_TRUE(node.is(Op::Unknown));
  EXPECT_TRUE(verify(*model));
  node.removeAttribute("axis");
  EXPECT_TRUE(node.is(Op::Abs));
}

TEST(Verifier, NamesWhatIsWrong) {
  const auto complaintAfter = [](void (*damage)(Model&)) {
    const auto model = modelFrom(chain);
    damage(*model);
    const Status status = verify(*model);
    return status ? "" : status.error().str();
  };
  EXPECT_EQ(complaintAfter([](Model& model) { model.graph().append(*model.graph().firstNode()); }),
            "node 'b' = Neg: error: uses 'a', which is not defined before it\n");
  EXPECT_EQ(complaintAfter([](Model& model) { valueNamed(model, "c").setName("a"); }),
            "node 'a' = Relu: error: the name 'a' is defined twice\n");
  EXPECT_EQ(complaintAfter([](Model& model) { model.graph().firstNode()->resizeInputs(0); }),
            "node 'a' = Abs: error: has 0 inputs, but needs at least 1\n");
}

TEST(Sort, MovesOnlyWhatItMust) {
  const auto model = modelFrom(chain);
  Graph& graph = model->graph();
  graph.append(*graph.firstNode());
  EXPECT_EQ(valueOf(sortTopologically(graph)), 1U);
  EXPECT_EQ(operatorsOf(graph), "Abs Neg Relu Exp ");
  EXPECT_EQ(valueOf(sortTopologically(graph)), 0U);

  graph.firstNode()->setInput(0, &valueNamed(*model, "y"));
  EXPECT_EQ(sortTopologically(graph).error().message,
            "the graph has a cycle: 'a' needs 'y' needs 'b' needs 'a'");
}

} // namespace
} // namespace graft::test
