// Writes "graft/pattern_ops.h": for each operator of the default domain, a function that builds its Term.

#include "runtime/pattern/term_data.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <cstdio>

namespace graft {
namespace {

/// Empty if a term cannot hold such an attribute.
std::string_view typeOf(const AttributeSchema& attribute) {
  switch (attribute.kind) {
  case AttributeKind::Int: return holdsElementType(attribute) ? "ElementType" : "int64_t";
  case AttributeKind::Float: return "float";
  case AttributeKind::String: return "std::string";
  case AttributeKind::Tensor: return "Tensor";
  case AttributeKind::Ints: return "std::vector<int64_t>";
  case AttributeKind::Floats: return "std::vector<float>";
  case AttributeKind::Strings: return "std::vector<std::string>";
  default: return "";
  }
}

/// A function and not a constructor, since Neg(Neg(x)) would then be a copy.
std::string functionOf(const OpSchema& schema) {
  using Arity = OperandSchema::Arity;
  std::vector<std::string> parameters, singles;
  std::string_view variadic = "{}";
  for (const OperandSchema& input : schema.inputs) {
    const bool isTrailing =
        std::all_of(&input, schema.inputs.data() + schema.inputs.size(),
                    [](const OperandSchema& each) { return each.arity == Arity::Optional; });
    if (input.arity == Arity::Variadic) {
      parameters.push_back(concat("const std::vector<Term>& ", input.name));
      variadic = input.name;
    } else {
      parameters.push_back(concat("const Term& ", input.name, isTrailing ? " = {}" : ""));
      singles.emplace_back(input.name);
    }
  }
  return concat("inline ", schema.name, "Term ", schema.name, '(', join(parameters), ") { return {{",
                join(singles), "}, ", variadic, "}; }\n");
}

std::string builderOf(const OpSchema& schema) {
  std::string text = concat(
      "struct ", schema.name, "Term : Operator<", schema.name, "Term> {\n  ", schema.name,
      "Term(std::initializer_list<Term> inputs, const std::vector<Term>& more) : Operator(Op::", schema.name,
      ", inputs, more) {}\n");
  for (const AttributeSchema& attribute : schema.attributes) {
    if (typeOf(attribute).empty()) continue;
    text +=
        concat("  ", schema.name, "Term ", attribute.name, '(', typeOf(attribute),
               " given) const { return with(\"", attribute.name, "\", ",
               holdsElementType(attribute) ? "static_cast<int64_t>(given)" : "std::move(given)", "); }\n");
  }
  return concat(text, "};\n", functionOf(schema), '\n');
}

std::string header() {
  std::string text = "// Generated from ONNX's schemas. Do not edit.\n"
                     "//\n// A function for each operator, as in Gemm(a, b).transB(1).\n#pragma once\n\n"
                     "#include \"graft/term.h\"\n\nnamespace graft::pattern::ops {\n\n";
  const auto needsGraph = [](const AttributeSchema& attribute) {
    return attribute.required && typeOf(attribute).empty();
  };
  for (int index = 1; index < opCount; ++index)
    if (const OpSchema* schema = findSchema(static_cast<Op>(index), pattern::detail::signatureOpset))
      if (std::ranges::none_of(schema->attributes, needsGraph)) text += builderOf(*schema);
  return text + "} // namespace graft::pattern::ops\n";
}

} // namespace
} // namespace graft

int main(int argc, char** argv) {
  std::FILE* file = argc == 2 ? std::fopen(argv[1], "w") : nullptr;
  if (!file) return 1;
  const bool isWritten = std::fputs(graft::header().c_str(), file) >= 0;
  return std::fclose(file) == 0 && isWritten ? 0 : 1;
}
