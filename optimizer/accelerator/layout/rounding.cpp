#include "optimizer/accelerator/layout/rounding.h"

#include "graft/builder.h"
#include "graft/edit.h"
#include "optimizer/accelerator/layout/relayout.h"
#include "runtime/quant/encodings.h"
#include "runtime/quant/trace.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::llm {
namespace {

const quant::Encodings* encodingsOf(const Value& value) {
  return value.graph().model().extension<quant::Encodings>();
}

const quant::Encoding* encodingOf(const Value& value) {
  return encodingsOf(value) ? encodingsOf(value)->find(value) : nullptr;
}

/// The only user of `value`, if it changes its layout.
Node* layoutUserOf(const Value& value) {
  if (value.useCount() != 1) return nullptr;
  const Use& use = *value.uses().begin();
  return use.user() && use.index() == 0 && changesLayout(*use.user()) ? use.user() : nullptr;
}

} // namespace

bool addsNoRounding(const Node& node) {
  const quant::Encoding* encoding = encodingOf(*node.output());
  return !encoding || (encoding->isPerTensor() && quant::haveSameEncoding(*node.input(0), *node.output()));
}

bool canCarryEncoding(const Value& derived, const Value& origin, const Derivation& how) {
  return !encodingsOf(origin) || encodingsOf(origin)->allowsDeriving(derived, origin, how);
}

void traceOnly(Value& derived, Value& origin, const Derivation& how) {
  if (auto* trace = origin.graph().model().extension<quant::Trace>())
    trace->valueDerived(derived, origin, how);
}

void replaceByRounded(Value& old, Value& replacement) {
  if (old.isGraphOutput() || !encodingOf(old)) return replaceAllUses(old, replacement);
  traceOnly(replacement, old, {});
  for (Use& use : old.uses())
    use.set(&replacement);
}

void hoistEncoding(Value& computed) {
  std::vector<Node*> chain;
  Value* end = &computed;
  for (; !encodingOf(*end); end = chain.back()->output())
    if (!chain.emplace_back(layoutUserOf(*end))) return;
  if (chain.empty()) return;

  // Drafts carry the encoding up the chain, so that its own values stay without one.
  Graph& graph = computed.graph();
  Value* carrier = end;
  for (Node* node : llvm::reverse(chain)) {
    const std::optional<Relayout> relayout = Relayout::undoing(*node, Shapes::of(graph.model()));
    Value& earlier =
        node == chain.front() ? computed : *graph.createNode(Op::Identity, node->inputs().first(1)).output();
    if (!relayout || !canCarryEncoding(earlier, *carrier, relayout->inward())) return;
    graph.model().markDerived(earlier, *carrier, relayout->inward());
    carrier = &earlier;
  }
  if (end->isGraphOutput()) return;
  Node& last = *chain.back();
  computed.takeName(*end);
  replaceByRounded(*end, *Builder::before(last).value(last.operatorName(), last.inputs(),
                                                      {last.attributes().begin(), last.attributes().end()}));
  eraseIfDead(last);
}

} // namespace graft::llm
