#include "compiler/interpret/load.h"
#include "compiler/library/standard_library.h"
#include "graft/traversal.h"
#include "runtime/support/text.h"
#include "tools/graft/draw/model_picture.h"
#include "tools/graft/draw/rule_picture.h"
#include "tools/graft/model_command.h"
#include "tools/graft/output.h"

#include <algorithm>

namespace graft::cli {
namespace {

struct DrawFlags {
  std::string input, output, rule, around;
  std::optional<uint64_t> depth;
  std::vector<std::string> importPaths;
};

Result<draw::Picture> pictureOfRule(const DrawFlags& flags) {
  const sema::Loaded loaded = sema::loadFile(flags.input, {flags.importPaths, library::standardSources()});
  std::ranges::for_each(loaded.diagnostics, print);
  if (!loaded.program) return failure(flags.input, "cannot draw rules that have errors");
  std::vector<std::string_view> names;
  const sema::Rule* chosen = nullptr;
  for (const sema::RuleSet& set : loaded.program->sets) {
    for (const sema::Rule& rule : set.rules) {
      if (!chosen && (flags.rule.empty() || flags.rule == rule.name)) chosen = &rule;
      if (names.empty() || names.back() != rule.name) names.push_back(rule.name);
    }
  }
  if (flags.rule.empty() && names.size() != 1)
    return failure(flags.input,
                   concat("has ", counted(names.size(), "rule"), "; choose one with --rule: ", join(names)));
  if (!chosen)
    return failure(flags.input, concat("has no rule ", quote(flags.rule), didYouMean(flags.rule, names)));
  return draw::drawRule(*chosen);
}

Result<draw::Picture> pictureOfModel(const DrawFlags& flags) {
  GRAFT_ASSIGN(const std::unique_ptr<Model> model, readModel(flags.input));
  std::vector<std::string_view> names;
  for (Graph* graph : allGraphs(*model)) {
    std::vector<Value*> values = graph->initializers();
    values.insert(values.end(), graph->inputs().begin(), graph->inputs().end());
    for (const Node& node : graph->nodes())
      values.insert(values.end(), node.outputs().begin(), node.outputs().end());
    std::erase(values, nullptr);
    for (const Value* value : values) {
      if (value->name() == flags.around)
        return draw::drawAround(*value, std::min<uint64_t>(flags.depth.value_or(3), 1000));
      names.push_back(value->name());
    }
  }
  return failure(flags.input, concat("has no value ", quote(flags.around), didYouMean(flags.around, names)));
}

Status drawAndWrite(const DrawFlags& flags, bool isRules) {
  GRAFT_ASSIGN(const draw::Picture picture, isRules ? pictureOfRule(flags) : pictureOfModel(flags));
  if (!flags.output.ends_with(".svg")) return writeText(flags.output, picture.dot());
  GRAFT_ASSIGN(const std::vector<std::string> svg, draw::renderSvg({&picture, 1}));
  return writeText(flags.output, svg.front());
}

} // namespace

void defineDraw(Command& command) {
  command.describe("Draw a rule, or a model around one value",
                   "graft draw my.rules --rule fuse_gate -o rule.svg\n"
                   "graft draw model.onnx --around logits --depth 4 -o piece.svg");
  auto& flags = command.own<DrawFlags>();
  flags.output = "-";
  command.positional("IN", flags.input, "A .rules file or a model");
  command.option("-o,--output", "OUT", flags.output,
                 "A .svg or .dot file; without it, DOT goes to standard output");
  command.option("--rule", "NAME", flags.rule, "The rule, if the file has several");
  command.option("-I", "DIR", flags.importPaths, "Look for imported .rules files here too");
  command.option("--around", "VALUE", flags.around, "The value in the middle of the picture");
  command.option("--depth", "N", flags.depth, "How many nodes to go before and after it (default 3)");
  command.onRun([&flags] {
    const bool isRules = flags.input.ends_with(".rules");
    if (!isRules && flags.around.empty())
      return badUsage("a model is drawn around one of its values: --around VALUE");
    if (flags.output != "-" && !flags.output.ends_with(".svg") && !flags.output.ends_with(".dot"))
      return badUsage(concat("-o needs a name that ends in .svg or .dot, not ", quote(flags.output)));
    return exitWith(drawAndWrite(flags, isRules));
  });
}

} // namespace graft::cli
