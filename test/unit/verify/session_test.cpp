#include "runtime/ort/session.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

namespace graft::ort {
namespace {

using test::modelFrom;
using Outcome = Run::Outcome;

Tensor floats(std::vector<float> numbers) { return Tensor::of<float>({{std::ssize(numbers)}}, numbers); }

TEST(Session, TakesAndGivesSequences) {
  const auto model = modelFrom(R"(g (seq(float[N]) s, float[1] x) => (seq(float[N]) longer, float[M] all) {
    longer = SequenceInsert(s, x)
    all = ConcatFromSequence<axis = 0>(longer)
  })");
  const auto run = Session(*model).run({{"s", Datum::sequence({floats({1, 2})})}, {"x", floats({3})}});
  ASSERT_TRUE(run) << run.message;
  EXPECT_EQ(run.outputs[0].kind, Datum::Kind::Sequence);
  EXPECT_EQ(run.outputs[0].tensors, (std::vector{floats({1, 2}), floats({3})}));
  EXPECT_EQ(run.outputs[1].tensor(), floats({1, 2, 3}));
}

TEST(Session, KeepsStringsWhole) {
  const Tensor strings({{2}}, std::vector<std::string>{"", std::string("a\0b", 3)});
  const auto run =
      Session(*modelFrom("g (string[2] x) => (string[2] y) { y = Identity(x) }")).run({{"x", strings}});
  ASSERT_TRUE(run) << run.message;
  EXPECT_EQ(run.outputs[0].tensor(), strings);
}

TEST(Session, NumbersTwoBitTypesAsOnnxDoes) {
  const auto model = modelFrom(R"(<ir_version: 13, opset_import: ["" : 25]>
    g (float[4] x) => (int2[4] y) { y = Cast<to = 26>(x) })");
  const auto run = Session(*model).run({{"x", floats({-2, -1, 0, 1})}});
  ASSERT_TRUE(run) << run.message;
  EXPECT_EQ(run.outputs[0].tensor().elementType(), ElementType::Int2);
  EXPECT_EQ(run.outputs[0].tensor().toInts(), (std::vector<int64_t>{-2, -1, 0, 1}));
}

TEST(Session, TellsItsLimitsFromFaults) {
  const auto noKernel = modelFrom("g (bfloat16[1] x) => (bfloat16[1] y) { y = Add(x, x) }");
  EXPECT_EQ(Session(*noKernel).loading().outcome, Outcome::Unsupported);

  const Session session(
      *modelFrom("g (float[N] x) => (float[2] y) <int64[1] s = {2}> { y = Reshape(x, s) }"));
  EXPECT_TRUE(session.run({{"x", floats({1, 2})}, {"unknown", floats({})}}));
  EXPECT_EQ(session.run({{"x", floats({1, 2, 3})}}).outcome, Outcome::Failed);
}

TEST(Session, PresentsAModelAsOlderOnlyIfNoOperatorDiffers) {
  const std::string header = R"(<ir_version: 13, opset_import: ["" : 27]> )";
  const auto old = modelFrom(header + "g (float[1] x) => (float[1] y) { y = Neg(x) }");
  const auto run = Session(*old).run({{"x", floats({2})}});
  ASSERT_TRUE(run) << run.message;
  EXPECT_EQ(run.outputs[0].tensor(), floats({-2}));
  EXPECT_EQ(old->graph().opset(), 27);

  const auto recent =
      modelFrom(header + "g (float[1] x) => (float[1] y) <int64 a = {0}> { y = CumProd(x, a) }");
  EXPECT_EQ(Session(*recent).loading().outcome, Outcome::Unsupported);
}

} // namespace
} // namespace graft::ort
