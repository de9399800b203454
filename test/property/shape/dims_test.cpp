// Simplifying an expression never changes its value, and what is proven of it is true.
#include "runtime/shape/dim/expression.h"
#include "test/property/shape/evaluate.h"

#include <gtest/gtest.h>

#include <random>

namespace graft::test {
namespace {

constexpr int seedCount = 3000, sampleCount = 24;

/// An expression, and what plain arithmetic makes of it at each sample; nothing where that is undefined.
struct Sampled {
  Dim dim;
  std::vector<std::optional<int64_t>> values;
};

class Expressions {
public:
  explicit Expressions(int seed) : random_(seed) {
    for (int i = 0; i < sampleCount; ++i) {
      const int limit = i < sampleCount / 2 ? 3 : 12;
      samples.push_back({{"a", below(limit)}, {"b", below(limit)}, {"c", below(limit)}});
    }
  }

  Sampled make(int depth) {
    if (depth == 0 || below(6) == 0) return leaf();
    const Sampled a = make(depth - 1), b = below(3) == 0 ? leaf() : make(depth - 1);
    using Number = std::optional<int64_t>;
    const auto combine = [&](Dim dim, FunctionRef<Number(int64_t, int64_t)> plain) {
      Sampled result{dim};
      for (int i = 0; i < sampleCount; ++i)
        result.values.push_back(a.values[i] && b.values[i] ? plain(*a.values[i], *b.values[i])
                                                           : std::nullopt);
      return result;
    };
    switch (below(11)) {
    case 0: return combine(a.dim + b.dim, std::plus());
    case 1: return combine(a.dim - b.dim, std::minus());
    case 2: return combine(a.dim * b.dim, std::multiplies());
    case 3: return combine(minOf(a.dim, b.dim), [](auto x, auto y) { return std::min(x, y); });
    case 4: return combine(maxOf(a.dim, b.dim), [](auto x, auto y) { return std::max(x, y); });
    case 5:
      return combine(floorDiv(a.dim, b.dim),
                     [](auto x, auto y) { return y ? floorQuotient(x, y) : Number(); });
    case 6:
      return combine(ceilDiv(a.dim, b.dim),
                     [](auto x, auto y) { return y ? -floorQuotient(-x, y) : Number(); });
    case 7:
      return combine(shape::truncDiv(a.dim, b.dim), [](auto x, auto y) { return y ? x / y : Number(); });
    case 8:
      return combine(floorMod(a.dim, b.dim),
                     [](auto x, auto y) { return y ? x - y * floorQuotient(x, y) : Number(); });
    case 9: return combine(shape::ifZero(a.dim, b.dim), [](auto x, auto y) { return x ? x : y; });
    default:
      return combine(broadcastOf(a.dim, b.dim), [](auto x, auto y) {
        return x >= 0 && y >= 0 && (x == y || x == 1 || y == 1) ? (x == 1 ? y : x) : Number();
      });
    }
  }

  shape::DimPool pool;
  std::vector<Sizes> samples;

private:
  int64_t below(int limit) { return static_cast<int64_t>(random_() % limit); }

  Sampled leaf() {
    const std::string name(1, static_cast<char>('a' + below(3)));
    const int64_t number = below(9) - 2;
    const bool isSymbol = below(2) == 0;
    Sampled result{isSymbol ? pool.symbol(name) : number};
    for (const Sizes& sizes : samples)
      result.values.emplace_back(isSymbol ? sizes.at(name) : number);
    return result;
  }

  std::mt19937 random_;
};

TEST(Dims, KeepTheirValueAndStayInTheirBounds) {
  int checked = 0;
  for (int seed = 0; seed < seedCount; ++seed) {
    Expressions expressions(seed);
    const auto [dim, values] = expressions.make(4);
    if (dim.isUnknown()) continue;
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + dim.str());
    const std::optional<Dim> reread =
        shape::parseDim(dim.str(), [&](std::string_view name) { return expressions.pool.symbol(name); });
    ASSERT_TRUE(reread);
    for (int i = 0; i < sampleCount; ++i) {
      if (!values[i]) continue;
      ASSERT_EQ(evaluate(dim, expressions.samples[i]), values[i]);
      ASSERT_EQ(evaluate(*reread, expressions.samples[i]), values[i]);
      ASSERT_LE(dim.lowerBound(), *values[i]);
      ASSERT_GE(dim.upperBound(), *values[i]);
      ++checked;
    }
  }
  EXPECT_GT(checked, seedCount * sampleCount / 3);
}

bool allows(Truth claim, bool fact) { return claim == Truth::Unknown || (claim == Truth::True) == fact; }

TEST(Dims, ProofsAreTrue) {
  int decided = 0;
  for (int seed = 0; seed < seedCount; ++seed) {
    Expressions expressions(seed);
    const Sampled a = expressions.make(3), b = expressions.make(2);
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + a.dim.str() + " and " + b.dim.str());
    const Truth equal = proveEqual(a.dim, b.dim), less = proveLess(a.dim, b.dim);
    const bool followsB = shape::isPositive(a.dim, shape::symbolsPositiveWith(b.dim));
    decided += less != Truth::Unknown && !a.dim.isStatic();
    for (int i = 0; i < sampleCount; ++i) {
      if (!a.values[i] || !b.values[i]) continue;
      ASSERT_TRUE(allows(equal, a.values[i] == b.values[i]));
      ASSERT_TRUE(allows(less, a.values[i] < b.values[i]));
      ASSERT_TRUE(!followsB || b.values[i] < 1 || a.values[i] >= 1);
    }
  }
  EXPECT_GT(decided, seedCount / 20);
}

} // namespace
} // namespace graft::test
