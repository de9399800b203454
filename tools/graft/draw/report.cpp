#include "tools/graft/draw/report.h"

#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

namespace graft::draw {
namespace {

constexpr size_t mostSamples = 30;

constexpr std::string_view style = R"(
body { font: 14px/1.4 system-ui, sans-serif; color: #1d2430; margin: 24px auto; max-width: 1360px; padding: 0 24px }
h1 { font-size: 22px; overflow-wrap: anywhere } h2 { font-size: 16px; margin: 24px 0 8px } h3 { font-size: 14px; margin: 0 0 8px }
.figures, .columns, .samples { display: flex; flex-wrap: wrap; gap: 12px 40px; align-items: flex-start }
.figures b { display: block; font-size: 28px } .figures, th, small, figcaption { color: #5d6878; font-weight: normal }
.figures b { color: #1d2430 } .columns > section { flex: 1 }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
td, th { padding: 1px 6px; text-align: right; white-space: nowrap; border-bottom: 1px solid #eceff3 }
td:first-child, th:first-child { text-align: left; padding-left: 0 } td:last-child { width: 90px; min-width: 90px }
i { display: block; height: 6px; background: #5b7db1 } i.before { background: #d5dbe5 }
.samples { gap: 16px } article { border: 1px solid #dfe4ec; border-radius: 8px; padding: 12px; max-width: 100%; overflow-x: auto }
article div { display: flex; gap: 16px } figure { margin: 0; min-width: 0 } svg { max-width: 100%; height: auto } figcaption { font-size: 12px }
)";

std::string escaped(std::string_view text) {
  std::string html;
  llvm::raw_string_ostream stream(html);
  llvm::printHTMLEscaped(printable(text), stream);
  return html;
}

std::string bar(double value, double largest, std::string_view kind = "after") {
  return concat("<i class=", kind,
                " style=\"width:", static_cast<int>(largest > 0 ? 100 * value / largest : 0), "%\"></i>");
}

template <class... Cells>
std::string row(const Cells&... cells) {
  return concat("<tr>", concat("<td>", cells)..., '\n');
}

std::string section(std::string_view title, std::string_view header, const std::string& rows) {
  return concat("<section><h2>", title, "</h2><table><tr>", header, "<th>\n", rows, "</table></section>\n");
}

std::string operatorSection(std::vector<cli::OperatorChange> changes) {
  const auto size = [](const cli::OperatorChange& change) { return std::max(change.before, change.after); };
  std::ranges::stable_sort(changes, std::greater(), size);
  const auto show = [&](const cli::OperatorChange& change) {
    const auto largest = static_cast<double>(size(changes.front()));
    return row(escaped(change.name), change.before, change.after,
               bar(change.before, largest, "before") + bar(change.after, largest));
  };
  return section("Operators", "<th>operator<th>before<th>after", join(changes, "", show));
}

std::string passSection(const std::vector<PassStatistics>& passes) {
  const auto show = [&](const PassStatistics& pass) {
    const double longest = std::ranges::max(passes, {}, &PassStatistics::seconds).seconds;
    return row(escaped(pass.pass), pass.runs, pass.changes, cli::milliseconds(pass.seconds),
               bar(pass.seconds, longest));
  };
  return section("Passes", "<th>pass<th>runs<th>changes<th>ms", join(passes, "", show));
}

std::string nameOf(const RuleStatistics& rule) { return concat(rule.set, '.', rule.rule); }

std::string ruleSection(const std::vector<RuleStatistics>& fired) {
  const auto show = [&](const RuleStatistics& rule) {
    return row(escaped(nameOf(rule)), rule.hits, bar(rule.hits, fired.front().hits));
  };
  return section("Rules", "<th>rule<th>hits", join(fired, "", show));
}

Result<std::string> sampleSection(const std::vector<RuleStatistics>& fired, const Samples& samples) {
  std::vector<const RuleStatistics*> rules;
  std::vector<Picture> pictures;
  for (const RuleStatistics& rule : fired) {
    const auto sample = samples.find(nameOf(rule));
    if (sample == samples.end() || rules.size() == mostSamples) continue;
    rules.push_back(&rule);
    pictures.insert(pictures.end(), {sample->second.before, sample->second.after});
  }
  GRAFT_ASSIGN(const std::vector<std::string> svg, renderSvg(pictures));
  std::string html = rules.empty() ? "" : "<h2>Sample rewrites</h2>\n";
  html += "<div class=samples>\n";
  for (size_t index = 0; index < rules.size(); ++index)
    html += concat(
        "<article><h3>", escaped(nameOf(*rules[index])), " <small>", counted(rules[index]->hits, "hit"),
        "</small></h3><div><figure><figcaption>before</figcaption>", svg[2 * index],
        "</figure><figure><figcaption>after</figcaption>", svg[2 * index + 1], "</figure></div></article>\n");
  return html + "</div>\n";
}

} // namespace

Result<std::string> renderReport(const Report& report) {
  std::vector<RuleStatistics> fired = report.statistics.rules;
  std::erase_if(fired, [](const RuleStatistics& rule) { return rule.hits == 0; });
  std::ranges::stable_sort(fired, std::greater(), &RuleStatistics::hits);
  GRAFT_ASSIGN(const std::string samples, sampleSection(fired, report.samples));

  const std::vector<cli::OperatorChange> changes = cli::compareCounts(report.before, report.after);
  const cli::OperatorChange total = cli::totalOf(changes);
  double seconds = 0;
  for (const PassStatistics& pass : report.statistics.passes)
    seconds += pass.seconds;
  const std::string title = escaped(report.title);
  return concat("<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport "
                "content=\"width=device-width\">\n<title>",
                title, "</title>\n<style>", style, "</style>\n<h1>", title,
                "</h1>\n<div class=figures><div><b>", total.before, " → ", total.after,
                "</b>nodes, Constants included</div><div><b>", report.statistics.rewrites, "</b>rewrites by ",
                counted(fired.size(), "rule"), "</div><div><b>", cli::milliseconds(seconds),
                " ms</b>in passes</div></div>\n", "<div class=columns>\n", operatorSection(changes),
                passSection(report.statistics.passes), ruleSection(fired), "</div>\n", samples);
}

} // namespace graft::draw
