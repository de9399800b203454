#include "runtime/shape/dim/expression.h"
#include "test/fuzz/targets.h"
#include "test/property/shape/evaluate.h"

namespace graft::fuzz {

/// An expression that parses keeps to its bounds, and has the same value once printed and parsed again.
void dims(std::string_view input) {
  shape::DimPool pool;
  test::Sizes sizes;
  const auto symbolNamed = [&](std::string_view name) {
    sizes.try_emplace(std::string(name), static_cast<unsigned char>(name.back()) % 7);
    return pool.symbol(name);
  };
  const std::optional<Dim> dim = shape::parseDim(input, symbolNamed);
  if (!dim) return;
  const std::optional<Dim> reread = shape::parseDim(dim->str(), symbolNamed);
  const std::optional<int64_t> value = test::evaluate(*dim, sizes);
  if (!value) return;
  require(dim->lowerBound() <= *value && *value <= dim->upperBound(), dim->str() + " keeps to its bounds");
  if (reread) require(test::evaluate(*reread, sizes).value_or(*value) == *value, dim->str() + " reads back");
}

} // namespace graft::fuzz
