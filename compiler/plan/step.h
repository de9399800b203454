// A rule as a list of small steps. The emitter writes each as a line of C++, and the interpreter runs it.
#pragma once

#include "compiler/sema/program.h"

namespace graft::plan {

/// A rule's variables come first, under their own ids, and then what the steps read on the way.
using Register = unsigned;

/// A register, or a part of the list in it.
struct Operand {
  /// Item number `index`, counted from the end if it is negative; or, if `isSlice`, the list without its
  /// first `index` and last `fromEnd` items.
  struct Access {
    int index;
    bool isSlice;
    unsigned fromEnd;
  };

  Register base = 0;
  std::vector<Access> path;

  Operand at(int index) const;
  Operand without(unsigned first, unsigned last) const;
};

struct Step;
using Steps = std::vector<Step>;

/// When a step fails, the last choice before it moves on.
struct Step {
  enum class Kind : uint8_t {
    // Reads, from `subject` into `result`.
    Parameter, ///< Number `number` of a node.
    Outputs,
    WithRank, ///< A constant of one element, at rank `number`. Anything else stays as it is.
    OrZero,   ///< The default tensor, if the subject is `none`.

    // Reads that fail if the result is unknown.
    Node,     ///< The producer, as `pattern`. `isShared` and the pattern's outputs say how.
    Rest,     ///< A node's parameters outside the mask `number`.
    Elements, ///< Of a constant of rank 1, at most `number`.
    DType,
    Shape,
    GraphInputs,
    GraphResults,

    // Tests of `subject`.
    Bind, ///< To the variable `result`.
    IsPresent,
    IsAbsent,
    IsConstant,
    IsLiteral, ///< `pattern`. `user` is the node that broadcasts the subject.
    IsUnused,
    HasLength,        ///< `number`.
    HasAtLeast,       ///< `number`.
    OthersAreDefault, ///< Those outside the mask `number`.
    OthersAreIgnorable,
    ClaimRoot,
    IsFirstVisit,
    GroupBy, ///< `expression` is the key of the sibling in hand, and must be known.
    /// If the subject is `none`, binds `variables` to that. Otherwise `bodies[0]`, which holds no choice.
    Optional,

    // Choices: the steps that follow run for each option, which is in `result`.
    EitherOrder,
    Orders,      ///< Of a list, with `number` items in front.
    ShortestCut, ///< A list's head and tail.
    LongestCut,
    Roots,        ///< `nearest` to `number` uses away from `variables`.
    Alternatives, ///< `bodies`.
    Each,         ///< `bodies[0]` for every item of a list, with `captures`.
    Siblings,     ///< `bodies[0]` for those users of a value that match, with `captures`; by groups, if
                  ///< `expression`.

    Let,     ///< Makes the variable `result` ready to be evaluated.
    Guard,   ///< `expression` must be proven.
    Replace, ///< `replacement`.
    Commit,
  };

  Kind kind;
  /// The part of the rule that it comes from.
  syntax::Span span;
  Operand subject;
  Register result = 0;
  uint64_t number = 0;
  const sema::Pattern* pattern = nullptr;

  bool isShared = false;
  bool isInSubgraph = false;
  /// The node only leads to an anchor, and need not end up in the match.
  bool isProbe = false;
  unsigned nearest = 0;
  std::optional<Register> user;
  std::vector<Register> variables;
  std::vector<sema::Capture> captures;
  std::vector<Steps> bodies;
  const sema::Expr* expression = nullptr;
  const sema::Replacement* replacement = nullptr;

  bool isChoice() const { return kind >= Kind::EitherOrder && kind <= Kind::Siblings; }
};

} // namespace graft::plan
