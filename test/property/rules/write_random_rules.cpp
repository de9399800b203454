// Writes the random rules that the build compiles.
#include "test/property/rules/random_rules.h"

#include <cstdio>

int main(int argc, char** argv) {
  std::FILE* file = argc == 2 ? std::fopen(argv[1], "w") : nullptr;
  if (!file) return 1;
  std::fputs(graft::test::textOfRandomSets(0, graft::test::compiledSeeds).c_str(), file);
  std::fputs(graft::test::textOfRootSets(0, graft::test::compiledSeeds).c_str(), file);
  return std::fclose(file) == 0 ? 0 : 1;
}
