#include "runtime/verify/inputs.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace graft::verification {
namespace {

using test::modelFrom;
using test::valueOf;

TEST(Inputs, IdsStayWithinTheirTable) {
  const auto model = modelFrom(R"(g (int32[200] ids) => (float[200] y) <float[3] table = {1, 2, 3}> {
    wide = Cast<to = 7>(ids)
    y = Gather(table, wide)
  })");
  const std::vector<int64_t> ids = *valueOf(generateFeed(*model))[0].datum.tensor().toInts();
  EXPECT_EQ(std::ranges::min(ids), 0);
  EXPECT_EQ(std::ranges::max(ids), 2);
}

TEST(Inputs, MasksHaveZerosButNoEmptyRow) {
  const auto model =
      modelFrom("g (int64[50,2] attention_mask) => (int64[50,2] y) { y = Neg(attention_mask) }");
  const std::vector<int64_t> mask = *valueOf(generateFeed(*model))[0].datum.tensor().toInts();
  EXPECT_EQ(std::ranges::min(mask), 0);
  for (size_t row = 0; row < mask.size(); row += 2)
    EXPECT_EQ(mask[row], 1);
}

TEST(Inputs, DivisorsAreNotZero) {
  const auto model = modelFrom("g (int64[200] a, int64[200] b) => (int64[200] y) { y = Div(a, b) }");
  EXPECT_GT(std::ranges::min(*valueOf(generateFeed(*model))[1].datum.tensor().toInts()), 0);
}

TEST(Inputs, NamesOfDimsAreArithmetic) {
  const auto model = modelFrom(R"(g (float[past,seq,"past + 2*seq"] x) => (float[] y) { y = Neg(x) })");
  const Tensor x = valueOf(generateFeed(*model, {.sizes = {{"past", 7}, {"seq", 3}}}))[0].datum.tensor();
  EXPECT_TRUE(std::ranges::equal(x.dims(), std::vector{7, 3, 13}));
}

TEST(Inputs, HugeInputsAreRefused) {
  const auto model = modelFrom("g (float[100000,100000,100000] x) => (float[] y) { y = Neg(x) }");
  const Result<Feed> feed = generateFeed(*model);
  ASSERT_FALSE(feed);
  EXPECT_EQ(feed.error().place, "input 'x'");
}

// The mask must be as long as the cache and the new tokens together, and nothing says so.
TEST(Inputs, SomePlanSuitsADecoder) {
  const auto model = modelFrom(R"(g (float[a,b] tokens, float[c,1,d] past, float[e,f] mask) => (float[] y)
    <int64[1] one = {1}> {
    cache = Squeeze(past, one)
    all = Concat<axis = 1>(cache, tokens)
    y = Mul(all, mask)
  })");
  const Comparison comparison = compareModels(*model, *model);
  EXPECT_EQ(comparison.verdict, Comparison::Verdict::Same) << comparison.reason;
  EXPECT_EQ(comparison.runs, 4U);
}

} // namespace
} // namespace graft::verification
