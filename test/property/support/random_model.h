// Random, valid models for property tests. Link graft_random_model.
#pragma once

#include <cstdint>
#include <string>

namespace graft::test {

struct RandomModelOptions {
  /// The most statements in one graph.
  unsigned statements = 10;
  /// How deep If and Loop nest.
  unsigned nesting = 2;
  unsigned functions = 3;
};

/// A model in ONNX's text syntax, of opset 19, that ONNX Runtime can run; the same for one seed on any
/// platform. It computes on float[N,3], and is rich in what passes get wrong: repeats, dead code, equal
/// constants, captures, names that recur in other scopes, and calls with references, defaults and omitted
/// inputs.
std::string randomModelText(uint64_t seed, const RandomModelOptions& options = {});

} // namespace graft::test
