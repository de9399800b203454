#include "runtime/verify/search.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

namespace graft::verification {
namespace {

using test::modelFrom;

/// The feeds that are made for a model that runs on all.
std::vector<Feed> feedsFor(std::string_view text) {
  const auto model = modelFrom(text);
  std::vector<Feed> feeds;
  EXPECT_TRUE(searchFeeds(*model, *model, 0, [&](Feed feed) {
    feeds.push_back(std::move(feed));
    return Status();
  }));
  return feeds;
}

/// The least and the greatest number that the input at `position` is ever given.
std::pair<int64_t, int64_t> rangeOf(std::string_view text, size_t position = 0) {
  std::set<int64_t> seen;
  for (const Feed& feed : feedsFor(text)) {
    const std::vector<int64_t> numbers = *feed[position].datum.tensor().toInts();
    seen.insert(numbers.begin(), numbers.end());
  }
  return {*seen.begin(), *seen.rbegin()};
}

using Range = std::pair<int64_t, int64_t>;

TEST(Inputs, IdsStayWithinTheirTable) {
  EXPECT_EQ(rangeOf(R"(g (int32[200] ids) => (float[200] y) <float[3] table = {1, 2, 3}> {
    wide = Cast<to = 7>(ids)
    scaled = Neg(table)
    y = Gather(scaled, wide)
  })"),
            Range(0, 2));
}

TEST(Inputs, DivisorsAreNotZero) {
  EXPECT_EQ(rangeOf("g (int64[200] a, int64[200] b) => (int64[200] y) { y = Div(a, b) }", 1), Range(1, 5));
}

TEST(Inputs, OtherIntegersCoverTheirRange) {
  EXPECT_EQ(rangeOf("g (uint8[200] x) => (uint8[200] y) { y = Abs(x) }"), Range(0, 255));
  EXPECT_EQ(rangeOf("g (int32[200] x) => (int32[200] y) { y = Abs(x) }"), Range(INT32_MIN, INT32_MAX));
  EXPECT_EQ(rangeOf("g (int64[200] x) => (int64[200] y) { y = Abs(x) }"), Range(INT64_MIN, INT64_MAX));
}

TEST(Inputs, IntegersThatBecomeSizesStaySmall) {
  EXPECT_EQ(rangeOf("g (int64[200] x) => (float[] y) { n = Abs(x) y = ConstantOfShape(n) }"), Range(-4, 5));
}

TEST(Inputs, MasksArePaddedOnTheLeftButHaveNoEmptyRow) {
  const std::vector<Feed> feeds = feedsFor("g (int64[3,4] mask) => (int64[3,4] y) { y = Neg(mask) }");
  EXPECT_EQ(*feeds.back()[0].datum.tensor().toInts(),
            (std::vector<int64_t>{0, 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 1}));
}

TEST(Inputs, NamesOfDimsAreBothObeyedAndDefied) {
  std::set<bool> obeyed;
  for (const Feed& feed : feedsFor(R"(g (float[past,seq,"past + 2*seq"] x) => (float[] y) { y = Neg(x) })")) {
    const Tensor::Dims dims = feed[0].datum.tensor().dims();
    obeyed.insert(dims[2] == dims[0] + 2 * dims[1]);
  }
  EXPECT_EQ(obeyed.size(), 2U);
}

TEST(Inputs, HugeInputsAreRefused) {
  const auto model = modelFrom("g (float[100000,100000,100000] x) => (float[] y) { y = Neg(x) }");
  const Status found = searchFeeds(*model, *model, 0, [](Feed&&) { return Status(); });
  ASSERT_FALSE(found);
  EXPECT_EQ(found.error().place, "input 'x'");
}

void expectToRun(std::string_view text) {
  const auto model = modelFrom(text);
  const Comparison comparison = compareModels(*model, *model);
  EXPECT_EQ(comparison.verdict, Comparison::Verdict::Same) << comparison.reason;
  EXPECT_GE(comparison.runs, 4U);
}

// The bias must be as long as the cache and the new tokens together, and nothing says so.
TEST(Inputs, SomeSizesSuitADecoder) {
  expectToRun(R"(g (float[a,b] tokens, float[c,d] past, float[e,f] bias) => (float[] y) {
    new = Neg(tokens)
    all = Concat<axis = 1>(past, new)
    y = Concat<axis = 0>(all, bias)
  })");
}

TEST(Inputs, SomeSizesSuitALongKernel) {
  expectToRun(R"(g (float[N,C,T] x) => (float[] y) <int64[3] shape = {1, 1, 3000}> {
    w = ConstantOfShape(shape)
    y = Conv<strides = [1000]>(x, w)
  })");
}

TEST(Inputs, ADimHasTheSizeThatANodeDemands) {
  expectToRun(R"(g (float[?,?] x) => (float[] y) <int64[2] shape = {77, 2}> {
    w = ConstantOfShape(shape)
    y = MatMul(x, w)
  })");
}

} // namespace
} // namespace graft::verification
