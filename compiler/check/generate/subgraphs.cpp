// The generator's subgraphs. Their leaves lie in the main graph, and are captured.
#include "compiler/check/generate/generator.h"
#include "runtime/shape/tracker.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace graft::check {

using sema::Pattern;
using Kind = Pattern::Kind;

const Pattern* Generator::graphPatternIn(const Pattern& pattern) const {
  if (pattern.kind == Kind::Graph) return &pattern;
  if (pattern.children.empty()) return nullptr;
  return graphPatternIn(*branches_.lookup_or(&pattern, pattern.children[0]));
}

void Generator::addInputs(Graph& body, const Signature& signature) {
  shape::Solver& solver = shapes_.tracker().solver();
  for (const Constraint& constraint : signature.inputs) {
    const ElementType type = typeFor(constraint);
    // Other shapes are not declared, since the instance's may yet become symbolic.
    const bool isControl = body.inputs().size() < signature.controls;
    const Value& input =
        body.addInput(instance_.model->uniqueName("in"),
                      Type::tensor(type, isControl ? std::optional(DeclaredShape()) : std::nullopt));
    const std::vector<Dim> dims(constraint.shape->begin(), constraint.shape->end());
    solver.assign(input, &solver.store().tensor(type, Dims(dims)));
  }
}

std::vector<Value*> Generator::resultsOf(const Pattern* list, const Signature& signature) {
  std::vector<Value*> results;
  const auto add = [&](const Pattern* pattern) {
    const size_t index = results.size();
    const Choices::Scope scope(choices, index);
    if (index >= signature.results.size()) fail();
    results.push_back(hasFailed_ ? nullptr
                      : pattern && pattern->kind != Kind::Wildcard
                          ? value(*pattern, signature.results[index])
                          : signature.freeResult(index, scope_->inputs()));
  };
  if (!list) {
    while (results.size() < signature.results.size())
      add(nullptr);
    return results;
  }
  const std::vector<size_t> counts = shareOut(*list, signature.results.size());
  for (const auto [child, count] : llvm::zip_equal(list->children, counts)) {
    if (child->kind == Kind::Each) {
      repeat(*child->children[0], child->captures, count, [&](size_t) { add(child->children[0]); });
    } else if (child->kind != Kind::Run) {
      add(child);
    } else {
      const Pattern& name = *child->children[0];
      const Binding bound = name.kind == Kind::Bind ? bindings_.variables[name.variable] : Binding();
      for (const Binding& item : bound.items())
        results.push_back(item.value());
      for (size_t made = 0; bound.isUnbound() && made < count; ++made)
        add(nullptr);
      observe(name, listOf(std::span(results).last(count)));
    }
  }
  return results;
}

Graph* Generator::subgraph(const Pattern* written, std::string_view name, const Signature& signature) {
  if (hasFailed_) return nullptr;
  Graph& body = scope_->createSubgraph();
  body.name = name;
  const llvm::SaveAndRestore inside(scope_, &body);
  addInputs(body, signature);
  const Pattern* pattern = written ? graphPatternIn(*written) : nullptr;
  if (pattern) observe(*pattern->children[0], listOf(body.inputs()));
  for (Value* result : resultsOf(pattern ? pattern->children[1] : nullptr, signature)) {
    if (!result || &result->graph() != &body || !result->producer() || result->isGraphOutput()) {
      const std::span<Value* const> copy = append(Op::Identity, {&result, 1}, {}, 1);
      if (copy.empty()) return nullptr;
      result = copy[0];
    }
    if (shapes_.facts(*result).isTensor()) result->setType(Type::tensor(typeOf(result)));
    body.addOutput(*result);
  }
  if (body.outputs().size() != signature.results.size()) fail();
  if (hasFailed_) return nullptr;
  if (written) conform(*written, Binding(&graphAttributes_.emplace_back(name, &body)));
  return &body;
}

} // namespace graft::check
