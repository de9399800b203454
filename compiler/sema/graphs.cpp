#include "compiler/sema/graphs.h"

#include "compiler/sema/patterns.h"
#include "compiler/sema/typing.h"
#include "runtime/support/text.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SetVector.h>

namespace graft::sema {

using enum Type::Kind;
using syntax::Node;

namespace {

/// Why braces cannot follow this call, or "".
std::string whyNoGraph(const Node& call, const Scope& scope) {
  if (call.name() != "graph" || call.domain.file) return "only 'graph(...)' is followed by results in braces";
  return isDefined(*scope.module, "graph") ? "this file's own 'graph' hides 'graph(...) { ... }'" : "";
}

/// The variables that an expression reads and that were declared before `firstOwn`.
struct CaptureFinder {
  VariableId firstOwn;
  llvm::DenseSet<const Expr*> seen;
  llvm::SmallSetVector<VariableId, 8> captures;

  void add(VariableId variable) {
    if (variable < firstOwn) captures.insert(variable);
  }

  void visit(const Expr& expr) {
    if (!seen.insert(&expr).second) return;
    if (expr.kind == Expr::Kind::Variable) add(expr.variable);
    if (expr.construction.op.any) add(*expr.construction.op.any);
    for (const VariableId rest : expr.construction.rests)
      add(rest);
    for (const Expr* child : expr.children())
      visit(*child);
  }
};

/// What `Identity(p)` copies, since the results of a graph are matched through any Identity.
const Pattern* withoutIdentity(const Pattern* result) {
  const NodePattern& node = result->node;
  const bool isIdentity =
      result->kind == Pattern::Kind::Node && node.op.schema->op == Op::Identity && !node.parameters.empty();
  return isIdentity ? withoutIdentity(node.parameters.front().pattern) : result;
}

} // namespace

const Expr* listOfOperands(Body& body, std::span<const Expr* const> elements, Span span,
                           std::string_view what, bool keepsNones) {
  const Type operand = keepsNones ? Type::optionalOf(Operand) : Operand;
  const Type type = Type::listOf(operand);
  std::vector<const Expr*> converted;
  for (const Expr* element : elements)
    converted.push_back(
        body.coerce(element, element && element->kind == Expr::Kind::Spread ? type : operand, what));
  return body.make(Expr::Kind::List, type, span, std::move(converted));
}

const Expr* checkGraph(ExpressionChecker& checker, const Node& node) {
  Body& body = checker.body;
  if (const std::string why = whyNoGraph(node[0], checker.scope); !why.empty())
    return body.refuse(node[0].span, why);

  body.compilation.refer({node[0].word});
  CaptureFinder finder{static_cast<VariableId>(body.variables.size())};
  Scope inner{checker.scope.module, &checker.scope};
  Subgraph subgraph;
  for (const Node& input : node[0].children) {
    const bool isRun = input.is(Node::Kind::Star);
    const Node& name = isRun ? input[0] : input;
    if (!name.isPlainName()) return body.refuse(input.span, "an input of a graph is a name, or '*names'");
    if (isRun && subgraph.run >= 0) return body.refuse(input.span, "only one name can have '*'");
    if (isRun) subgraph.run = static_cast<int>(subgraph.inputs.size());
    const VariableId variable =
        body.declare(name.name(), isRun ? Type::listOf(Value) : Value, Variable::Role::Loop, name.span);
    subgraph.inputs.push_back(variable);
    if (name.name() != "_" &&
        !inner.names.try_emplace(name.name(), Binding{Binding::Kind::Variable, name.span, variable}).second)
      return body.refuse(name.span, concat("two inputs are named ", quote(name.name())));
  }
  if (node[1].children.empty()) return body.refuse(node[1].span, "a graph needs at least one result");

  std::vector<const Expr*> results;
  for (const Node& result : node[1].children)
    results.push_back(ExpressionChecker(body, inner).checkElement(result));
  Expr* graph = body.make(Expr::Kind::Graph, Graph, node.span,
                          {listOfOperands(body, results, node[1].span, "a result of a graph")});
  if (!graph) return nullptr;
  finder.visit(*graph);
  subgraph.captures.assign(finder.captures.begin(), finder.captures.end());
  graph->subgraph = std::move(subgraph);
  return graph;
}

Pattern* PatternChecker::graph(const Node& node, const Subject& subject, Scope& scope) {
  std::string why = whyNoGraph(node[0], scope);
  if (why.empty() && !subject.type.is(Graph)) why = concat("a graph cannot match ", describe(subject.type));
  for (const Node& input : node[0].children)
    if (input.is(Node::Kind::Keyword) || input.is(Node::Kind::DoubleStar))
      why = "a graph's inputs go by position";
  if (!why.empty()) {
    refuse(node[0], subject, scope, why);
    return refuse(node[1], subject, scope, "");
  }

  body_.compilation.refer({node[0].word});
  std::vector<const Pattern*> inputs, results;
  for (const Node& input : node[0].children)
    inputs.push_back(checkElement(input, Value, scope));
  for (const Node& result : node[1].children)
    results.push_back(withoutIdentity(checkElement(result, Value, scope)));
  if (results.empty()) body_.error(node[1].span, "a graph has at least one result; '*_' matches any");
  const Type values = Type::listOf(Value);
  return make(Pattern::Kind::Graph, Graph, node.span,
              {make(Pattern::Kind::List, values, node[0].span, std::move(inputs)),
               make(Pattern::Kind::List, values, node[1].span, std::move(results))});
}

} // namespace graft::sema
