#include "graft/edit.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

namespace graft::test {
namespace {

void replace(Model& model, std::string_view old, std::string_view with) {
  Value& replaced = valueNamed(model, old);
  replaceAllUses(replaced, valueNamed(model, with));
  eraseIfDead(replaced);
  ASSERT_TRUE(verify(model)) << verify(model).error().str();
}

TEST(ReplaceAllUses, HandsOnAnOutputsName) {
  const auto model = modelFrom("g (float[2] x) => (float[2] y) { t = Abs(x) y = Identity(t) }");
  replace(*model, "y", "t");
  EXPECT_EQ(textOf(*model), textOf(*modelFrom("g (float[2] x) => (float[2] y) { y = Abs(x) }")));
}

TEST(ReplaceAllUses, KeepsBothNamesThroughAnIdentity) {
  const auto model = modelFrom("g (float[2] x) => (float[2] y, float[2] z) { y = Abs(x) z = Abs(x) }");
  EXPECT_TRUE(replacingNeedsIdentity(valueNamed(*model, "z"), valueNamed(*model, "y")));
  replace(*model, "z", "y");
  EXPECT_EQ(textOf(*model),
            textOf(*modelFrom("g (float[2] x) => (float[2] y, float[2] z) { y = Abs(x) z = Identity(y) }")));
}

TEST(ReplaceAllUses, LetsABranchProduceItsOwnOutput) {
  const auto model = modelFrom(R"(g (float[2] x, bool c) => (float[2] y) {
    t = Abs(x)
    y = If(c) <then_branch = yes () => (float[2] p) { p = Abs(x) }, else_branch = no () => (float[2] q) { q = Exp(t) }>
  })");
  replace(*model, "p", "t");
  EXPECT_TRUE(valueNamed(*model, "p").producer()->is(Op::Identity));
}

TEST(ReplaceAllUses, RenamesANestedValueThatTheNameWouldHide) {
  const auto model = modelFrom(R"(g (float[2] x, bool c) => (float[2] y, float[2] z) {
    t = Abs(x)
    z = If(c) <then_branch = yes () => (float[2] y) { y = Neg(t) }, else_branch = no () => (float[2] q) { q = Exp(t) }>
    y = Identity(t)
  })");
  replace(*model, "y", "t");
  EXPECT_TRUE(valueNamed(*model, "y").producer()->is(Op::Abs));
}

TEST(IsDeterministic, LooksIntoCallsAndAtTrainingMode) {
  const auto model = modelFrom(R"(<ir_version: 10, opset_import: ["" : 21, "local" : 1]>
    g (float[2] x, bool training) => (float[2] a, float[2] b, float[2] c, float[2] d) {
      a = local.Noise(x)
      b = Dropout(x, , training)
      c = Dropout(x)
      d = local.Unheard(x)
    }
    <domain: "local", opset_import: ["" : 21]>
    Noise (v) => (w) { w = RandomNormalLike(v) })");
  std::vector<bool> answers;
  for (const Node& node : model->graph().nodes())
    answers.push_back(isDeterministic(node));
  EXPECT_EQ(answers, (std::vector{false, false, true, false}));
}

} // namespace
} // namespace graft::test
