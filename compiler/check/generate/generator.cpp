#include "compiler/check/generate/generator.h"

#include "compiler/check/generate/recipes.h"
#include "compiler/check/generate/variations.h"
#include "runtime/match/declared.h"
#include "runtime/match/index.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/Support/SaveAndRestore.h>

namespace graft::check {
namespace {

using sema::Pattern;
using Kind = Pattern::Kind;

/// Every opset at which something changes is as likely; now and then it is any other.
int64_t chooseOpset(const Subject& subject, Choices& choices) {
  const int64_t any = static_cast<int64_t>(choices.goal(latestOpset)) + 1;
  const int64_t notable = subject.opsets[choices.goal(subject.opsets.size())];
  return choices.goal(3) == 2 && subject.rule.opsets.contains(any) ? any : notable;
}

Instance emptyInstance(int64_t opset) {
  Instance instance{.model = std::make_unique<Model>()};
  instance.model->setOpsets({{"", opset}});
  instance.model->graph().name = "instance";
  return instance;
}

bool passesNameOn(const Pattern& pattern) {
  return llvm::is_contained({Kind::Const, Kind::Typed, Kind::Shared, Kind::Guarded, Kind::Run}, pattern.kind);
}

/// The Bind or As right under some wrappers, or null.
const Pattern* nameUnder(const Pattern& pattern) {
  if (passesNameOn(pattern)) return nameUnder(*pattern.children[0]);
  return pattern.kind == Kind::Bind || pattern.kind == Kind::As ? &pattern : nullptr;
}

} // namespace

Generation generate(const Subject& subject, const Tape& tape) { return Generator(subject, tape).run(); }

Generator::Generator(const Subject& subject, const Tape& tape)
    : choices(tape),
      sampler(choices, subject),
      subject_(subject),
      instance_(emptyInstance(chooseOpset(subject, choices))),
      shapes_(Shapes::of(*instance_.model)),
      transaction_(*instance_.model, context_),
      attempt_(*instance_.model),
      bindings_(subject, attempt_),
      definitions_(subject.rule.variables.size()),
      annotations_(subject.rule.variables.size()),
      pendingGuards_(subject.rule.guards),
      boundAt_(subject.rule.variables.size()),
      current_(subject.rule.span) {
  match::setParams(*instance_.model, subject.params);
  transaction_.begin(graph());
  attempt_.begin(transaction_, nullptr, nullptr);
  const auto& examples = subject.rule.examples;
  if (const size_t index = choices.goal(2 * examples.size()); index < examples.size())
    example_ = examples[index];
}

Generation Generator::run() {
  for (const sema::MatchClause& match : subject_.rule.matches) {
    if (!match.siblings) resolve(*match.pattern, match.startsAtValue ? nullptr : &match);
    for (const sema::Capture& capture : match.captures)
      definitions_[capture.list].clause = &match;
  }
  // An operator knows best what its operands must be like, so a clause about one of them comes later.
  for (const bool atValue : {false, true})
    for (const sema::MatchClause& match : subject_.rule.matches)
      if (match.startsAtValue == atValue) clause(match, {});
  for (Binding& variable : bindings_.variables)
    if (variable.isUnbound()) variable = Binding::none();
  checkGuards();

  if (!hasFailed_) {
    const Choices::Scope scope(choices, "variations");
    addOutputs();
    Ints symbolicSizes;
    for (const auto& entry : exampleSizes_)
      symbolicSizes.push_back(entry.second);
    instance_.model->detach(shapes_);
    vary(instance_, optionalConstants_, symbolicSizes, choices);
    instance_.dataSeed = choices.bits();
    outcome_.instance = std::move(instance_);
    outcome_.choices = choices.made();
  }
  outcome_.goals = choices.goals();
  return std::move(outcome_);
}

/// Takes the alternatives, and notes what the patterns that remain say about each name.
void Generator::resolve(const Pattern& pattern, const sema::MatchClause* clause) {
  if (pattern.kind == Kind::Each) return;
  if (pattern.kind == Kind::Alternatives) {
    const Choices::Scope scope(choices, pattern.span.begin);
    const Pattern* branch = pattern.children[choices.goal(pattern.children.size())];
    branches_[&pattern] = instance_.branches.emplace_back(branch);
    return resolve(*branch, clause);
  }
  if (pattern.kind == Kind::As) {
    const bool isRoot = clause && clause->pattern == &pattern;
    definitions_[pattern.variable] = {&pattern, isRoot ? clause : nullptr};
  }
  if (const Pattern* name = nameUnder(pattern);
      name && (pattern.kind == Kind::Const || pattern.kind == Kind::Typed))
    annotations_[name->variable].push_back(&pattern);
  for (const sema::Slot& output : pattern.node.outputs)
    if (const Pattern* name = nameUnder(*output.pattern)) definitions_[name->variable].clause = clause;
  for (const Pattern* part : pattern.parts())
    resolve(*part, clause);
}

void Generator::clause(const sema::MatchClause& match, const Constraint& constraint) {
  if (llvm::is_contained(startedClauses_, &match)) return;
  startedClauses_.push_back(&match);
  const llvm::SaveAndRestore outermost(scope_, &graph());
  const Choices::Scope scope(choices, match.span.begin);
  const auto make = [&](size_t) { results_.push_back(value(*match.pattern, constraint)); };
  if (!match.siblings) return make(0);
  size_t count = choices.pick({1, 2, 2, 2, 3, 3, 4});
  for (const sema::Capture& capture : match.captures) {
    const Binding list = bindings_.variables[capture.list];
    if (const size_t known = list.isUnbound() ? hintCount(capture.list) : list.items().size()) count = known;
  }
  repeat(*match.pattern, match.captures, count, make);
}

void Generator::define(sema::VariableId variable, const Constraint& constraint) {
  if (!bindings_.variables[variable].isUnbound()) return;
  const Definition definition = std::exchange(definitions_[variable], {});
  if (definition.clause)
    clause(*definition.clause, constraint);
  else if (definition.pattern)
    value(*definition.pattern, constraint);
}

Value* Generator::value(const Pattern& pattern, Constraint constraint) {
  if (hasFailed_) return nullptr;
  switch (pattern.kind) {
  case Kind::Bind:
  case Kind::As: return named(pattern, std::move(constraint));
  case Kind::Literal: return literal(pattern, constraint);
  case Kind::List: return list(pattern, constraint);
  case Kind::Node: return node(pattern, constraint);
  case Kind::Alternatives:
    return value(*branches_.lookup_or(&pattern, pattern.children[0]), std::move(constraint));
  case Kind::Const: constraint.constant = true; break;
  case Kind::Typed: constrainType(pattern, constraint); break;
  case Kind::Shared:
  case Kind::Guarded: break;
  default: return madeOperands_.contains(&pattern) ? madeOperands_[&pattern] : leaf(constraint);
  }
  Value* made = value(*pattern.children[0], std::move(constraint));
  if (made && pattern.kind == Kind::Typed) observe(pattern, made);
  if (made && pattern.kind == Kind::Guarded) judge(*pattern.guard);
  return hasFailed_ ? nullptr : made;
}

Value* Generator::named(const Pattern& pattern, Constraint constraint) {
  const sema::VariableId variable = pattern.variable;
  if (pattern.kind == Kind::Bind) define(variable, constraint);
  if (bindings_.variables[variable].isUnbound()) {
    definitions_[variable] = {};
    advise(variable, constraint);
    const std::string& name = subject_.rule.variables[variable].name;
    bind(variable, pattern.kind == Kind::As ? value(*pattern.children[0], std::move(constraint))
                                            : leaf(constraint, name));
    checkGuards();
  }
  Value* bound = bindings_.variables[variable].value();
  if (!bound) fail();
  return hasFailed_ ? nullptr : bound;
}

std::span<Value* const> Generator::namedNode(const sema::NodePattern& node, const Constraint& constraint) {
  if (const sema::DeclaredOperator* declared = node.op.declared) {
    graph().importOpset(declared->schema.domain, declared->schema.sinceVersion);
    match::addShapeFunctions(*instance_.model, subject_.alone.index().tables);
  }
  Site site(*this, node, constraint);
  if (!hasFailed_) cook(site);
  return site.build();
}

Value* Generator::node(const Pattern& pattern, const Constraint& constraint) {
  const llvm::SaveAndRestore place(current_, pattern.span);
  const std::span<Value* const> outputs =
      pattern.node.op.any ? anyNode(pattern.node, constraint) : namedNode(pattern.node, constraint);
  if (outputs.empty()) return nullptr;
  ++outcome_.progress;

  const std::vector<sema::Slot>& slots = pattern.node.outputs;
  size_t next = 0;
  for (const sema::Slot& slot : slots) {
    const bool isRun = slot.pattern->kind == Kind::Run;
    const size_t later = &slots.back() - &slot;
    const size_t left = outputs.size() - next;
    const std::span<Value* const> taken =
        outputs.subspan(next, isRun ? left - std::min(left, later) : std::min<size_t>(left, 1));
    next += taken.size();
    if (isRun)
      observe(*slot.pattern->children[0], listOf(taken));
    else if (!taken.empty())
      observe(*slot.pattern, taken[0]);
    if (nameUnder(*slot.pattern)) llvm::append_range(results_, taken);
  }
  checkGuards();
  if (hasFailed_) return nullptr;
  // The first output is a result only if it has a name.
  return slots.empty() || results_.empty() ? outputs[0] : results_.back();
}

Freedom Generator::freedom(const Pattern& pattern) const {
  using enum Freedom;
  switch (pattern.kind) {
  case Kind::Literal:
  case Kind::List: return Literal;
  case Kind::Node: return Computed;
  case Kind::Wildcard: return Free;
  case Kind::Alternatives: return freedom(*branches_.lookup_or(&pattern, pattern.children[0]));
  case Kind::Const: return freedom(*pattern.children[0]) == Existing ? Existing : Constant;
  case Kind::Bind:
  case Kind::As: break;
  default: return freedom(*pattern.children[0]);
  }
  const Binding bound = bindings_.variables[pattern.variable];
  if (bound.value() && bound.value()->constant()) return Constant;
  if (!bound.isUnbound()) return Existing;
  if (pattern.kind == Kind::As) return freedom(*pattern.children[0]);
  const Definition& definition = definitions_[pattern.variable];
  if (definition.pattern || definition.clause)
    return definition.pattern ? freedom(*definition.pattern) : Computed;
  return annotations_[pattern.variable].empty() ? Free : Constrained;
}

std::optional<size_t> Generator::knownCount(const Pattern& run) const {
  std::vector<sema::VariableId> lists;
  if (const Pattern* name = run.kind == Kind::Run ? nameUnder(run) : nullptr) lists.push_back(name->variable);
  for (const sema::Capture& capture : run.captures)
    lists.push_back(capture.list);
  for (const sema::VariableId list : lists) {
    if (!bindings_.variables[list].isUnbound()) return bindings_.variables[list].items().size();
    if (const size_t hinted = hintCount(list)) return hinted;
  }
  return std::nullopt;
}

std::vector<size_t> Generator::planOperands(const Pattern& list, size_t wanted) {
  for (const Pattern* child : list.children) {
    if (const Pattern* name = child->kind == Kind::Run ? nameUnder(*child) : nullptr)
      define(name->variable, {});
    for (const sema::Capture& capture : child->captures)
      define(capture.list, {});
  }
  return shareOut(list, wanted);
}

std::vector<Value*> Generator::operands(const Pattern& list, std::span<const size_t> plan,
                                        ConstraintForNext constraintFor) {
  std::vector<Value*> made;
  std::vector<std::vector<Value*>> byChild(plan.size());
  auto order = llvm::to_vector(llvm::seq(plan.size()));
  llvm::stable_sort(
      order, [&](size_t a, size_t b) { return freedom(*list.children[a]) < freedom(*list.children[b]); });

  for (const size_t index : order) {
    const Choices::Scope scope(choices, index);
    const Pattern& child = *list.children[index];
    const auto add = [&](Value* operand) { made.push_back(byChild[index].emplace_back(operand)); };
    if (child.kind == Kind::Each) {
      repeat(*child.children[0], child.captures, plan[index],
             [&](size_t) { add(value(*child.children[0], constraintFor(made))); });
    } else if (child.kind == Kind::Run) {
      runOfLeaves(child, plan[index], [&] { return constraintFor(made); }, add);
    } else {
      add(value(child, constraintFor(made)));
    }
  }
  made.clear();
  for (const std::vector<Value*>& values : byChild)
    llvm::append_range(made, values);
  return made;
}

void Generator::runOfLeaves(const Pattern& run, size_t count, FunctionRef<Constraint()> nextConstraint,
                            FunctionRef<void(Value*)> add) {
  const Pattern* name = nameUnder(run);
  if (name && !bindings_.variables[name->variable].isUnbound()) {
    for (const Binding& item : bindings_.variables[name->variable].items())
      add(item.value());
    return;
  }
  std::vector<Value*> leaves;
  for (size_t index = 0; index < count; ++index) {
    const Choices::Scope scope(choices, index);
    Constraint constraint = nextConstraint();
    if (const sema::Hint* hint = name ? hintFor(name->variable, index) : nullptr)
      followHint(*hint, constraint);
    add(leaves.emplace_back(leaf(constraint, name ? subject_.rule.variables[name->variable].name : "")));
  }
  if (name) bind(name->variable, listOf(leaves));
}

void Generator::repeat(const Pattern& body, std::span<const sema::Capture> captures, size_t count,
                       FunctionRef<void(size_t)> make) {
  std::vector<std::vector<Binding>> lists(captures.size());
  for (size_t index = 0; index < count && !hasFailed_; ++index) {
    const Choices::Scope scope(choices, index);
    for (const auto& [element, list] : captures) {
      const std::span<const Binding> given = bindings_.variables[list].items();
      bindings_.variables[element] = index < given.size() ? given[index] : Binding();
      annotations_[element].clear();
      elementOf_[element] = {list, index};
    }
    resolve(body, nullptr);
    make(index);
    for (auto [capture, list] : llvm::zip_equal(captures, lists)) {
      const Binding element = bindings_.variables[capture.element];
      list.push_back(element.isUnbound() ? Binding::none() : element);
    }
  }
  for (auto [capture, list] : llvm::zip_equal(captures, lists))
    bind(capture.list, listOf(list));
}

void Generator::bind(sema::VariableId variable, Binding term) {
  if (!bindings_.variables[variable].isUnbound()) return;
  bindings_.variables[variable] = term;
  boundAt_[variable] = choices.made().size();
}

/// False if the guard cannot be judged yet.
bool Generator::judge(const sema::Expr& guard) {
  const std::optional<Binding> truth = hasFailed_ ? std::nullopt : bindings_.evaluate(guard);
  if (!truth) return false;
  if (truth->isTrue()) {
    ++outcome_.progress;
    return true;
  }
  const Needs& needs = subject_.needsOf(guard, nullptr);
  for (const sema::VariableId variable : needs.variables)
    outcome_.suspects.push_back(boundAt_[variable]);
  if (needs.isProvisional) {
    outcome_.obstacle = guard.span;
  } else {
    current_ = guard.span;
    fail();
  }
  return true;
}

void Generator::checkGuards() {
  llvm::erase_if(pendingGuards_, [&](const sema::Expr* guard) { return judge(*guard); });
}

void Generator::fail(std::span<Value* const> culprits) {
  if (std::exchange(hasFailed_, true)) return;
  outcome_.choices = choices.made();
  outcome_.obstacle = current_;
  outcome_.suspects.push_back(choices.made().size());
  for (const Value* culprit : culprits)
    if (const size_t position = madeAt_.lookup(culprit)) outcome_.suspects.push_back(position);
}

void Generator::addOutputs() {
  // An input or a weight at which a match starts needs a reader.
  for (Value*& result : results_) {
    if (!result || result->producer() || result->isUsed()) continue;
    graph().append(graph().createNode(Op::Identity, {&result, 1}));
    result = graph().lastNode()->output();
  }
  std::vector<Value*> outputs;
  const bool exposesInnerResults = choices.chance(0.15);
  for (const Node& node : graph().nodes()) {
    for (Value* result : node.outputs()) {
      const bool isInner = result->isUsed();
      if (isInner ? exposesInnerResults && choices.chance(0.5) : llvm::is_contained(results_, result))
        outputs.push_back(result);
    }
  }
  // A result that is not an output itself is replaced along another path.
  const bool hidesResults = choices.chance(0.4);
  for (Value* output : outputs) {
    const bool isHidden = hidesResults && shapes_.facts(*output).isTensor();
    if (isHidden) graph().append(graph().createNode(Op::Identity, {&output, 1}));
    graph().addOutput(isHidden ? *graph().lastNode()->output() : *output);
  }
}

} // namespace graft::check
