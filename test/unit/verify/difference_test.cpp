#include "runtime/verify/difference.h"

#include <gtest/gtest.h>

#include <cmath>

namespace graft::verification {
namespace {

template <class T>
Datum list(std::vector<T> numbers) {
  return Tensor::of<T>({{std::ssize(numbers)}}, numbers);
}

TEST(Difference, ToleranceFollowsTheElementType) {
  EXPECT_EQ(differenceOf(list<float>({1}), list<float>({1.00001F})).mismatch, "");
  EXPECT_EQ(differenceOf(list<double>({1}), list<double>({1.00001})).mismatch, "1 became 1.00001 at [0]");
}

TEST(Difference, SmallElementsAreMeasuredAgainstTheLargest) {
  const Difference difference = differenceOf(list<float>({1024, 0}), list<float>({1024, 0.015625}));
  EXPECT_EQ(difference.mismatch, "");
  EXPECT_EQ(difference.largestError, 0.015625);
  EXPECT_NE(differenceOf(list<float>({1024, 0}), list<float>({1024, 0.015625}), {.absolute = 0}).mismatch,
            "");
}

TEST(Difference, NonFiniteNumbersMustStay) {
  EXPECT_EQ(differenceOf(list<float>({NAN, INFINITY, 0}), list<float>({-NAN, INFINITY, -0.0F})).mismatch, "");
  EXPECT_EQ(differenceOf(list<float>({NAN}), list<float>({1})).mismatch, "nan became 1 at [0]");
  EXPECT_EQ(differenceOf(list<float>({INFINITY}), list<float>({1}), {.relative = 1}).mismatch,
            "inf became 1 at [0]");
}

TEST(Difference, IntegersAreExactAtAnySize) {
  const Difference difference =
      differenceOf(list<int64_t>({INT64_MAX}), list<int64_t>({INT64_MAX - 1}), {.relative = 1});
  EXPECT_NE(difference.mismatch, "");
  EXPECT_EQ(difference.largestError, 1);
}

TEST(Difference, TypesAndLengthsMustBeEqual) {
  EXPECT_EQ(differenceOf(list<float>({1}), list<double>({1})).mismatch, "float[1] became double[1]");
  EXPECT_EQ(differenceOf(Datum::sequence({}), Datum()).mismatch, "a sequence of 0 became none");
}

} // namespace
} // namespace graft::verification
