// Wherever an element goes, it keeps its parameters: in memory, and through a file of each version.
#include "graft/builder.h"
#include "runtime/quant/document.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace graft::quant {
namespace {

/// A tensor's encoding, and what it must say of each element.
struct Subject {
  Encoding encoding;
  Sizes sizes;
  std::function<Cell(Sizes)> expected;
};

int64_t product(const Sizes& sizes) {
  return std::reduce(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies());
}

Sizes indexAt(int64_t flat, const Sizes& sizes) {
  Sizes index(sizes.size());
  for (size_t axis = sizes.size(); axis-- > 0; flat /= sizes[axis])
    index[axis] = flat % sizes[axis];
  return index;
}

bool holds(const Subject& subject, const Encoding& encoding) {
  for (int64_t flat = 0; flat < product(subject.sizes); ++flat)
    if (const Sizes index = indexAt(flat, subject.sizes); encoding.at(index) != subject.expected(index))
      return false;
  return true;
}

class Moves : public testing::Test {
protected:
  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }

  Subject subjectOf(const Sizes& sizes) {
    Grid grid;
    for (const int64_t size : sizes)
      grid.push_back(Extent::cut(size, below(4)));
    std::vector<Cell> cells(cellCount(grid));
    for (Cell& cell : cells)
      cell = {1.0 / static_cast<double>(1 + below(1000)), static_cast<double>(-below(256))};
    const Encoding encoding = Encoding::make({.bits = 8}, grid, cells);
    return {encoding, sizes, [=](const Sizes& index) { return encoding.at(index); }};
  }

  Subject anySubject() {
    Sizes sizes(2 + below(2));
    std::ranges::generate(sizes, [&] { return 1 + below(8); });
    return subjectOf(sizes);
  }

  static constexpr int rounds = 500;
  std::mt19937 random_{1}; // NOLINT(bugprone-random-generator-seed): a failure must repeat.
};

TEST_F(Moves, Slice) {
  for (int round = 0; round < rounds; ++round) {
    const Subject whole = anySubject();
    const int64_t axis = below(std::ssize(whole.sizes));
    const int64_t begin = below(whole.sizes[axis]);
    Subject part{{}, whole.sizes, [&](Sizes index) {
                   index[axis] += begin;
                   return whole.expected(index);
                 }};
    part.sizes[axis] = 1 + below(whole.sizes[axis] - begin);
    const auto result = sliced(whole.encoding, axis, begin, begin + part.sizes[axis]);
    ASSERT_TRUE(result && holds(part, *result)) << round;
  }
}

TEST_F(Moves, Transpose) {
  for (int round = 0; round < rounds; ++round) {
    const Subject before = anySubject();
    Sizes permutation(before.sizes.size());
    std::iota(permutation.begin(), permutation.end(), 0);
    std::ranges::shuffle(permutation, random_);
    Subject after{{}, {}, [&](const Sizes& index) {
                    Sizes old(index.size());
                    for (size_t axis = 0; axis < index.size(); ++axis)
                      old[permutation[axis]] = index[axis];
                    return before.expected(old);
                  }};
    for (const int64_t axis : permutation)
      after.sizes.push_back(before.sizes[axis]);
    const auto result = transposed(before.encoding, permutation);
    ASSERT_TRUE(result && holds(after, *result)) << round;
  }
}

TEST_F(Moves, Reshape) {
  int carried = 0;
  for (int round = 0; round < 4 * rounds; ++round) {
    const Subject before = anySubject();
    Subject after;
    for (int64_t rest = product(before.sizes); rest > 1; rest /= after.sizes.back())
      after.sizes.push_back(std::gcd(rest, 1 + below(2 * rest)));
    after.expected = [&](const Sizes& index) {
      int64_t flat = 0;
      for (size_t axis = 0; axis < index.size(); ++axis)
        flat = flat * after.sizes[axis] + index[axis];
      return before.expected(indexAt(flat, before.sizes));
    };
    const auto result = reshaped(before.encoding, after.sizes);
    ASSERT_TRUE(!result || holds(after, *result)) << round;
    carried += result ? 1 : 0;

    Sizes padded = before.sizes;
    padded.insert(padded.begin() + below(std::ssize(padded) + 1), 1);
    ASSERT_TRUE(reshaped(before.encoding, padded)) << round;
  }
  EXPECT_GT(carried, rounds);
}

TEST_F(Moves, Concatenate) {
  for (int round = 0; round < rounds; ++round) {
    const Subject first = anySubject();
    const int64_t axis = below(std::ssize(first.sizes));
    Sizes sizes = first.sizes;
    sizes[axis] = 1 + below(6);
    const Subject second = subjectOf(sizes);
    sizes[axis] += first.sizes[axis];
    const Subject both{{}, sizes, [&](Sizes index) {
                         if (index[axis] < first.sizes[axis]) return first.expected(index);
                         index[axis] -= first.sizes[axis];
                         return second.expected(index);
                       }};
    const std::vector<Part> parts{{&first.encoding, first.sizes}, {&second.encoding, second.sizes}};
    const auto result = concatenated(parts, axis);
    ASSERT_TRUE(result && holds(both, *result)) << round;
  }
}

TEST_F(Moves, ThroughAFile) {
  const SourceFile file("", R"({"dtype": "INT", "bw": 8, "output_dtype": "uint8"})");
  const Result<Json> source = Json::parse(file);
  for (int round = 0; round < rounds; ++round) {
    const Subject subject = anySubject();
    Model model;
    model.setOpsets({{"", 21}});
    const Builder builder = Builder::atEnd(model.graph());
    Value* weight =
        builder.constant(Tensor::of<float>(subject.sizes, std::vector<float>(product(subject.sizes))));
    Value* x = &model.graph().addInput("x");
    builder.value(Op::MatMul, round % 2 == 0 ? std::vector{x, weight} : std::vector{weight, x});

    for (const Version version : {Version::Flat, Version::Nested}) {
      const Entry entry{std::make_shared<Encoding>(subject.encoding), "", *source};
      const Document document{.source = file, .version = version};
      const Result<std::string> text = writeEntry(document, entry, *weight);
      ASSERT_TRUE(text) << round << text.error().str();
      const SourceFile written("", *text);
      const Result<Encoding> reread = readEncoding(document, *Json::parse(written), *weight);
      ASSERT_TRUE(reread && holds(subject, *reread)) << round << *text;
    }
  }
}

} // namespace
} // namespace graft::quant
