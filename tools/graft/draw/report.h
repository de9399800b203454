#pragma once

#include "tools/graft/draw/samples.h"
#include "tools/graft/summary.h"

namespace graft::draw {

struct Report {
  std::string title;
  const cli::OperatorCounts &before, &after;
  const Statistics& statistics;
  const Samples& samples;
};

/// One page that loads nothing and runs no script.
Result<std::string> renderReport(const Report& report);

} // namespace graft::draw
