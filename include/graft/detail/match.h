// All that a rule needs to match and to build. Generated code includes this, and the interpreter calls the
// same functions. It is not for use by hand, and changes with the version of graftc.
#pragma once

#include "graft/detail/builtins.h"
#include "graft/rule_set.h"

#include <limits>

namespace graft::match {

class Match;
struct Solution;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

/// An operator from an `op` item.
struct DeclaredOperator {
  const OpSchema* schema;
  /// Takes the inputs and then the attributes. Null if there is no body.
  Datum (*body)(Match& match, const DeclaredOperator& self, Datums parameters);
  /// Takes a pair of element type and dims for each input, and then the attributes. Gives a list of demands,
  /// each a truth with its text, and a list of such pairs for the outputs. Null if no types are declared.
  Datum (*shapes)(Match& match, const DeclaredOperator& self, Datums parameters) = nullptr;
};

/// A `param` item, as the language writes it.
struct Param {
  std::string_view name, type, initial, summary;
};

/// An operator, with the signature that a rule is written against.
struct Operator {
  Operator(Op op, int version) : op(op), version(version) {}
  Operator(const OpSchema& schema) : op(schema.op), version(schema.sinceVersion), known(&schema) {}
  Operator(const DeclaredOperator& declared) : known(declared.schema), declared(&declared) {}

  const OpSchema& schema() const;

  Op op = Op::Unknown;
  int version = 0;
  const OpSchema* known = nullptr;
  const DeclaredOperator* declared = nullptr;
};

/// A rule, or one row of a rule with `for`.
struct Rule {
  RuleInfo info;
  /// The operators that it covers; among equal priorities the larger rule wins.
  unsigned size;
  /// Bit n is set if it is active at opset n.
  uint64_t opsets;
  bool namesOpsets;
  /// Tries every way to match at the producer of `root`, until one commits.
  bool (*apply)(Match& match, Datum root);
  /// `root` may be any value, and the decision tree does not know the rule.
  bool startsAtValue = false;
};

/// A line of a target. Its rule replaces nothing, and commits if the line holds.
struct TargetLine {
  enum Kind : uint8_t { Allow, Forbid, Avoid, Require };
  struct Name {
    std::string_view domain, type;
  };

  Kind kind;
  /// Those that the rule is tried at. The rule of a `require` is tried at values.
  std::span<const Name> operators;
  /// It holds for every node of these operators.
  bool isUnconditional;
  std::string_view source;
};

struct TargetTable {
  /// The target that it adds to, or "".
  std::string_view base;
  /// Bit n is set if it takes opset n. 0 if it does not say.
  uint64_t opsets;
  /// One for each rule.
  std::span<const TargetLine> lines;
  /// Applies the attempt's rule, and gives a note on the part that fails. Null for a compiled target.
  std::optional<Diagnostic> (*explain)(Match& match, Datum root) = nullptr;
  /// 0 if it does not say.
  int64_t preferredOpset = 0;
};

/// One rule set, or one target.
struct RuleTable {
  std::string_view name;
  std::string_view summary;
  Stage stage;
  bool once;
  bool avoidsSteps;
  std::span<const Rule> rules;
  /// The decision tree: calls Match::select() for each rule that may match at `root`.
  void (*select)(Match& match, const RuleTable& self, const Node& root);
  /// The operators at which a match starts.
  std::span<const Op> roots;
  std::span<const DeclaredOperator* const> operators;
  std::span<const Param> params = {};
  bool isLowering = false;
  const TargetTable* target = nullptr;
};

/// Shares a table that lives as long as the program.
RuleSetPtr makeRuleSet(const RuleTable& table);

/// How Match::node() matches.
enum NodeFlags : uint8_t {
  Shared = 1,
  /// The pattern says what goes for each output. Otherwise it stands for the first, and the others are
  /// unused.
  NamesOutputs = 2,
  /// The pattern is part of a `graph(…) { … }`, so the node may lie in a subgraph.
  InSubgraph = 4,
  /// The node does not become part of the match.
  Probe = 8,
};

/// `graph(a, b) { r, s }` in an expression. It is built only once its inputs are known.
struct GraphClosure {
  /// Gives the list of results.
  Datum (*body)(Match& match, const GraphClosure& self, Datums inputs);
  unsigned inputCount;
  /// Which input is `*xs`, and so a list of any number; -1 if none is.
  int run;
  /// The variables that it reads from outside.
  Datums captures;
  /// For the interpreter.
  const void* context = nullptr;
};

/// An argument of a new node.
struct Named {
  std::string_view name;
  Datum datum;
};

/// The names for `**rest`, and for the number of outputs.
inline constexpr std::string_view handedOn = "**", outputCount = "#";

/// The state of one attempt to apply a rule. A test returns false, or an unknown, if the match cannot go on.
class Match {
public:
  // The decision tree.
  void select(unsigned rule);
  /// Comes before questions about a node, so that the try is repeated if the node changes.
  void read(const Node& node);
  static const Node* producerOf(const Node& node, size_t input) {
    return node.input(input) ? node.input(input)->producer() : nullptr;
  }
  static bool isConstant(const Node& node, size_t input) {
    return node.input(input) && node.input(input)->constant();
  }
  /// The range of the sorted `literals` that the input may match, as a constant.
  std::pair<size_t, size_t> literalsNear(const Node& node, size_t input, std::span<const double> literals);

