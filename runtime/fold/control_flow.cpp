#include "runtime/fold/control_flow.h"

#include "graft/traversal.h"
#include "runtime/fold/dims.h"

#include <llvm/ADT/DenseMap.h>

namespace graft::fold {
namespace {

/// What one loop may take, with all that is nested in it, before it is left to the runtime.
constexpr int64_t maxSteps = 1 << 14;
constexpr uint64_t maxComputedBytes = uint64_t{64} << 20;

Graph* graphAttribute(const Node& node, std::string_view name) {
  const Attribute* attribute = node.attribute(name);
  return attribute && attribute->get<Graph*>() ? *attribute->get<Graph*>() : nullptr;
}

std::optional<int64_t> onlyElement(const Tensor& tensor, ElementType type) {
  if (tensor.elementType() != type || tensor.elementCount() != 1) return std::nullopt;
  const auto elements = tensor.toInts();
  return elements ? std::optional(elements->front()) : std::nullopt;
}

/// An element of one of Scan's lists of axes and directions, which are zeros by default.
std::optional<int64_t> scanSetting(const Node& node, std::string_view name, size_t index) {
  const auto list = node.intsAttribute(name);
  if (!list) return 0;
  return index < list->size() ? std::optional((*list)[index]) : std::nullopt;
}

/// Joins tensors of one shape along a new axis. With none, the shape is not known.
Tensor stack(Tensors items, int64_t axis) {
  for (Tensor& item : items)
    item = evaluate(Op::Unsqueeze, {item, Tensor::list({&axis, 1})});
  const auto isLikeFirst = [&](const Tensor& item) { return item && areEqual(item.dims(), items[0].dims()); };
  return std::all_of(items.begin(), items.end(), isLikeFirst) ? concatenate(items, axis) : Tensor();
}

class Interpreter {
public:
  explicit Interpreter(const Settings& settings) : settings_(settings) {}

  std::optional<Tensors> run(const Node& node, std::span<const Tensor> inputs) {
    if (node.is(Op::If)) {
      const Graph* branch = inputs.size() == 1 && inputs[0] ? takenBranch(node, inputs[0]) : nullptr;
      return branch ? run(*branch, {}) : std::nullopt;
    }
    if (!isFoldable(node, settings_)) return std::nullopt;
    if (node.hasSubgraphs()) return node.is(Op::Loop) ? loop(node, inputs) : scan(node, inputs);
    return foldNode(node, inputs, settings_, bytesLeft_);
  }

private:
  /// The states of a loop, and each other result of each iteration so far.
  struct Progress {
    Tensors states;
    std::vector<Tensors> histories;

    void record(std::span<const Tensor> results) {
      std::copy_n(results.begin(), states.size(), states.begin());
      for (size_t i = 0; i < histories.size(); ++i)
        histories[i].push_back(results[states.size() + i]);
    }
  };

  Tensor valueOf(const Value* value) const {
    if (!value) return {};
    return value->constant() ? *value->constant() : values_.lookup(value);
  }

  bool step(const Node& node) {
    Tensors inputs;
    for (const Value* input : node.inputs())
      if (!inputs.emplace_back(valueOf(input)) && input) return false;
    const auto results = --stepsLeft_ >= 0 ? run(node, inputs) : std::nullopt;
    if (!results || results->size() != node.outputs().size()) return false;
    for (size_t i = 0; i < results->size(); ++i)
      if (node.output(i)) values_[node.output(i)] = (*results)[i];
    return charge(*results);
  }

  bool charge(std::span<const Tensor> tensors) {
    for (const Tensor& tensor : tensors) {
      const uint64_t size = tensor ? tensor.byteSize() : 0;
      if (size > bytesLeft_) return false;
      bytesLeft_ -= size;
    }
    return true;
  }

  std::optional<Tensors> run(const Graph& body, std::span<const Tensor> arguments) {
    if (body.inputs().size() != arguments.size() || --stepsLeft_ < 0) return std::nullopt;
    for (size_t i = 0; i < arguments.size(); ++i)
      values_[body.inputs()[i]] = arguments[i];
    for (const Node& node : body.nodes())
      if (!(node.is(Op::Constant) && node.output() && node.output()->constant()) && !step(node))
        return std::nullopt;
    Tensors results;
    for (const Value* output : body.outputs())
      if (!results.emplace_back(valueOf(output))) return std::nullopt;
    return charge(results) ? std::optional(std::move(results)) : std::nullopt;
  }

  static std::optional<Progress> start(const Node& node, std::span<const Tensor> states) {
    if (states.size() > node.outputs().size() ||
        !std::all_of(states.begin(), states.end(),
                     [](const Tensor& state) { return static_cast<bool>(state); }))
      return std::nullopt;
    return Progress{{states.begin(), states.end()},
                    std::vector<Tensors>(node.outputs().size() - states.size())};
  }

  static std::optional<Tensors> finish(const Node& node, Progress progress) {
    for (size_t i = 0; i < progress.histories.size(); ++i) {
      const auto axis = scanSetting(node, "scan_output_axes", i);
      const auto direction = scanSetting(node, "scan_output_directions", i);
      if (!axis || !direction) return std::nullopt;
      Tensors& history = progress.histories[i];
      if (*direction != 0) std::reverse(history.begin(), history.end());
      if (!progress.states.emplace_back(stack(std::move(history), *axis))) return std::nullopt;
    }
    return std::move(progress.states);
  }

