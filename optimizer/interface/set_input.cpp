// Gives inputs fixed values, and takes them off the list of inputs. Folding then does the rest.
//
// A single number fills its input. Where that has open dims, their sizes come from the other inputs:
//
//   ids: int64[batch,seq], types: int64[batch,seq]   with types=0   gives   types = Expand(0, sizes of ids)
#include "graft/builder.h"
#include "graft/pipeline.h"
#include "graft/shape_inference.h"
#include "optimizer/interface/assignment.h"
#include "optimizer/interface/edits.h"
#include "optimizer/interface/input_value.h"
#include "runtime/pass/values.h"
#include "runtime/shape/solver.h"
#include "runtime/support/text.h"
#include "runtime/verify/alignment.h"

#include <llvm/ADT/MapVector.h>

#include <map>

namespace graft::interface {
namespace {

using Sizes = std::vector<int64_t>;
using GivenValues = llvm::MapVector<Value*, Tensor>;

PassInfo passInfo() {
  return {.name = "set-input", .summary = "Fixes an input's value, and removes the input."};
}

/// A size: `number`, or with an `input`, the size of that axis of it.
struct SizeSource {
  int64_t number;
  std::string input;
};

/// What takes an input's place. It goes by names, since --verify applies it to the original too.
struct Replacement {
  std::string input;
  Tensor tensor;
  /// If there are any, `tensor` is a scalar that is repeated to these sizes.
  std::vector<SizeSource> sizes;
};

bool isOpen(const DeclaredDim& dim) { return dim.size.value_or(-1) < 0; }
std::string placeOf(const Value& input) { return concat("input ", quote(input.name())); }

Result<Value*> inputNamed(const Graph& graph, std::string_view name) {
  for (Value* input : graph.inputs())
    if (input->name() == name) return input;
  return failure("", concat("the model has no input ", quote(name)));
}

Result<Value*> buildFill(Graph& graph, const Replacement& replacement) {
  graph.importOpset("", latestOpset);
  const Builder builder = graph.firstNode() ? Builder::before(*graph.firstNode()) : Builder::atEnd(graph);
  std::vector<Value*> sizes;
  for (const auto& [number, name] : replacement.sizes) {
    sizes.push_back(builder.list({number}));
    if (name.empty()) continue;
    GRAFT_ASSIGN(Value * source, inputNamed(graph, name));
    sizes.back() = builder.value(Op::Gather, {builder.value(Op::Shape, {source}), sizes.back()});
  }
  Value* shape = builder.value(Op::Concat, sizes, {Attribute("axis", int64_t{0})});
  Value* scalar = builder.constant(replacement.tensor);
  if (graph.opset() >= 8) return builder.value(Op::Expand, {scalar, shape});
  const Sizes ones(sizes.size(), 1);
  return builder.value(Op::Tile, {builder.constant(replacement.tensor.reshaped(ones)), shape});
}

/// Returns the value that now has the input's name.
Result<Value*> replace(Model& model, const Replacement& replacement) {
  Graph& graph = model.graph();
  GRAFT_ASSIGN(Value * input, inputNamed(graph, replacement.input));
  if (replacement.sizes.empty()) {
    graph.setInitializer(*input, replacement.tensor);
    // Before IR version 4, a weight is listed as an input.
    if (model.irVersion >= 4) graph.removeInput(*input);
    const bool isListed = input->isGraphInput() || input->isGraphOutput();
    input->setType(isListed ? std::optional(typeOf(replacement.tensor)) : std::nullopt);
    return input;
  }
  GRAFT_ASSIGN(Value * filled, buildFill(graph, replacement));
  model.markDerived(*filled, *input);
  filled->setType(*input->type());
  for (Use& use : input->uses())
    use.set(filled);
  filled->takeName(*input);
  if (input->isInitializer()) graph.removeInitializer(*input);
  graph.removeInput(*input);
  return filled;
}

/// An input of the old name stays and is ignored, so that feeds that were stored for the original still fit.
Status replaceInOriginal(Model& model, const Replacement& replacement) {
  GRAFT_ASSIGN(Value * fixed, replace(model, replacement));
  if (fixed->isGraphOutput() || fixed->isGraphInput()) return {};
  fixed->setName(model.uniqueName(replacement.input));
  Graph& graph = model.graph();
  graph.setInitializer(graph.addInput(replacement.input, Type::tensor(replacement.tensor.elementType())),
                       replacement.tensor);
  return {};
}

/// The sizes that `tensor` has as a value of `declared`. A flat list may fill any shape with one open dim.
std::optional<Sizes> fitted(const Tensor& tensor, const DeclaredShape& declared) {
  Sizes sizes(tensor.dims().begin(), tensor.dims().end());
  const auto fits = [](const DeclaredDim& dim, int64_t size) { return isOpen(dim) || dim.size == size; };
  if (llvm::equal(declared, sizes, fits)) return sizes;
  if (sizes.size() != 1 || llvm::count_if(declared, isOpen) > 1) return std::nullopt;
  sizes.clear();
  for (const DeclaredDim& dim : declared)
    sizes.push_back(isOpen(dim) ? 1 : *dim.size);
  const uint64_t fixedCount = Tensor::byteSizeOf(ElementType::UInt8, sizes).value_or(0);
  for (const auto [size, dim] : llvm::zip(sizes, declared))
    if (isOpen(dim) && fixedCount != 0) size = tensor.elementCount() / static_cast<int64_t>(fixedCount);
  const bool isWhole = Tensor::byteSizeOf(ElementType::UInt8, sizes) == tensor.elementCount();
  return isWhole ? std::optional(sizes) : std::nullopt;
}

class InputSetter {
public:
  InputSetter(Model& model, const Settings& settings) : model_(model), settings_(settings) {}

