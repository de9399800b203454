#include "compiler/plan/tree.h"

#include "compiler/plan/clause_order.h"
#include "runtime/schema/traits.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

namespace graft::plan {
namespace {

using sema::isRepeated;
using sema::Pattern;

/// A rule puts at most so many paths into the tree, each at most so long. Past that, its own steps are as
/// quick.
constexpr size_t maxPathsPerRule = 16, maxPathLength = 6;
/// Once a rule is alone in its branch, the tree asks so many more questions about it.
constexpr unsigned questionsWhenAlone = 2;

struct Answer {
  Question::Kind kind;
  unsigned node = 0, input = 0;
  Op op = Op::Unknown;
  double literal = 0;

  auto operator<=>(const Answer&) const = default;
};

/// What must hold for one alternative and operand order of a rule. The first answer is about the root.
using Path = std::vector<Answer>;

/// Lists a rule's paths, breadth first so that a path that is cut short keeps what is near the root.
class PathFinder {
public:
  PathFinder(const sema::Rule& rule, size_t length) : rule_(rule), length_(length) {}

  /// Nothing if there are too many.
  std::optional<std::vector<Path>> find(const Pattern& root) {
    follow({{}, {{&root}}});
    std::ranges::sort(paths_);
    paths_.erase(std::unique(paths_.begin(), paths_.end()), paths_.end());
    if (length_ > 1 && (paths_.size() > maxPathsPerRule || isOverrun())) return std::nullopt;
    return std::move(paths_);
  }

private:
  struct Position {
    const Pattern* pattern;
    unsigned node = 0, input = 0;
    /// Whether a pattern sees a constant there only if the node has one: no default stands in.
    bool hasNoDefault = false;
  };
  struct State {
    Path path;
    std::deque<Position> pending;
    unsigned nodes = 0;
  };

  bool isOverrun() const { return length_ > 1 && paths_.size() > 16 * maxPathsPerRule; }

  void follow(State state) {
    while (!state.pending.empty() && state.path.size() < length_ && !isOverrun()) {
      const Position here = state.pending.front();
      state.pending.pop_front();
      if (here.pattern->kind == Pattern::Kind::Alternatives) return fork(state, here);
      if (here.pattern->kind == Pattern::Kind::Node)
        enter(state, here);
      else
        inspect(state, here);
    }
    paths_.push_back(std::move(state.path));
  }

  void fork(const State& state, Position here) {
    for (const Pattern* branch : here.pattern->children) {
      State taken = state;
      taken.pending.push_front({branch, here.node, here.input, here.hasNoDefault});
      follow(std::move(taken));
    }
  }

  void inspect(State& state, Position here) const {
    using enum Pattern::Kind;
    const Pattern& pattern = *here.pattern;
    const bool needsConstant = pattern.kind == Const || pattern.kind == List || pattern.kind == Literal;
    if (const std::optional<double> number = numberOf(pattern); number && here.hasNoDefault)
      state.path.push_back({Question::Kind::Literal, here.node, here.input, Op::Unknown, *number});
    else if (needsConstant && here.hasNoDefault && !state.path.empty())
      state.path.push_back({Question::Kind::Constant, here.node, here.input});
    else if (isWrapper(pattern) || pattern.kind == Const)
      state.pending.push_front({pattern.children[0], here.node, here.input, here.hasNoDefault});
    else if (const Pattern* producer = pattern.kind == Bind ? producerOf(pattern.variable) : nullptr)
      state.pending.push_front({producer, here.node, here.input, here.hasNoDefault});
  }

