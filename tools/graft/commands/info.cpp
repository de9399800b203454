#include "optimizer/driver/info.h"

#include "runtime/support/text.h"
#include "tools/graft/model_command.h"
#include "tools/graft/summary.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cstdio>

namespace graft::cli {
namespace {

using driver::ModelInfo;

constexpr size_t maxNodesShown = 5;

struct Flags {
  std::string input;
  driver::Driver driver;
  bool isJson = false, isBinary = false;
};

std::string overview(const ModelInfo& info) {
  const auto showOpset = [](const OpsetImport& opset) {
    return concat(opset.domain.empty() ? "ai.onnx" : printable(opset.domain), ' ', opset.version);
  };
  std::vector<Row> rows{{"file size", showBytes(info.fileBytes.value_or(0))},
                        {"IR version", concat(info.irVersion)},
                        {"opsets", join(info.opsets, ", ", showOpset)},
                        {"nodes", concat(info.nodes)},
                        {"parameters", showCount(static_cast<int64_t>(info.weights.parameters))},
                        {"multiply-adds", show(info.multiplyAdds)}};
  if (!info.producer.empty()) rows.insert(rows.begin() + 1, {"producer", printable(info.producer)});
  return layOut(rows, /*textColumns=*/2);
}

std::string portTable(const char* heading, std::span<const ModelInfo::Port> ports) {
  std::vector<Row> rows{{heading, "type", ""}};
  for (const ModelInfo::Port& port : ports)
    rows.push_back({printable(port.name), port.declared.str(),
                    port.inferred     ? "inferred: " + port.inferred->str()
                    : port.hasDefault ? "has a default"
                                      : ""});
  return layOut(rows, /*textColumns=*/3);
}

std::string operatorCounts(const ModelInfo& info) {
  std::vector<std::pair<std::string, int64_t>> counts(info.operators.begin(), info.operators.end());
  std::ranges::stable_sort(counts, std::greater(), [](const auto& entry) { return entry.second; });
  std::vector<Row> rows{{"operator", "nodes"}};
  for (const auto& [name, count] : counts)
    rows.push_back({printable(name), concat(count)});
  return layOut(rows);
}

std::string weightTables(const ModelInfo& info) {
  std::vector<Row> types{{"type", "tensors", "parameters", "size"}},
      largest{{"largest tensor", "type", "size"}};
  for (const auto& [type, sum] : info.weightsByType)
    types.push_back({std::string(type), concat(sum.tensors), concat(sum.parameters), showBytes(sum.bytes)});
  for (const ModelInfo::Tensor& tensor : info.largestTensors)
    largest.push_back({printable(tensor.name), tensor.type.str(), showBytes(tensor.bytes)});
  return concat(layOut(types), '\n', layOut(largest, /*textColumns=*/2));
}

std::string verdict(const ModelInfo& info, const ModelInfo::Legality& legality) {
  size_t count = 0;
  std::string details;
  for (const auto& [cause, line, places] : legality.illegal) {
    count += places.size();
    const size_t shown = std::min(places.size(), maxNodesShown);
    details += concat("  ", printable(cause), ": ", join(std::span(places).first(shown)),
                      shown < places.size() ? concat(" and ", places.size() - shown, " more") : "", '\n',
                      line.empty() ? "" : concat("    ", line, '\n'));
  }
  const std::string target = "target " + quote(legality.target);
  for (const auto& [domain, version] : info.opsets)
    if (domain.empty() && version != legality.opset)
      details += concat(target, " needs opset ", legality.opset, ", not ", version, '\n');
  return concat(target, count == 0 ? " takes every node" : " does not take " + counted(count, "node"), '\n',
                details);
}

std::string toText(const ModelInfo& info) {
  std::vector<std::string> sections{overview(info), portTable("input", info.inputs),
                                    portTable("output", info.outputs), operatorCounts(info)};
  if (info.weights.tensors != 0) sections.push_back(weightTables(info));
  if (info.legality) sections.push_back(verdict(info, *info.legality));
  return join(sections, "\n");
}

Status printInfo(Flags& flags) {
  GRAFT_TRY(flags.driver.load());
  GRAFT_ASSIGN(const std::unique_ptr<Model> model, readModel(flags.input, flags.isBinary));
  GRAFT_ASSIGN(const ModelInfo info, driver::describe(*model, flags.driver, flags.driver.options.settings));
  const std::string text = flags.isJson ? toJson(info) : toText(info);
  std::fwrite(text.data(), 1, text.size(), stdout);
  return {};
}

} // namespace

void defineInfo(Command& command) {
  command.describe("Describe a model, without reading its weights",
                   "graft info model.onnx\n"
                   "graft info model.onnx --dim batch=1,seq=128 --json\n"
                   "graft info model.onnx --target npu.rules");
  auto& flags = command.own<Flags>();
  driver::Options& options = flags.driver.options;
  command.positional("MODEL", flags.input, "The model: .onnx, .onnxtxt, or - for standard input");
  command.flag("--json", flags.isJson, "Print JSON");
  command.flag("--binary", flags.isBinary, "Standard input holds a binary model, and not text");
  command.option("--target", "NAME|FILE", options.target.name,
                 "List the nodes that this backend does not take");
  command.option("--without", "OP,...", commaList(options.target.without), "List these operators' nodes too");
  const std::string_view shared[] = {"--rules", "--input-shape", "--dim", "--trust-dim-names"};
  for (const driver::Setting& setting : driver::settingsOf(options))
    if (llvm::is_contained(shared, setting.flag))
      command.option(setting.flag, setting.placeholder, setting.field, setting.help);
  command.settings(options, {Group::Loading});
  command.onRun([&flags] { return exitWith(printInfo(flags)); });
}

} // namespace graft::cli
