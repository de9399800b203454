// Two rewrites written in C++ rather than as rules: cpp-patterns IN OUT

#include "graft/pattern_ops.h"
#include "graft/patterns.h"
#include "graft/run.h"

#include <cstdio>

using namespace graft;
using namespace graft::pattern;

static PassPtr addZero() {
  const Term x = Term::any();
  return fusionPass({.name = "add-zero"},
                    {.patterns = {ops::Add(x, 0)}, .replacement = [=](const Match&) { return Term(x); }});
}

static PassPtr matMulAddToGemm() {
  const Term a = Term::any(), b = Term::any(), c = Term::any(), product = ops::MatMul(a, b);
  const auto fitsGemm = [=](const Match& match) {
    const auto addend = match.facts(c).shape();
    return match.facts(a).rank() == 2U && match.facts(b).rank() == 2U &&
           match.facts(a).elementType == ElementType::Float && addend &&
           proveBroadcastsInto(*addend, match.facts(product).dims) == Truth::True;
  };
  const auto gemm = [=](const Match&) { return ops::Gemm(a, b, c); };
  return fusionPass({.name = "gemm"},
                    {.patterns = {ops::Add(product, c)}, .requirements = fitsGemm, .replacement = gemm});
}

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: cpp-patterns IN OUT\n", stderr);
    return 2;
  }
  const Result<Statistics> statistics =
      runOnFile(*sequence({addZero(), matMulAddToGemm()}), argv[1], argv[2]);
  if (!statistics) std::fputs(statistics.error().str().c_str(), stderr);
  return statistics ? 0 : 1;
}
