// What a run did, for standard error.
#pragma once

#include "optimizer/driver/info.h"

namespace graft::cli {

using driver::countOperators;
using driver::OperatorCounts;

using Row = std::vector<std::string>;

/// The first `textColumns` are set to the left, the others to the right.
std::string layOut(const std::vector<Row>& rows, size_t textColumns = 1);

struct OperatorChange {
  std::string name;
  int64_t before = 0, after = 0;
};

/// By name.
std::vector<OperatorChange> compareCounts(const OperatorCounts& before, const OperatorCounts& after);
OperatorChange totalOf(std::span<const OperatorChange> changes);

/// To two decimals.
std::string milliseconds(double seconds);
/// "512 B", "90.4 MB".
std::string showBytes(uint64_t bytes);
/// "512", "22713216 (22.7 M)".
std::string showCount(int64_t count);
std::string show(const driver::MultiplyAdds& count);

std::string operatorTable(const OperatorCounts& before, const OperatorCounts& after);
/// The lines below that table. The file's is left out unless both sizes are known.
std::string costTable(std::optional<uint64_t> bytesBefore, std::optional<uint64_t> bytesAfter,
                      const driver::MultiplyAdds& before, const driver::MultiplyAdds& after);
std::string statisticsTable(const Statistics& statistics);
std::string statisticsJson(const Statistics& statistics);

} // namespace graft::cli
