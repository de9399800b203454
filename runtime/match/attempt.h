// What lies behind Match.
#pragma once

#include "graft/detail/match.h"
#include "runtime/match/magnitudes.h"
#include "runtime/match/steps.h"
#include "runtime/rewrite/transaction.h"
#include "runtime/rewrite/watch.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/Allocator.h>

#include <array>

namespace graft {
struct Facts;
class Shapes;
} // namespace graft

namespace graft::match {

/// One rule at one node gives up after so many choices, and its lists are unknown once they hold so many
/// items in all. This bounds time and memory whatever the rule and the model are.
inline constexpr size_t maxChoices = size_t{1} << 20, maxItems = size_t{1} << 23;

/// The functions that one rule at one node may call.
inline constexpr size_t maxCalls = size_t{1} << 24;

/// A rule that looks at all the users of a value, or at all the operands or results of a node, is quadratic
/// if it is tried at each of them. So once a run has looked at `maxNeighbours` and at `neighboursPerValue`
/// for each value of the model, it looks only where there are `fewNeighbours` or fewer.
inline constexpr size_t maxNeighbours = size_t{1} << 19, neighboursPerValue = 64, fewNeighbours = 64;

/// Likewise for a large constant with many readers: once a rule has read it in vain so often, and its failed
/// attempts have read a million elements in all, it no longer gets the elements.
inline constexpr size_t maxVainReads = 16, fewElements = 256;

struct MatchedOperator {
  Node* node;
  /// Null if it was matched as any operator.
  const OpSchema* written;
};

/// In the trail, what a variable held before; in a Solution, what it is to hold.
struct Binding {
  Binding(Datum* variable, Datum datum) : datum(datum), variable(variable) {}

  Datum datum;
  Datum* variable;
};

/// A node's part in the match.
struct Claim {
  enum class Role : uint8_t { Inner, Shared, Root };
  Node* node;
  Role role;
};

/// One object serves all the attempts of a run.
class Attempt final : public Match {
public:
  explicit Attempt(Model& model);
  static Attempt& of(Match& match) { return static_cast<Attempt&>(match); }

  /// `transaction` has begun. Every earlier Datum dies.
  void begin(rewrite::Transaction& transaction, const RuleTable* table, const Rule* rule);

  Model& model() const { return model_; }
  rewrite::Transaction& transaction() const { return *transaction_; }
  /// Where the match starts.
  Graph& graph() const { return *graph_; }
  /// Both are null while a declared operator's body is built on its own.
  const RuleTable* table() const { return table_; }
  const Rule* rule() const { return rule_; }
  const Facts& facts(const Value& value);
  /// Whether `size` is at least 1 in every run of the graph that succeeds.
  bool isPositive(Dim size);
  /// The step that keeps the rule from making its `replacements`, or null.
  const Node* stepInTheWay();

  /// See rewrite::Watch.
  void readUsers(const Value& value) const {
    if (watch) watch->readUsers(value);
  }
  void readAnything() const {
    if (watch) watch->readAnything();
  }

  void spendChoices(size_t count) { choices_ += count; }
  bool isExhausted() const { return choices_ > maxChoices; }
  /// False, and nothing is spent, if there is no room for so many.
  bool spendItems(size_t count) {
    if (count > maxItems - items_) return false;
    items_ += count;
    return true;
  }

  bool spendNeighbours(size_t count) {
    if (count <= fewNeighbours) return true;
    const bool hasRoom = count <= neighboursLeft_;
    if (hasRoom)
      neighboursLeft_ -= count;
    else
      readAnything();
    return hasRoom;
  }
  /// The values themselves, or unknown if they may not be looked at.
  Datum neighbours(std::span<Value* const> values) {
    return spendNeighbours(values.size()) ? listOf(values) : Datum::unknown();
  }

  /// All elements of a constant, flat.
  Datum elementsOf(const Value& constant);
  /// What is worked out once for a large constant, however many nodes read it.
  struct Digest {
    /// The least and the greatest element, or nothing if no one literal could stand for both.
    std::optional<std::optional<std::pair<Datum, Datum>>> extremes;
    std::optional<std::optional<Magnitudes>> magnitudes;
  };
  template <class Answer, class Find>
  Answer digested(const Value& constant, std::optional<Answer> Digest::* part, Find find) {
    if (static_cast<size_t>(constant.constant()->elementCount()) <= fewElements) return find();
    std::optional<Answer>& known = digests_[&constant].*part;
    return known ? *known : known.emplace(find());
  }

  /// Uninitialized.
  template <class T>
  std::span<T> allocate(size_t count) {
    return {arena_.Allocate<T>(count), count};
  }
  template <class T>
  std::span<T> copy(std::span<const T> items) {
    const std::span<T> copied = allocate<T>(items.size());
    std::uninitialized_copy(items.begin(), items.end(), copied.begin());
    return copied;
  }
  template <class T>
  T* make(auto... fields) {
    return new (allocate<T>(1).data()) T{fields...};
  }
  /// The list of item(0), item(1), …; unknown past the limit.
  template <class Item>
  Datum makeList(size_t count, Item item) {
    if (!spendItems(count)) return Datum::unknown();
    const std::span<Datum> items = allocate<Datum>(count);
    for (size_t index = 0; index < count; ++index)
      items[index] = item(index);
    return Datum(items);
  }
  /// Of numbers, values or anything else that a Datum is made from without a copy.
  template <class Range>
  Datum listOf(const Range& items) {
    return makeList(items.size(), [&](size_t index) { return Datum(items[index]); });
  }
  Datum fromDim(Dim dim);
  Datum fromText(std::string_view text);
  Datum fromArgument(const rewrite::Argument& argument);