  Status add(const InputValue& value) {
    GRAFT_ASSIGN(const Assignment assignment,
                 parseAssignment(value.assignment, inputsOf(model_.graph()), "input", "rate=16000"));
    Value& input = *assignment.value;
    const Type* type = input.type();
    if (!type || !type->isTensor() || !isKnown(type->elementType))
      return failure(placeOf(input),
                     concat("only a tensor can be set, and this is ", type ? type->str() : "untyped"));
    const Result<Tensor> tensor = value.array ? converted(value.array, type->elementType)
                                              : readValue(assignment.text, type->elementType);
    if (!tensor) return tensor.status().within(placeOf(input));
    if (!given_.insert({&input, *tensor}).second) return failure(placeOf(input), "it is set twice");
    return {};
  }

  /// Arrays go first, since their sizes may be those that a number fills.
  Result<size_t> run() {
    std::vector ordered(given_.begin(), given_.end());
    std::ranges::stable_partition(ordered,
                                  [](const auto& each) { return !isFill(*each.first, each.second); });
    for (const auto& [input, tensor] : ordered) {
      const Result<Replacement> replacement =
          isFill(*input, tensor) ? planFill(*input, tensor) : planArray(*input, tensor);
      if (!replacement) return replacement.status().within(placeOf(*input));
      GRAFT_TRY(replace(model_, *replacement));
      verification::recordAlignment(model_, {.adaptOriginal = [plan = *replacement](Model& original) {
                                      return replaceInOriginal(original, plan);
                                    }});
    }
    GRAFT_TRY(checkNodes());
    return given_.size();
  }

private:
  static bool isFill(const Value& input, const Tensor& tensor) {
    return tensor.rank() == 0 && input.type()->shape && !input.type()->shape->empty();
  }

  Result<Replacement> planArray(Value& input, const Tensor& tensor) {
    Replacement replacement{std::string(input.name()), tensor};
    const std::optional<DeclaredShape>& declared = input.type()->shape;
    if (!declared) return replacement;
    const std::optional<Sizes> sizes = fitted(tensor, *declared);
    if (!sizes)
      return failure("", concat("it is ", input.type()->str(), ", but the value is ", typeOf(tensor).str()))
          .withNote("", declared->empty() ? "give one number, with a point for decimals"
                                          : "give one number to fill it with, or a list or an .npy file of "
                                            "that shape; lists nest, as in [[1,2],[3,4]]");
    replacement.tensor = tensor.reshaped(*sizes);
    if (llvm::any_of(*declared, isOpen)) GRAFT_TRY(bindDims(input, *sizes));
    return replacement;
  }

