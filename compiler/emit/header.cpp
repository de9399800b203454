// The generated interface: a function for each set, and the native functions that the user defines.
#include "compiler/emit/layout.h"
#include "runtime/support/text.h"

namespace graft::emit {
namespace {

using TypeKind = sema::Type::Kind;

std::string cppTypeOf(const sema::Type& type) {
  switch (type.kind) {
  case TypeKind::Int: return "int64_t";
  case TypeKind::Float: return "double";
  case TypeKind::Bool: return "bool";
  case TypeKind::String: return "std::string";
  case TypeKind::DType: return "graft::ElementType";
  case TypeKind::Dim: return "graft::Dim";
  case TypeKind::List: return concat("std::vector<", cppTypeOf(type.element()), ">");
  case TypeKind::Optional: return concat("std::optional<", cppTypeOf(type.element()), ">");
  default: return "graft::Value*";
  }
}

std::string parameterTypeOf(const sema::Type& type) {
  if (type.is(TypeKind::Value)) return "graft::Value&";
  const bool isLarge =
      type.withoutOptional().is(TypeKind::List) || type.withoutOptional().is(TypeKind::String);
  return isLarge ? concat("const ", cppTypeOf(type), "&") : cppTypeOf(type);
}

std::string declarationOf(const sema::Function& native) {
  Names names;
  std::vector<std::string> parameters;
  if (native.takesBuilder()) parameters.push_back("graft::RewriteBuilder& " + names.take("builder"));
  for (const sema::Variable& parameter : std::span(native.variables).first(native.parameterCount))
    parameters.push_back(concat(parameterTypeOf(parameter.type), " ", names.take(parameter.name)));
  return concat(cppTypeOf(native.result), " ", identifierFor(native.name), "(", join(parameters), ");");
}

} // namespace

void writeHeader(Code& code, const Layout& layout) {
  code.line("#pragma once");
  code.line();
  code.line("#include \"graft/natives.h\"\n#include \"graft/rule_set.h\"");
  code.line();
  code.line(concat("namespace ", layout.cppNamespace, " {"));
  code.line();
  for (size_t set = 0; set < layout.plan.sets.size(); ++set) {
    const std::string name = quote(layout.plan.sets[set].name);
    code.comment(layout.plan.sets[set].target ? concat("The target ", name, ", for Optimizer::add().")
                                              : concat("The ruleset ", name, ", as a pass."),
                 "///");
    code.line(concat("graft::RuleSetPtr ", layout.setFunctions[set], "();"));
  }
  code.comment("Every ruleset, in source order, and then every target.", "///");
  code.line("std::vector<graft::RuleSetPtr> ruleSets();");
  code.line();
  code.comment("Supplies the native functions to rules that are loaded at run time.", "///");
  code.line("void addNatives(graft::Natives& natives);");
  code.line();
  if (!layout.natives.empty()) code.comment("The native functions. They are yours to define.");
  for (const sema::Function* native : layout.natives) {
    code.line();
    if (!native->doc.empty()) code.comment(native->doc, "///");
    code.line(declarationOf(*native));
  }
  code.line();
  code.line(concat("} // namespace ", layout.cppNamespace));
}

void writeEntryPoints(Code& code, const Layout& layout) {
  for (const std::string& function : layout.setFunctions)
    code.line(concat("graft::RuleSetPtr ", function,
                     "() { return graft::match::makeRuleSet(generated::", function, "::table); }"));
  code.line();
  code.open("std::vector<graft::RuleSetPtr> ruleSets()");
  code.line(concat("return {",
                   join(layout.setFunctions, ", ", [](const std::string& name) { return name + "()"; }),
                   "};"));
  code.close();
  code.line();
  code.open("void addNatives(graft::Natives& natives)");
  for (const sema::Function* native : layout.natives)
    code.line(concat("natives.add(", stringLiteral(native->name), ", ::", layout.cppNamespace,
                     "::", identifierFor(native->name), ");"));
  code.close();
}

} // namespace graft::emit
