// Questions for Z3, and what they may cost.
#pragma once

#include "compiler/check/prove/symbolic.h"

#include <memory>

namespace graft::check::prove {

/// Thrown once the effort is spent.
struct OutOfEffort {};

/// Z3 must have loaded. Effort is counted in Z3's own units, which do not depend on the machine or its load.
class Solver final : public Oracle {
public:
  enum class Answer : uint8_t { Impossible, Possible, Unknown };

  explicit Solver(uint64_t effort);
  ~Solver() override;

  /// Quick: it takes a product for an unknown function, and remembers its answers.
  bool excludes(std::span<const Term> conditions) override;
  /// With products as they are.
  Answer solve(std::span<const Term> conditions);
  /// In the solution that solve() has last found. True is 1.
  Rational valueOf(Term term);

  /// For work that is done outside Z3.
  void spend(uint64_t units);
  uint64_t spent() const { return spent_; }

private:
  struct State;

  std::unique_ptr<State> state_;
  const uint64_t effort_;
  uint64_t spent_ = 0;
};

} // namespace graft::check::prove