  /// A name stands for one size, so the other inputs get these too.
  Status bindDims(Value& input, const Sizes& sizes) {
    std::map<std::string_view, int64_t> byName;
    for (const auto [dim, size] : llvm::zip(*input.type()->shape, sizes))
      if (!shape::isPlaceholder(dim.name) && byName.try_emplace(dim.name, size).first->second != size)
        return failure("", concat("it is ", input.type()->str(), ", but the value has two sizes for ",
                                  quote(dim.name), ": [", join(sizes, ","), ']'));
    if (input.isInitializer()) model_.graph().removeInitializer(input);
    const std::string shapes[] = {concat(input.name(), '=', join(sizes, ","))};
    return specializeInputs(model_, shapes, {}, settings_);
  }

  Result<Replacement> planFill(const Value& input, const Tensor& scalar) const {
    const DeclaredShape& declared = *input.type()->shape;
    Replacement replacement{std::string(input.name()), scalar};
    if (llvm::all_of(declared, [](const DeclaredDim& dim) { return dim.size == 1; })) {
      replacement.tensor = scalar.reshaped(Sizes(declared.size(), 1));
      return replacement;
    }
    for (const auto [axis, dim] : llvm::enumerate(declared)) {
      const std::optional<SizeSource> source = isOpen(dim) ? sourceOf(dim.name) : SizeSource{*dim.size};
      if (!source)
        return failure("", concat("one number cannot fill ", input.type()->str(),
                                  ", since no other input has the size of its axis ", axis))
            .withNote("", "fix its sizes with --input-shape or --dim, or give a list, as in [1] or [[1,1]]");
      replacement.sizes.push_back(*source);
    }
    return replacement;
  }

  std::optional<SizeSource> sourceOf(const std::string& name) const {
    if (shape::isPlaceholder(name)) return std::nullopt;
    for (Value* other : inputsOf(model_.graph())) {
      if (given_.contains(other) || !other->type() || !other->type()->shape) continue;
      for (const auto [axis, dim] : llvm::enumerate(*other->type()->shape))
        if (dim.name == name) return SizeSource{static_cast<int64_t>(axis), std::string(other->name())};
    }
    return std::nullopt;
  }

  Status checkNodes() const {
    shape::Solver solver(model_);
    for (const Node& node : model_.graph().nodes())
      if (const Verdict verdict = solver.evaluate(node, shape::Update::Replace); verdict.isContradiction())
        return failure(node.place(), "it cannot run on the given values: " + verdict.reason);
    return {};
  }

  Model& model_;
  const Settings& settings_;
  GivenValues given_;
};

} // namespace

PassPtr createSetInputPass(std::vector<InputValue> values) {
  return makePass(passInfo(),
                  [values = std::move(values)](Model& model, PassContext& context) -> Result<size_t> {
                    InputSetter setter(model, context.settings);
                    for (const InputValue& value : values)
                      GRAFT_TRY(setter.add(value));
                    return setter.run();
                  });
}

PassRegistration setInputRegistration() {
  using enum OptionInfo::Kind;
  const auto create = [](const PassOptions& given) -> Result<PassPtr> {
    if (!given.isGiven("name") || !given.isGiven("value"))
      return failure("", "it needs a name and a value, as in set-input{name=rate value=16000}");
    return createSetInputPass({{concat(given.text("name"), '=', given.text("value"))}});
  };
  return {.info = passInfo(),
          .options = {{"name", Text, "", "The input."},
                      {"value", List, "", "A number, a list without spaces, or an .npy file."}},
          .create = create};
}

} // namespace graft::interface
