#include "compiler/sema/examples.h"

#include "compiler/sema/expressions.h"
#include "compiler/sema/literals.h"
#include "compiler/sema/typing.h"
#include "runtime/support/text.h"

namespace graft::sema {
namespace {

using enum Type::Kind;
using syntax::Node;

void readAnnotation(Body& body, const Node& typed, Hint& hint) {
  const Node& element = typed[1];
  if (const std::optional<ElementType> type = elementTypeNamed(element.name()))
    hint.elementType = *type;
  else if (element.name() != "_")
    body.error(element.span, concat("unknown element type ", quote(element.span.text()),
                                    suggestElementType(element.name())));
  if (typed.children.size() < 3) return;

  hint.shape.emplace();
  for (const Node& dim : typed[2].children) {
    if (dim.isPlainName() && dim.name() != "_")
      hint.shape->emplace_back(std::string(dim.name()));
    else if (!dim.is(Node::Kind::Integer))
      body.error(dim.span, "in an example, a dim is a size, or the name of a symbolic one");
    else if (const std::optional<int64_t> size = readInteger(dim.span, body.compilation.messages))
      hint.shape->emplace_back(*size);
  }
}

void flatten(Body& body, const Expr& expr, std::vector<Literal>& literals) {
  if (expr.kind == Expr::Kind::Literal)
    literals.push_back(expr.literal);
  else if (expr.kind != Expr::Kind::List && expr.kind != Expr::Kind::Convert)
    body.error(expr.span, "an example gives a literal or a list of literals");
  else
    for (const Expr* element : expr.operands)
      flatten(body, *element, literals);
}

void readContents(Body& body, const Scope& scope, const Node& written, Hint& hint) {
  const Variable variable = body.variables[hint.variable];
  const Expr* value = ExpressionChecker(body, scope).check(written);
  if (!mentions(variable.type, Value))
    value = body.coerce(value, replacing(variable.type, Dim, Int), quote(variable.name));
  else if (value && value->type.is(DType))
    value = body.refuse(written.span, concat("a value's element type is given as '", variable.name, ": ",
                                             written.span.text(), '\''));
  if (!value) return;
  hint.isList = value->type.withoutOptional().is(List);
  flatten(body, *value, hint.contents.emplace());
}

} // namespace

std::vector<Hint> checkExample(Body& body, const Scope& scope, const Node& clause) {
  std::vector<Hint> hints;
  for (const Node& pair : clause.children) {
    const bool isTyped = pair[0].is(Node::Kind::Typed);
    const Node& name = isTyped ? pair[0][0] : pair[0];
    if (!name.isPlainName() || (!isTyped && pair[1].is(Node::Kind::Omitted))) {
      body.error(pair.span, "an example is written 'x: float[2, 3]' or 'p = [1, 0]'");
      continue;
    }
    const Expr* read = ExpressionChecker(body, scope).check(name);
    if (!read) continue;
    if (read->kind != Expr::Kind::Variable ||
        body.variables[read->variable].role != Variable::Role::Matched) {
      body.error(name.span, concat("an example is for a name that a pattern binds, and ", quote(name.name()),
                                   " is not one"));
      continue;
    }
    Hint& hint = hints.emplace_back(Hint{read->variable, pair.span});
    if (isTyped && !mentions(read->type, Value))
      body.error(pair.span,
                 concat(quote(name.name()), " is ", describe(read->type), ", so its example follows '='"));
    else if (isTyped)
      readAnnotation(body, pair[0], hint);
    if (!pair[1].is(Node::Kind::Omitted)) readContents(body, scope, pair[1], hint);
  }
  return hints;
}

} // namespace graft::sema
