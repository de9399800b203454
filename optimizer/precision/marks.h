// Sets of values, and those that several analyses need.
#pragma once

#include "optimizer/precision/flow.h"
#include "runtime/ir/side_table.h"

namespace graft::precision {

class Marks {
public:
  bool has(const Value& value) const { return table_.lookup(value) != 0; }
  bool hasOperandOf(const Unit& unit) const;
  bool hasResultOf(const Unit& unit) const;

  /// Each returns whether that is news.
  bool add(const Value& value) { return std::exchange(table_[value], 1) == 0; }
  bool addResultsOf(const Unit& unit);

private:
  ValueTable<uint8_t> table_;
};

/// What has been through a layer. The rest comes from the inputs, sizes and small constants alone.
Marks findActivations(const Flow& flow);

/// The operands of the units that `isSink` holds for, and all that they are computed from, short of
/// activations.
Marks findSourcesOf(const Flow& flow, const Marks& activations, FunctionRef<bool(const Unit&)> isSink);

} // namespace graft::precision
