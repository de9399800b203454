// What a run did, for standard error.
#pragma once

#include "graft/model.h"
#include "graft/pass_context.h"

#include <map>

namespace graft::cli {

/// Nodes in every scope, by operator.
using OperatorCounts = std::map<std::string, int64_t>;

OperatorCounts countOperators(const Model& model);

struct OperatorChange {
  std::string name;
  int64_t before = 0, after = 0;
};

/// By name.
std::vector<OperatorChange> compareCounts(const OperatorCounts& before, const OperatorCounts& after);
OperatorChange totalOf(std::span<const OperatorChange> changes);

/// To two decimals.
std::string milliseconds(double seconds);

std::string operatorTable(const OperatorCounts& before, const OperatorCounts& after);
std::string statisticsTable(const Statistics& statistics);
std::string statisticsJson(const Statistics& statistics);

} // namespace graft::cli
