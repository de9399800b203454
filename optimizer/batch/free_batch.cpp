#include "optimizer/batch/free_batch.h"

#include "graft/pipeline.h"
#include "graft/shape_inference.h"
#include "graft/traversal.h"
#include "optimizer/accelerator/heads/split_heads.h"
#include "optimizer/accelerator/passes.h"
#include "optimizer/batch/batcher.h"
#include "optimizer/batch/row_by_row.h"
#include "runtime/shape/dim/expression.h"
#include "runtime/support/text.h"
#include "runtime/verify/alignment.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::batch {
namespace {

PassInfo passInfo() {
  return {.name = std::string(passName),
          .summary = "Lets a model that was exported for a fixed batch take any.",
          .scope = {.functions = false}};
}

/// An input may have the batch open already, under the same name. It is fixed like the others, and freed with
/// them.
Status includeOpenInputs(Model& model, Batch& batch, const Settings& settings) {
  const size_t fixedCount = batch.inputs.size();
  for (const Value* input : model.graph().inputs()) {
    if (batch.name.empty() || !input->type() || !input->type()->shape) continue;
    for (const auto [axis, dim] : llvm::enumerate(*input->type()->shape)) {
      if (dim.name != batch.name) continue;
      if (std::ranges::count(batch.inputs, input->name(), &Batch::Input::name) != 0)
        return failure(concat("input ", quote(input->name())), "it would hold the batch on two axes");
      batch.inputs.push_back({std::string(input->name()), static_cast<int64_t>(axis)});
    }
  }
  if (batch.inputs.size() == fixedCount) return {};
  return specializeInputs(model, {}, std::array{concat(batch.name, '=', batch.size)}, settings);
}

/// This infers the graph at other sizes too, which knows nothing of the Batcher, so its agreement is
/// evidence.
Status openInputs(Model& model, const Batch& batch, const Settings& settings) {
  std::vector<std::string> shapes;
  for (const auto& [name, axis] : batch.inputs) {
    std::vector<std::string> dims;
    for (const DeclaredDim& dim : *inputNamed(model.graph(), name)->type()->shape)
      dims.push_back(concat(dim.size.value_or(-1)));
    dims[axis] = batch.name.empty() ? "?" : batch.name;
    shapes.push_back(concat(name, '=', join(dims, ",")));
  }
  return specializeInputs(model, shapes, {}, settings);
}

Result<size_t> freeBatch(Model& model, Batch batch, PassContext& context) {
  GRAFT_TRY(includeOpenInputs(model, batch, context.settings));
  for (const Batch::Input& input : batch.inputs)
    if (inputNamed(model.graph(), input.name)->isInitializer())
      return failure(concat("input ", quote(input.name)), "its default value has the old batch");
  GRAFT_TRY(llm::exposeAttention(model, context));
  GRAFT_ASSIGN(const OutputAxes axes, Batcher(model, batch, context).run());
  const std::vector<Graph*> graphs = graphsIn(model, passInfo().scope);
  for (Graph* graph : llvm::reverse(graphs))
    llm::eraseUnusedSince(*graph, 0);

  Ints ranks;
  for (const Value* output : model.graph().outputs())
    ranks.push_back(std::ssize(Shapes::of(model).facts(*output).dims));
  GRAFT_TRY(openInputs(model, batch, context.settings));
  GRAFT_TRY(llm::canonicalize(model, context));
  verification::recordAlignment(
      model, {.adaptOriginal = [=](Model& original) { return runRowByRow(original, batch, axes, ranks); }});
  return batch.inputs.size();
}

/// The first axis of the named inputs, or of all that have one and no default.
Result<Batch> leadingAxes(const Graph& graph, std::span<const std::string> names, std::string batchName) {
  std::vector<std::string_view> candidates;
  for (const Value* input : graph.inputs())
    if (const Type* type = input->type(); !input->isInitializer() && type && type->shape &&
                                          !type->shape->empty() && type->shape->front().size > 0)
      candidates.push_back(input->name());
  if (candidates.empty()) return failure("", "no input has a fixed size on its first axis");

  Batch batch{.size = 0, .name = std::move(batchName)};
  for (const std::string& name : names)
    if (!llvm::is_contained(candidates, name))
      return failure("", concat("no input ", quote(name), " has a fixed size on its first axis; these have: ",
                                join(candidates, ", ", quote)));
  for (const std::string_view name : candidates) {
    if (!names.empty() && !llvm::is_contained(names, name)) continue;
    const int64_t size = *inputNamed(graph, name)->type()->shape->front().size;
    if (batch.size != 0 && size != batch.size)
      return failure("", concat(quote(batch.inputs[0].name), " has a batch of ", batch.size, ", and ",
                                quote(name), " one of ", size, "; name the inputs that hold the batch"));
    batch.size = size;
    batch.inputs.push_back({std::string(name)});
  }
  return batch;
}

} // namespace

PassPtr createPass(Batch batch) {
  return functional(makePass(passInfo(), [batch = std::move(batch)](Model& model, PassContext& context) {
    return freeBatch(model, batch, context);
  }));
}

PassRegistration registration() {
  using enum OptionInfo::Kind;
  const auto create = [](const PassOptions& given) -> Result<PassPtr> {
    const std::string& name = given.text("name");
    if (!shape::isIdentifier(name)) return failure("", concat(quote(name), " cannot be the name of a dim"));
    const auto run = [name, inputs = given.list("inputs")](Model& model,
                                                           PassContext& context) -> Result<size_t> {
      GRAFT_ASSIGN(Batch batch, leadingAxes(model.graph(), inputs, name));
      return freeBatch(model, std::move(batch), context);
    };
    return functional(makePass(passInfo(), run));
  };
  return {.info = passInfo(),
          .options = {{"inputs", List, "", "Those whose first axis is the batch; without any, all."},
                      {"name", Text, "batch", "The name of the freed dim."}},
          .create = create};
}

} // namespace graft::batch
