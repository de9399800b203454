// Finds the experts of a router, and checks that each runs on the right tokens with the right weights.
#include "optimizer/accelerator/experts/combine.h"
#include "runtime/support/text.h"

#include <set>

namespace graft::llm::experts {
namespace {

/// Where the gate of a token and an expert lies, in any layout but BySlot.
int64_t gateIndex(const Router& router, GateLayout layout, int64_t token, int64_t expert) {
  if (layout == GateLayout::OneExpert) return token;
  return layout == GateLayout::ByExpert ? token * router.expertCount() + expert
                                        : expert * router.tokenCount() + token;
}

std::optional<std::vector<double>> gatesIn(Router& router, const Step& gate, size_t trial) {
  const Tensor tensor = router.evaluate(trial, *gate.source);
  return tensor ? tensor.toDoubles() : std::nullopt;
}

/// Checks one reading against the trials.
class Checker {
public:
  Checker(Router& router, Reading& reading, const RowLists& tokens)
      : router_(router), reading_(reading), tokens_(tokens) {}

  /// The experts that the reading is of, or none if it does not run each on just the tokens that it should.
  Ints findExperts() {
    const auto isGate = [&](const auto& leaf) {
      return reading_.program[leaf.first].kind == Step::Kind::Gate;
    };
    if (llvm::count_if(reading_.leaves, isGate) != 1) return {};
    const auto& [index, rows] = *llvm::find_if(reading_.leaves, isGate);
    Step& gate = reading_.program[index];
    using enum GateLayout;
    for (const GateLayout layout : {BySlot, ByExpert, ByExpertThenToken, OneExpert}) {
      gate.layout = layout;
      if (!assignExperts(gate, *rows) || !readsOwnRows()) continue;
      const Ints experts(seen_.begin(), seen_.end());
      gate.isMasked = layout != BySlot && runsOn(false) && llvm::all_of(experts, [&](int64_t expert) {
                        return masksOthers(router_, gate, expert);
                      });
      if (gate.isMasked || (layout != OneExpert && runsOn(true))) return experts;
    }
    return {};
  }

private:
  /// In the first trials, the one after an expert's own is the first in which nobody chooses it.
  std::optional<int64_t> soleExpert(const Step& gate) const {
    const auto isActive = [&](int64_t trial) {
      const auto gates = gatesIn(router_, gate, trial % router_.expertCount());
      return gates && gates->front() != 0;
    };
    for (int64_t expert = 0; expert < router_.expertCount(); ++expert)
      if (isActive(expert) && !isActive(expert + 1)) return expert;
    return std::nullopt;
  }

  /// Takes each row's expert from the gate that it reads, which must be one of its token's.
  bool assignExperts(const Step& gate, const RowLists& rows) {
    const bool isBySlot = gate.layout == GateLayout::BySlot, isSole = gate.layout == GateLayout::OneExpert;
    const int64_t perToken = isBySlot ? router_.slotCount() : isSole ? 1 : router_.expertCount();
    if (router_.shapes.facts(*gate.source).elementCount() != perToken * router_.tokenCount()) return false;
    const std::optional<int64_t> sole = isSole ? soleExpert(gate) : std::nullopt;
    if (isSole && !sole) return false;
    experts_ = rows;
    seen_.clear();
    for (size_t trial = 0; trial < rows.size(); ++trial)
      for (const auto [row, token, expert] : llvm::zip(rows[trial], tokens_[trial], experts_[trial])) {
        if (row >= perToken * router_.tokenCount()) return false;
        const bool isExpertFirst = gate.layout == GateLayout::ByExpertThenToken;
        if (token != (isExpertFirst ? row % router_.tokenCount() : row / perToken)) return false;
        expert = isBySlot        ? router_.choices(trial)[row]
                 : isSole        ? *sole
                 : isExpertFirst ? row / router_.tokenCount()
                                 : row % perToken;
        seen_.insert(expert);
      }
    return true;
  }

  bool readsOwnRows() const {
    bool hasStack = false;
    for (const auto& [index, rows] : reading_.leaves) {
      const Step& leaf = reading_.program[index];
      if ((leaf.kind == Step::Kind::Input && *rows != tokens_) || (leaf.isStacked && *rows != experts_))
        return false;
      hasStack |= leaf.isStacked;
    }
    return hasStack || seen_.size() == 1;
  }

  /// Whether there is one row for each token and each of these experts, or else for each that it chose.
  bool runsOn(bool onlyChosen) const {
    for (size_t trial = 0; trial < tokens_.size(); ++trial) {
      llvm::DenseSet<std::pair<int64_t, int64_t>> pairs;
      for (const auto [token, expert] : llvm::zip(tokens_[trial], experts_[trial]))
        if (!pairs.insert({token, expert}).second || (onlyChosen && !router_.chose(trial, token, expert)))
          return false;
      const size_t expected =
          onlyChosen
              ? llvm::count_if(router_.choices(trial), [&](int64_t expert) { return seen_.contains(expert); })
              : seen_.size() * router_.tokenCount();
      if (pairs.size() != expected) return false;
    }
    return true;
  }

