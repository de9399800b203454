#include "runtime/shape/dim/expression.h"

#include <gtest/gtest.h>

namespace graft::shape {
namespace {

class DimTest : public testing::Test {
protected:
  std::optional<Dim> parse(std::string_view text) {
    return parseDim(text, [&](std::string_view name) { return pool.symbol(name); });
  }
  std::string simplified(std::string_view text) { return parse(text).value_or(Dim::unknown()).str(); }

  DimPool pool;
  const Dim a = pool.symbol("a"), b = pool.symbol("b");
};

TEST_F(DimTest, Simplifies) {
  EXPECT_EQ(simplified("s + s"), "2*s");
  EXPECT_EQ(simplified("seq + past"), "past+seq");
  EXPECT_EQ(simplified("(a+1)*(a-1) - a**2"), "-1");
  EXPECT_EQ(simplified("(4*a*b)//(2*b)"), "2*a");
  EXPECT_EQ(simplified("(a*p + a*s)//(p + s)"), "a");
  EXPECT_EQ(simplified("h//2//2"), "h//4");
  EXPECT_EQ(simplified("h//2*2"), "2*(h//2)");
  EXPECT_EQ(simplified("(4*a + h) % 4"), "h%4");
  EXPECT_EQ(simplified("h + (4 - h%4) % 4"), "4*((h+3)//4)");
  EXPECT_EQ(simplified("min(a, a+b)"), "a");
  EXPECT_EQ(simplified("max(b, a, 0)"), "max(a,b)");
}

TEST_F(DimTest, ReadsSymPy) {
  EXPECT_EQ(simplified("Min(64, s)"), "min(s,64)");
  EXPECT_EQ(simplified("floor(h/2 - 1/2) + 1"), "(h+1)//2");
  EXPECT_EQ(simplified("ceiling(h/4)"), "(h+3)//4");
  EXPECT_EQ(simplified("Mod(h, 2)"), "h%2");
}

TEST_F(DimTest, RefusesWhatIsNoExpression) {
  for (const char* text :
       {"", "batch size", "a +", "(a", "f(a)", "a/2", "a//0", "3x", "a**b", "a.b", "99999999999999999999"})
    EXPECT_FALSE(parse(text)) << text;
  EXPECT_FALSE(parse(std::string(100'000, '(') + "a"));
}

TEST_F(DimTest, ASymbolMayBeZeroOrOne) {
  EXPECT_EQ(proveLess(0, a), Truth::Unknown);
  EXPECT_EQ(proveEqual(a, 1), Truth::Unknown);
  EXPECT_EQ(proveLess(a, 2 * a), Truth::Unknown);
  EXPECT_EQ(proveLessEqual(a, 2 * a), Truth::True);
  EXPECT_EQ(proveEqual(a, -1), Truth::False);
  EXPECT_EQ(proveEqual(2 * a, 1), Truth::False);
}

TEST_F(DimTest, ProvesThroughDivisionsAndBounds) {
  EXPECT_EQ(proveLess(floorMod(a, 4), 4), Truth::True);
  EXPECT_EQ(proveLessEqual(2 * floorDiv(a, 2), a), Truth::True);
  EXPECT_EQ(proveEqual(minOf(a, b) + maxOf(a, b), a + b), Truth::True);
  EXPECT_EQ(proveLessEqual(pool.freshSymbol(a * b), a * b), Truth::True);
}

TEST_F(DimTest, APositiveProductHasPositiveFactorsOnlyIfNoneIsNegative) {
  EXPECT_TRUE(isPositive(a, symbolsPositiveWith(a * b)));
  EXPECT_FALSE(isPositive(a, symbolsPositiveWith(a + b)));
  const Dim signedQuotient = floorDiv(a - b, 2);
  EXPECT_FALSE(isPositive(signedQuotient, symbolsPositiveWith(-signedQuotient)));
}

TEST_F(DimTest, Broadcasts) {
  EXPECT_EQ(broadcastOf(a, b).str(), "max(a,b)*min(a,b,1)");
  EXPECT_EQ(broadcastOf(a + 1, b + 1).str(), "max(a+1,b+1)");
  EXPECT_EQ(broadcastOf(broadcastOf(a, b), a), broadcastOf(b, a));
  EXPECT_EQ(broadcastOf(a, minOf(a, 64)), a);
  EXPECT_EQ(proveBroadcastsInto({{1, b}}, {{a, b}}), Truth::True);
  EXPECT_EQ(proveBroadcastsInto({{a}}, {{b}}), Truth::Unknown);
  EXPECT_EQ(proveBroadcastsInto({{Dim(2)}}, {{Dim(1)}}), Truth::False);
}

TEST_F(DimTest, OverflowAndGrowthGiveUnknown) {
  EXPECT_TRUE((Dim(INT64_MAX) + 1).isUnknown());
  EXPECT_TRUE((a * INT64_MAX * 2).isUnknown());
  EXPECT_TRUE(floorDiv(INT64_MIN, -1).isUnknown());
  EXPECT_EQ(proveEqual(Dim::unknown(), Dim::unknown()), Truth::Unknown);
  Dim growing = a + b;
  for (int i = 0; i < 64; ++i)
    growing = growing * growing;
  EXPECT_TRUE(growing.isUnknown());
}

} // namespace
} // namespace graft::shape
