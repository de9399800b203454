// Random rule sets, as trees and as text. A rule's replacement is a node that tells which rule fired, and
// what its names were bound to.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace graft::test {

struct RandomPattern {
  enum class Kind : uint8_t {
    Wildcard,
    /// `text`.
    Name,
    /// `const text`.
    ConstantName,
    /// `text`, an integer.
    Literal,
    /// `text(children…)`.
    Operator,
    /// `Concat(*_, children[0], *_, axis = 0)`.
    AmongOperands,
    /// `Op(*_, children[0], *_, **_)`, with `for Op in any`.
    AnyOperator,
    /// `If(_, then_branch = graph() { children[0] }, else_branch = graph() { children[1] })`.
    Branches,
    /// `children[0] | children[1]`.
    Either,
    /// `shared children[0]`.
    Shared,
  };
  Kind kind = Kind::Wildcard;
  std::string text;
  std::vector<RandomPattern> children;

  /// The names that every match binds.
  std::set<std::string> certainNames() const;
};

struct RandomRule {
  RandomPattern pattern;
  int priority = 0;
  /// If not empty, the name of which `guard` must be false.
  std::string guarded;
  enum class Guard : uint8_t {
    IsConstant,
    IsInput,
    IsOutput,
    /// `const` can fold it.
    Folds,
    /// It is the one constant among the rule's names, as counted with an accumulator and a param.
    IsOnlyConstant,
  };
  Guard guard = Guard::IsConstant;
};

/// `match *ys = op(x, y) group by key`, `where len(ys) >= least`.
struct RandomGrouping {
  enum class Key : uint8_t { Producer, IsConstant, Value };
  const char* op;
  bool commutes;
  Key key;
  size_t least;
};

struct RandomOperator {
  const char* name;
  unsigned operands;
  bool commutes;
};
inline constexpr RandomOperator randomOperators[] = {{"Relu", 1, false}, {"Neg", 1, false}, {"Sub", 2, false},
                                                     {"Add", 2, true},   {"Mul", 2, true},  {"Max", 2, true},
                                                     {"Max", 3, true}};

/// The seeds below this are compiled into the test.
inline constexpr unsigned compiledSeeds = 3;

std::vector<RandomRule> randomRules(unsigned seed);

/// A file with a set for each seed from `first` up to `end`. Rule n is called `r` and that number, and builds
/// `test::Mark` over a zero and its certain names.
std::string textOfRandomSets(unsigned first, unsigned end);

/// Some of these start at a value.
std::vector<RandomRule> randomInsertions(unsigned seed);
RandomGrouping randomGrouping(unsigned seed);

/// Two more sets for each seed, for the end of that file. In the first, which is `once`, rule n inserts
/// `test::Mark` over its root and its certain names. The second replaces a group.
std::string textOfRootSets(unsigned first, unsigned end);

} // namespace graft::test
