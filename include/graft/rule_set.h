// Rule sets as passes. They come from the header that graft_add_rules() generates, or from a .rules file that
// is loaded at run time.
#pragma once

#include "graft/pass.h"

namespace graft {

namespace match {
struct Index;
struct RuleTable;
} // namespace match

/// How close a rule's result is to the original.
enum class Precision : uint8_t { Exact, Rounding, Fast, Equal };

/// The strings live as long as the set.
struct RuleInfo {
  std::string_view set;
  std::string_view name;
  /// The first line of its `##` comment.
  std::string_view summary;
  std::string_view file;
  unsigned line = 0;
  int64_t priority = 0;
  Precision precision = Precision::Rounding;
  /// By how much its results may differ, beyond what `precision` allows.
  double tolerance = 0;
  /// What its `assume` clauses take for granted about the data, a line each.
  std::string_view assumptions = {};

  /// Whether `text` is "name" or "set.name".
  bool isNamed(std::string_view text) const;
};

class RuleSet;
using RuleSetPtr = std::shared_ptr<const RuleSet>;

/// Applies its rules until none fires. It honours `skip`, `fastMath`, `maxRewrites`, `timeRules` and
/// `emitFunctions` among the settings, and adds each rule's tries and hits to the statistics.
class RuleSet final : public Pass {
public:
  /// For generated code and the interpreter.
  RuleSet(std::string name, std::vector<std::shared_ptr<const match::RuleTable>> tables);
  ~RuleSet() override;

  /// One pass that takes the rules of all `sets` to a common fixed point, which is faster than repeating them
  /// in turn. Ties go to the earlier set. Skipping a set by its name still leaves its rules out. The stage is
  /// the first set's.
  static RuleSetPtr merge(std::string name, std::span<const RuleSetPtr> sets);

  Stage stage() const;
  /// Whether nodes that it made are not matched again.
  bool once() const;
  /// In source order. A rule with `for` is listed once.
  std::span<const RuleInfo> rules() const;

  Result<PassResult> run(Model& model, PassContext& context) const override;

  const match::Index& index() const { return *index_; }

private:
  std::unique_ptr<const match::Index> index_;
};

/// Writes the meaning of each call of an operator that `sets` declare with a body into the model, as a
/// function, so that any runtime can run it. Calls that have a function already are left alone. Returns the
/// number of calls that it gave one.
Result<size_t> addDeclaredFunctions(Model& model, std::span<const RuleSetPtr> sets);

} // namespace graft
