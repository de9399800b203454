#include "runtime/ort/sandbox.h"
#include "runtime/support/text.h"

#include <gtest/gtest.h>

namespace graft::ort {
namespace {

std::vector<std::string> resultsOf(size_t count, Job job) {
  std::vector<std::string> results;
  runJobs(count, 3, job, [&](size_t index, const Result<std::string>& result) {
    EXPECT_EQ(index, results.size());
    results.push_back(result ? *result : result.error().message);
  });
  return results;
}

TEST(Sandbox, ResultsComeWholeAndInOrder) {
  const auto results =
      resultsOf(5, [](size_t index, Sandbox&) { return std::string(100000 * (4 - index), 'x'); });
  ASSERT_EQ(results.size(), 5U);
  for (size_t index = 0; index < results.size(); ++index)
    EXPECT_EQ(results[index].size(), 100000 * (4 - index));
}

TEST(Sandbox, ATrialThatCrashesIsPassedBy) {
  const auto results = resultsOf(1, [](size_t, Sandbox& sandbox) {
    std::string ran;
    for (int trial = 0; trial < 5; ++trial)
      if (sandbox.attempt([&] {
            if (trial % 2 == 1) std::abort();
          }))
        ran += concat(trial);
    return ran;
  });
  EXPECT_EQ(results, std::vector<std::string>{"024"});
}

TEST(Sandbox, EndlessCrashesEndTheTrials) {
  const auto results = resultsOf(1, [](size_t, Sandbox& sandbox) {
    int ran = 0;
    for (int trial = 0; trial < 1000; ++trial)
      ran += sandbox.attempt([] { std::abort(); }) ? 1 : 0;
    return concat(ran);
  });
  EXPECT_EQ(results, std::vector<std::string>{"0"});
}

TEST(Sandbox, ACrashOutsideATrialIsReported) {
  const auto results = resultsOf(2, [](size_t index, Sandbox&) {
    if (index == 0) std::abort();
    return std::string("fine");
  });
  EXPECT_EQ(results, (std::vector<std::string>{"the check died: Aborted", "fine"}));
}

} // namespace
} // namespace graft::ort
