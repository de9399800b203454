// Targets as a host has them: compiled, and without the interpreter.
#include "adder.rules.h"
#include "graft/optimizer.h"
#include "graft/pipeline.h"
#include "runtime/support/text.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

#include <stdexcept>

bool adder_rules::fits(graft::Value& /*x*/) { throw std::runtime_error("no memory map"); }

namespace graft::test {
namespace {

Result<size_t> optimizeForAdder(std::unique_ptr<Model>& model) {
  Optimizer optimizer;
  for (const RuleSetPtr& set : adder_rules::ruleSets())
    GRAFT_TRY(optimizer.add(set));
  GRAFT_ASSIGN(const PassPtr pipeline, optimizer.pipeline(TargetOptions{.name = "adder"}));
  PassContext context;
  return runPass(*pipeline, model, context);
}

TEST(CompiledTarget, LowersWithItsOwnRules) {
  auto model = modelFrom("g (float[3] a, float[3] b) => (float[3] y) { y = Sub(a, b) }");
  valueOf(optimizeForAdder(model));
  EXPECT_EQ(model->graph().nodeCount(), 2U);
  EXPECT_TRUE(model->graph().firstNode()->is(Op::Mul));
  EXPECT_TRUE(model->graph().lastNode()->is(Op::Add));
}

TEST(CompiledTarget, QuotesTheLineThatFails) {
  auto model = modelFrom("g (float[2,5,5] x) => (float[2] y) { y = Det(x) }");
  const Result<size_t> result = optimizeForAdder(model);
  ASSERT_FALSE(result);
  EXPECT_NE(result.error().str().find("adder.rules:3: note: allow Det(x) where rank(x) == 2"),
            std::string::npos);
}

TEST(CompiledTarget, ReportsANativeFunctionThatThrows) {
  auto model = modelFrom("g (float[3] x) => (float[3] y) { y = Relu(x) }");
  const Result<size_t> result = optimizeForAdder(model);
  ASSERT_FALSE(result);
  EXPECT_NE(result.error().str().find("native function 'fits' threw: no memory map"), std::string::npos);
}

TEST(DefaultTarget, HoldsAStandardSetThatRunsOnItsOwn) {
  for (const auto& [type, nodesLeft] : {std::pair<std::string, size_t>{"float", 1}, {"double", 3}}) {
    auto model = modelFrom(
        concat("g (", type, "[3] x) => (", type, "[3] y) { s = Softplus(x) t = Tanh(s) y = Mul(x, t) }"));
    PassContext context;
    valueOf(runPass(*valueOf(valueOf(Optimizer().registry()).create("activations")), model, context));
    EXPECT_EQ(model->graph().nodeCount(), nodesLeft);
  }
}

} // namespace
} // namespace graft::test
