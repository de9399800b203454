#include "graft/shape_inference.h"
#include "graft/traversal.h"
#include "runtime/support/text.h"
#include "tools/graft/model_command.h"

#include <llvm/Support/JSON.h>
#include <llvm/Support/raw_ostream.h>

namespace graft::cli {
namespace {

struct Flags {
  std::vector<std::string> inputShapes, dims;
  std::string eventFormat;
  bool useValueInfo = false;
};

void printEvents(std::span<const ShapeEvent> events, llvm::raw_ostream& out) {
  for (const ShapeEvent& event : events) {
    const std::string place =
        concat(event.node, " (", event.op, ")", event.scope.empty() ? "" : " in ", event.scope);
    const std::string subject = event.value.empty() ? "" : event.value + ": ";
    out << printable(concat(place, ": ", nameOf(event.kind), " ", subject, event.detail)) << '\n';
  }
}

void printEventsAsJson(std::span<const ShapeEvent> events, llvm::raw_ostream& out) {
  llvm::json::OStream json(out, 2);
  const auto field = [&](const char* key, std::string_view text) {
    json.attribute(key, llvm::json::isUTF8(text) ? std::string(text) : printable(text));
  };
  json.array([&] {
    for (const ShapeEvent& event : events)
      json.object([&] {
        field("kind", nameOf(event.kind));
        field("node", event.node);
        field("op", event.op);
        field("scope", event.scope);
        field("value", event.value);
        field("detail", event.detail);
      });
  });
  out << '\n';
}

void printTable(const Graph& graph, llvm::raw_ostream& out) {
  struct Row {
    std::string value, op, type;
  };
  std::vector<Row> rows;
  size_t valueWidth = 0, opWidth = 0;
  const auto add = [&](const Value& value, const std::string& op) {
    const Row& row = rows.emplace_back(
        Row{printable(value.name()), printable(op), value.type() ? printable(value.type()->str()) : "?"});
    valueWidth = std::max(valueWidth, row.value.size());
    opWidth = std::max(opWidth, row.op.size());
  };
  for (const Value* input : graph.inputs())
    if (!input->constant()) add(*input, "input");
  for (const Node& node : graph.nodes())
    for (const Value* output : node.outputs())
      if (output && !output->constant()) add(*output, node.operatorName().str());

  if (graph.parent()) out << '\n' << graph.place() << ":\n";
  for (const Row& row : rows) {
    (out << row.value).indent(valueWidth - row.value.size() + 2);
    (out << row.op).indent(opWidth - row.op.size() + 2) << row.type << '\n';
  }
}

void printResults(const Model& model, std::span<const ShapeEvent> events, const Flags& flags,
                  const std::string& output) {
  llvm::raw_ostream& out = output == "-" ? llvm::errs() : llvm::outs();
  if (flags.eventFormat == "json") {
    printEventsAsJson(events, out);
  } else if (!flags.eventFormat.empty()) {
    printEvents(events, out);
  } else if (output.empty()) {
    for (const Graph* graph : allGraphs(model))
      if (!graph->function()) printTable(*graph, out);
  }
  out.flush();
}

} // namespace

void defineShapes(Command& command) {
  command.describe("Infer every tensor's shape, as an expression over the inputs' dims",
                   "graft shapes model.onnx\n"
                   "graft shapes model.onnx -o annotated.onnx\n"
                   "graft shapes model.onnx --dim batch=1 --events=json");
  ModelCommand& modelCommand = ModelCommand::addTo(command);
  modelCommand.printsModel = false;
  auto& flags = command.own<Flags>();
  command.option("--input-shape", "x=1,3,224,224", flags.inputShapes, "Give an input these sizes or names");
  command.option("--dim", "batch=1", flags.dims, "Give a named dim this size or name on every input");
  command.flag("--trust-dim-names", modelCommand.driver.options.settings.trustDimNames,
               "Believe an input dim's name that is a formula, such as 'past + 1'");
  command.flag("--use-value-info", flags.useValueInfo, "Let value_info name the dims that cannot be derived");
  command.formatFlag("--events", flags.eventFormat,
                     "Print what was inferred at each node, instead of the table");

  auto& events = command.own<std::vector<ShapeEvent>>();
  modelCommand.onResult = [&](const Model& model, const Statistics&) {
    printResults(model, events, flags, modelCommand.output);
    return Status();
  };
  command.onRun([&] {
    InferenceOptions options{.useValueInfo = flags.useValueInfo, .onWarning = print};
    if (!flags.eventFormat.empty())
      options.onEvent = [&](const ShapeEvent& event) { events.push_back(event); };
    return modelCommand.run([&](std::unique_ptr<Model>& model, PassContext& context) {
      GRAFT_TRY(specializeInputs(*model, flags.inputShapes, flags.dims, context.settings));
      inferShapes(*model, options);
      return Status();
    });
  });
}

} // namespace graft::cli
