#include "compiler/sema/producer_names.h"

#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::sema {
namespace {

/// What `expr` stands for; of a list that a comprehension makes, each item.
const Expr& coreOf(const Expr& expr, const Body& body) {
  if (expr.kind == Expr::Kind::Convert || expr.kind == Expr::Kind::Comprehension)
    return coreOf(*expr.operands[0], body);
  const Expr* definition =
      expr.kind == Expr::Kind::Variable ? body.variables[expr.variable].definition : nullptr;
  return definition ? coreOf(*definition, body) : expr;
}

/// ONNX's operators, and those that any file of the compilation declares, as `producer` spells them.
std::vector<std::string> knownNames(const Compilation& compilation) {
  std::vector<std::string> names;
  names.reserve(opCount);
  for (int op = 0; op < opCount; ++op)
    names.emplace_back(nameOf(static_cast<Op>(op)));
  std::vector modules{&compilation.root()};
  for (size_t next = 0; next < modules.size(); ++next) {
    for (const auto& [name, definition] : modules[next]->definitions)
      if (definition.is(syntax::Item::Kind::Operator))
        names.push_back(name.starts_with("::") ? name.substr(2) : name);
    for (const Module* imported : modules[next]->imports)
      if (!llvm::is_contained(modules, imported)) modules.push_back(imported);
  }
  return names;
}

/// Empty if `producer` may give `name`.
std::string objectionTo(std::string_view name, const Compilation& compilation) {
  constexpr std::string_view onnx = "ai.onnx::";
  if (name.starts_with(onnx)) return concat("it leaves out ", quote(onnx));
  if (name == "Constant") return "it gives \"\" for a constant";
  if (name.empty() || opNamed(name) != Op::Unknown) return {};
  const std::vector<std::string> names = knownNames(compilation);
  if (llvm::is_contained(names, name)) return {};
  // An operator of another domain need not be declared, so only a near miss in a declared domain counts.
  const size_t colons = name.rfind("::");
  const std::string_view domain = colons == std::string_view::npos ? "" : name.substr(0, colons + 2);
  std::vector<std::string_view> candidates;
  for (const std::string_view known : names)
    if (known.starts_with(domain)) candidates.push_back(known.substr(domain.size()));
  const std::string suggestion = didYouMean(name.substr(domain.size()), candidates);
  return !domain.empty() && suggestion.empty() ? "" : "no operator of that name is known" + suggestion;
}

void checkNames(Body& body, const Expr& written) {
  const Expr& expr = coreOf(written, body);
  if (expr.kind == Expr::Kind::List || expr.kind == Expr::Kind::Tuple)
    for (const Expr* item : expr.operands)
      checkNames(body, *item);
  const auto* name = expr.kind == Expr::Kind::Literal ? std::get_if<std::string>(&expr.literal) : nullptr;
  if (const std::string objection = name ? objectionTo(*name, body.compilation) : ""; !objection.empty())
    body.compilation.messages.warning(expr.span,
                                      concat("'producer' will not give ", quote(*name), ": ", objection));
}

} // namespace

void warnAboutProducerNames(Body& body, const Expr& comparison) {
  if (!llvm::is_contained({Builtin::Equal, Builtin::NotEqual, Builtin::In}, comparison.builtin)) return;
  for (const size_t side : {0, 1}) {
    const Expr& core = coreOf(*comparison.operands[side], body);
    if (core.kind == Expr::Kind::Builtin && core.builtin == Builtin::Producer)
      checkNames(body, *comparison.operands[1 - side]);
  }
}

} // namespace graft::sema
