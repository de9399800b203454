// What the golden tests cannot show, because text or the command line cannot set it up.
#include "runtime/structural/tensor_numbers.h"
#include "runtime/support/text.h"
#include "test/unit/structural/structural.h"

#include <gtest/gtest.h>

namespace graft::test {
namespace {

/// Stands in for a quantization encoding on the values whose names start with 'q'.
struct Veto : Extension {
  static bool isEncoded(const Value& value) { return value.name().starts_with('q'); }
  bool allowsReplacing(const Value& old, const Value& replacement) const override {
    return isEncoded(old) == isEncoded(replacement);
  }
  bool allowsAbsorbing(const Value& value) const override { return !isEncoded(value); }
};

std::string inputsOf(const Model& model, std::string_view name) {
  return join(valueNamed(model, name).producer()->inputs(), " ",
              [](const Value* input) { return input->name(); });
}

TEST(Passes, MergingAsksTheExtensions) {
  const auto model =
      modelFrom(R"(g (float[2] x) => (float[2] y) <float w = {1}, float qw = {1}, float qv = {1}> {
    a = Exp(x)  qa = Exp(x)  b = Exp(x)  qb = Exp(x)
    c = Mul(x, w)  d = Mul(x, qw)  e = Mul(x, qv)
    qi = Identity(x)  qd = Dropout(x)
    y = Sum(a, qa, b, qb, c, d, e, qi, qd)
  })");
  model->attach(std::make_unique<Veto>());
  runPasses("dedup-initializers,cse,remove-identity,remove-dropout", *model);
  EXPECT_EQ(inputsOf(*model, "y"), "a qa a qa c d d qi qd");
}

TEST(Passes, SortRepairsEveryScopeAndOtherwiseKeepsTheOrder) {
  const auto model = modelFrom(R"(g (float[2] x, bool c) => (float[2] y) {
    t = Exp(x)
    y = If(c) <then_branch = a () => (float[2] p) { u = Abs(t)  p = Neg(u) }, else_branch = b () => (float[2] q) { q = Neg(x) }>
  }
  <domain: "local", opset_import: ["" : 21]> F (a) => (b) { v = Cos(a)  b = Sin(v) })");
  const std::string sorted = textOf(*model);
  for (const char* name : {"t", "u", "v"}) {
    Node& node = *valueNamed(*model, name).producer();
    node.graph().append(node);
  }
  EXPECT_EQ(runPasses("sort", *model), 3U);
  EXPECT_EQ(textOf(*model), sorted);
}

/// Functions F0 to F`last`, of which each calls the next twice.
std::string doublingCalls(int last) {
  std::string text =
      R"(<ir_version: 10, opset_import: ["" : 21, "l" : 1]> g (float x) => (float y) { y = l.F0(x) })";
  for (int i = 0; i <= last; ++i)
    text += concat(R"(<domain: "l", opset_import: ["" : 21, "l" : 1]> F)", i, " (a) => (b) { ",
                   i == last ? "b = Neg(a)" : concat("t = l.F", i + 1, "(a)  b = l.F", i + 1, "(t)"), " }\n");
  return text;
}

TEST(Inliner, CountsTheCallsOfEachFunction) {
  const auto model = modelFrom(doublingCalls(2));
  const auto show = [](const InlinedFunction& function) {
    return concat(function.name, '=', function.calls);
  };
  EXPECT_EQ(join(valueOf(inlineFunctions(*model)), " ", show), "l::F0=1 l::F1=2 l::F2=4");
  EXPECT_TRUE(model->functions().empty());
}

TEST(Inliner, RefusesAnExplosionAndLeavesTheModel) {
  const auto model = modelFrom(doublingCalls(100));
  const uint64_t revision = model->revision();
  EXPECT_EQ(inlineFunctions(*model).error().message,
            "inlining would give more than 202000 nodes, which is the limit");
  EXPECT_TRUE(valueOf(inlineFunctions(*model, {.bestEffort = true})).empty());
  EXPECT_EQ(model->revision(), revision);
}

TEST(Inliner, RefusesToNestDeeperThanAModelCanBeRead) {
  std::string text =
      R"(<ir_version: 10, opset_import: ["" : 21, "l" : 1]> g (bool x) => (bool y) { y = l.F0(x) })";
  for (int i = 0; i <= 100; ++i)
    text += concat(R"(<domain: "l", opset_import: ["" : 21, "l" : 1]> F)", i,
                   " (a) => (b) { b = If(a) <then_branch = t () => (bool p) { p = l.F", i + 1,
                   "(a) }, else_branch = e () => (bool q) { q = Not(a) }> }\n");
  EXPECT_EQ(inlineFunctions(*modelFrom(text)).error().message,
            "inlining would nest subgraphs more than 100 deep, which is the limit");
}

TEST(TensorNumbers, TellsLargeTensorsApartByAnyOneElement) {
  const auto withOneAt = [](size_t position) {
    std::vector<float> elements(4096);
    elements[position] = 1;
    const int64_t dims[] = {4096};
    return Tensor::of<float>(dims, elements);
  };
  passes::TensorNumbers numbers;
  const size_t positions[] = {0, 2048, 1, 4095, 2049, 3000};
  for (int round = 0; round < 2; ++round)
    for (uint32_t i = 0; i < std::size(positions); ++i)
      EXPECT_EQ(numbers.numberOf(withOneAt(positions[i])), i);
}

} // namespace
} // namespace graft::test
