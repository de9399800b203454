#include "runtime/ops/record.h"

#include <array>

namespace graft::ops {

// The build lists the function that each family's file defines: `Records unaryRecords()`.
#define GRAFT_FAMILY(function) Records function();
#include "families.inc"
#undef GRAFT_FAMILY

const Record& recordOf(Op op) {
  static const auto table = [] {
    std::array<Record, opCount> records;
#define GRAFT_FAMILY(function)                                                                               \
  for (const Record& record : function())                                                                    \
    records[static_cast<size_t>(record.op)] = record;
#include "families.inc"
    return records;
  }();
  return table[static_cast<size_t>(op)];
}

} // namespace graft::ops
