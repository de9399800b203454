#include "compiler/check/judge/counterexample.h"

#include "compiler/check/judge/numerics.h"
#include "graft/clone.h"
#include "graft/io.h"
#include "graft/shapes.h"
#include "runtime/support/text.h"
#include "runtime/verify/difference.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace graft::check {
namespace {

constexpr unsigned maxRetries = 400;

/// Roughly, the effort of reading it.
int64_t weightOf(const Instance& instance) {
  const Graph& graph = instance.model->graph();
  auto weight = static_cast<int64_t>(8 * (graph.nodeCount() + graph.outputs().size()));
  for (const Input& input : instance.inputs)
    weight += 1 + input.shape.count() + input.shape.rank() + llvm::count_if(input.symbols, std::identity()) +
              (input.type != ElementType::Float ? 2 : 0);
  for (const Value* input : graph.inputs())
    weight += input->type()->shape ? 0 : 8;
  for (const Value* constant : graph.initializers())
    weight += constant->initializer()->elementCount() + static_cast<int64_t>(constant->initializer()->rank());
  for (const Node& node : graph.nodes())
    weight += std::ssize(node.attributes());
  return weight;
}

/// Ordinary numbers that differ say more than a NaN does, and that more than an error.
int obscurityOf(const Trial& trial) {
  if (trial.after.empty()) return 2;
  return llvm::any_of(trial.feed, [](const NamedDatum& input) { return hasNonFinite(input.datum.tensor()); })
             ? 1
             : 0;
}

std::string elementsOf(const Tensor& tensor) {
  if (tensor.elementType() == ElementType::String) return join(tensor.strings(), ", ", quote);
  if (const auto integers = tensor.toInts()) return join(*integers);
  return join(tensor.toDoubles().value_or(std::vector<double>{}), ", ", [&](double number) {
    if (std::isnan(number)) return std::string("nan");
    return bitWidth(tensor.elementType()) > 32 ? concat(number) : concat(static_cast<float>(number));
  });
}

std::string resultLines(std::string_view when, const Graph& graph, std::span<const Datum> results) {
  std::string lines;
  for (const auto& [output, result] : llvm::zip(graph.outputs(), results)) {
    const auto show = [](const Tensor& tensor) {
      return concat(verification::describeType(tensor), " {", elementsOf(tensor), '}');
    };
    lines += concat("# ", when, output->name(), " = ", join(result.tensors, ", ", show), '\n');
  }
  return lines;
}

/// The text syntax wants a type for every output.
std::string textOf(const Model& model, const Feed& defaults) {
  const std::unique_ptr<Model> copy = *clone(model);
  Graph& graph = copy->graph();
  for (Value* output : graph.outputs())
    if (!output->type()) output->setType(Shapes::of(*copy).facts(*output).toType());
  for (const auto& [input, given] : llvm::zip(graph.inputs(), defaults))
    graph.setInitializer(*input, given.datum.tensor());
  const Result<std::string> text = printModel(*copy);
  return text ? *text : concat("# ", text.error().message, '\n');
}

} // namespace

Failure shrink(const Subject& subject, Failure failure, FunctionRef<Trial(Case&)> retry) {
  unsigned retries = 0;
  const auto improves = [&](std::span<const ChoiceKey> keys, double factor) {
    Tape tape = failure.failed.tape;
    for (const ChoiceKey key : keys)
      tape.overrides[key] = static_cast<uint32_t>(tape.draw(key) * factor);
    std::optional<Case> simpler = caseOf(subject, tape);
    if (!simpler || weightOf(simpler->instance) >= weightOf(failure.failed.instance) ||
        ++retries > maxRetries)
      return false;
    Trial trial = retry(*simpler);
    if (trial.outcome != Trial::Outcome::Differed || obscurityOf(trial) > obscurityOf(failure.trial))
      return false;
    failure = {*std::move(simpler), std::move(trial)};
    return true;
  };
  for (const size_t width : {32, 8, 1, 4, 1, 1}) {
    const std::vector<ChoiceKey> choices = failure.failed.choices;
    for (size_t first = 0; first < choices.size(); first += width) {
      const std::span<const ChoiceKey> keys =
          std::span(choices).subspan(first, std::min(width, choices.size() - first));
      for (const double factor : {0.0, 0.25, 0.5})
        if (improves(keys, factor)) break;
    }
  }
  return failure;
}

std::string counterexampleText(const Failure& failure) {
  const auto& [failed, trial] = failure;
  const Graph& graph = failed.instance.model->graph();
  std::string text = textOf(*failed.instance.model, trial.feed);
  text += resultLines("before: ", graph, trial.before) + resultLines("after:  ", graph, trial.after);
  if (!failed.rewritten) return text;
  text += "# rewritten to:\n";
  const std::string rewritten = textOf(*failed.rewritten, {});
  for (const llvm::StringRef line : llvm::split(llvm::StringRef(rewritten).rtrim(), '\n'))
    text += concat("#   ", std::string_view(line), '\n');
  return text;
}

} // namespace graft::check
