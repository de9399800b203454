// The front of a vendor's compiler: optimizes a model, and lowers it to the vendor's operators. acmec IN OUT

#include "graft/optimizer.h"
#include "graft/run.h"
#include "lower.rules.h"

#include <cstdio>

// NOLINTNEXTLINE(readability-identifier-naming): it has the name that the rules give it.
bool lower_rules::fits_in_sram(graft::Value& w) { return w.constant()->byteSize() <= 64 << 10; }

static graft::Result<graft::Statistics> compile(const char* input, const char* output) {
  graft::Optimizer optimizer;
  GRAFT_TRY(optimizer.add(lower_rules::lowerRules()));
  GRAFT_ASSIGN(const graft::PassPtr pipeline, optimizer.pipeline());
  return graft::runOnFile(*pipeline, input, output);
}

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: acmec IN OUT\n", stderr);
    return 2;
  }
  const auto statistics = compile(argv[1], argv[2]);
  if (!statistics) {
    std::fputs(statistics.error().str().c_str(), stderr);
    return 1;
  }
  for (const graft::RuleStatistics& rule : statistics->rules)
    if (rule.set == "lower") std::printf("%s: %s\n", rule.rule.c_str(), std::to_string(rule.hits).c_str());
}
