#include "compiler/sema/definitions.h"

#include "compiler/sema/declared_operators.h"
#include "compiler/sema/expressions.h"
#include "compiler/sema/literals.h"
#include "compiler/sema/matches.h"
#include "compiler/sema/params.h"
#include "compiler/sema/typing.h"
#include "compiler/syntax/parse.h"
#include "runtime/support/text.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace graft::sema {
namespace {

constexpr uint64_t callLimit = 1'000'000;

class CallCounter {
public:
  /// A `let` is evaluated at most once.
  uint64_t countIn(const Expr& body, const auto& variables) {
    uint64_t count = countIn(body);
    for (const Variable& variable : variables)
      if (variable.definition) count = llvm::SaturatingAdd(count, countIn(*variable.definition));
    return count;
  }

private:
  uint64_t countIn(const Expr& expr) {
    if (const auto known = counts_.find(&expr); known != counts_.end()) return known->second;
    uint64_t count = expr.kind == Expr::Kind::Call ? expr.function->callCount + 1 : 0;
    if (expr.kind == Expr::Kind::Conditional)
      count = llvm::SaturatingAdd(countIn(*expr.operands[0]),
                                  std::max(countIn(*expr.operands[1]), countIn(*expr.operands[2])));
    else
      for (const Expr* child : expr.children())
        if (child) count = llvm::SaturatingAdd(count, countIn(*child));
    return counts_[&expr] = count;
  }

  std::map<const Expr*, uint64_t> counts_;
};

using syntax::Item;
using syntax::Node;

const Function* checkFunction(Compilation& compilation, const Definition& definition) {
  const Item& item = *definition.item;
  if (!checkParameters(compilation.messages, item)) return nullptr;
  std::vector<Type> types;
  for (const syntax::Parameter& parameter : item.parameters)
    if (std::optional<Type> type = readType(parameter.type, compilation.messages)) types.push_back(*type);
  const bool hasResult = !item.result.is(Node::Kind::Omitted);
  const std::optional<Type> result = hasResult ? readType(item.result, compilation.messages) : std::nullopt;
  if (types.size() != item.parameters.size() || hasResult != result.has_value()) return nullptr;
  const auto holdsGraph = [](const Type& type) { return mentions(type, Type::Kind::Graph); };
  if (item.kind == Item::Kind::Native && (std::ranges::any_of(types, holdsGraph) || holdsGraph(*result))) {
    compilation.messages.error(item.name, "a native function can neither take nor give a graph");
    return nullptr;
  }
  return defineFunction(compilation, definition, types, result);
}

std::vector<Operator> checkGroup(Compilation& compilation, const Definition& group) {
  std::vector<Operator> members;
  bool sound = true;
  for (const Node& name : group.item->parts) {
    const std::vector<Operator> found = resolveOperators(compilation, *group.module, name);
    sound &= !found.empty();
    for (const Operator& op : found)
      if (std::ranges::count(members, op.schema, &Operator::schema) == 0) members.push_back(op);
  }
  return sound ? members : std::vector<Operator>();
}

/// The members of a standard group take the signatures of the file that uses it, if they exist at its opset.
std::vector<Operator> membersFor(const Module& user, const Definition& group) {
  std::vector<Operator> members = group.operators;
  for (Operator& member : members) {
    member.isStandardMember |= group.module->source->path() == "std/groups.rules";
    if (!member.isStandardMember) continue;
    if (const OpSchema* own = onnxOperator("", member.schema->name, user.opset)) member.schema = own;
  }
  return members;
}

void reportRecursion(Compilation& compilation, const Definition& definition, Span use) {
  const std::span<const Definition* const> cycle(std::ranges::find(compilation.pending, &definition),
                                                 compilation.pending.end());
  const std::string_view name = definition.item->name.text();
  const std::string route =
      join(cycle, " -> ", [](const Definition* step) { return step->item->name.text(); });
  compilation.messages
      .error(use, concat(quote(name), " is defined in terms of itself: ", route, " -> ", name))
      .note(definition.item->name, "it is defined here");
}

} // namespace

std::optional<Type> readType(const Node& written, syntax::Messages& messages) {
  using enum Type::Kind;
  if (written.is(Node::Kind::Call)) {
    messages.error(written.span, "only an operator's inputs and outputs have shapes; a tensor is a 'value'");
    return std::nullopt;
  }
  if (written.is(Node::Kind::Name)) {
    const std::vector<std::string_view> names = typeNames();
    for (const Type::Kind kind : {Int, Float, Bool, String, DType, Dim, Value, Graph})
      if (written.name() == Type(kind).str()) return kind;
    const std::string advice = didYouMean(written.name(), names);
    messages.error(written.span, concat("unknown type ", quote(written.name()),
                                        advice.empty() ? "; the types are " + join(names) : advice));
    return std::nullopt;
  }
  std::vector<Type> parts;
  for (const Node& child : written.children)
    if (std::optional<Type> part = readType(child, messages)) parts.push_back(*part);
  if (parts.size() != written.children.size()) return std::nullopt;
  if (written.is(Node::Kind::Tuple)) return Type::tupleOf(std::move(parts));
  return written.is(Node::Kind::List) ? Type::listOf(parts[0]) : Type::optionalOf(parts[0]);
}

