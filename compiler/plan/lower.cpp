// From a rule's patterns to its steps.
#include "compiler/plan/clause_order.h"
#include "compiler/plan/plan.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

namespace graft::plan {
namespace {

using sema::isRepeated;
using sema::Pattern;
using Kind = Step::Kind;
using Patterns = std::span<const Pattern* const>;

/// What a pattern inherits from those around it.
struct Context {
  bool isShared = false;
  /// The node that broadcasts the subject, or that may ignore it.
  std::optional<Register> user;
  /// The subject is the list of a node's inputs, where an omitted one is `none`.
  bool hasGaps = false;
  /// One element means the same here at rank 0 and at rank 1.
  bool ignoresRank = false;
};

bool mayBeAbsent(const OpSchema& schema, ParameterIndex parameter) {
  if (const OperandSchema* input = asInput(schema, parameter))
    return input->arity == OperandSchema::Arity::Optional;
  return !asAttribute(schema, parameter)->hasDefault;
}

bool isVariadic(const OpSchema& schema, ParameterIndex parameter) {
  const OperandSchema* input = asInput(schema, parameter);
  return input && input->arity == OperandSchema::Arity::Variadic;
}

class Lowering {
public:
  explicit Lowering(const sema::Rule& rule) : plan_{&rule}, steps_(&plan_.steps) {
    for (const sema::Variable& variable : rule.variables)
      plan_.registers.push_back({variable.name, variable.name});
    plan_.root = newRegister("root", startsAtValue(rule) ? "the value" : "the node");
  }

  RulePlan run() && {
    const sema::Rule& rule = *plan_.rule;
    const std::vector<Visit> visits = orderClauses(rule);
    for (const Visit& visit : visits)
      lowerClause(visit, &visit == visits.data());

    std::vector<const sema::Expr*> expressions = rule.guards;
    for (const sema::Replacement& replacement : rule.replacements)
      expressions.insert(expressions.end(), {replacement.target, replacement.with});
    declareLets(expressions);
    for (const sema::Expr* guard : rule.guards)
      add(Kind::Guard, guard->span).expression = guard;
    for (const sema::Replacement& replacement : rule.replacements)
      add(Kind::Replace, replacement.span).replacement = &replacement;
    add(Kind::Commit, rule.replacements.empty() ? rule.span : rule.replacements.front().span);
    plan_.targets = findResultTargets(rule);
    return std::move(plan_);
  }

private:
  Register newRegister(std::string name, std::string role) {
    plan_.registers.push_back({std::move(name), std::move(role)});
    return plan_.registers.size() - 1;
  }

  std::string roleOf(const Operand& operand) const { return plan_.registers[operand.base].role; }

  Step& add(Kind kind, const syntax::Span& span, const Operand& subject = {}, uint64_t number = 0) {
    return steps_->emplace_back(Step{kind, span, subject, 0, number});
  }

  /// Adds a step that fills a new register.
  Operand read(Kind kind, const syntax::Span& span, const Operand& subject, RegisterInfo result,
               uint64_t number = 0) {
    return {add(kind, span, subject, number).result =
                newRegister(std::move(result.name), std::move(result.role))};
  }

  template <class Lower>
  Steps nested(Lower lowerBody) {
    Steps body;
    Steps* outer = std::exchange(steps_, &body);
    lowerBody();
    steps_ = outer;
    return body;
  }

  void declareLets(std::span<const sema::Expr* const> expressions) {
    for (const sema::VariableId let : letsNeededBy(expressions, plan_.rule->variables))
      add(Kind::Let, plan_.rule->variables[let].span).result = let;
  }

  void lowerClause(const Visit& visit, bool isFirst) {
    const sema::MatchClause& clause = *visit.clause;
    Operand root{plan_.root};
    if (clause.startsAtValue && (isFirst || !visit.seeds.empty())) {
      if (!isFirst) add(Kind::IsPresent, clause.span, root = {visit.seeds.front()});
      return lower(*clause.pattern, root, {});
    }
    if (!isFirst && !visit.knowsAnchor) {
      root = read(Kind::Roots, clause.span, {}, {"other", "the node"}, visit.farthest);
      steps_->back().variables = visit.seeds;
      steps_->back().nearest = visit.nearest;
    }
    if (!clause.siblings) return lowerRoot(clause, root);

    // One sibling leads to the value that they all use.
    isProbing_ = clause.groupKey != nullptr;
    if (!visit.knowsAnchor) lower(*clause.pattern, root, {});
    isProbing_ = false;
    if (isFirst) add(Kind::IsFirstVisit, clause.span, {clause.anchor});
    const Register sibling = newRegister("sibling", "the node");
    repeat(Kind::Siblings, clause.span, {clause.anchor}, sibling, clause.captures, nested([&] {
             lowerRoot(clause, {sibling});
             if (!clause.groupKey) return;
             declareLets({&clause.groupKey, 1});
             add(Kind::GroupBy, clause.groupKey->span).expression = clause.groupKey;
           }));
    steps_->back().expression = clause.groupKey;
  }

