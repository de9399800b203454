// Random models through random orders of passes. GRAFT_SEEDS sets how many.
#include "graft/clone.h"
#include "graft/verify.h"
#include "runtime/support/text.h"
#include "test/property/support/random_model.h"
#include "test/unit/structural/structural.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

namespace graft::test {
namespace {

std::vector<std::string_view> randomOrder(uint64_t seed, const PassRegistry& registry) {
  std::vector<std::string_view> names = registry.names();
  // These change the interface, on purpose.
  std::erase(names, "add-initializers-to-inputs");
  std::erase(names, "remove-initializers-from-inputs");
  std::mt19937_64 random(seed);
  std::vector<std::string_view> order(1 + random() % 24);
  for (std::string_view& name : order)
    name = names[random() % names.size()];
  return order;
}

TEST(PassOrders, KeepModelsValidAndTheirResults) {
  const PassRegistry registry = structuralPasses();
  const char* requested = std::getenv("GRAFT_SEEDS");
  const uint64_t seeds = requested ? std::strtoull(requested, nullptr, 10) : 40;
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    const std::string text = randomModelText(seed, {.statements = 7, .functions = 2});
    const std::vector<std::string_view> order = randomOrder(seed, registry);
    SCOPED_TRACE(concat("seed ", seed, ", passes ", join(order, ","), '\n', text));

    const auto original = modelFrom(text);
    const auto model = valueOf(clone(*original));
    for (const std::string_view pass : order) {
      runPasses(pass, *model);
      ASSERT_EQ(runPasses(pass, *model), 0U) << pass << " found more to do";
    }
    const Status valid = checkWithOnnx(*model, true);
    ASSERT_TRUE(valid) << valid.error().str();
    const Comparison comparison = compareModels(*original, *model, {.seed = seed});
    ASSERT_EQ(comparison.verdict, Comparison::Verdict::Same) << comparison.reason;
  }
}

} // namespace
} // namespace graft::test