bool checkParameters(syntax::Messages& messages, const Item& item) {
  const size_t errors = messages.errorCount();
  std::map<std::string_view, Span> seen;
  for (const syntax::Parameter& parameter : item.parameters) {
    const std::string name = quote(parameter.name.text());
    if (const auto [first, isNew] = seen.emplace(parameter.name.text(), parameter.name); !isNew)
      messages.error(parameter.name, concat("two parameters are named ", name))
          .note(first->second, "the first is here");
    if (item.kind == Item::Kind::Operator) continue;
    const bool isTyped = !parameter.type.is(Node::Kind::Omitted);
    const bool hasMore =
        parameter.variadic || parameter.optional || !parameter.initial.is(Node::Kind::Omitted);
    if (item.kind == Item::Kind::Pattern && (isTyped || hasMore))
      messages.error(parameter.name, concat("a pattern's parameter is only a name; say more about ", name,
                                            " where it is matched"));
    else if (item.kind != Item::Kind::Pattern && (!isTyped || hasMore))
      messages.error(parameter.name, concat("a function's parameter is a name and a type, such as '",
                                            parameter.name.text(), ": value'"));
  }
  return messages.errorCount() == errors;
}

const Function* defineFunction(Compilation& compilation, const Definition& definition,
                               std::span<const Type> parameters, const std::optional<Type>& result) {
  const Item& item = *definition.item;
  Function function{std::string(item.name.text()), item.doc, item.span};
  Body body(compilation);
  Scope scope{definition.module};
  for (const Type& type : parameters) {
    const Span name = item.parameters[function.parameterCount++].name;
    const VariableId variable = body.declare(name.text(), type, Variable::Role::Parameter, name);
    body.facts[variable].used = item.kind != Item::Kind::Function;
    scope.names[name.text()] = {Binding::Kind::Variable, name, variable};
  }
  if (item.kind != Item::Kind::Native) {
    ExpressionChecker checker(body, scope);
    const bool wantsOutputs = item.outputs.size() > 1;
    const Expr* value =
        wantsOutputs ? checker.checkOutputs(item.body, body.integer(std::ssize(item.outputs), item.body.span))
                     : checker.check(item.body);
    if (value && wantsOutputs && value->type.is(Type::Kind::Tuple) &&
        value->type.parts.size() != item.outputs.size())
      value = body.refuse(value->span, concat("the operator has ", item.outputs.size(),
                                              " outputs, but this gives ", value->type.parts.size()));
    function.body = body.limitDepth(
        result ? body.coerce(value, *result, "the result of " + quote(function.name)) : body.concrete(value));
    if (function.body) function.callCount = CallCounter().countIn(*function.body, body.variables);
    if (function.callCount > callLimit)
      function.body = body.refuse(item.name, concat("one call of ", quote(function.name), " leads to ",
                                                    function.callCount, " others: the limit is ", callLimit));
    if (!function.body) body.giveUp();
  }
  function.variables = body.finish();
  if (body.failed()) return nullptr;
  function.result = function.body ? function.body->type : *result;
  return compilation.program.functions.emplace_back(
      &compilation.storage->functions.emplace_back(std::move(function)));
}

bool checkDefinition(Compilation& compilation, Definition& definition, Span use) {
  if (definition.state == Definition::State::Checking) {
    reportRecursion(compilation, definition, use);
  } else if (definition.state == Definition::State::Unchecked &&
             compilation.pending.size() == definitionDepthLimit) {
    compilation.messages.error(
        use, concat("definitions use each other too deeply: the limit is ", definitionDepthLimit, " levels"));
  } else if (definition.state == Definition::State::Unchecked && !definition.item->broken) {
    definition.state = Definition::State::Checking;
    compilation.pending.push_back(&definition);
    if (definition.is(Item::Kind::Group))
      definition.operators = checkGroup(compilation, definition);
    else if (definition.is(Item::Kind::Param))
      definition.param = declareParam(compilation, definition);
    else if (!definition.is(Item::Kind::Operator))
      definition.function = checkFunction(compilation, definition);
    else if (const DeclaredOperator* op = declareOperator(compilation, definition))
      definition.operators = {{&op->schema, op}};
    compilation.pending.pop_back();
    definition.state = Definition::State::Checked;
  }
  return definition.function || definition.param || !definition.operators.empty();
}

void checkRemainingDefinitions(Compilation& compilation, Module& module) {
  for (const Item& item : module.syntax.items) {
    auto& definitions = item.kind == Item::Kind::Param ? module.params : module.definitions;
    const auto entry = definitions.find(qualifiedName(item.domain, item.name));
    if (entry == definitions.end() || entry->second.item != &item || item.broken) continue;
    compilation.refer({item.name, item.name, &item});
    if (item.kind != Item::Kind::Pattern)
      checkDefinition(compilation, entry->second, item.name);
    else if (entry->second.state == Definition::State::Unchecked)
      checkUnusedPattern(compilation, entry->second);
  }
}

std::vector<Operator> resolveOperators(Compilation& compilation, Module& module, const Node& name) {
  const Callee callee = resolveCallee(compilation, module, name);
  if (callee.op.schema) return {callee.op};
  if (callee.definition && callee.definition->is(Item::Kind::Group)) {
    checkDefinition(compilation, *callee.definition, name.span);
    return membersFor(module, *callee.definition);
  }
  if (callee.definition || callee.builtin)
    compilation.messages.error(
        name.span, concat(quote(name.name()), " is neither an operator nor a group of operators"));
  return {};
}

} // namespace graft::sema
