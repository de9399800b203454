#include "optimizer/precision/summary.h"

#include "optimizer/precision/clamping.h"
#include "runtime/support/text.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <map>

namespace graft::precision {
namespace {

std::string explain(Reason reason, const Flow& flow) {
  const std::string_view from = nameOf(flow.from), to = nameOf(flow.to);
  switch (reason) {
  case Reason::None: break;
  case Reason::Named: return "named by --keep-float";
  case Reason::Schema: return concat("opset ", flow.model.graph().opset(), " wants ", from, " there");
  case Reason::Opaque: return "unknown operators or types, sequences and generators";
  case Reason::Quantized: return "quantization";
  case Reason::Target: return concat("the target does not want them in ", to);
  case Reason::Statistic: return "sums and normalizations";
  case Reason::Position: return "positions and counts";
  case Reason::Range: return concat("constants take them beyond the range of ", to);
  case Reason::Measured: return concat("the given inputs take them near or beyond the range of ", to);
  case Reason::FewerCasts: return "that saves Casts";
  }
  return "";
}

/// "2 Pow, 1 Sqrt; the first is node 'square' (Pow)".
std::string describe(std::span<const Node* const> nodes) {
  llvm::MapVector<const OperatorName*, size_t> counts;
  for (const Node* node : nodes)
    ++counts[&node->operatorName()];
  const auto show = [](const auto& entry) { return concat(entry.second, ' ', entry.first->str()); };
  return concat(join(counts, ", ", show), nodes.size() == 1 ? "; it is " : "; the first is ",
                nodes[0]->place());
}

void noteKept(const Flow& flow, const PassContext& context) {
  std::map<Reason, std::vector<const Node*>> kept;
  llvm::DenseSet<const Node*> seen;
  for (const Unit& unit : flow.units) {
    // An operand that is a constant of a fixed type, such as a Reshape's shape, is not worth a word.
    const bool isTrivial = unit.kept == Reason::Schema && isFloat(flow.from) && unit.results.empty() &&
                           llvm::all_of(unit.operands, std::mem_fn(&Operand::constant));
    if (unit.kept != Reason::None && !isTrivial && seen.insert(unit.node).second)
      kept[unit.kept].push_back(unit.node);
  }
  if (kept.empty()) return;
  Diagnostic note{
      Severity::Note, "",
      concat(counted(seen.size(), "node"), seen.size() == 1 ? " keeps " : " keep ", nameOf(flow.from))};
  for (const auto& [reason, nodes] : kept)
    note.notes.push_back({Severity::Note, "", concat("  ", explain(reason, flow), ": ", describe(nodes))});
  context.settings.onDiagnostic(note);
}

void noteClamped(const Flow& flow, std::span<const std::string> masks, const PassContext& context) {
  constexpr size_t shown = 3;
  if (masks.empty()) return;
  context.settings.onDiagnostic(
      {Severity::Note, "",
       concat(counted(masks.size(), "mask"), masks.size() == 1 ? " is" : " are",
              " clamped to a magnitude of ", static_cast<float>(maskLimitOf(flow.to)), ": ",
              join(masks.first(std::min(shown, masks.size()))), masks.size() > shown ? ", ..." : "")});
}

void noteOverridable(const Flow& flow, const PassContext& context) {
  const auto count = llvm::count_if(flow.model.graph().inputs(), [&](const Value* input) {
    return input->initializer() && !input->constant() && input->initializer()->elementType() == flow.from;
  });
  if (count == 0) return;
  context.settings.onDiagnostic({Severity::Note, "",
                                 concat(nameOf(flow.from), " is also kept by ", counted(count, "initializer"),
                                        " that a caller may override; --retype-io converts such inputs")});
}

void warnOfRisks(const Flow& flow, std::span<Value* const> large, const PassContext& context) {
  std::vector<const Node*> forced;
  for (const Unit& unit : flow.units)
    if (unit.isAtRisk) forced.push_back(unit.node);
  if (!forced.empty())
    context.warn("", concat("the target wants ", nameOf(flow.to),
                            " where it may overflow or lose digits: ", describe(forced)));
  for (const Value* value : large)
    for (const Use& use : value->uses())
      if (const Node* cast = use.user(); cast && cast->is(Op::Cast) && cast->output() &&
                                         cast->output()->isGraphOutput() &&
                                         cast->intAttribute("to") == static_cast<int>(flow.to))
        context.warn("", concat("output ", quote(cast->output()->name()), " may overflow ", nameOf(flow.to)));
}

} // namespace

void summarize(const Flow& flow, const Findings& findings, const PassContext& context) {
  if (!context.logs(LogLevel::Warning)) return;
  noteKept(flow, context);
  noteOverridable(flow, context);
  noteClamped(flow, findings.clampedMasks, context);
  warnOfRisks(flow, findings.large, context);
}

} // namespace graft::precision
