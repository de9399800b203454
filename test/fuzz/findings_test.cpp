// Each file in findings/TARGET once made that target crash, hang or break a promise.
#include "test/fuzz/targets.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

namespace graft::fuzz {
namespace {

TEST(Findings, StayFixed) {
  int replayed = 0;
  for (const Target& target : targets) {
    std::error_code noFolder;
    const std::filesystem::path folder = std::filesystem::path("test/fuzz/findings") / target.name;
    for (const auto& file : std::filesystem::directory_iterator(folder, noFolder)) {
      std::fprintf(stderr, "%s\n", file.path().c_str());
      std::ifstream stream(file.path(), std::ios::binary);
      target.run(std::string(std::istreambuf_iterator<char>(stream), {}));
      ++replayed;
    }
  }
  EXPECT_GT(replayed, 0);
}

} // namespace
} // namespace graft::fuzz
