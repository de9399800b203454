#include "graft/optimizer.h"
#include "graft/run.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

#include <thread>

namespace graft::test {
namespace {

// test/package also runs this under ThreadSanitizer.
TEST(Run, TwoThreadsShareOnePipeline) {
  const std::string input = valueOf(encodeModel(*valueOf(loadModel("examples/bert.onnx"))));
  const PassPtr pipeline = valueOf(Optimizer().pipeline("upgrade-opset{to=23},default"));
  std::string first, second;
  {
    const std::jthread one([&] { first = valueOf(runOnBytes(*pipeline, input)); });
    const std::jthread other([&] { second = valueOf(runOnBytes(*pipeline, input)); });
  }
  EXPECT_LT(first.size(), input.size());
  EXPECT_EQ(first, second);
  EXPECT_EQ(first, valueOf(runOnBytes(*pipeline, input)));
}

TEST(Run, ErrorsComeBackAsValues) {
  const PassPtr pipeline = valueOf(Optimizer().pipeline());
  EXPECT_FALSE(runOnBytes(*pipeline, "not a model"));
  const Result<Statistics> missing = runOnFile(*pipeline, "missing.onnx", "out.onnx");
  ASSERT_FALSE(missing);
  EXPECT_EQ(missing.error().place, "missing.onnx");
}

TEST(Run, AHostsShapeFunctionLetsRulesSeeThroughItsOperator) {
  const auto reshapesLeft = [](const RunOptions& options) {
    auto model = modelFrom(R"(<ir_version: 10, opset_import: ["" : 21, "acme" : 1]>
      g (float[2,3] x) => (float[2,3] y) <int64[2] same = {2, 3}> { t = acme.Glow(x) y = Reshape(t, same) })");
    valueOf(run(*valueOf(Optimizer().pipeline()), model, options));
    return model->graph().nodeCount() - 1;
  };
  RunOptions options;
  EXPECT_EQ(reshapesLeft(options), 1U);
  options.shapeFunctions.add("acme", "Glow", [](ShapeQuery& query) {
    query.setOutput(0, query.input(0).elementType, query.input(0).shape());
  });
  EXPECT_EQ(reshapesLeft(options), 0U);
}

} // namespace
} // namespace graft::test
