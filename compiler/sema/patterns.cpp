#include "compiler/sema/patterns.h"

#include "compiler/sema/literals.h"
#include "compiler/sema/params.h"
#include "compiler/sema/typing.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>

namespace graft::sema {

using enum Type::Kind;
using syntax::Node;

namespace {

/// With named patterns inlined.
constexpr size_t patternCountLimit = 10000;
constexpr size_t patternDepthLimit = 300;

Node nameNode(Span name) { return {.kind = Node::Kind::Name, .span = name, .word = name}; }

/// Adds the variables that name the very thing that `pattern` matches.
void addOwnNames(const Pattern& pattern, std::vector<VariableId>& variables) {
  using enum Pattern::Kind;
  if ((pattern.kind == Bind || pattern.kind == As) && !llvm::is_contained(variables, pattern.variable))
    variables.push_back(pattern.variable);
  if (pattern.kind == List || pattern.kind == Pattern::Kind::Graph) return;
  for (const Pattern* child : pattern.children) {
    addOwnNames(*child, variables);
    if (pattern.kind == Typed) break;
  }
}

/// Whether the pattern, and not an operand of it, may match a constant by a literal.
bool holdsNumber(const Pattern& pattern) {
  return pattern.type.is(Value) &&
         (pattern.kind == Pattern::Kind::Literal ||
          llvm::any_of(pattern.children, [](const Pattern* child) { return holdsNumber(*child); }));
}

/// What was written for a parameter of a named pattern or for a name of a row, or else `node` itself.
const Node& throughArguments(const Node& node, Scope& writtenIn) {
  const auto [end, scope] = followName(node, writtenIn);
  const Binding* binding = end->isPlainName() ? scope->find(end->name()) : nullptr;
  return binding && binding->kind == Binding::Kind::Argument ? *binding->node : *end;
}

/// The literal in the type of what it is matched against, if it can match that.
std::optional<Literal> adapt(const Literal& literal, const Type& subject) {
  const Type type = typeOf(literal);
  if (type == subject || (subject.is(Value) && isConstantData(type)) || (subject.is(Dim) && type.is(Int)))
    return literal;
  if (subject.is(Int) && type.is(Bool)) return int64_t{std::get<bool>(literal)};
  if (subject.is(Float) && type.is(Int)) return static_cast<double>(std::get<int64_t>(literal));
  return std::nullopt;
}

/// How the elements of a constant are presented to a list pattern.
Type elementTypeOfConstant(const Node& list, bool integral) {
  if (llvm::any_of(list.children, [](const Node& element) { return element.is(Node::Kind::Bool); }) &&
      !integral)
    return Bool;
  if (llvm::any_of(list.children, [](const Node& element) { return element.is(Node::Kind::String); }) &&
      !integral)
    return String;
  return integral ? Int : Float;
}

} // namespace

std::pair<const Node*, Scope*> followName(const Node& name, Scope& scope) {
  const auto found = name.isPlainName() ? scope.names.find(name.name()) : scope.names.end();
  if (found == scope.names.end()) return {&name, &scope};
  const Binding& binding = found->second;
  if (binding.kind == Binding::Kind::Constant) return {binding.node, &scope};
  const bool passesOn =
      binding.kind == Binding::Kind::Argument && binding.node->isPlainName() && binding.node->name() != "_";
  return passesOn ? followName(*binding.node, *scope.caller) : std::pair(&name, &scope);
}

bool matchesNode(const Pattern& pattern) {
  return pattern.kind == Pattern::Kind::Node ||
         (pattern.kind != Pattern::Kind::List &&
          llvm::any_of(pattern.children, [](const Pattern* child) { return matchesNode(*child); }));
}

Pattern* PatternChecker::make(Pattern::Kind kind, Type type, Span span,
                              std::vector<const Pattern*> children) {
  ++count_;
  return &body_.compilation.storage->patterns.emplace_back(
      Pattern{kind, std::move(type), span, std::move(children)});
}

Pattern* PatternChecker::check(const Node& node, const Subject& subject, Scope& scope) {
  if (!exhausted_ && (count_ > patternCountLimit || depth_ > patternDepthLimit)) {
    exhausted_ = true;
    body_.error(node.span,
                concat("with its named patterns written out, the match is too large: the limits are ",
                       patternCountLimit, " parts and ", patternDepthLimit, " levels"));
  }
  if (exhausted_) return refuse(node, subject, scope, "");
  ++depth_;
  Pattern* pattern = dispatch(node, subject, scope);
  --depth_;
  return pattern;
}

Pattern* PatternChecker::dispatch(const Node& node, const Subject& subject, Scope& scope) {
  if (subject.type.is(Nothing) && node.name() != "_" && !node.is(Node::Kind::Optional))
    return refuse(node, subject, scope,
                  "rules cannot read this attribute; match it with '_', or hand it on with '**rest'");
  switch (node.kind) {
  case Node::Kind::Name: return name(node, subject, scope);
  case Node::Kind::Call: return call(node, subject, scope);
  case Node::Kind::Graph: return graph(node, subject, scope);
  case Node::Kind::List: return list(node, subject, scope);
  case Node::Kind::None: return absent(node, subject, scope);
  case Node::Kind::Alternatives: return alternatives(node, subject, scope);
  case Node::Kind::Typed: return typed(node, subject, scope);
  case Node::Kind::As: return named(check(node[0], subject, scope), node.word, subject, scope);
  case Node::Kind::Optional:
    if (!subject.slot)
      return refuse(node, subject, scope,
                    "only an operator's parameter or output can be absent, so '?' cannot stand here");
    subject.slot->optional = true;
    return check(node[0], subject, scope);
  case Node::Kind::Const:
  case Node::Kind::Shared: {
    Pattern* inner = check(node[0], subject, scope);
    // What an operator of a group has as an input, another may have as an attribute, which is always
    // constant.
    if (!subject.type.is(Value)) return inner;
    return make(node.is(Node::Kind::Const) ? Pattern::Kind::Const : Pattern::Kind::Shared, Value, node.span,
                {inner});
  }
  case Node::Kind::Star:
    return refuse(node, subject, scope,
                  "'*' stands for a run of elements, so it belongs in a list or among variadic operands");
  case Node::Kind::Tuple:
    return refuse(node, subject, scope,
                  "several outputs can be named only by 'match (a, b) = Op(...)'; a list is written [a, b]");
  default: return literal(node, subject, scope);
  }
}

Pattern* PatternChecker::refuse(const Node& node, const Subject& subject, Scope& scope,
                                const std::string& text) {
  if (!text.empty()) body_.error(node.span, text);
  body_.giveUp();
  if (node.is(Node::Kind::Typed))
    salvage(node[0], scope);
  else if (!node.is(Node::Kind::Call))
    salvage(node, scope);
  else
    for (const Node& argument : node.children)
      salvage(argument, scope);
  return make(Pattern::Kind::Wildcard, subject.type, node.span);
}

void PatternChecker::salvage(const Node& node, Scope& scope) {
  if ((node.is(Node::Kind::Call) || node.is(Node::Kind::Typed)) && !exhausted_) {
    check(node, {}, scope);
    return;
  }
  if ((node.isPlainName() && !isLiteral(node) && node.name() != "_") || node.is(Node::Kind::As))
    scope.names.try_emplace(node.name(), Binding{Binding::Kind::Broken, node.word});
  for (const Node& child : node.children)
    salvage(child, scope);
}

Pattern* PatternChecker::name(const Node& written, const Subject& subject, Scope& writtenIn) {
  if (!written.isPlainName())
    return refuse(written, subject, writtenIn, "an operator's pattern needs its operands in parentheses");
  const auto [node, scope] = followName(written, writtenIn);
  if (!node->isPlainName()) return check(*node, subject, *scope);
  if (node->name() == "_") return make(Pattern::Kind::Wildcard, subject.type, node->span);

  const auto known = scope->names.find(node->name());
  if (known == scope->names.end() && isLiteral(*node)) return literal(*node, subject, *scope);
  if (known != scope->names.end() && known->second.kind == Binding::Kind::Argument)
    return argument(known->second, *node, subject, *scope);
  const std::optional<VariableId> variable = bind(node->span, subject, *scope);
  Pattern* pattern = make(variable ? Pattern::Kind::Bind : Pattern::Kind::Wildcard, subject.type, node->span);
  pattern->variable = variable.value_or(0);
  return pattern;
}

Pattern* PatternChecker::argument(Binding& parameter, const Node& use, const Subject& subject, Scope& scope) {
  const bool isMatched = !parameter.isNumber && parameter.variable &&
                         names.bound.always.contains(names.current(*parameter.variable));
  Pattern* pattern = isMatched ? make(Pattern::Kind::Wildcard, subject.type, use.span)
                               : check(*parameter.node, subject, *scope.caller);
  parameter.isNumber |= holdsNumber(*pattern);
  parameter.variable = parameter.variable ? names.rebind(*parameter.variable, subject.type, use.span)
                                          : names.declare(use.name(), subject.type, parameter.span);
  body_.facts[*parameter.variable].used = true;
  body_.facts[*parameter.variable].integral |= subject.integral;
  return named(pattern, *parameter.variable);
}

std::optional<VariableId> PatternChecker::bind(Span name, const Subject& subject, Scope& writtenIn) {
  const Node written = nameNode(name);
  const auto [node, scope] = followName(written, writtenIn);
  const std::string_view text = node->name();
  if (text == "_") return std::nullopt;
  const auto known = scope->names.find(text);
  if (!node->isPlainName() ||
      (known == scope->names.end() ? isLiteral(*node) : known->second.kind == Binding::Kind::Argument)) {
    if (known == scope->names.end() || known->second.node->name() != "_")
      body_.error(name, concat("a name is needed here, but ", quote(name.text()),
                               " stands for a pattern or a literal"));
    return std::nullopt;
  }

  if (known == scope->names.end() && findParam(body_.compilation, *scope->module, *node)) {
    body_.error(node->span,
                concat(quote(text), " is a param; name the thing, and compare the two in 'where'"));
    return std::nullopt;
  }
  if (known == scope->names.end() && subject.type.is(DType) && !llvm::isUpper(text[0]) && text[0] != '_') {
    const std::string advice = suggestElementType(text);
    if (subject.inAnnotation || !advice.empty())
      body_.error(node->span, concat("unknown element type ", quote(text),
                                     advice.empty() ? "; a variable for one starts with a capital" : advice));
    else
      body_.compilation.messages.warning(
          node->span,
          concat("a variable for an element type starts with a capital, and ", quote(text), " does not"));
  }
  VariableId variable = 0;
  if (known == scope->names.end()) {
    variable = names.declare(text, subject.type, node->span);
    scope->names[text] = {Binding::Kind::Variable, node->span, variable};
  } else if (known->second.variable) {
    variable = names.rebind(*known->second.variable, subject.type, node->span);
    body_.mention(variable, node->span);
  } else {
    return std::nullopt;
  }
  body_.facts[variable].integral |= subject.integral;
  return variable;
}

Pattern* PatternChecker::named(Pattern* pattern, Span name, const Subject& subject, Scope& scope) {
  const std::optional<VariableId> variable = bind(name, subject, scope);
  return variable ? named(pattern, *variable) : pattern;
}

Pattern* PatternChecker::named(Pattern* pattern, VariableId variable) {
  const bool isBare = pattern->kind == Pattern::Kind::Wildcard;
  Pattern* result = isBare ? make(Pattern::Kind::Bind, pattern->type, pattern->span)
                           : make(Pattern::Kind::As, pattern->type, pattern->span, {pattern});
  result->variable = variable;
  body_.facts[variable].result |= matchesNode(*pattern);
  return result;
}

Pattern* PatternChecker::literal(const Node& node, const Subject& subject, Scope& scope) {
  // `~` and `-` may come before a name that stands for a number.
  const bool approximate = node.is(Node::Kind::Approximate);
  const Node& signedPart = approximate ? node[0] : node;
  const bool negatesName = signedPart.is(Node::Kind::Minus) && !isLiteral(signedPart);
  const Node& core = throughArguments(negatesName ? signedPart[0] : signedPart, scope);
  if (!isLiteral(core))
    return refuse(node, subject, scope, "expected a literal here; name the thing, and test it in 'where'");
  std::optional<Literal> value = readLiteral(core, body_.compilation.messages);
  if (!value) return refuse(node, subject, scope, "");

  auto* integer = std::get_if<int64_t>(&*value);
  auto* number = std::get_if<double>(&*value);
  if ((approximate || negatesName) && !number && (!integer || *integer == INT64_MIN))
    return refuse(node, subject, scope, concat("only a number can follow '", approximate ? '~' : '-', '\''));
  if (negatesName) value = number ? Literal(-*number) : Literal(-*integer);
  if (approximate) value = adapt(*value, Float);

  const std::optional<Literal> adapted = adapt(*value, subject.type);
  if (!adapted) {
    const char* advice = subject.type.is(List)    ? "; a list is written in brackets"
                         : subject.type.is(Value) ? "; to match a value's element type, write 'x: T'"
                                                  : "";
    return refuse(node, subject, scope,
                  concat(describe(typeOf(*value)), " cannot match ", describe(subject.type), advice));
  }
  Pattern* pattern = make(Pattern::Kind::Literal, subject.type, node.span);
  pattern->literal = *adapted;
  pattern->approximate = approximate;
  return pattern;
}

Pattern* PatternChecker::absent(const Node& node, const Subject& subject, Scope& scope) {
  if (!subject.slot)
    return refuse(node, subject, scope,
                  "only an operator's parameter or output can be absent, so 'none' cannot stand here");
  subject.slot->optional = true;
  Pattern* nothing = make(Pattern::Kind::Guarded, subject.type, node.span,
                          {make(Pattern::Kind::Wildcard, subject.type, node.span)});
  nothing->guard = body_.literal(false, node.span);
  return nothing;
}

Pattern* PatternChecker::list(const Node& node, const Subject& subject, Scope& scope) {
  if (!subject.type.is(List) && !subject.type.is(Value))
    return refuse(node, subject, scope, concat("a list cannot match ", describe(subject.type)));
  const Type element =
      subject.type.is(List) ? subject.type.element() : elementTypeOfConstant(node, subject.integral);
  std::vector<const Pattern*> elements;
  elements.reserve(node.children.size());
  for (const Node& child : node.children)
    elements.push_back(checkElement(child, element, scope));
  return make(Pattern::Kind::List, subject.type, node.span, std::move(elements));
}

Pattern* PatternChecker::checkElement(const Node& node, const Type& type, Scope& scope) {
  if (!node.is(Node::Kind::Star)) return check(node, {type}, scope);
  const Node& run = node[0];
  const Type listType = Type::listOf(type);
  if (run.isPlainName()) {
    const std::optional<VariableId> variable = bind(run.span, {listType}, scope);
    Pattern* whole = make(Pattern::Kind::Wildcard, listType, run.span);
    return make(Pattern::Kind::Run, listType, node.span, {variable ? named(whole, *variable) : whole});
  }
  if (!run.is(Node::Kind::List) || run.children.size() != 1)
    return refuse(
        node, {type}, scope,
        "after '*' comes a name, or one pattern in brackets that each element must match: *[const xs]");
  names.beginRepetition();
  Pattern* each = make(Pattern::Kind::Each, listType, node.span, {check(run[0], {type}, scope)});
  each->captures = names.endRepetition(/*mayBeEmpty=*/true);
  return each;
}

void PatternChecker::checkSlot(Slot& slot, const Node& node, Subject subject, Scope& scope) {
  const std::set<VariableId> alwaysBefore = names.bound.always;
  subject.slot = &slot;
  slot.pattern = check(node, subject, scope);
  if (!slot.optional) return;
  names.bound.always = alwaysBefore;
  addOwnNames(*slot.pattern, slot.noneIfAbsent);
  for (const VariableId variable : slot.noneIfAbsent)
    names.allowNone(variable);
}

Pattern* PatternChecker::alternatives(const Node& node, const Subject& subject, Scope& scope) {
  const PatternNames::Bound before = names.bound;
  std::vector<const Pattern*> branches;
  for (const Node& branch : node.children) {
    const PatternNames::Bound others = std::exchange(names.bound, before);
    branches.push_back(check(branch, subject, scope));
    if (branches.size() > 1) names.bound.merge(others);
  }
  return make(Pattern::Kind::Alternatives, subject.type, node.span, std::move(branches));
}

Pattern* PatternChecker::typed(const Node& node, Subject subject, Scope& scope) {
  if (!subject.type.is(Value))
    return refuse(
        node, subject, scope,
        concat("only a value has an element type and a shape, and this is ", describe(subject.type)));
  const std::optional<ElementType> fixed = elementTypeNamed(node[1].name());
  subject.integral |= fixed && isInteger(*fixed);
  std::vector<const Pattern*> parts{check(node[0], subject, scope),
                                    check(node[1], {.type = DType, .inAnnotation = true}, scope)};
  if (node.children.size() > 2) parts.push_back(check(node[2], {Type::listOf(Dim)}, scope));
  return make(Pattern::Kind::Typed, Value, node.span, std::move(parts));
}

} // namespace graft::sema