  // Operators.
  Datum node(Datum result, const Operator& op, unsigned flags = 0);
  /// A node of any operator. Its one parameter is the list of its inputs, and its others are its attributes.
  Datum anyNode(Datum result, unsigned flags = 0);
  Datum parameter(Datum node, unsigned parameter);
  Datum outputs(Datum node);
  /// Bit n of `mentioned` stands for parameter n.
  bool othersAreDefault(Datum node, uint64_t mentioned);
  bool othersAreIgnorable(Datum node);
  Datum others(Datum node, uint64_t mentioned);
  /// Makes the producer the root of a clause, unless it is one already.
  bool claimRoot(Datum result);
  /// False if the rule has been tried on the users of `value`, and the model has not changed since.
  bool isFirstVisit(Datum value);
  /// Gives the key for the next Repetition::keep(). False if it is not known.
  bool groupBy(Datum key);

  /// False once the attempt has called too many functions.
  bool spendCall();

  // Subgraphs.
  Datum graphInputs(Datum graph);
  /// Where a result is an Identity, what that copies.
  Datum graphResults(Datum graph);

  // Values and attributes.
  /// Binds the variable, or if it is bound, compares.
  bool bind(Datum& variable, Datum datum);
  static bool isConstant(Datum value);
  /// Of a value, `none`, or a list of them.
  static bool isUnused(Datum outputs);
  /// `user` is the node that broadcasts the subject or may ignore it, if one does.
  bool isLiteral(Datum subject, Datum literal, Datum user = {});
  bool isNear(Datum subject, Datum literal, Datum user = {});
  static bool hasLength(Datum list, size_t length);
  static bool hasAtLeast(Datum list, size_t length);
  /// The elements of a constant of rank 1, if there are at most `limit`.
  Datum elements(Datum value, size_t limit = SIZE_MAX);
  /// A constant of one element and of rank 0 or 1, at that one of the two ranks. Anything else stays.
  Datum withRank(Datum value, unsigned rank);
  /// A float 0 of shape [1] for `none`.
  Datum orZero(Datum value);

  // The replacement.
  /// `replaced` is what the result takes the place of, if anything.
  Datum build(const Operator& op, Items<Named> arguments, Datum replaced = {});
  /// The same, giving the list of outputs.
  Datum buildAll(const Operator& op, Items<Named> arguments, Datum replaced = {});
  /// The outputs of a new node with the operator of `node`, which anyNode() gave.
  Datum buildLike(Datum node, Items<Named> arguments);
  Datum graph(const GraphClosure& closure);
  /// With `readsTarget`, a `with` that is computed from its target is inserted after it.
  bool replace(Datum target, Datum with, bool readsTarget = false);
  bool commit();

protected:
  Match() = default;
};

/// A place to backtrack to.
struct Mark {
  explicit Mark(Match& match);
  /// Undoes the bindings and forgets the nodes since then. False if the attempt has run out of steps.
  bool rewind() const;

