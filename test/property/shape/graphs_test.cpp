// Facts about random graphs, and what simplify-shapes makes of them, against ONNX Runtime.
#include "graft/edit.h"
#include "graft/pipeline.h"
#include "graft/shape_inference.h"
#include "runtime/shape/dim/expression.h"
#include "test/property/shape/random_graph.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

namespace graft::test {
namespace {

constexpr int runsPerGraph = 16;

/// GRAFT_SEEDS asks for a longer search.
int seedCount() {
  const char* given = std::getenv("GRAFT_SEEDS");
  return given ? static_cast<int>(std::strtol(given, nullptr, 10)) : 40;
}

struct Tally {
  int checked = 0, open = 0;

  /// A fresh symbol takes the size that it is first seen with.
  void check(Dims dims, std::span<const int64_t> actual, Sizes& sizes, const Value& value) {
    ASSERT_EQ(dims.size(), actual.size()) << value.name();
    for (size_t i = 0; i < dims.size(); ++i) {
      if (const shape::Atom* symbol = shape::symbolOf(dims[i]);
          symbol && sizes.emplace(symbol->name, actual[i]).second) {
        ASSERT_LE(actual[i], evaluate(symbol->bound, sizes).value_or(INT64_MAX)) << value.name();
        ++open;
      }
      ASSERT_EQ(evaluate(dims[i], sizes).value_or(actual[i]), actual[i])
          << value.name() << " " << toString(dims) << " at " << testing::PrintToString(sizes);
      ++checked;
    }
  }
};

void checkAgainstRuns(RandomGraph& random, Tally& tally) {
  Graph& graph = random.model().graph();
  for (const Node& node : graph.nodes())
    graph.addOutput(*node.output());
  const ort::Session session(random.model());
  for (int i = 0; i < runsPerGraph && !testing::Test::HasFailure(); ++i) {
    Sizes sizes = random.sizes();
    const ort::Run run = session.run(random.feed(sizes));
    for (size_t k = 0; run && k < run.outputs.size() && !testing::Test::HasFailure(); ++k) {
      const Value& value = *graph.outputs()[k];
      const Facts& facts = Shapes::of(random.model()).facts(value);
      const Tensor& actual = run.outputs[k].tensor();
      EXPECT_EQ(facts.elementType, actual.elementType());
      if (facts.hasRank) tally.check(facts.dims, actual.dims(), sizes, value);
      if (facts.contents()) tally.check(*facts.contents(), *actual.toInts(), sizes, value);
    }
  }
}

TEST(RandomGraphs, HaveTheInferredShapesWhenTheyRun) {
  Tally tally;
  for (int seed = 0; seed < seedCount(); ++seed) {
    RandomGraph random(seed);
    checkAgainstRuns(random, tally);
    ASSERT_FALSE(HasFailure()) << "seed " << seed << "\n" << textOf(random.model());
  }
  EXPECT_GT(tally.checked, 100 * seedCount());
  EXPECT_LT(tally.open, tally.checked / 20);
}

/// Puts in an equal node, or gives the node another operand or another axis.
void edit(RandomGraph& random) {
  const size_t inputCount = random.model().graph().inputs().size();
  if (random.tensors().size() == inputCount) return;
  const size_t position = inputCount + random.below(random.tensors().size() - inputCount);
  Node& node = *random.tensors()[position]->producer();
  if (node.attribute("axis")) return node.setAttribute({"axis", int64_t{0}});
  if (random.below(2) && !node.is(Op::Cast) && !node.is(Op::ConstantOfShape))
    return node.setInput(0, random.tensors()[random.below(position)]);
  replaceAllUses(*node.output(),
                 *Builder::after(node).value(node.operatorName(), node.inputs(),
                                             {node.attributes().begin(), node.attributes().end()}));
}

/// The two have symbols of their own, so only what is resolved can be compared.
void expectAgreement(const Facts& kept, const Facts& fresh, const Sizes& sizes) {
  EXPECT_EQ(kept.elementType, fresh.elementType);
  if (!fresh.hasRank) return;
  ASSERT_EQ(kept.rank(), fresh.rank());
  for (size_t axis = 0; axis < fresh.dims.size(); ++axis) {
    if (!fresh.dims[axis].isResolved()) continue;
    EXPECT_EQ(evaluate(kept.dims[axis], sizes), evaluate(fresh.dims[axis], sizes))
        << kept.str() << " " << fresh.str();
  }
}

TEST(RandomGraphs, KeepTrueFactsUnderEdits) {
  Tally tally;
  for (int seed = 0; seed < seedCount(); ++seed) {
    RandomGraph random(seed);
    Model& model = random.model();
    for (int round = 0; round < 3; ++round) {
      for (int64_t edits = random.below(2); edits >= 0; --edits)
        edit(random);
      Shapes fresh(model);
      const Sizes sizes = random.sizes();
      for (const Node& node : model.graph().nodes())
        expectAgreement(Shapes::of(model).facts(*node.output()), fresh.facts(*node.output()), sizes);
    }
    checkAgainstRuns(random, tally);
    ASSERT_FALSE(HasFailure()) << "seed " << seed << "\n" << textOf(model);
  }
  EXPECT_GT(tally.checked, 20 * seedCount());
}

TEST(RandomGraphs, ComputeTheSameWithSimplerShapes) {
  size_t nodesBefore = 0, nodesAfter = 0;
  for (int seed = 0; seed < seedCount(); ++seed) {
    RandomGraph random(seed);
    Model& model = random.model();
    for (Value* tensor : random.tensors())
      if (tensor->producer()) model.graph().addOutput(*tensor);
    SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + textOf(model));
    const ort::Session before(model);
    const size_t nodeCount = model.graph().nodeCount();

    PassContext context;
    valueOf(runPass(*createSimplifyShapesPass(), model, context));
    ASSERT_TRUE(verify(model));
    ASSERT_LE(model.graph().nodeCount(), nodeCount);
    ASSERT_EQ(valueOf(runPass(*createSimplifyShapesPass(), model, context)).changes, 0U);
    nodesBefore += nodeCount;
    nodesAfter += model.graph().nodeCount();

    const ort::Session after(model);
    for (int i = 0; i < runsPerGraph; ++i) {
      const Sizes sizes = random.sizes();
      const ort::Run wanted = before.run(random.feed(sizes));
      if (!wanted) continue;
      const ort::Run got = after.run(random.feed(sizes));
      ASSERT_TRUE(got) << got.message << testing::PrintToString(sizes) << textOf(model);
      for (size_t k = 0; k < wanted.outputs.size(); ++k)
        ASSERT_TRUE(got.outputs[k].tensor() == wanted.outputs[k].tensor())
            << k << testing::PrintToString(sizes) << textOf(model);
    }
  }
  EXPECT_LT(nodesAfter, nodesBefore / 2);
}

} // namespace
} // namespace graft::test