  Router& router_;
  Reading& reading_;
  const RowLists& tokens_;
  RowLists experts_;
  std::set<int64_t> seen_;
};

class Recognizer {
public:
  explicit Recognizer(Router& router) : router_(router) { mixture_.programs.resize(router.expertCount()); }

  Result<Mixture> run() {
    for (const Weighting& weighting : findWeightings(router_)) {
      GRAFT_ASSIGN(Combine combine, findCombine(router_, weighting));
      GRAFT_TRY(readRows(weighting, combine, combine.root, combine.tokens));
      GRAFT_TRY(checkPredicate(combine));
      mixture_.terms.push_back(std::move(combine.term));
    }
    if (const auto missing = llvm::find(mixture_.programs, nullptr); missing != mixture_.programs.end())
      return failure(router_.topK().place(),
                     concat("it chooses among ", router_.expertCount(), " experts, but expert ",
                            missing - mixture_.programs.begin(), " was not found"));
    llvm::sort(mixture_.terms, [](const Summand& a, const Summand& b) {
      return a.result->producer()->isBefore(*b.result->producer());
    });
    return std::move(mixture_);
  }

private:
  Status readRows(const Weighting& weighting, Combine& combine, const View& root, const RowLists& tokens) {
    GRAFT_ASSIGN(Reading reading, readExpert(router_, weighting, root, combine.term.base));
    if (reading.branches) return readBranches(weighting, combine, root, tokens, *reading.branches);
    const Ints experts = Checker(router_, reading, tokens).findExperts();
    if (experts.empty())
      return failure(weighting.mul->place(),
                     "it does not weight an expert's result for just the tokens that chose the expert");
    const bool adds = reading.baseRows ? combine.overwrites && *reading.baseRows == tokens
                                       : !combine.overwrites || holdsOnlyZeros(*combine.term.base);
    if (!adds || (combine.overwrites && (experts.size() > 1 || !combine.term.experts.empty())))
      return failure(combine.term.result->producer()->place(),
                     "it does not add an expert's results to those of the others");

    const auto program = std::make_shared<const Program>(std::move(reading.program));
    for (const int64_t expert : experts) {
      if (std::exchange(mixture_.programs[expert], program))
        return failure(weighting.mul->place(),
                       concat("expert ", expert, " is weighted in more than one place"));
      combine.term.experts.push_back(expert);
    }
    return {};
  }

  Status readBranches(const Weighting& weighting, Combine& combine, const View& root, const RowLists& tokens,
                      const RowLists& branches) {
    std::set<int64_t> all;
    for (const Ints& list : branches)
      all.insert(list.begin(), list.end());
    for (const int64_t branch : all) {
      RowLists rows(tokens.size()), ownTokens(tokens.size());
      for (size_t trial = 0; trial < tokens.size(); ++trial)
        for (const auto [row, token, owner] : llvm::zip((*root.rows)[trial], tokens[trial], branches[trial]))
          if (owner == branch) {
            rows[trial].push_back(row);
            ownTokens[trial].push_back(token);
          }
      GRAFT_TRY(readRows(weighting, combine,
                         {root.value, root.features, std::make_shared<RowLists>(std::move(rows))},
                         ownTokens));
    }
    return {};
  }

  Status checkPredicate(const Combine& combine) {
    for (size_t trial = 0; combine.predicate && trial < router_.trialCount(); ++trial) {
      const Tensor truth = router_.evaluate(trial, *combine.predicate);
      const bool isNeeded = llvm::any_of(combine.term.experts, [&](int64_t expert) {
        return llvm::is_contained(router_.choices(trial), expert);
      });
      if (isNeeded && (!truth || truth.toInts() != Ints{1}))
        return failure(combine.term.result->producer()->place(),
                       "it may drop the result of an expert that was chosen");
    }
    return {};
  }

  Router& router_;
  Mixture mixture_;
};

} // namespace

bool masksOthers(Router& router, const Step& gate, int64_t expert) {
  for (size_t trial = 0; trial < router.trialCount(); ++trial) {
    const auto gates = gatesIn(router, gate, trial);
    if (!gates) return false;
    for (int64_t token = 0; token < router.tokenCount(); ++token) {
      const int64_t index = gateIndex(router, gate.layout, token, expert);
      if (index >= std::ssize(*gates) || ((*gates)[index] != 0) != router.chose(trial, token, expert))
        return false;
    }
  }
  return true;
}

Result<Mixture> recognizeMixture(Router& router) { return Recognizer(router).run(); }

} // namespace graft::llm::experts
