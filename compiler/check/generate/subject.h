// A rule under test, with what the generator can learn from reading it once.
#pragma once

#include "compiler/interpret/evaluator.h"
#include "compiler/sema/program.h"
#include "runtime/match/params.h"

#include <deque>
#include <map>

namespace graft::check {

inline constexpr int64_t largestOrdinarySize = 32;

/// A call that an expression is inside of. Null stands for the rule itself.
struct Frame {
  const sema::Expr* call;
  const Frame* outer;
};

/// A guard that compares something about a variable with an expression, and so says what is worth trying.
struct Hint {
  enum class Aspect : uint8_t { Itself, Contents, Shape, Rank, Type };
  enum class Relation : uint8_t { Equal, Member, Bound };

  sema::VariableId variable;
  Aspect aspect;
  Relation relation;
  const sema::Expr* other;
  const Frame* frame;
};

/// What an expression depends on.
struct Needs {
  /// The matched variables that it may read.
  std::vector<sema::VariableId> variables;
  /// It asks what is settled only once an instance is whole: whether a dim is static, how often a value is
  /// used.
  bool isProvisional = false;
};

class Subject {
public:
  /// `alone` is a set of just this rule, and `linkage` is that of its program.
  Subject(const sema::Rule& rule, const RuleSet& alone, const interpret::Linkage& linkage,
          const match::ParamValues& params);
  Subject(const Subject&) = delete;

  /// Of a guard, or of the other side of a hint.
  const Needs& needsOf(const sema::Expr& expr, const Frame* frame) const { return needs_.at({&expr, frame}); }

  const sema::Rule& rule;
  const RuleSet& alone;
  const interpret::Linkage& linkage;
  const match::ParamValues& params;
  /// Where it is active and one of its operators changes.
  std::vector<int64_t> opsets;
  /// The modest numbers that it writes down.
  std::vector<double> landmarks;
  /// Those of them, and the larger ones, that are too long for an ordinary axis.
  std::vector<int64_t> longSizes;
  std::vector<Hint> hints;
  bool hasApproximateLiteral = false;

private:
  void addGuard(const sema::Expr& guard);
  void findLeads(const sema::Expr& guard, const Frame* frame);
  void addHint(const sema::Expr& side, Hint hint, const Frame* frame);

  std::deque<Frame> frames_;
  std::map<std::pair<const sema::Expr*, const Frame*>, Needs> needs_;
};

/// Those of the function that is called, or of the rule.
const std::vector<sema::Variable>& variablesIn(const sema::Rule& rule, const Frame* frame);

void forEachPattern(const sema::Rule& rule, FunctionRef<void(const sema::Pattern&)> visit);
/// Each expression once, with those of the functions that the rule calls.
void forEachExpression(const sema::Rule& rule, FunctionRef<void(const sema::Expr&)> visit);

} // namespace graft::check
