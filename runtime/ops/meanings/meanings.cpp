#include "runtime/ops/meanings/family.h"
#include "runtime/schema/parameters.h"
#include "runtime/schema/traits.h"

namespace graft::ops {
namespace {

/// A meaning is written for the newest version. It serves an older one that says the same with the same
/// names.
bool isLikeNewest(const OpSchema& schema) {
  const OpSchema& newest = schemaVersions(schema.op).back();
  for (ParameterIndex parameter = schema.inputs.size(); parameter < parameterCount(schema); ++parameter)
    if (!findParameter(newest, parameterName(schema, parameter))) return false;
  return meaningSince(schema.op, schema.sinceVersion) == meaningSince(schema.op, newest.sinceVersion);
}

} // namespace

Meaning meaningOf(const OpSchema& schema) {
  using namespace meanings;
  static const auto table = [] {
    llvm::DenseMap<const OpSchema*, Meaning> all;
    for (const auto family : {elementwiseRows, conversionRows, layoutRows, slicingRows, indexingRows,
                              sequenceRows, reductionRows, productRows, attentionRows})
      for (const Row& row : family())
        for (const OpSchema& version : schemaVersions(row.op))
          if (isLikeNewest(version)) all[&version] = row.meaning;
    return all;
  }();
  return table.lookup(&schema);
}

} // namespace graft::ops
