// Evaluates a rule's expressions on terms.
#pragma once

#include "compiler/check/prove/scene.h"

namespace graft::check::prove {

class Evaluator {
public:
  /// `side` is that of the nodes that the expressions build.
  Evaluator(Scene& scene, std::span<const sema::Variable> declared, Call::Side side = Call::Side::New)
      : variables(declared.size()), scene_(scene), world_(scene.world), declared_(declared), side_(side) {}

  Item evaluate(const sema::Expr& expr);
  /// Makes it a premise, and ends the path if it cannot be true.
  void assume(const sema::Expr& guard);
  Item call(const sema::Function& function, Items arguments);

  /// Empty while they are unbound.
  std::vector<std::optional<Item>> variables;
  /// Whether what is evaluated sees the data, as an assumption does, and not only constants.
  bool seesData = false;

private:
  using Expr = sema::Expr;

  // evaluator.cpp
  Item evaluateKind(const Expr& expr);
  Items evaluateAll(std::span<const Expr* const> exprs);
  Item variable(sema::VariableId id);
  Item list(const Expr& expr);
  bool generate(const Expr& expr, size_t level, Items& items);
  Item conditional(const Expr& expr);
  /// Branches on a condition. Nothing if it is unknown.
  std::optional<bool> holds(const Expr& condition);
  bool isProven(const Expr& condition);
  std::optional<Item> reshapedBy(const sema::Function& function, const Items& arguments);

  // builtins.cpp
  Item builtin(const Expr& expr);
  std::optional<Item> lazyBuiltin(const Expr& expr);
  Item valueBuiltin(const Expr& expr, const Items& operands);
  Item typeBuiltin(sema::Builtin builtin, const Items& operands);
  Item elementsOf(sema::Builtin reader, Array& value);
  bool isReadable(sema::Builtin reader, Array& value);
  std::optional<Item> allElements(const Expr& list);
  std::optional<Item> extremeElement(const Expr& list, bool isLeast);
  std::optional<Item> comparedWidth(const Expr& comparison);
  Array* manyElements(const Expr& list);

  // construction.cpp
  Item build(const Expr& expr);

  Scene& scene_;
  World& world_;
  std::span<const sema::Variable> declared_;
  Call::Side side_;
};

/// Nothing unless the built-in is one that takes numbers, or one that takes lists.
std::optional<Item> numberBuiltin(World& world, sema::Builtin builtin, const Items& operands);
std::optional<Item> listBuiltin(World& world, sema::Builtin builtin, const Items& operands);

/// Whether a condition rests on what proofs know nothing of, such as a value's users or the magnitudes of a
/// weight. It may then be taken as either true or false, without being evaluated.
bool saysNothing(Setting& setting, const sema::Expr& condition, std::span<const sema::Variable> variables);

} // namespace graft::check::prove
