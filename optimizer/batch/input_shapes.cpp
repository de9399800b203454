#include "optimizer/batch/input_shapes.h"

#include "graft/pipeline.h"
#include "graft/shape_inference.h"
#include "optimizer/batch/batcher.h"
#include "optimizer/batch/free_batch.h"
#include "runtime/shape/dim/expression.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace graft::batch {
namespace {

enum class Likelihood : uint8_t { None, Possible, Certain };

/// A dim that the model fixes and a flag opens.
struct OpenedDim {
  Batch::Input place;
  int64_t size;
  /// Empty for `?` and `-1`.
  std::string name;
  /// That it is a batch.
  Likelihood likelihood;
};

Likelihood likelihoodOf(llvm::StringRef name, size_t axis, const DeclaredShape& old) {
  if (name.contains_insensitive("batch")) return Likelihood::Certain;
  if (axis != 0 || old.size() < 2) return Likelihood::None;
  return old[0].size == 1 ? Likelihood::Certain : Likelihood::Possible;
}

std::pair<llvm::StringRef, llvm::SmallVector<llvm::StringRef>> inputAndDims(llvm::StringRef specification) {
  const auto [input, list] = specification.rsplit('=');
  return {input, llvm::to_vector(llvm::split(list, ','))};
}

/// What is malformed is left for specializeInputs() to report.
std::vector<OpenedDim> findOpenedDims(const Graph& graph, std::span<const std::string> specifications) {
  std::vector<OpenedDim> opened;
  for (const std::string& specification : specifications) {
    const auto [name, texts] = inputAndDims(specification);
    const Value* input = inputNamed(graph, name);
    // The last flag for an input counts.
    std::erase_if(opened, [&](const OpenedDim& dim) { return dim.place.name == name; });
    if (!input || !input->type() || !input->type()->shape) continue;
    const DeclaredShape& old = *input->type()->shape;
    for (size_t axis = 0; old.size() == texts.size() && axis < old.size(); ++axis) {
      const llvm::StringRef text = texts[axis].trim();
      const bool isNamed = shape::isIdentifier(text);
      if (old[axis].size > 0 && (isNamed || text == "?" || text == "-1"))
        opened.push_back({{name.str(), static_cast<int64_t>(axis)},
                          *old[axis].size,
                          isNamed ? text.str() : "",
                          likelihoodOf(text, axis, old)});
    }
  }
  return opened;
}

/// Dims of one name are one batch. So are those without a name that have one size.
Result<std::vector<Batch>> findBatches(std::span<const OpenedDim> opened, Likelihood wanted) {
  std::vector<Batch> batches;
  for (const OpenedDim& dim : opened)
    if (dim.likelihood == wanted && std::ranges::count(batches, dim.name, &Batch::name) == 0)
      batches.push_back({.size = dim.size, .name = dim.name});
  for (Batch& batch : batches) {
    for (const OpenedDim& dim : opened) {
      if (dim.name != batch.name) continue;
      const bool isSecond = std::ranges::count(batch.inputs, dim.place.name, &Batch::Input::name) != 0;
      if (dim.size == batch.size && !isSecond)
        batch.inputs.push_back(dim.place);
      else if (!dim.name.empty())
        return failure(concat("input ", quote(dim.place.name)),
                       isSecond ? "it would hold the batch on two axes"
                                : concat("its axis ", dim.place.axis, " has size ", dim.size, ", but ",
                                         quote(dim.name), " is ", batch.size, " elsewhere"));
    }
  }
  return batches;
}

/// The specification with the batches at their old sizes.
std::string withoutBatches(const std::string& specification, std::span<const Batch> batches) {
  const auto [input, texts] = inputAndDims(specification);
  std::vector<std::string> dims(texts.begin(), texts.end());
  bool isChanged = false;
  for (const Batch& batch : batches) {
    for (const auto& [name, axis] : batch.inputs) {
      if (name != input || axis >= std::ssize(dims)) continue;
      dims[axis] = concat(batch.size);
      isChanged = true;
    }
  }
  return isChanged ? concat(std::string_view(input), '=', join(dims, ",")) : specification;
}

Status freeBatches(std::unique_ptr<Model>& model, std::span<const std::string> inputShapes,
                   std::span<const std::string> dims, std::span<const Batch> batches, PassContext& context) {
  std::vector<std::string> others;
  for (const std::string& specification : inputShapes)
    others.push_back(withoutBatches(specification, batches));
  GRAFT_TRY(specializeInputs(*model, others, dims, context.settings));
  for (const Batch& batch : batches)
    GRAFT_TRY(runPass(*createPass(batch), model, context));
  return {};
}

} // namespace

Status changeInputShapes(std::unique_ptr<Model>& model, std::span<const std::string> inputShapes,
                         std::span<const std::string> dims, PassContext& context) {
  const std::vector<OpenedDim> opened =
      context.isSkipped(passName) ? std::vector<OpenedDim>() : findOpenedDims(model->graph(), inputShapes);
  GRAFT_ASSIGN(const std::vector<Batch> certain, findBatches(opened, Likelihood::Certain));
  if (!certain.empty()) {
    const Status freed = freeBatches(model, inputShapes, dims, certain, context);
    return freed.withNote("", "if the dim is no batch, or the graph takes any size there as it is, "
                              "--skip free-batch only opens it");
  }

  Status plain = specializeInputs(*model, inputShapes, dims, context.settings);
  const Result<std::vector<Batch>> possible = findBatches(opened, Likelihood::Possible);
  if (plain || !possible || possible->empty()) return plain;
  return freeBatches(model, inputShapes, dims, *possible, context) ? Status() : plain;
}

} // namespace graft::batch
