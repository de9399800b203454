#include "compiler/sema/params.h"

#include "compiler/sema/definitions.h"
#include "compiler/sema/expressions.h"
#include "compiler/sema/typing.h"
#include "runtime/support/text.h"

namespace graft::sema {

using enum Type::Kind;

const Param* declareParam(Compilation& compilation, const Definition& definition) {
  const syntax::Item& item = *definition.item;
  Body body(compilation);
  const std::string name = quote(item.name.text());
  if (elementTypeNamed(item.name.text()) || item.name.text() == "_")
    return body.refuse(item.name, concat(name, " cannot be the name of a param"));
  const std::optional<Type> type = readType(item.result, compilation.messages);
  if (!type) return nullptr;
  const Type& element = type->is(List) ? type->element() : *type;
  if (!element.is(Int) && !element.is(Float) && !element.is(Bool) && !element.is(String) &&
      !element.is(DType))
    return body.refuse(item.result.span,
                       "a param is an int, float, bool, string or dtype, or a list of them");

  const Expr* initial =
      ExpressionChecker(body, Scope{definition.module}).check(item.body, *type, "the default of " + name);
  if (!initial) return nullptr;
  const bool isList = initial->kind == Expr::Kind::List;
  const std::vector<const Expr*> parts = isList ? initial->operands : std::vector{initial};
  for (const Expr* part : parts)
    if (part->kind != Expr::Kind::Literal)
      return body.refuse(part->span, "a default is a literal or a list of literals");
  const std::string text = join(parts, ", ", [](const Expr* part) { return show(part->literal); });
  return compilation.program.params.emplace_back(&compilation.storage->params.emplace_back(Param{
      std::string(item.name.text()), item.doc, *type, type->str(), isList ? concat('[', text, ']') : text}));
}

Definition* findParam(Compilation& compilation, Module& module, const syntax::Node& name) {
  if (!name.isPlainName()) return nullptr;
  if (const auto own = module.params.find(name.name()); own != module.params.end()) return &own->second;
  Definition* found = nullptr;
  for (Module* imported : module.imports) {
    const auto entry = imported->params.find(name.name());
    if (entry == imported->params.end() || found == &entry->second) continue;
    if (found)
      compilation.messages.error(name.span, concat(quote(name.name()), " is defined by several imports"))
          .note(found->item->name, "one definition is here");
    found = &entry->second;
  }
  return found;
}

const Expr* readParam(Body& body, Definition& definition, Span use) {
  body.compilation.refer({use, definition.item->name, definition.item});
  if (!checkDefinition(body.compilation, definition, use)) return body.giveUp();
  const Param& param = *definition.param;
  return body.apply(
      Builtin::Param, param.type, use,
      {body.literal(param.name, use), body.literal(param.typeName, use), body.literal(param.initial, use)});
}

} // namespace graft::sema
