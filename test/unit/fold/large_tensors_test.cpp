// Deferral, sharing, and the paths that only large tensors take.
#include "graft/io.h"
#include "runtime/ir/rowwise_bytes.h"
#include "runtime/support/file.h"
#include "test/unit/fold/tensors.h"

#include <gtest/gtest.h>

#include <numeric>

namespace graft::test {
namespace {

using fold::evaluate;

/// Counts how often its elements, all zero, are asked for.
struct CountedZeros final : DeferredBytes {
  static constexpr int64_t side = 512;

  Result<Bytes> compute() const override {
    ++reads;
    if (fails) return failure("weights.bin", "cannot read");
    return Bytes::copyOf(std::vector<std::byte>(side * side * sizeof(float)));
  }

  mutable int reads = 0;
  bool fails = false;
};

class LargeTensors : public testing::Test {
protected:
  std::shared_ptr<CountedZeros> source = std::make_shared<CountedZeros>();
  Tensor weight{ElementType::Float, Integers{CountedZeros::side, CountedZeros::side}, source};
};

template <class Element>
void expectTransposed(int64_t batches, int64_t rows, int64_t columns) {
  std::vector<Element> elements(batches * rows * columns);
  std::iota(elements.begin(), elements.end(), 0);
  const Tensor tensor = Tensor::of<Element>(Integers{batches, rows, columns}, elements);
  const Bytes bytes = *fold::transpose(tensor, Integers{2, 0, 1}).read();
  std::vector<Element> expected;
  for (int64_t column = 0; column < columns; ++column)
    for (int64_t row = 0; row < batches * rows; ++row)
      expected.push_back(elements[row * columns + column]);
  EXPECT_TRUE(std::equal(expected.begin(), expected.end(), bytes.as<Element>().begin()));
  const Tensor swapped = fold::transpose(tensor, Integers{0, 2, 1});
  EXPECT_EQ(fold::transpose(swapped, Integers{1, 0, 2}), fold::transpose(tensor, Integers{2, 0, 1}));
}

TEST_F(LargeTensors, TransposeInTiles) {
  expectTransposed<uint32_t>(3, 301, 703);
  expectTransposed<uint16_t>(2, 70, 33);
  expectTransposed<uint8_t>(2, 64, 100);
  expectTransposed<uint64_t>(1, 45, 67);
}

TEST_F(LargeTensors, BroadcastAcrossBlocksAndThreads) {
  const auto upTo = [](int64_t end, int64_t step) {
    return evaluate(Op::Range, {Tensor::scalar(int64_t{0}), Tensor::scalar(end), Tensor::scalar(step)});
  };
  const Tensor sum = evaluate(Op::Add, {upTo(777 * 999, 999).reshaped(Integers{777, 1}), upTo(999, 1)});
  EXPECT_EQ(sum.reshaped(Integers{777 * 999}), upTo(777 * 999, 1));
}

TEST_F(LargeTensors, ArithmeticIsSavedRowByRow) {
  constexpr int64_t rows = 2501, columns = 1000;
  std::vector<float> elements(rows * columns);
  std::iota(elements.begin(), elements.end(), 0);
  const Tensor table = Tensor::of<float>(Integers{rows, columns}, elements);
  const Tensor row = Tensor::of<float>(Integers{1, columns}, std::span(elements).first(columns));
  const Tensor shifted = evaluate(Op::Sub, {row, evaluate(Op::Mul, {table, floats({2})})});
  EXPECT_TRUE(RowwiseBytes::of(shifted));
  EXPECT_FALSE(RowwiseBytes::of(shifted.reshaped(Integers{columns, rows})));
  EXPECT_FALSE(RowwiseBytes::of(evaluate(Op::Mul, {fold::transpose(table, Integers{1, 0}), floats({2})})));

  Model model;
  model.setOpsets({{"", 18}});
  model.graph().addInitializer("w", shifted);
  const std::string path = testing::TempDir() + "graft-rows.onnx";
  ASSERT_TRUE(saveModel(model, path));
  EXPECT_EQ(*(*loadModel(path))->graph().initializers()[0]->initializer(), shifted);
  std::remove(path.c_str());
}

TEST_F(LargeTensors, NothingIsReadUntilTheResultIs) {
  const Tensor scaled = evaluate(Op::Add, {fold::transpose(weight, Integers{1, 0}), floats({2})});
  EXPECT_TRUE(scaled.isDeferred());
  EXPECT_EQ(source->reads, 0);
  EXPECT_EQ(realsOf(scaled)->back(), 2);
  EXPECT_EQ(source->reads, 1);
}

TEST_F(LargeTensors, FailuresAreFoundBeforeDeferring) {
  const Tensor zeros = cast(weight, ElementType::Int32);
  EXPECT_TRUE(zeros.isDeferred());
  EXPECT_FALSE(evaluate(Op::Div, {zeros, zeros}));
}

TEST_F(LargeTensors, AReadErrorKeepsItsCause) {
  const Tensor negated = evaluate(Op::Neg, {weight});
  source->fails = true;
  const auto bytes = negated.read();
  ASSERT_FALSE(bytes);
  EXPECT_EQ(bytes.error().place, "weights.bin");
  EXPECT_FALSE(evaluate(Op::ReduceSum, {weight}));
}

TEST_F(LargeTensors, SharedOperandsAreNotRecomputedExponentially) {
  Tensor sum = evaluate(Op::Add, {weight, floats({1})});
  for (int doubling = 0; doubling < 40; ++doubling)
    sum = evaluate(Op::Add, {sum, sum});
  EXPECT_EQ(realsOf(sum)->back(), 0x1p40);
  EXPECT_LE(source->reads, 128);
}

TEST_F(LargeTensors, AWeightIsComputedOnceForAllItsPieces) {
  const Tensor transposed = fold::transpose(weight, Integers{1, 0});
  const Attribute count("num_outputs", int64_t{8});
  const auto pieces = fold::evaluateAll(Op::Split, {&transposed, 1}, {&count, 1}, 8);
  for (const Tensor& piece : *pieces)
    EXPECT_TRUE(piece.read());
  EXPECT_EQ(source->reads, 1);
}

TEST_F(LargeTensors, ContiguousPartsOfAFileStayThere) {
  const auto file = File::open("examples/bert.onnx");
  ASSERT_TRUE(file);
  const Tensor stored(ElementType::Float, Integers{4, 8}, FileRange{*file, 3, 128});
  const Tensor rows = evaluate(Op::Flatten, {fold::slice(stored, 0, 1, 3)});
  ASSERT_TRUE(rows.fileRange());
  EXPECT_EQ(rows.fileRange()->offset, 35U);
  EXPECT_EQ(rows.fileRange()->length, 64U);
  EXPECT_FALSE(fold::slice(stored, 1, 1, 3).fileRange());
}

} // namespace
} // namespace graft::test