  /// The root of another clause, if the variable names one or more of its results: `inner` after
  /// `match inner = Slice(…)`. A Constant does not count, since an equal constant would match in its place.
  const Pattern* producerOf(sema::VariableId variable) const {
    const auto isNamed = [&](const sema::Slot& output) {
      const Pattern* name =
          output.pattern->kind == Pattern::Kind::Run ? output.pattern->children[0] : output.pattern;
      return !output.optional && name->kind == Pattern::Kind::Bind && name->variable == variable;
    };
    for (const sema::MatchClause& clause : rule_.matches) {
      if (clause.siblings || &clause == &firstClauseOf(rule_)) continue;
      const Pattern* root = clause.pattern;
      bool namesRoot = false;
      for (; isWrapper(*root); root = root->children[0])
        namesRoot |= root->kind == Pattern::Kind::As && root->variable == variable;
      if (root->kind == Pattern::Kind::Node && !root->node.op.any &&
          root->node.op.schema->op != Op::Constant &&
          (namesRoot || std::ranges::any_of(root->node.outputs, isNamed)))
        return root;
    }
    return nullptr;
  }

  static std::optional<double> numberOf(const Pattern& pattern) {
    if (pattern.kind != Pattern::Kind::Literal) return std::nullopt;
    if (const auto* number = std::get_if<int64_t>(&pattern.literal)) return static_cast<double>(*number);
    const auto* number = std::get_if<double>(&pattern.literal);
    return number && std::isfinite(*number) ? std::optional(*number) : std::nullopt;
  }

  void enter(State& state, Position here) {
    const sema::NodePattern& node = here.pattern->node;
    if (node.op.any) return;
    state.path.push_back({Question::Kind::Producer, here.node, here.input, node.op.schema->op});
    const unsigned number = state.nodes++;
    if (state.path.size() == length_) return;

    std::vector<Position> operands = operandsOf(node, number);
    if (isCommutative(node) && !operands.empty()) {
      State swapped = state;
      for (const Position& operand : operands)
        swapped.pending.push_back({operand.pattern, number, 1 - operand.input, operand.hasNoDefault});
      state.pending.insert(state.pending.end(), operands.begin(), operands.end());
      return follow(std::move(swapped));
    }
    state.pending.insert(state.pending.end(), operands.begin(), operands.end());
  }

  /// Those that are at a known position of the node; of a commutative one, at one of two.
  std::vector<Position> operandsOf(const sema::NodePattern& node, unsigned number) const {
    const OpSchema& schema = *node.op.schema;
    std::vector<Position> operands;
    for (const sema::ParameterPattern& parameter : node.parameters) {
      const OperandSchema* input = asInput(schema, parameter.parameter);
      if (!input || parameter.optional || !staysInPlace(schema, parameter.parameter)) continue;
      if (input->arity != OperandSchema::Arity::Variadic) {
        operands.push_back(
            {parameter.pattern, number, parameter.parameter, !hasDefault(schema, parameter.parameter)});
        continue;
      }
      const std::vector<const Pattern*>& items = parameter.pattern->children;
      if (parameter.pattern->kind != Pattern::Kind::List) continue;
      if (isCommutative(node) && (items.size() != 2 || std::ranges::any_of(items, isRepeated))) continue;
      // Of `Concat(*parts)`, the first operand is one of the parts.
      if (items.size() == 1 && items[0]->kind == Pattern::Kind::Run &&
          std::cmp_greater(schema.minInputs, parameter.parameter))
        operands.push_back({items[0]->children[0], number, parameter.parameter, true});
      unsigned index = 0;
      for (; index < items.size() && !isRepeated(items[index]); ++index)
        operands.push_back({items[index], number, parameter.parameter + index, true});
      // Of `Concat(*before, Slice(…), *after)`, some operand is a Slice. Below the root, each of many readers
      // would search them all.
      const auto later =
          std::ranges::find(items.begin() + index, items.end(), Pattern::Kind::Node, &Pattern::kind);
      if (later != items.end() && number == 0 && !isCommutative(node))
        operands.push_back({*later, number, Question::anyInput, true});
    }
    return operands;
  }