  std::optional<Tensors> loop(const Node& node, std::span<const Tensor> inputs) {
    const Graph* body = graphAttribute(node, "body");
    if (!body || inputs.size() < 2 || body->outputs().size() != node.outputs().size() + 1)
      return std::nullopt;
    auto progress = start(node, inputs.subspan(2));
    const auto trips = inputs[0] ? onlyElement(inputs[0], ElementType::Int64) : INT64_MAX;
    Tensor condition = inputs[1] ? inputs[1] : Tensor::scalar(true);
    // The body's counter and condition take their rank from its declarations.
    const auto isScalar = [](const Value* input) {
      return !input->type() || !input->type()->shape || input->type()->shape->empty();
    };
    if (!progress || !trips || condition.rank() != 0 || body->inputs().size() < 2 ||
        !isScalar(body->inputs()[0]) || !isScalar(body->inputs()[1]))
      return std::nullopt;
    for (int64_t trip = 0; trip < *trips; ++trip) {
      const auto goesOn = onlyElement(condition, ElementType::Bool);
      // Without a condition as an input, runtimes disagree on whether the body's counts.
      if (!goesOn || (*goesOn == 0 && !inputs[1])) return std::nullopt;
      if (*goesOn == 0) break;
      Tensors arguments{Tensor::scalar(trip), condition};
      arguments.insert(arguments.end(), progress->states.begin(), progress->states.end());
      const auto results = run(*body, arguments);
      if (!results) return std::nullopt;
      condition = results->front();
      progress->record(std::span(*results).subspan(1));
    }
    return finish(node, *std::move(progress));
  }

  /// Each scanned input, cut into what the iterations get.
  std::optional<std::vector<Tensors>> unstack(const Node& node, std::span<const Tensor> scanned) const {
    std::vector<Tensors> sequences;
    for (const Tensor& tensor : scanned) {
      const auto given = scanSetting(node, "scan_input_axes", sequences.size());
      const auto direction = scanSetting(node, "scan_input_directions", sequences.size());
      const auto axis = tensor && given ? fromFront(*given, std::ssize(tensor.dims())) : std::nullopt;
      if (!axis || !direction || tensor.dims()[*axis] > stepsLeft_ || tensor.byteSize() > bytesLeft_)
        return std::nullopt;
      Tensors& items = sequences.emplace_back();
      for (int64_t index = 0; index < tensor.dims()[*axis]; ++index)
        if (!items.emplace_back(
                evaluate(Op::Gather, {tensor, Tensor::scalar(index)}, {Attribute("axis", *axis)})))
          return std::nullopt;
      if (*direction != 0) std::reverse(items.begin(), items.end());
      if (items.size() != sequences[0].size()) return std::nullopt;
    }
    return sequences;
  }

  std::optional<Tensors> scan(const Node& node, std::span<const Tensor> inputs) {
    const Graph* body = graphAttribute(node, "body");
    const int64_t scannedCount = node.intAttribute("num_scan_inputs").value_or(0);
    // In opset 8, Scan also had a batch axis.
    if (!body || node.schema()->sinceVersion < 9 || scannedCount < 1 || scannedCount > std::ssize(inputs) ||
        body->outputs().size() != node.outputs().size())
      return std::nullopt;
    auto progress = start(node, inputs.first(inputs.size() - scannedCount));
    const auto sequences = unstack(node, inputs.last(scannedCount));
    if (!progress || !sequences) return std::nullopt;
    for (size_t index = 0; index < sequences->front().size(); ++index) {
      Tensors arguments = progress->states;
      for (const Tensors& items : *sequences)
        arguments.push_back(items[index]);
      const auto results = run(*body, arguments);
      if (!results) return std::nullopt;
      progress->record(*results);
    }
    return finish(node, *std::move(progress));
  }

  const Settings& settings_;
  llvm::DenseMap<const Value*, Tensor> values_;
  int64_t stepsLeft_ = maxSteps;
  uint64_t bytesLeft_ = maxComputedBytes;
};

} // namespace

std::optional<Tensors> runLoop(const Node& node, std::span<const Tensor> inputs, const Settings& settings,
                               uint64_t byteLimit) {
  for (Graph* body : node.subgraphs())
    for (const Value* captured : captures(*body))
      if (!captured->constant()) return std::nullopt;
  auto results = Interpreter(settings).run(node, inputs);
  uint64_t size = 0;
  for (size_t position = 0; results && position < results->size(); ++position) {
    if (node.output(position))
      size += (*results)[position].byteSize();
    else
      (*results)[position] = {};
  }
  return size <= byteLimit ? results : std::nullopt;
}

Graph* takenBranch(const Node& node, const Tensor& condition) {
  const auto truth = onlyElement(condition, ElementType::Bool);
  Graph* branch = truth ? graphAttribute(node, *truth != 0 ? "then_branch" : "else_branch") : nullptr;
  return branch && branch->inputs().empty() && branch->outputs().size() == node.outputs().size() ? branch
                                                                                                 : nullptr;
}

} // namespace graft::fold
