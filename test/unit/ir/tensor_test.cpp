#include "runtime/ir/numbers.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>

namespace graft {
namespace {

using enum ElementType;

TEST(Tensor, EqualityIsByTypeShapeAndBits) {
  EXPECT_EQ(Tensor::scalar(NAN), Tensor::scalar(NAN));
  EXPECT_EQ(Tensor::scalar(2.0F).hash(), Tensor::scalar(2.0F).hash());
  EXPECT_NE(Tensor::scalar(0.0F), Tensor::scalar(-0.0F));
  EXPECT_NE(Tensor::scalar(0.0F), Tensor::scalar(int32_t{0}));
  EXPECT_NE(Tensor::scalar(int64_t{1}), Tensor::list(std::array{int64_t{1}}));
  const std::array two{int64_t{2}};
  EXPECT_NE(Tensor(two, {"ab", "c"}), Tensor(two, {"a", "bc"}));
}

TEST(Tensor, LargeDataDiffersAwayFromTheSamples) {
  std::vector<int64_t> numbers(300'000, 1);
  const Tensor ones = Tensor::list(numbers);
  EXPECT_EQ(ones, Tensor::list(numbers));
  numbers[200'000] = 2;
  EXPECT_NE(ones, Tensor::list(numbers));
}

TEST(Tensor, SizesThatOverflowAreRefused) {
  EXPECT_EQ(Tensor::byteSizeOf(Int4, std::array<int64_t, 1>{3}), 2U);
  EXPECT_EQ(Tensor::byteSizeOf(Float, std::array<int64_t, 3>{INT64_MAX, INT64_MAX, 0}), 0U);
  EXPECT_EQ(Tensor::byteSizeOf(Float, std::array<int64_t, 2>{INT64_MAX, 2}), std::nullopt);
  EXPECT_EQ(Tensor::byteSizeOf(Float, std::array<int64_t, 1>{-1}), std::nullopt);
}

TEST(Numbers, PackedIntegersKeepTheirSign) {
  const std::vector<int64_t> numbers{-2, 1, 0, -1, 1};
  for (const ElementType type : {Int2, Int4, Int8, Int32})
    EXPECT_EQ(tensorOfLiterals(type, std::array{int64_t{5}}, numbers).toInts(), numbers);
}

TEST(Numbers, ALiteralIsRoundedButNeverLost) {
  EXPECT_EQ(encodeLiteral(Float16, 0.1), 0x2E66U);
  EXPECT_EQ(encodeLiteral(Int8, -1.0), 0xFFU);
  EXPECT_EQ(encodeLiteral(Float16, 1e-9), std::nullopt);
  EXPECT_EQ(encodeLiteral(Float16, 1e9), std::nullopt);
  EXPECT_EQ(encodeLiteral(Float8E4M3FN, double{INFINITY}), std::nullopt);
  EXPECT_EQ(encodeLiteral(Int32, 0.5), std::nullopt);
  EXPECT_EQ(encodeLiteral(UInt8, int64_t{-1}), std::nullopt);
  EXPECT_EQ(encodeLiteral(Bool, int64_t{2}), std::nullopt);
}

// Tries every value of each type of up to 16 bits.
TEST(Numbers, LosslessCastsKeepEveryValue) {
  const auto isReal = [](ElementType type) { return isFloat(type) || isInteger(type) || type == Bool; };
  for (int source = 1; source < elementTypeCount; ++source) {
    for (int target = 1; target < elementTypeCount; ++target) {
      const ElementType from{source}, to{target};
      if (!isReal(from) || !isReal(to) || bitWidth(from) > 16 || !isLosslessCast(from, to)) continue;
      for (uint64_t bits = 0; bits < uint64_t{1} << bitWidth(from); ++bits) {
        const double number =
            isFloat(from) ? decodeFloat(from, bits) : static_cast<double>(decodeInteger(from, bits));
        const auto cast = encodeLiteral(to, number);
        ASSERT_TRUE(cast && (!isFloat(to) || std::isnan(number) || decodeFloat(to, *cast) == number))
            << nameOf(from) << ' ' << number << " to " << nameOf(to);
      }
    }
  }
  EXPECT_TRUE(isLosslessCast(Int32, Double));
  EXPECT_FALSE(isLosslessCast(Int32, Float));
  EXPECT_FALSE(isLosslessCast(Float16, BFloat16));
  EXPECT_FALSE(isLosslessCast(Int8, UInt64));
}

} // namespace
} // namespace graft
