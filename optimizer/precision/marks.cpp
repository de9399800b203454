#include "optimizer/precision/marks.h"

#include "optimizer/precision/operators.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::precision {

bool Marks::hasOperandOf(const Unit& unit) const {
  return llvm::any_of(unit.operands, [&](const Operand& operand) { return has(*operand.value); });
}

bool Marks::hasResultOf(const Unit& unit) const {
  return llvm::any_of(unit.results, [&](const Value* result) { return has(*result); });
}

bool Marks::addResultsOf(const Unit& unit) {
  return llvm::count_if(unit.results, [&](const Value* result) { return add(*result); }) != 0;
}

Marks findActivations(const Flow& flow) {
  Marks activations;
  untilStable(flow.units, [&](const Unit& unit) {
    const bool isSource = isLayer(unit) || unit.kept == Reason::Quantized;
    return (isSource || activations.hasOperandOf(unit)) && activations.addResultsOf(unit);
  });
  return activations;
}

Marks findSourcesOf(const Flow& flow, const Marks& activations, FunctionRef<bool(const Unit&)> isSink) {
  Marks sources;
  untilStable(llvm::reverse(flow.units), [&](const Unit& unit) {
    if (!isSink(unit) && !sources.hasResultOf(unit)) return false;
    const auto isNews = [&](const Operand& operand) {
      return !activations.has(*operand.value) && sources.add(*operand.value);
    };
    return llvm::count_if(unit.operands, isNews) != 0;
  });
  return sources;
}

} // namespace graft::precision