  void lowerRoot(const sema::MatchClause& clause, const Operand& root) {
    if (plan_.rule->matches.size() > 1) add(Kind::ClaimRoot, clause.span, root);
    lower(*clause.pattern, root, {});
  }

  void repeat(Kind kind, const syntax::Span& span, const Operand& source, Register item,
              const std::vector<sema::Capture>& captures, Steps body) {
    Step& step = add(kind, span, source);
    step.result = item;
    step.captures = captures;
    step.bodies.push_back(std::move(body));
  }

  void addAlternatives(const syntax::Span& span, std::vector<Steps> branches) {
    read(Kind::Alternatives, span, {}, {"branches", ""});
    steps_->back().bodies = std::move(branches);
  }

  void lower(const Pattern& pattern, const Operand& subject, Context context) {
    switch (pattern.kind) {
    case Pattern::Kind::Wildcard: return;
    case Pattern::Kind::Bind: add(Kind::Bind, pattern.span, subject).result = pattern.variable; return;
    case Pattern::Kind::As:
      lower(*pattern.children[0], subject, context);
      add(Kind::Bind, pattern.span, subject).result = pattern.variable;
      return;
    case Pattern::Kind::Literal:
      add(Kind::IsLiteral, pattern.span, withRank(0, pattern, subject, context)).pattern = &pattern;
      steps_->back().user = context.user;
      return;
    case Pattern::Kind::List: return lowerList(pattern, subject, context);
    case Pattern::Kind::Run: return lower(*pattern.children[0], subject, context);
    case Pattern::Kind::Each: return lowerEach(pattern, subject, context);
    case Pattern::Kind::Node: return lowerNode(pattern, subject, context.isShared);
    case Pattern::Kind::Graph: return lowerGraph(pattern, subject, context.isShared);
    case Pattern::Kind::Alternatives: return lowerAlternatives(pattern, subject, context);
    case Pattern::Kind::Const:
      add(Kind::IsConstant, pattern.span, subject);
      return lower(*pattern.children[0], subject, context);
    case Pattern::Kind::Shared: context.isShared = true; return lower(*pattern.children[0], subject, context);
    case Pattern::Kind::Typed: return lowerTyped(pattern, subject, context);
    case Pattern::Kind::Guarded:
      lower(*pattern.children[0], subject, context);
      declareLets({&pattern.guard, 1});
      add(Kind::Guard, pattern.guard->span).expression = pattern.guard;
      return;
    }
  }

  Operand withRank(unsigned rank, const Pattern& pattern, const Operand& subject, Context context) {
    if (!context.ignoresRank) return subject;
    return read(Kind::WithRank, pattern.span, subject, {rank == 0 ? "number" : "list", roleOf(subject)},
                rank);
  }

  void lowerAlternatives(const Pattern& pattern, const Operand& subject, Context context) {
    std::vector<Steps> branches;
    branches.reserve(pattern.children.size());
    for (const Pattern* branch : pattern.children)
      branches.push_back(nested([&] { lower(*branch, subject, context); }));
    addAlternatives(pattern.span, std::move(branches));
  }

  void lowerEach(const Pattern& pattern, const Operand& subject, Context context) {
    const Register item = newRegister("item", concat("an item of ", roleOf(subject)));
    repeat(Kind::Each, pattern.span, subject, item, pattern.captures,
           nested([&] { lowerItem(*pattern.children[0], {item}, context); }));
  }

  void lowerItem(const Pattern& pattern, const Operand& item, Context context) {
    if (std::exchange(context.hasGaps, false)) add(Kind::IsPresent, pattern.span, item);
    lower(pattern, item, context);
  }

  void lowerGraph(const Pattern& pattern, const Operand& subject, bool isShared) {
    const Pattern &inputs = *pattern.children[0], &results = *pattern.children[1];
    const std::string graph = roleOf(subject);
    const llvm::SaveAndRestore inside(isInSubgraph_, true);
    lower(inputs, read(Kind::GraphInputs, inputs.span, subject, {"inputs", "the inputs of " + graph}), {});
    lower(results, read(Kind::GraphResults, results.span, subject, {"results", "the results of " + graph}),
          {isShared});
  }

  void lowerTyped(const Pattern& pattern, const Operand& subject, Context context) {
    lower(*pattern.children[0], subject, context);
    const Pattern& type = *pattern.children[1];
    if (type.kind != Pattern::Kind::Wildcard)
      lower(type, read(Kind::DType, type.span, subject, {"type", "the element type of " + roleOf(subject)}),
            {});
    if (pattern.children.size() < 3) return;
    const Pattern& shape = *pattern.children[2];
    lower(shape, read(Kind::Shape, shape.span, subject, {"shape", "the shape of " + roleOf(subject)}), {});
  }

