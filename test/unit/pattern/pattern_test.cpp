#include "graft/pattern_ops.h"
#include "graft/patterns.h"
#include "graft/run.h"
#include "graft/verify.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

namespace graft::pattern {
namespace {

using namespace ops;
using test::modelFrom;
using test::valueOf;

/// The operators that are left, once the results are shown to be the same.
std::string operatorsAfter(const PassPtr& pass, std::string_view text) {
  auto model = modelFrom(text);
  valueOf(run(*pass, model));
  const Comparison comparison = compareModels(*modelFrom(text), *model);
  EXPECT_EQ(comparison.verdict, Comparison::Verdict::Same) << comparison.reason;
  std::string operators;
  for (const Node& node : model->graph().nodes())
    operators += std::string(operators.empty() ? "" : " ") + std::string(node.operatorName().type);
  return operators;
}

PassPtr rewriting(std::vector<Term> patterns, const Term& replacement) {
  return fusionPass({.name = "subject"}, {.patterns = std::move(patterns),
                                          .replacement = [=](const Match&) { return replacement; }});
}

TEST(Fusion, MatchesANumberInEitherOrderUnlessItEnlarges) {
  const Term x = Term::any();
  EXPECT_EQ(operatorsAfter(rewriting({Add(x, 0), Neg(Neg(x))}, x),
                           R"(g (float[N,3] x, float[N,1] v) => (float[N,3] y, float[N,3] z)
    <float[3] zeros = {0, 0, 0}> { a = Add(zeros, x) b = Neg(a) c = Neg(b) y = Abs(c) z = Add(v, zeros) })"),
            "Abs Add");
}

TEST(Fusion, HoldsAttributesToTheirValuesOrDefaults) {
  const Term a = Term::any(), b = Term::any();
  EXPECT_EQ(operatorsAfter(rewriting({Gemm(a, Transpose(b).perm({1, 0}))}, Gemm(a, b).transB(1)),
                           R"(g (float[2,2] x, float[2,2] w) => (float[2,2] y, float[2,2] z, float[2,2] v) {
    t = Transpose(w) y = Gemm(x, t)
    u = Transpose(x) z = Gemm<alpha = 2.0>(w, u)
    s = Transpose<perm = [0, 1]>(w) v = Gemm(x, s) })"),
            "Gemm Transpose Gemm Transpose Gemm");
}

TEST(Fusion, LeavesAResultThatOthersUseUnlessItIsShared) {
  const Term x = Term::any();
  const char* text = "g (float[2] x) => (float[2] n, float[2] y) { n = Neg(x) y = Abs(n) }";
  for (const auto& [inner, reads] : {std::pair<Term, const char*>{Neg(x), "n"}, {Neg(x).shared(), "x"}}) {
    auto model = modelFrom(text);
    valueOf(run(*rewriting({Abs(inner)}, Abs(x)), model));
    EXPECT_EQ(model->graph().lastNode()->input(0)->name(), reads);
  }
}

TEST(Fusion, AsksItsRequirementsAndBuildsInTheModelsOpset) {
  const Term x = Term::any(), high = Term::anyConstant();
  const auto isPositive = [=](const Match& match) {
    EXPECT_EQ(match.nodes().size(), 2U);
    return match[high].constant()->toDoubles()->front() > 0;
  };
  const PassPtr pass =
      fusionPass({.name = "subject"},
                 {{Relu(Clip(x, {}, high))}, isPositive, [=](const Match&) { return Clip(x, 0, high); }});
  EXPECT_EQ(operatorsAfter(
                pass, R"(<ir_version: 4, opset_import: ["" : 9]> g (float[9] x) => (float[9] y, float[9] z) {
    a = Clip<max = 0.5>(x) y = Relu(a) b = Clip<max = -0.5>(x) z = Relu(b) })"),
            "Clip Clip Relu");
}

TEST(Fusion, RefusesAPatternWithoutAnOperator) {
  auto model = modelFrom("g (float[2] x) => (float[2] y) { y = Abs(x) }");
  const auto result = run(*rewriting({Term::any()}, 0), model);
  ASSERT_FALSE(result);
  EXPECT_NE(result.error().message.find("an operator at the root"), std::string::npos);
}

TEST(Decomposition, ReplacesTheNodesThatMeetItsRequirements) {
  const auto isGentle = [](const Node& node) { return node.floatAttribute("alpha") < 1; };
  const auto spellOut = [](const Node& node) -> std::vector<Term> {
    const Term x = *node.input(0);
    return {Max({x, Mul(x, *node.floatAttribute("alpha"))})};
  };
  EXPECT_EQ(
      operatorsAfter(
          decomposePass({.name = "subject"}, {{Op::LeakyRelu}, isGentle, spellOut}),
          "g (float[9] x) => (float[9] y, float[9] z) { y = LeakyRelu(x) z = LeakyRelu<alpha = 2.0>(x) }"),
      "Mul Max LeakyRelu");
}

} // namespace
} // namespace graft::pattern
