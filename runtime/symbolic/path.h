// One way through a computation on terms. Where the computation needs a definite answer, such as a rank, the
// path takes one and notes the others. The computation is then run again for each, until none is left.
#pragma once

#include "runtime/symbolic/term.h"

#include <llvm/ADT/DenseMap.h>

namespace graft::symbolic {

/// Thrown where a path's premises cannot hold, or it leaves the bounds of the search.
struct DeadEnd {};

class Oracle {
public:
  virtual ~Oracle() = default;
  /// True only if the conditions cannot all hold.
  virtual bool excludes(std::span<const Term> conditions) = 0;
};

/// The decisions of the current path, with the options that are left.
class Trail {
public:
  /// The first of `options` that has not been tried. They are computed only when the decision is first met.
  int64_t decide(FunctionRef<std::vector<int64_t>()> options);
  /// Goes on to the next path. False if there is none.
  bool advance();

private:
  struct Decision {
    std::vector<int64_t> options;
    size_t taken = 0;
  };
  std::vector<Decision> decisions_;
  size_t position_ = 0;
};

class Path {
public:
  Path(Trail& trail, Oracle& oracle) : trail_(trail), oracle_(oracle) {}

  /// Each number below `count`, on some path.
  size_t choose(size_t count);
  /// Whether the condition holds, which is a premise from then on.
  bool branch(Term condition);
  /// The value of `term`. Paths on which it is outside these bounds are not followed.
  int64_t valueIn(Term term, int64_t low, int64_t high);
  /// Remembers what `compute` gave, for the paths that come this way again.
  bool once(FunctionRef<bool()> compute);

  void assume(Term condition);
  /// Whether the premises and `context` are shown to imply the condition.
  bool proves(Term condition, std::span<const Term> context = {});
  /// `condition`, and what among the premises and `context` shares a symbol with it, directly or through
  /// others.
  std::vector<Term> withRelevantPremises(Term condition, std::span<const Term> context = {});
  const std::vector<Term>& premises() const { return premises_; }
  /// Each with what the others say of its parts put in.
  const std::vector<Term>& currentPremises();
  /// `product`, and the products that a chain of premises equates with it.
  Terms equalProducts(Term product);
  /// With what the premises say of its parts put in.
  Term simplify(Term term);
  Terms simplify(std::span<const Term> terms);

  /// A new unknown. Its name is the same on every path that comes this way.
  Term fresh(Sort sort, Range range = {});

  size_t unknownCount() const { return freshCount_; }

private:
  void learn(Term literal);
  void solve(Term zero);

  Trail& trail_;
  Oracle& oracle_;
  std::vector<Term> premises_, current_;
  SymbolSet mentioned_;
  llvm::DenseMap<const TermNode*, Term> known_, simplified_;
  size_t freshCount_ = 0;
};

} // namespace graft::symbolic