  void lowerList(const Pattern& pattern, const Operand& subject, Context context) {
    if (!pattern.type.is(sema::Type::Kind::Value))
      return lowerItems(pattern.children, pattern.span, subject, context);
    const uint64_t limit =
        std::ranges::any_of(pattern.children, isRepeated) ? UINT64_MAX : pattern.children.size();
    const Operand elements = read(Kind::Elements, pattern.span, withRank(1, pattern, subject, context),
                                  {"elements", roleOf(subject)}, limit);
    lowerItems(pattern.children, pattern.span, elements, {});
  }

  void lowerItems(Patterns items, const syntax::Span& span, const Operand& list, Context context) {
    const size_t runs = std::ranges::count_if(items, isRepeated);
    add(runs == 0 ? Kind::HasLength : Kind::HasAtLeast, span, list, items.size() - runs);
    const unsigned front = std::ranges::find_if(items, isRepeated) - items.begin();
    for (unsigned index = 0; index < front; ++index)
      lowerItem(*items[index], list.at(static_cast<int>(index)), context);
    if (runs == 0) return;

    const Pattern& run = *items[front];
    const Patterns after = items.subspan(front + 1);
    if (runs == 1) {
      lower(run, list.without(front, after.size()), context);
      for (size_t index = 0; index < after.size(); ++index)
        lowerItem(*after[index], list.at(static_cast<int>(index) - static_cast<int>(after.size())), context);
      return;
    }
    // A repeated pattern takes as many items as it can, and a plain run as few.
    const Kind kind = run.kind == Pattern::Kind::Each ? Kind::LongestCut : Kind::ShortestCut;
    const Operand cut = read(kind, run.span, list.without(front, 0), {"cut", roleOf(list)});
    lower(run, cut.at(0), context);
    lowerItems(after, span, cut.at(1), context);
  }

  /// The operands of Sum and its like: each single pattern may take any of them, and the runs share the rest.
  void lowerInAnyOrder(const Pattern& pattern, const Operand& operands, Context context) {
    std::vector<const Pattern*> items = pattern.children;
    const size_t runs = std::ranges::count_if(items, isRepeated);
    const size_t singles = items.size() - runs;
    const bool isAnywhereAlready = singles == 1 && runs == 2 && items.front()->kind == Pattern::Kind::Run &&
                                   items.back()->kind == Pattern::Kind::Run;
    if (singles == 0 || items.size() == 1 || isAnywhereAlready) return lower(pattern, operands, context);
    add(runs == 0 ? Kind::HasLength : Kind::HasAtLeast, pattern.span, operands, singles);
    std::ranges::stable_partition(items, std::not_fn(isRepeated));
    const Operand ordered = read(Kind::Orders, pattern.span, operands, {"order", roleOf(operands)}, singles);
    lowerItems(items, pattern.span, ordered, context);
  }

  void lowerNode(const Pattern& pattern, const Operand& subject, bool isShared) {
    const sema::NodePattern& node = pattern.node;
    const OpSchema& schema = *node.op.schema;
    const std::string name = llvm::convertToSnakeFromCamelCase(llvm::StringRef(schema.name));
    Operand matched = read(Kind::Node, pattern.span, subject, {name, std::string(schema.name)});
    steps_->back().pattern = &pattern;
    steps_->back().isShared = isShared;
    steps_->back().isInSubgraph = isInSubgraph_;
    steps_->back().isProbe = isProbing_;
    if (node.op.any) add(Kind::Bind, pattern.span, matched).result = *node.op.any;
    if (isCommutative(node) && !isVariadic(schema, 0))
      matched = read(Kind::EitherOrder, pattern.span, matched, {name + "_order", std::string(schema.name)});

    uint64_t mentioned = 0;
    for (const sema::ParameterPattern& parameter : node.parameters) {
      mentioned |= uint64_t{1} << parameter.parameter;
      lowerParameter(node, parameter, matched, isShared);
    }
    if (node.others == sema::NodePattern::Others::Bound) {
      const Operand rest = read(Kind::Rest, pattern.span, matched, {"others", "the rest"}, mentioned);
      add(Kind::Bind, pattern.span, rest).result = node.rest;
    } else {
      const bool ignores = node.others == sema::NodePattern::Others::Ignored;
      add(ignores ? Kind::OthersAreIgnorable : Kind::OthersAreDefault, pattern.span, matched, mentioned);
    }
    if (!node.outputs.empty())
      lowerOutputs(pattern, read(Kind::Outputs, pattern.span, matched, {"outputs", "the outputs"}));
  }

