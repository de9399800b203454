// The edges of the kernels. test/property/fold compares their ordinary results with ONNX Runtime's.
#include "test/unit/fold/tensors.h"

#include <gtest/gtest.h>

#include <cmath>

namespace graft::test {
namespace {

using fold::evaluate;
using enum ElementType;

TEST(Kernels, IntegersStayExact) {
  EXPECT_EQ(integersOf(evaluate(Op::Div, {int64s({-7, 7}), int64s({3, -3})})), (Integers{-2, -2}));
  EXPECT_EQ(integersOf(evaluate(Op::Mod, {int64s({-7, 7}), int64s({3, -3})})), (Integers{2, -2}));
  EXPECT_EQ(integersOf(evaluate(Op::Sub, {int64s({9007199254740993}), int64s({9007199254740992})})),
            Integers{1});
  EXPECT_EQ(integersOf(evaluate(Op::Add, {integers(Int8, {127}), integers(Int8, {1})})), Integers{-128});
  EXPECT_EQ(integersOf(evaluate(Op::ReduceMax, {int64s({INT64_MAX - 1, INT64_MAX})})), Integers{INT64_MAX});
}

TEST(Kernels, UInt64IsUnsigned) {
  const Tensor huge = Tensor::scalar(UINT64_MAX), two = Tensor::scalar(uint64_t{2});
  EXPECT_EQ(integersOf(evaluate(Op::Greater, {huge, two})), Integers{1});
  EXPECT_EQ(integersOf(evaluate(Op::Min, {huge, two})), Integers{2});
  EXPECT_EQ(integersOf(evaluate(Op::Div, {huge, two})), Integers{INT64_MAX});
  EXPECT_EQ(realsOf(cast(huge, Float)), Reals{0x1p64});
}

TEST(Kernels, RefuseWhatIsUndefined) {
  EXPECT_FALSE(evaluate(Op::Div, {int64s({1, 1}), int64s({1, 0})}));
  EXPECT_FALSE(evaluate(Op::Div, {integers(Int32, {INT32_MIN}), integers(Int32, {-1})}));
  EXPECT_FALSE(evaluate(Op::Mod, {int64s({INT64_MIN}), int64s({-1})}));
  EXPECT_FALSE(evaluate(Op::Pow, {int64s({3}), int64s({39})}));
  EXPECT_FALSE(evaluate(Op::BitShift, {integers(UInt8, {1}), integers(UInt8, {8})},
                        {{"direction", std::string("LEFT")}}));
  EXPECT_FALSE(evaluate(Op::ReduceSum, {integers(Int32, {INT32_MAX, 1})}));
  EXPECT_FALSE(evaluate(Op::ArgMax, {floats({1, NAN})}));
  EXPECT_FALSE(evaluate(Op::ScatterElements, {floats({1, 2}), int64s({0, -2}), floats({3, 4})}));
  for (float number : {NAN, INFINITY, 128.0F, -129.0F})
    EXPECT_FALSE(cast(floats({number}), Int8)) << number;
  EXPECT_EQ(integersOf(cast(floats({127.9F, -128.9F, -0.5F}), Int8)), (Integers{127, -128, 0}));
  EXPECT_FALSE(cast(floats({0x1p63F}), Int64));
  EXPECT_EQ(integersOf(cast(floats({-0x1p63F}), Int64)), Integers{INT64_MIN});
}

TEST(Kernels, RefuseWhatWouldFail) {
  EXPECT_FALSE(evaluate(Op::Add, {floats({1, 2}), floats({1, 2, 3})}));
  EXPECT_FALSE(evaluate(Op::Add, {floats({1}), int64s({1})}));
  EXPECT_FALSE(evaluate(Op::Add, {floats({1})}));
  EXPECT_FALSE(evaluate(Op::Add, {floats({1}), Tensor()}));
  EXPECT_FALSE(evaluate(Op::Concat, {floats({1})}));
  EXPECT_FALSE(evaluate(Op::Concat, {floats({1})}, {{"axis", 0.0F}}));
  EXPECT_FALSE(evaluate(Op::Gather, {floats({1, 2}), int64s({2})}));
  EXPECT_FALSE(evaluate(Op::Reshape, {floats({1, 2, 3}), int64s({-1, 2})}));
  EXPECT_FALSE(evaluate(Op::Reshape, {floats({1}), int64s({-1, -1})}));
  EXPECT_FALSE(evaluate(Op::ConstantOfShape, {int64s({INT64_MAX, INT64_MAX, 0})}));
  EXPECT_FALSE(evaluate(Op::Tile, {floats({1, 2}), int64s({INT64_MAX})}));
  EXPECT_FALSE(evaluate(Op::Pad, {floats({1, 2}), int64s({INT64_MIN, INT64_MAX})}));
}

TEST(Kernels, OneScaleTakesOneZeroPointAndNoBlocks) {
  const Tensor x = floats({4}), scale = floats({2}), zero = integers(Int8, {1});
  EXPECT_EQ(integersOf(evaluate(Op::QuantizeLinear, {x, scale, zero})), Integers{3});
  const Tensor matrix = evaluate(Op::Reshape, {zero, int64s({1, 1})});
  EXPECT_FALSE(evaluate(Op::QuantizeLinear, {x, scale, matrix}));
  EXPECT_FALSE(
      evaluate(Op::QuantizeLinear, {x, scale, zero}, {{"axis", int64_t{0}}, {"block_size", int64_t{1}}}));
}

TEST(Kernels, SliceClampsExtremeOperands) {
  const Tensor data = int64s({0, 1, 2, 3}), axes = int64s({0});
  EXPECT_EQ(
      integersOf(evaluate(Op::Slice, {data, int64s({INT64_MAX}), int64s({INT64_MIN}), axes, int64s({-1})})),
      (Integers{3, 2, 1, 0}));
  EXPECT_EQ(
      integersOf(evaluate(Op::Slice, {data, int64s({2}), int64s({INT64_MIN}), axes, int64s({INT64_MIN})})),
      Integers{2});
}

TEST(Kernels, ReduceNothingToTheIdentity) {
  EXPECT_EQ(realsOf(evaluate(Op::ReduceProd, {floats({})})), Reals{1});
  EXPECT_EQ(realsOf(evaluate(Op::ReduceMax, {floats({})})), Reals{-INFINITY});
  EXPECT_FALSE(evaluate(Op::ReduceMean, {floats({})}));
}

TEST(Kernels, RoundHalvesToEven) {
  EXPECT_EQ(evaluate(Op::Round, {floats({0.5, 1.5, 2.5, -2.5, -0.25, INFINITY})}),
            floats({0, 2, 2, -2, -0.0F, INFINITY}));
}

TEST(Kernels, NarrowFloatsAgreeWithAPFloat) {
  for (ElementType type : {Float16, BFloat16, Float8E4M3FN, Float8E4M3FNUZ, Float8E5M2, Float8E5M2FNUZ}) {
    const int64_t count = 1 << bitWidth(type);
    const Tensor all(type, Integers{count},
                     Bytes::make(count * bitWidth(type) / 8, [&](std::span<std::byte> raw) {
                       for (int64_t bits = 0; bits < count; ++bits)
                         storeBits(type, raw.data(), bits, bits);
                     }));
    const Reals decoded = *realsOf(cast(all, Float));
    std::vector<float> probes{464, 464.1F, 65519.9F, 65520, 1e30F, 0x1.ffp127F, -INFINITY};
    for (int64_t bits = 0; bits < count; ++bits) {
      const double expected = decodeFloat(type, bits);
      ASSERT_TRUE(std::isnan(expected) ? std::isnan(decoded[bits]) : decoded[bits] == expected) << bits;
      const auto halfway = static_cast<float>((expected + decoded[(bits + 1) % count]) / 2);
      if (std::isfinite(halfway))
        probes.insert(probes.end(),
                      {halfway, std::nextafter(halfway, 0.0F), std::nextafter(halfway, halfway * 2)});
    }
    const Attribute saturate("saturate", int64_t{bitWidth(type) == 8 ? 0 : 1});
    const Bytes encoded = *evaluate(Op::Cast, {floats(probes)}, {to(type), saturate}).read();
    for (size_t i = 0; i < probes.size(); ++i)
      ASSERT_EQ(loadBits(type, encoded.data(), i), encodeFloat(type, probes[i])) << probes[i];
  }
}

TEST(Kernels, Float8Saturates) {
  const Tensor wide = floats({1e6, -INFINITY, 17});
  EXPECT_EQ(realsOf(cast(wide, Float8E4M3FN)), (Reals{448, -448, 16}));
  EXPECT_EQ(realsOf(evaluate(Op::Cast, {wide}, {to(Float8E5M2), {"saturate", int64_t{0}}})),
            (Reals{INFINITY, -INFINITY, 16}));
  const Attribute target = to(Float8E4M3FNUZ);
  EXPECT_FALSE(fold::evaluateAll(Op::Cast, {&wide, 1}, {&target, 1}, 1, 21));
}

TEST(Kernels, PowersOfTwoFollowTheRoundMode) {
  const auto rounded = [](std::string mode) {
    return realsOf(
        evaluate(Op::Cast, {floats({1, 1.25, 1.5, 0})}, {to(Float8E8M0), {"round_mode", std::move(mode)}}));
  };
  EXPECT_EQ(rounded("up"), (Reals{1, 2, 2, 0x1p-127}));
  EXPECT_EQ(rounded("down"), (Reals{1, 1, 1, 0x1p-127}));
  EXPECT_EQ(rounded("nearest"), (Reals{1, 1, 2, 0x1p-127}));
  EXPECT_FALSE(cast(floats({-1}), Float8E8M0));
}

TEST(Kernels, MoveElementsNarrowerThanAByte) {
  const Tensor nibbles = integers(Int4, {-8, 7, -1, 0, 1, 2}).reshaped(Integers{2, 3});
  EXPECT_EQ(integersOf(fold::transpose(nibbles, Integers{1, 0})), (Integers{-8, 0, 7, 1, -1, 2}));
  EXPECT_EQ(fold::slice(nibbles, 0, 1, 2), integers(Int4, {0, 1, 2}).reshaped(Integers{1, 3}));
  const Tensor pairs[] = {integers(UInt2, {3}), integers(UInt2, {1, 2, 0, 3})};
  EXPECT_EQ(integersOf(fold::concatenate(pairs, 0)), (Integers{3, 1, 2, 0, 3}));
  EXPECT_EQ(integersOf(cast(int64s({9, -9}), Int4)), (Integers{-7, 7}));
}

TEST(Kernels, StringsFoldWhereTheyAreExact) {
  const Tensor words = strings({"a", "", "long enough to be on the heap"});
  EXPECT_EQ(evaluate(Op::Gather, {words, int64s({2, 0})}), strings({"long enough to be on the heap", "a"}));
  EXPECT_EQ(evaluate(Op::StringConcat, {strings({"a", "b"}), strings({"!"})}), strings({"a!", "b!"}));
  EXPECT_EQ(integersOf(evaluate(Op::Equal, {words, strings({""})})), (Integers{0, 1, 0}));
  EXPECT_EQ(cast(int64s({-12}), String), strings({"-12"}));
  EXPECT_EQ(realsOf(cast(strings({"1e3", "-INF"}), Float)), (Reals{1000, -INFINITY}));
  EXPECT_FALSE(cast(floats({0.1F}), String));
  EXPECT_FALSE(cast(strings({"12 monkeys"}), Int32));
  EXPECT_FALSE(cast(strings({"300"}), UInt8));
}

} // namespace
} // namespace graft::test
