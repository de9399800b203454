#include "compiler/lsp/hover.h"

#include "compiler/sema/arguments.h"
#include "runtime/schema/documentation.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>

namespace graft::lsp {
namespace {

std::string code(std::string_view text) { return concat("```rules\n", text, "\n```\n\n"); }

/// Some of the specification's texts are indented as a whole, which Markdown would take for code.
std::string unindented(llvm::StringRef text) {
  size_t margin = SIZE_MAX;
  for (const llvm::StringRef line : llvm::split(text.split('\n').second, '\n'))
    margin = std::min(margin, line.find_first_not_of(' '));
  std::string result;
  for (const llvm::StringRef line : llvm::split(text.trim(), '\n'))
    result += line.substr(std::min(margin, line.find_first_not_of(' '))).str() + '\n';
  return result;
}

std::string defaultOf(const AttributeSchema& attribute, const sema::Type& type) {
  if (type.is(sema::Type::Kind::DType))
    return std::string(nameOf(static_cast<ElementType>(attribute.defaultInts[0])));
  const std::string elements = concat(join(attribute.defaultInts), join(attribute.defaultFloats),
                                      join(attribute.defaultStrings, ", ", [](std::string_view text) {
                                        return sema::show(std::string(text));
                                      }));
  return type.is(sema::Type::Kind::List) ? concat('[', elements, ']') : elements;
}

std::string describeOperator(const sema::Operator& op) {
  const OpSchema& schema = *op.schema;
  std::string text = code(sema::signatureOf(op));
  if (op.declared) return text + op.declared->doc;
  if (schema.op != Op::Unknown)
    text += concat("Opsets ", sema::opsetsWith(schema).str(), ". This is version ", schema.sinceVersion,
                   "; ONNX has versions ",
                   join(schemaVersions(schema.op), ", ",
                        [](const OpSchema& version) { return concat(version.sinceVersion); }),
                   ".\n\n");
  text += unindented(documentationOf(schema)) + '\n';
  for (ParameterIndex parameter = 0; parameter < parameterCount(schema); ++parameter) {
    llvm::SmallVector<llvm::StringRef> words;
    llvm::SplitString(documentationOf(schema, parameter), words);
    text += concat("- `", parameterName(schema, parameter), "` (", summarize(op, parameter),
                   "): ", llvm::join(words, " "), '\n');
  }
  return text;
}

} // namespace

std::string_view headOf(const syntax::Item& item) {
  const std::string_view whole = item.span.text();
  if (item.body.is(syntax::Node::Kind::Omitted)) return whole;
  const llvm::StringRef head = whole.substr(0, item.body.span.begin - item.span.begin);
  return head.substr(0, head.rfind('=')).rtrim();
}

std::string summarize(const sema::Operator& op, ParameterIndex parameter) {
  const sema::Type type = sema::parameterType(op, parameter);
  if (const OperandSchema* input = asInput(*op.schema, parameter))
    return concat(type.str(), input->arity == OperandSchema::Arity::Optional ? ", optional" : "");
  const AttributeSchema& attribute = *asAttribute(*op.schema, parameter);
  if (type.is(sema::Type::Kind::Nothing)) return std::string(nameOf(attribute.kind));
  return concat(type.str(), attribute.hasDefault ? " = " + defaultOf(attribute, type)
                            : attribute.required ? ""
                                                 : ", optional");
}

std::string describe(const sema::Reference& reference) {
  const std::string_view name = reference.use.text();
  if (reference.type) return code(concat(name, ": ", reference.type->str()));
  if (reference.parameter) {
    const std::string doc =
        reference.op.declared ? "" : unindented(documentationOf(*reference.op.schema, *reference.parameter));
    return code(concat(name, ": ", summarize(reference.op, *reference.parameter))) + doc;
  }
  if (reference.item) {
    const bool isShort = reference.item->span.text().size() <= 400;
    return code(isShort ? reference.item->span.text() : headOf(*reference.item)) + reference.item->doc;
  }
  if (reference.op.schema) return describeOperator(reference.op);
  if (name == "graph") return concat(code(concat(name, sema::graphForm.signature)), sema::graphForm.doc);
  const sema::BuiltinFunction* builtin = sema::findBuiltin(name);
  return builtin ? concat(code(concat(name, builtin->signature)), builtin->doc) : "";
}

} // namespace graft::lsp