  void lowerParameter(const sema::NodePattern& node, const sema::ParameterPattern& parameter,
                      const Operand& matched, bool isShared) {
    const OpSchema& schema = *node.op.schema;
    const Pattern& pattern = *parameter.pattern;
    const bool fillsIn = !parameter.optional && defaultsToZeroTensor(schema, parameter.parameter);
    const bool isOptional = !fillsIn && mayBeAbsent(schema, parameter.parameter);
    if (pattern.kind == Pattern::Kind::Wildcard && (parameter.optional || !isOptional)) return;

    const std::string name(parameterName(schema, parameter.parameter));
    Operand subject = read(Kind::Parameter, pattern.span, matched, {llvm::StringRef(name).lower(), name},
                           parameter.parameter);
    if (fillsIn) subject = read(Kind::OrZero, pattern.span, subject, {"fill", name});
    Context context{.isShared = isShared,
                    .hasGaps = node.op.any.has_value(),
                    .ignoresRank = ignoresRankOfOneElement(schema, parameter.parameter)};
    if (mattersOnlyWithoutAxes(schema, parameter.parameter)) context.user = matched.base;
    if (asInput(schema, parameter.parameter) && inputBroadcasts(schema.op, parameter.parameter))
      context.user = matched.base;
    if (isVariadic(schema, parameter.parameter) && isCommutative(node) && pattern.kind == Pattern::Kind::List)
      lowerInAnyOrder(pattern, subject, context);
    else if (isOptional)
      lowerSlot(parameter, subject, context);
    else
      lower(pattern, subject, context);
  }

  /// For a subject that may be `none`.
  void lowerSlot(const sema::Slot& slot, const Operand& subject, Context context) {
    const Pattern& pattern = *slot.pattern;
    if (!slot.optional) add(Kind::IsPresent, pattern.span, subject);
    if (!slot.optional || pattern.kind == Pattern::Kind::Bind) return lower(pattern, subject, context);

    Steps ifPresent = nested([&] { lower(pattern, subject, context); });
    if (std::ranges::none_of(ifPresent, &Step::isChoice)) {
      Step& step = add(Kind::Optional, pattern.span, subject);
      step.variables = slot.noneIfAbsent;
      step.bodies.push_back(std::move(ifPresent));
      return;
    }
    ifPresent.insert(ifPresent.begin(), {Kind::IsPresent, pattern.span, subject});
    Steps ifAbsent = nested([&] {
      add(Kind::IsAbsent, pattern.span, subject);
      for (const sema::VariableId variable : slot.noneIfAbsent)
        add(Kind::Bind, pattern.span, subject).result = variable;
    });
    addAlternatives(pattern.span, {std::move(ifPresent), std::move(ifAbsent)});
  }

  void lowerOutputs(const Pattern& pattern, const Operand& outputs) {
    const std::vector<sema::Slot>& slots = pattern.node.outputs;
    if (std::ranges::count_if(slots, isRepeated, &sema::Slot::pattern) > 1) {
      std::vector<const Pattern*> names;
      std::ranges::transform(slots, std::back_inserter(names), &sema::Slot::pattern);
      return lowerItems(names, pattern.span, outputs, {});
    }
    const auto count = static_cast<int>(slots.size());
    const auto run =
        static_cast<int>(std::ranges::find_if(slots, isRepeated, &sema::Slot::pattern) - slots.begin());
    if (run == count) add(Kind::IsUnused, pattern.span, outputs.without(count, 0));
    if (run < count - 1) add(Kind::HasAtLeast, pattern.span, outputs, count - 1);
    for (int index = 0; index < count; ++index) {
      const Pattern& output = index == run ? *slots[index].pattern->children[0] : *slots[index].pattern;
      const Operand subject = index == run ? outputs.without(run, count - 1 - run)
                                           : outputs.at(index < run ? index : index - count);
      if (output.kind == Pattern::Kind::Wildcard)
        add(Kind::IsUnused, output.span, subject);
      else if (index == run)
        lower(output, subject, {});
      else
        lowerSlot(slots[index], subject, {});
    }
  }

  RulePlan plan_;
  /// Where steps are being added.
  Steps* steps_;
  bool isInSubgraph_ = false;
  bool isProbing_ = false;
};

} // namespace

Operand Operand::at(int index) const {
  Operand part = *this;
  part.path.push_back({index, false, 0});
  return part;
}

Operand Operand::without(unsigned first, unsigned last) const {
  Operand part = *this;
  if (first != 0 || last != 0) part.path.push_back({static_cast<int>(first), true, last});
  return part;
}

RulePlan lower(const sema::Rule& rule) { return Lowering(rule).run(); }

} // namespace graft::plan
