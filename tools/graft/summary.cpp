#include "tools/graft/summary.h"

#include "runtime/support/text.h"

#include <llvm/Support/JSON.h>

#include <cstdio>

namespace graft::cli {
namespace {

/// To three digits, with a prefix for the power of 1,000: "22.7 M".
std::string rounded(double number) {
  const char* prefix = "kMGTPE";
  number /= 1000;
  while (number >= 999.5) {
    number /= 1000;
    ++prefix;
  }
  char text[32];
  std::snprintf(text, sizeof text, "%.*f %c", number < 9.995 ? 2 : number < 99.95 ? 1 : 0, number, *prefix);
  return text;
}

Row rowOf(const OperatorChange& change) {
  const int64_t difference = change.after - change.before;
  return {change.name, concat(change.before), concat(change.after),
          difference == 0 ? "" : concat(difference > 0 ? "+" : "", difference)};
}

} // namespace

std::string milliseconds(double seconds) {
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.2f", seconds * 1000);
  return digits;
}

std::string showBytes(uint64_t bytes) {
  return bytes < 1000 ? concat(bytes, " B") : rounded(static_cast<double>(bytes)) + 'B';
}

std::string showCount(int64_t count) {
  return count < 1'000'000 ? concat(count) : concat(count, " (", rounded(static_cast<double>(count)), ')');
}

std::string show(const driver::MultiplyAdds& count) {
  return concat(count.number ? showCount(*count.number) : printable(count.formula),
                count.uncountedNodes == 0
                    ? ""
                    : concat(", with ", counted(count.uncountedNodes, "node"), " not counted"));
}

std::string layOut(const std::vector<Row>& rows, size_t textColumns) {
  std::vector<size_t> widths(rows.front().size());
  for (const Row& row : rows)
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  std::string text;
  for (const Row& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - row[column].size(), ' ');
      line += concat(column < textColumns ? row[column] + padding : padding + row[column], "  ");
    }
    text += llvm::StringRef(line).rtrim().str() + '\n';
  }
  return text;
}

std::vector<OperatorChange> compareCounts(const OperatorCounts& before, const OperatorCounts& after) {
  OperatorCounts names = before;
  names.insert(after.begin(), after.end());
  std::vector<OperatorChange> changes;
  for (const auto& [name, count] : names)
    changes.push_back({name, before.contains(name) ? count : 0, after.contains(name) ? after.at(name) : 0});
  return changes;
}

OperatorChange totalOf(std::span<const OperatorChange> changes) {
  OperatorChange total{"total"};
  for (const OperatorChange& change : changes) {
    total.before += change.before;
    total.after += change.after;
  }
  return total;
}

std::string operatorTable(const OperatorCounts& before, const OperatorCounts& after) {
  const std::vector<OperatorChange> changes = compareCounts(before, after);
  std::vector<Row> rows{{"operator", "before", "after", "change"}};
  for (const OperatorChange& change : changes)
    rows.push_back(rowOf(change));
  rows.push_back(rowOf(totalOf(changes)));
  return layOut(rows);
}

std::string costTable(std::optional<uint64_t> bytesBefore, std::optional<uint64_t> bytesAfter,
                      const driver::MultiplyAdds& before, const driver::MultiplyAdds& after) {
  std::vector<Row> rows;
  if (bytesBefore && bytesAfter)
    rows.push_back({"file size", concat(showBytes(*bytesBefore), " -> ", showBytes(*bytesAfter))});
  rows.push_back({"multiply-adds", before == after ? show(before) + ", unchanged"
                                                   : concat(show(before), " -> ", show(after))});
  return '\n' + layOut(rows, /*textColumns=*/2);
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