  /// Sets the variable until the next backtrack.
  void assign(Datum& variable, Datum datum) {
    trail.emplace_back(&variable, variable);
    variable = datum;
  }
  /// Passes on the transaction's refusal.
  void noteRefusal();
  /// The first element of a constant that is not empty.
  Datum firstElement(const Value& constant);

  llvm::SmallVector<Binding, 32> trail;
  llvm::SmallVector<Claim, 16> claims;
  llvm::SmallVector<rewrite::Replacement, 4> replacements;
  /// What the decision trees have selected, as ranks; and the ranks of the rules of the tree in hand.
  llvm::SmallVector<unsigned, 16> selected;
  const unsigned* ranks = nullptr;
  /// The model's revision at which a rule was last tried on the users of a value.
  llvm::DenseMap<std::pair<const Rule*, const Value*>, uint64_t> visits;

  /// For each operator, how a pattern of some version last read a node of it.
  struct Reading {
    const OpSchema *actual, *signature;
    int version;
    bool meansTheSame;
  };
  std::array<Reading, opCount> readings{};

  /// From Match::groupBy().
  Datum groupKey;
  /// Null if nothing is tried again.
  rewrite::Watch* watch = nullptr;
  /// What a native function threw. Nothing commits after that.
  std::string fault;

  bool isOnce() const { return alwaysOnce || table_->once; }
  /// The targets of a `once` set's replacements that may be insertions. It does not replace them again.
  llvm::DenseSet<const Value*> rewritten;
  /// A `once` set does not match nodes with this id or a higher one.
  size_t firstNewId = SIZE_MAX;
  /// The same for values, at which it does not start and after which it does not insert.
  size_t firstNewValueId = SIZE_MAX;
  bool alwaysOnce = false;
  /// A call of a declared operator gives its body, where there is one.
  bool inlinesBodies = false;
  /// A body is given references for its attributes. Their numbers would decide what is unknown, so even
  /// `proven` cannot answer.
  bool hidesAttributes = false;
  FunctionRef<void(const RuleInfo&, const rewrite::Refusal&)> onRefusal;
  /// Takes the place of Match::commit(), for a caller that only asks what a rule would do. Drafts then match
  /// too.
  FunctionRef<bool()> onMatch;
  /// For a target's line, which says nothing of the outputs that it does not name.
  bool ignoresOutputs = false;
  /// The rules serve as lowerings, though their set may be a pass as well.
  bool lowers = false;

private:
  Model& model_;
  Shapes* shapes_ = nullptr;
  rewrite::Transaction* transaction_ = nullptr;
  Graph* graph_ = nullptr;
  const RuleTable* table_ = nullptr;
  const Rule* rule_ = nullptr;
  friend class Match;
  size_t choices_ = 0, items_ = 0, calls_ = 0, neighboursLeft_;
  /// The large constants that this attempt has read, and how often failed attempts have read each.
  llvm::SmallVector<const Value*, 2> read_;
  llvm::DenseMap<std::pair<const Rule*, const Value*>, size_t> vainReads_;
  size_t vainElements_ = 0;
  llvm::DenseMap<const Value*, Digest> digests_;
  llvm::BumpPtrAllocator arena_;
  /// Both are worked out when a rule first needs them.
  std::optional<StepTracker> steps_;
  llvm::DenseMap<const Graph*, uint64_t> positiveSymbols_;
  /// Of constants that are costly to read.
  llvm::DenseMap<const Value*, Datum> firstElements_;
};

/// Three-valued equality. Values are equal if they are the same, or equal constants.
Datum areEqual(Datum a, Datum b);
/// Whether a name may stand for both. Unlike areEqual(), it takes NaN for itself.
bool areSame(Datum a, Datum b);
/// Equality as `~` has it.
bool areClose(Datum a, Datum b);

/// Element `index` of raw data. Unknown for a complex number, or a uint64 past int64.
Datum elementAt(ElementType type, const std::byte* data, size_t index);
/// All elements, flat.
Datum elementsOf(Attempt& attempt, const Tensor& tensor);
/// A number, a string or a flat list of them as a constant. Null if the type cannot hold it.
Value* makeConstant(Attempt& attempt, Datum contents, ElementType type);
/// A value, or else makeConstant(). Without a `type`, numbers get their natural one.
Value* valueOf(Attempt& attempt, Datum operand, ElementType type);
std::optional<Attribute::Payload> payloadOf(Datum datum, const AttributeSchema& attribute);

/// The results of a declared operator's body for these parameters, or nothing.
std::optional<std::vector<Value*>> buildBody(Attempt& attempt, const DeclaredOperator& declared,
                                             Datums parameters);

/// The first output that the node does not omit, or null.
Value* firstResultOf(const Node& node);

} // namespace graft::match
