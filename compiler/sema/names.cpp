#include "compiler/sema/names.h"

#include "compiler/sema/definitions.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::sema {
namespace {

using syntax::Node;

std::string qualify(std::string_view domain, std::string_view name) {
  return concat(domain, domain.empty() ? "" : "::", name);
}

/// Several if imports disagree.
std::vector<Definition*> findDefinitions(Module& module, const std::string& name) {
  if (const auto own = module.definitions.find(name); own != module.definitions.end()) return {&own->second};
  std::vector<Definition*> found;
  for (Module* imported : module.imports) {
    const auto entry = imported->definitions.find(name);
    if (entry != imported->definitions.end() && std::ranges::count(found, &entry->second) == 0)
      found.push_back(&entry->second);
  }
  return found;
}

std::string suggestCallee(const Module& module, const std::string& name) {
  std::vector<std::string_view> candidates;
  candidates.reserve(allSchemas().size());
  for (const auto& entry : module.definitions)
    candidates.push_back(entry.first);
  for (const Module* imported : module.imports)
    for (const auto& entry : imported->definitions)
      candidates.push_back(entry.first);
  for (const std::string_view candidate : candidates)
    if (candidate.ends_with("::" + name)) return concat("; did you mean ", quote(candidate), '?');

  const size_t defined = candidates.size();
  for (const BuiltinFunction& builtin : builtinFunctions())
    candidates.push_back(builtin.name);
  for (const OpSchema& schema : allSchemas())
    if (schema.domain.empty()) candidates.push_back(schema.name);
  // Of two that differ only in case, the first wins: 'Shape' for 'Shap', and 'shape' for 'shap'.
  if (name[0] >= 'A' && name[0] <= 'Z')
    std::ranges::rotate(candidates.begin() + defined,
                        candidates.begin() + defined + builtinFunctions().size(), candidates.end());
  return didYouMean(name, candidates);
}

void reportUnknown(Compilation& compilation, Module& module, const Node& node, const std::string& name,
                   Span span) {
  if (const Op op = node.domain.file ? Op::Unknown : opNamed(name); op != Op::Unknown) {
    const OpsetSet opsets = opsetsWith(schemaVersions(op).back());
    compilation.messages
        .error(span,
               concat(quote(name), " is not in opset ", module.opset, ", which this file is written against"))
        .note({}, opsets.empty() ? "ONNX has withdrawn it"
                                 : concat("it is in opsets ", opsets.str(),
                                          "; 'onnx N' at the top of a file chooses its opset"));
    return;
  }
  if (name == "graph") {
    compilation.messages.error(span, "a graph has its results in braces: graph(a, b) { r, s }");
    return;
  }
  if (module.incomplete) return;
  const bool isOperator = node.domain.file || (name[0] >= 'A' && name[0] <= 'Z');
  syntax::Message& error =
      compilation.messages.error(span, concat("unknown ", isOperator ? "operator " : "pattern or function ",
                                              quote(name), suggestCallee(module, name)));
  for (Module* imported : module.imports)
    for (const Definition* indirect : findDefinitions(*imported, name))
      error.note(indirect->item->name,
                 "it is defined here, but imports are not transitive: import this file too");
  if (node.domain.file && error.notes.empty())
    error.note({}, concat("an operator outside ONNX must be declared: op ", node.domain.text(),
                          "::", node.name(), "(x) -> (y)"));
}

} // namespace

std::string spellingOf(Span name) {
  std::string spelling;
  bool inComment = false;
  for (const char character : name.text()) {
    inComment = character == '#' || (inComment && character != '\n');
    if (!inComment && character > ' ') spelling += character;
  }
  return spelling;
}

std::string domainName(Span domain) {
  const std::string_view text = domain.text();
  const std::string name =
      text.starts_with('"') ? std::string(text.substr(1, text.size() - 2)) : spellingOf(domain);
  return name == "ai.onnx" ? "" : name;
}

std::string qualifiedName(Span domain, Span name) { return qualify(domainName(domain), name.text()); }
std::string qualifiedName(const OpSchema& schema) { return qualify(schema.domain, schema.name); }

const OpSchema* onnxOperator(std::string_view domain, std::string_view name, int opset) {
  const OpSchema* schema = findSchema(domain, name, domain.empty() ? opset : latestOpsetOf(domain));
  return schema && !schema->deprecated ? schema : nullptr;
}

OpsetSet opsetsWith(const OpSchema& schema) {
  OpsetSet opsets;
  for (int opset = oldestOpset; opset <= latestOpset; ++opset) {
    const OpSchema* version = schema.op == Op::Unknown ? &schema : findSchema(schema.op, opset);
    if (version && !version->deprecated) opsets.bits |= uint64_t{1} << opset;
  }
  return opsets;
}

bool isDefined(Module& module, const std::string& name) { return !findDefinitions(module, name).empty(); }

Callee resolveCallee(Compilation& compilation, Module& module, const Node& node) {
  const std::string name = qualifiedName(node.domain, node.word);
  const Span span{node.span.file, node.span.begin, node.word.end};
  // `ai.onnx::Gelu` reaches ONNX's operator even if the file hides it.
  const bool namesOnnx = node.domain.file && domainName(node.domain).empty();
  const std::vector<Definition*> found =
      namesOnnx ? std::vector<Definition*>() : findDefinitions(module, name);
  if (found.size() > 1) {
    syntax::Message& error =
        compilation.messages.error(span, concat(quote(name), " is defined by several imports"));
    for (const Definition* definition : found)
      error.note(definition->item->name, "one definition is here");
    return {};
  }
  if (!found.empty()) {
    Definition& definition = *found.front();
    compilation.refer({span, definition.item->name, definition.item});
    if (definition.item->broken) return {};
    if (!definition.is(syntax::Item::Kind::Operator)) return {.definition = &definition};
    if (!checkDefinition(compilation, definition, span)) return {};
    return {definition.operators.front()};
  }
  if (const OpSchema* schema = onnxOperator(domainName(node.domain), node.name(), module.opset)) {
    compilation.refer({.use = span, .op = {schema}});
    return {{schema}};
  }
  if (const BuiltinFunction* builtin = findBuiltin(name)) {
    compilation.refer({span});
    return {.builtin = builtin};
  }
  reportUnknown(compilation, module, node, name, span);
  return {};
}

} // namespace graft::sema
