// The variables that patterns bind: their types, and on which paths through the alternatives they are bound.
#pragma once

#include "compiler/sema/body.h"

#include <set>

namespace graft::sema {

class PatternNames {
public:
  /// The variables that are bound at some point of a match, on all the paths that lead there, and on any.
  struct Bound {
    std::set<VariableId> always;
    std::set<VariableId> sometimes;

    /// Adds the paths of another alternative.
    void merge(const Bound& other);
  };

  explicit PatternNames(Body& body) : body_(body) {}

  /// A new variable, bound here.
  VariableId declare(std::string_view name, Type type, Span span);
  /// Binds a variable again, to something of `type`. Gives the variable that stands for it here.
  VariableId rebind(VariableId variable, const Type& type, Span span);
  /// Outside its repetition an element's name means the list, and inside a later one the list's means an
  /// element.
  VariableId current(VariableId variable) const;
  void allowNone(VariableId variable) { mayBeNone_.insert(variable); }

  /// Between these calls, new names stand for one element at a time.
  void beginRepetition();
  /// Makes a name of the innermost repetition the same for all its elements.
  void share(VariableId variable);
  std::vector<Capture> endRepetition(bool mayBeEmpty);

  /// Makes the variables optional that a match may leave unbound. `always` are those that some clause always
  /// binds.
  void finish(const std::set<VariableId>& always);

  Bound bound;

private:
  struct State {
    /// How many repetitions it lies in.
    size_t depth = 0;
    std::optional<VariableId> successor;
  };
  struct Repetition {
    std::set<VariableId> alwaysBefore;
    /// Each element, with its list if that was bound before.
    std::vector<std::pair<VariableId, std::optional<VariableId>>> elements;
  };

  VariableId add(std::string_view name, Type type, Span span, size_t depth, std::optional<VariableId> list);
  void widen(VariableId variable, const Type& type, Span span);
  void markBound(VariableId variable);
  void settle(VariableId variable, bool alwaysBound);

  Body& body_;
  std::map<VariableId, State> states_;
  std::set<VariableId> mayBeNone_;
  std::vector<Repetition> repetitions_;
};

} // namespace graft::sema
