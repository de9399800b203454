// Whatever a kernel folds, ONNX Runtime computes too, and to the same result.
#include "runtime/fold/fold.h"
#include "runtime/ops/record.h"
#include "runtime/ort/session.h"
#include "runtime/verify/difference.h"
#include "test/property/fold/random_nodes.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

namespace graft::test {
namespace {

constexpr int oldestOpset = 7;
/// For each version of each operator.
constexpr int wantedCases = 6, maxAttempts = 2000, maxRuns = 40;

/// The pinned ONNX Runtime cannot run these. `./dev test-newest` and ONNX's operator tests cover the first
/// three, and test/lit/rewrite/newest-opsets.test the others.
constexpr std::string_view newerThanRuntime[] = {"BitCast", "CumProd", "TensorScatter", "Expm1", "Log1p"};

/// Far below zero, ONNX Runtime gets these from the difference of two numbers near 1.
Tolerance toleranceFor(Op op) {
  return op == Op::Gelu || op == Op::Sigmoid || op == Op::Swish ? Tolerance{.absolute = 1e-5} : Tolerance();
}

/// Returns the number of nodes that both computed.
int compareWithOrt(const OpSchema& schema, RandomNodes& nodes) {
  int folds = 0, compared = 0;
  for (int attempt = 0; attempt < maxAttempts && compared < wantedCases && folds < maxRuns; ++attempt) {
    Model model;
    model.graph().name = "random";
    model.setOpsets({{"", std::max(schema.sinceVersion, oldestOpset)}});
    const auto results = fold::foldNode(nodes.add(model.graph(), schema), Settings(), uint64_t{1} << 20,
                                        fold::Dequantize::Yes);
    if (!results) continue;
    ++folds;
    const ort::Run run = ort::Session(model).run();
    EXPECT_NE(run.outcome, ort::Run::Outcome::Failed) << run.message << '\n' << textOf(model);
    if (!run) continue;
    ++compared;
    for (size_t position = 0; position < results->size(); ++position)
      EXPECT_EQ(
          verification::differenceOf(run.outputs[position], (*results)[position], toleranceFor(schema.op))
              .mismatch,
          "")
          << textOf(model);
  }
  return compared;
}

// For more cases: --gtest_shuffle --gtest_repeat=N, which gives each repetition its own seed.
TEST(Kernels, AgreeWithOnnxRuntime) {
  ASSERT_TRUE(ort::availability());
  RandomNodes nodes(testing::GTEST_FLAG(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0);
  std::map<std::string_view, int> compared;
  for (const OpSchema& schema : allSchemas()) {
    const bool isInForce = findSchema(schema.op, std::max(schema.sinceVersion, oldestOpset)) == &schema;
    if (isInForce && ops::recordOf(schema.op).fold) compared[schema.name] += compareWithOrt(schema, nodes);
  }
  ASSERT_FALSE(compared.empty());
  for (const auto& [name, count] : compared)
    EXPECT_TRUE(count >= wantedCases || (count == 0 && std::ranges::count(newerThanRuntime, name) != 0))
        << count << " cases of " << name << " are too few; teach RandomNodes its operands";
}

} // namespace
} // namespace graft::test