  Match& match;
  size_t bindings, claims;
};

// Choices. Each next() backtracks and moves on; where the class is a Datum, it is then the thing chosen.

/// A commutative operator, with its two operands as they are and then swapped.
class EitherOrder : public Datum {
public:
  EitherOrder(Match& match, Datum node) : Datum(node), mark_(match) {}
  bool next();

private:
  Mark mark_;
  unsigned tried_ = 0;
};

/// A list with each choice of `count` items moved to its front.
class Orders : public Datum {
public:
  Orders(Match& match, Datum list, size_t count);
  bool next();

private:
  Mark mark_;
  Datum list_;
  std::span<uint32_t> positions_;
  size_t count_;
  bool started_ = false;
};

/// The pairs of a list's head and tail.
class Cuts : public Datum {
public:
  enum Preference : uint8_t { ShortestHead, LongestHead };
  Cuts(Match& match, Datum list, Preference preference)
      : mark_(match), list_(list), preference_(preference) {}
  bool next();

private:
  Mark mark_;
  Datum list_, pair_[2];
  Preference preference_;
  size_t tried_ = 0;
};

/// The first result of each node that is `nearest` to `farthest` uses away from one of `seeds`, in graph
/// order. At distance 0 is the producer.
class Roots : public Datum {
public:
  Roots(Match& match, Datums seeds, unsigned nearest, unsigned farthest);
  bool next();

private:
  Mark mark_;
  std::span<const Datum> left_;
};

/// `p | q`. Each branch runs once and calls keep() for each way in which it matches; next() goes through
/// those.
class Alternatives {
public:
  explicit Alternatives(Match& match) : mark_(match) {}
  bool tries(unsigned branch);
  /// For a branch that begins by asking for the producer of `subject`. Most fail there.
  bool tries(unsigned branch, Datum subject, Op producer);
  void keep();
  bool next();

private:
  Mark mark_;
  unsigned opened_ = 0;
  Solution* first_ = nullptr;
  Solution** end_ = &first_;
};

/// One pattern for many items. The pattern runs on each item and calls keep() for each way in which it
/// matches; next() goes through the combinations.
class Repetition : public Datum {
public:
  /// `element` is the name inside the pattern, and `list` gets one from each item.
  struct Capture {
    Datum* element;
    Datum* list;
  };
  enum Subject : uint8_t {
    /// All items of a list.
    EachItem,
    /// Those users of a value that match, and at least one.
    MatchingUsers,
    /// Each group of those users that have one key.
    GroupsOfUsers,
  };

  Repetition(Match& match, Subject subject, Datum source, Items<Capture> captures);
  bool nextItem();
  void keep();
  bool next();

private:
  struct Ways;
  void formGroups();
  bool nextGroup();
  bool advance();
  bool replay();

  Mark mark_;
  Subject subject_;
  std::span<const Datum> left_;
  std::span<Capture> captures_;
  Ways* ways_ = nullptr;
  std::span<std::span<Ways>> groups_;
  size_t matched_ = 0;
  bool hasItem_ = false, failed_ = false, started_ = false;
};

/// The result of a comprehension. It is unknown if a list that it ranges over or a condition is.
class ListBuilder {
public:
  explicit ListBuilder(Match& match) : match_(match) {}
  std::span<const Datum> over(Datum list);
  bool keeps(Datum condition);
  void add(Datum item);
  Datum finish() const;

private:
  Match& match_;
  std::span<Datum> items_;
  size_t size_ = 0;
  bool isUnknown_ = false;
};

/// A `let`: evaluated when first needed, and once.
template <class Definition>
class Lazy {
public:
  explicit Lazy(Definition definition) : definition_(definition) {}
  [[gnu::noinline]] Datum operator()() {
    if (!datum_) datum_ = definition_();
    return *datum_;
  }

private:
  Definition definition_;
  std::optional<Datum> datum_;
};

} // namespace graft::match
