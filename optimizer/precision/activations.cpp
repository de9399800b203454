#include "optimizer/precision/activations.h"

#include "graft/clone.h"
#include "graft/traversal.h"
#include "optimizer/precision/constants.h"
#include "runtime/ort/sandbox.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

#include <cstring>

namespace graft::precision {
namespace {

constexpr double notComputed = -1;

/// In an order that a clone shares.
std::vector<Value*> inputsAndResultsOf(const Model& model) {
  std::vector<Value*> values;
  for (const Graph* graph : allGraphs(model)) {
    llvm::append_range(values, graph->inputs());
    for (const Node& node : graph->nodes())
      llvm::copy_if(node.outputs(), std::back_inserter(values), std::identity());
  }
  return values;
}

/// The users read the tap's result, so that the runtime cannot put the tap off and hold the tensor meanwhile.
void tap(Value& value, int64_t tag) {
  Graph& graph = value.graph();
  const Builder place = value.producer()    ? Builder::after(*value.producer())
                        : graph.firstNode() ? Builder::before(*graph.firstNode())
                                            : Builder::atEnd(graph);
  Value& tapped = ort::insertTap(place, value, tag);
  for (Use& use : value.uses())
    if (use.user() && use.user() != tapped.producer()) use.set(&tapped);
}

Status convertToInputTypes(Feed& feed, const Graph& graph) {
  for (auto& [name, datum] : feed) {
    const auto input = std::ranges::find(graph.inputs(), name, &Value::name);
    if (input == graph.inputs().end() || !(*input)->type() || datum.kind != Datum::Kind::Tensor) continue;
    const ElementType given = datum.tensor().elementType(), wanted = (*input)->type()->elementType;
    if (given == wanted || !((isFloat(given) && isFloat(wanted)) || (isInteger(given) && isInteger(wanted))))
      continue;
    GRAFT_ASSIGN(datum, converted(datum.tensor(), wanted));
  }
  return {};
}

/// The first byte tells a message from the peaks.
std::string runWithTaps(const Model& tapped, std::span<const Feed> feeds, size_t tagCount) {
  std::vector<double> peaks(tagCount, notComputed);
  const ort::Session session(tapped, [&](int64_t tag, const Tensor& tensor) {
    peaks[tag] = std::max(peaks[tag], largestIn(tensor));
    return tensor;
  });
  for (const Feed& feed : feeds)
    if (const ort::Run run = ort::Sandbox::run(session, feed); !run) return concat('!', run.message);
  return concat('=',
                std::string_view(reinterpret_cast<const char*>(peaks.data()), tagCount * sizeof(double)));
}

} // namespace

Result<Peaks> measureActivations(const Model& model, std::span<Value* const> values,
                                 std::vector<Feed> feeds) {
  GRAFT_TRY(ort::availability());
  for (Feed& feed : feeds)
    GRAFT_TRY(convertToInputTypes(feed, model.graph()));
  GRAFT_ASSIGN(const std::unique_ptr<Model> copy, clone(model));
  const std::vector<Value*> originals = inputsAndResultsOf(model), copies = inputsAndResultsOf(*copy);
  ValueTable<uint8_t> isWanted;
  for (const Value* value : values)
    isWanted[*value] = true;
  for (const auto [tag, original, counterpart] : llvm::enumerate(originals, copies))
    if (isWanted.lookup(*original)) tap(*counterpart, static_cast<int64_t>(tag));

  Result<std::string> answer = std::string();
  const auto job = [&](size_t /*index*/, ort::Sandbox&) {
    return runWithTaps(*copy, feeds, originals.size());
  };
  ort::runJobs(1, 1, job, [&](size_t /*index*/, const Result<std::string>& bytes) { answer = bytes; });
  if (!answer || !answer->starts_with('='))
    return failure("", concat("cannot run the model on the given inputs: ",
                              answer ? answer->substr(1) : answer.error().message));
  Peaks peaks;
  for (const auto [tag, value] : llvm::enumerate(originals)) {
    double peak = 0;
    std::memcpy(&peak, answer->data() + 1 + tag * sizeof peak, sizeof peak);
    if (peak != notComputed) peaks[*value] = peak;
  }
  return peaks;
}

} // namespace graft::precision