  /// Whether the parameter is the same input at each of the rule's opsets.
  bool staysInPlace(const OpSchema& written, ParameterIndex parameter) const {
    if (written.op == Op::Unknown) return true;
    for (int opset = 1; opset <= latestOpset; ++opset) {
      const OpSchema* actual = rule_.opsets.contains(opset) ? findSchema(written.op, opset) : nullptr;
      if (!actual || actual == &written) continue;
      const ParameterSite site = locateParameter(written, parameter, *actual);
      if (site.kind != ParameterSite::Kind::Input || site.index != parameter) return false;
    }
    return true;
  }

  const sema::Rule& rule_;
  size_t length_;
  std::vector<Path> paths_;
};

struct Entry {
  Path path;
  unsigned rule;

  auto operator<=>(const Entry&) const = default;
};

/// Takes from the front of `entries` those for which `belongs` holds.
template <class Predicate>
std::span<const Entry> takeWhile(std::span<const Entry>& entries, Predicate belongs) {
  const size_t count = std::ranges::find_if_not(entries, belongs) - entries.begin();
  return std::exchange(entries, entries.subspan(count)).first(count);
}

Tree grow(std::span<const Entry> entries, size_t depth, unsigned askedAlone);

/// `entries` are sorted, and ask the same question at `depth`.
Question ask(std::span<const Entry> entries, size_t depth, unsigned askedAlone) {
  const Answer& first = entries.front().path[depth];
  Question question{first.kind, first.node, first.input};
  while (!entries.empty()) {
    const Answer& answer = entries.front().path[depth];
    if (answer.kind == Question::Kind::Producer) question.operators.push_back(answer.op);
    if (answer.kind == Question::Kind::Literal) question.literals.push_back(answer.literal);
    const auto agreeing = takeWhile(entries, [&](const Entry& entry) { return entry.path[depth] == answer; });
    question.outcomes.push_back(grow(agreeing, depth + 1, askedAlone));
  }
  return question;
}

/// `entries` are sorted, and agree before `depth`.
Tree grow(std::span<const Entry> entries, size_t depth, unsigned askedAlone) {
  const unsigned firstRule = entries.front().rule;
  const bool isAlone =
      std::ranges::all_of(entries, [&](const Entry& entry) { return entry.rule == firstRule; });
  if (isAlone && (askedAlone++ == questionsWhenAlone || entries.front().path.size() == depth))
    return {{firstRule}};

  Tree tree;
  for (const Entry& entry :
       takeWhile(entries, [&](const Entry& entry) { return entry.path.size() == depth; }))
    tree.rules.push_back(entry.rule);
  while (!entries.empty()) {
    const Answer& first = entries.front().path[depth];
    const auto asksTheSame = [&](const Entry& entry) {
      const Answer& answer = entry.path[depth];
      return answer.kind == first.kind && answer.node == first.node && answer.input == first.input;
    };
    tree.questions.push_back(ask(takeWhile(entries, asksTheSame), depth, askedAlone));
  }
  return tree;
}

} // namespace

bool isCommutative(const sema::NodePattern& node) { return hasTrait(node.op.schema->op, Trait::Commutative); }

bool startsAtValue(const sema::Rule& rule) { return firstClauseOf(rule).startsAtValue; }

Question buildTree(std::span<const sema::Rule* const> rules) {
  std::vector<Entry> entries;
  for (unsigned number = 0; number < rules.size(); ++number) {
    const sema::Rule& rule = *rules[number];
    if (startsAtValue(rule)) continue;
    std::optional<std::vector<Path>> paths;
    for (size_t length = maxPathLength; !paths; --length)
      paths = PathFinder(rule, length).find(*firstClauseOf(rule).pattern);
    // An empty path sorts first, and is that of a root of any operator.
    if (paths->front().empty()) {
      paths->clear();
      for (size_t op = 0; op < opCount; ++op)
        paths->push_back({{Question::Kind::Producer, 0, 0, static_cast<Op>(op)}});
    }
    for (Path& path : *paths)
      entries.push_back({std::move(path), number});
  }
  std::ranges::sort(entries);
  return entries.empty() ? Question{Question::Kind::Producer} : ask(entries, 0, 0);
}

} // namespace graft::plan
