#include "tools/graft/summary.h"

#include "graft/traversal.h"
#include "runtime/support/text.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/JSON.h>

#include <cstdio>

namespace graft::cli {
namespace {

using Row = std::vector<std::string>;

/// The first column is set to the left, the others to the right.
std::string layOut(const std::vector<Row>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const Row& row : rows)
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  std::string text;
  for (const Row& row : rows) {
    std::string line = row[0] + std::string(widths[0] - row[0].size(), ' ');
    for (size_t column = 1; column < row.size(); ++column)
      line += std::string(widths[column] - row[column].size() + 2, ' ') + row[column];
    text += llvm::StringRef(line).rtrim().str() + '\n';
  }
  return text;
}

Row countRow(const std::string& label, int64_t before, int64_t after) {
  return {label, concat(before), concat(after),
          before == after ? "" : concat(after > before ? "+" : "", after - before)};
}

std::string milliseconds(double seconds) {
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.2f", seconds * 1000);
  return digits;
}

} // namespace

OperatorCounts countOperators(const Model& model) {
  llvm::DenseMap<const OperatorName*, int64_t> byName;
  walk(model, [&](Node& node) { ++byName[&node.operatorName()]; });
  OperatorCounts counts;
  for (const auto& [name, count] : byName)
    counts[name->str()] += count;
  return counts;
}

std::string operatorTable(const OperatorCounts& before, const OperatorCounts& after) {
  std::map<std::string, std::pair<int64_t, int64_t>> both;
  for (const auto& [name, count] : before)
    both[name].first = count;
  for (const auto& [name, count] : after)
    both[name].second = count;

  std::vector<Row> rows{{"operator", "before", "after", "change"}};
  int64_t totalBefore = 0, totalAfter = 0;
  for (const auto& [name, counts] : both) {
    rows.push_back(countRow(name, counts.first, counts.second));
    totalBefore += counts.first;
    totalAfter += counts.second;
  }
  rows.push_back(countRow("total", totalBefore, totalAfter));
  return layOut(rows);
}

std::string statisticsTable(const Statistics& statistics) {
  std::vector<Row> passes{{"pass", "runs", "changes", "ms"}}, rules{{"rule", "tries", "hits", "ms"}};
  for (const PassStatistics& pass : statistics.passes)
    passes.push_back({pass.pass, concat(pass.runs), concat(pass.changes), milliseconds(pass.seconds)});
  for (const RuleStatistics& rule : statistics.rules)
    if (rule.tries > 0 || rule.hits > 0)
      rules.push_back({concat(rule.set, '.', rule.rule), concat(rule.tries), concat(rule.hits),
                       milliseconds(rule.seconds)});
  return concat('\n', layOut(passes), rules.size() > 1 ? '\n' + layOut(rules) : "");
}

std::string statisticsJson(const Statistics& statistics) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream json(stream, /*IndentSize=*/2);
  json.object([&] {
    json.attributeArray("passes", [&] {
      for (const PassStatistics& pass : statistics.passes)
        json.object([&] {
          json.attribute("pass", printable(pass.pass));
          json.attribute("runs", pass.runs);
          json.attribute("changes", pass.changes);
          json.attribute("seconds", pass.seconds);
        });
    });
    json.attributeArray("rules", [&] {
      for (const RuleStatistics& rule : statistics.rules)
        json.object([&] {
          json.attribute("set", printable(rule.set));
          json.attribute("rule", printable(rule.rule));
          json.attribute("tries", rule.tries);
          json.attribute("hits", rule.hits);
          json.attribute("seconds", rule.seconds);
        });
    });
    json.attribute("rewrites", statistics.rewrites);
  });
  return text + '\n';
}

} // namespace graft::cli
