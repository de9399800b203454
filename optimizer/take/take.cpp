#include "optimizer/take/take.h"

#include "graft/pipeline.h"
#include "optimizer/accelerator/heads/split_heads.h"
#include "optimizer/accelerator/passes.h"
#include "optimizer/take/hoist.h"
#include "optimizer/take/selection.h"
#include "runtime/support/text.h"
#include "runtime/verify/alignment.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace graft::take {
namespace {

using Selections = std::vector<Selection>;

PassInfo passInfo() {
  return {.name = "take",
          .summary = "Keeps a part of an output, and computes only what that part needs.",
          .scope = {.functions = false}};
}

Result<Selections> readAll(std::span<const std::string> parts, Model& model) {
  Selections selections;
  for (const std::string& text : parts) {
    const std::string place = "--take " + printable(text);
    Result<Selection> selection = readSelection(text, model);
    if (!selection) return selection.status().within(place);
    if (llvm::is_contained(llvm::map_range(selections, std::mem_fn(&Selection::output)), selection->output))
      return failure(place, "a part of this output is taken already");
    selections.push_back(*std::move(selection));
  }
  return selections;
}

Status cannotSlice(const Graph& graph, size_t position) {
  return failure(concat("output ", quote(graph.outputs()[position]->name())),
                 concat("opset ", graph.opset(), " cannot slice it"));
}

/// Puts what `change` makes of each selected output in its place.
Status changeOutputs(Graph& graph, const Selections& selections, PassContext& context,
                     FunctionRef<Value*(const llm::Emitter&, Value*, const Selection&)> change) {
  rewrite::Transaction transaction(graph.model(), context);
  for (const Selection& selection : selections) {
    Value* output = graph.outputs()[selection.output];
    Value* changed = change({transaction, graph, nullptr}, output, selection);
    if (!changed) return cannotSlice(graph, selection.output);
    if (changed != output) llm::changeOutput(graph, selection.output, *changed);
  }
  return {};
}

Value* dropAxes(const llm::Emitter& emit, Value* part, const Selection& selection) {
  llm::Ints axes;
  for (const Selection::Range& range : selection.ranges)
    if (range.dropsAxis) axes.push_back(range.axis);
  if (axes.empty()) return part;
  Value* squeezed = emit.build(Op::Squeeze, {{"data", part}, {"axes", axes}});
  if (squeezed && !squeezed->constant()) part->graph().model().markDerived(*squeezed, *part);
  return squeezed;
}

/// For `--verify`: computes everything, and then takes the parts.
Status sliceOutputs(Model& original, const Selections& selections) {
  PassContext context;
  const auto slice = [](const llm::Emitter& emit, Value* part, const Selection& selection) {
    for (const Selection::Range& range : selection.ranges)
      part = emit.slice(part, range.axis, range.begin, range.end);
    return dropAxes(emit, part, selection);
  };
  return changeOutputs(original.graph(), selections, context, slice);
}

/// Cuts one axis of each output at a time. Outputs that share a node can then both take it along.
Status hoistCuts(Model& model, const Selections& selections, PassContext& context) {
  for (size_t round = 0;; ++round) {
    const auto hasRange = [&](const Selection& selection) { return round < selection.ranges.size(); };
    if (llvm::none_of(selections, hasRange)) return {};
    Hoister hoister(model.graph(), context);
    for (const Selection& selection : llvm::make_filter_range(selections, hasRange)) {
      const Selection::Range& range = selection.ranges[round];
      if (!hoister.sliceOutput(selection.output, range.axis, range.begin, range.end))
        return cannotSlice(model.graph(), selection.output);
    }
    hoister.hoist();
    GRAFT_TRY(llm::canonicalize(model, context));
  }
}

Result<size_t> take(Model& model, std::span<const std::string> parts, PassContext& context) {
  GRAFT_ASSIGN(const Selections selections, readAll(parts, model));
  GRAFT_TRY(llm::exposeAttention(model, context));
  GRAFT_TRY(hoistCuts(model, selections, context));
  GRAFT_TRY(changeOutputs(model.graph(), selections, context,
                          [](auto&&... operands) { return dropAxes(operands...); }));
  verification::recordAlignment(
      model, {.adaptOriginal = [selections](Model& original) { return sliceOutputs(original, selections); }});
  return selections.size();
}

PassPtr createPass(std::vector<std::string> parts) {
  return functional(makePass(passInfo(), [parts = std::move(parts)](Model& model, PassContext& context) {
    return take(model, parts, context);
  }));
}

} // namespace

Status takeParts(std::unique_ptr<Model>& model, std::span<const std::string> parts, PassContext& context) {
  if (parts.empty()) return {};
  return runPass(*createPass({parts.begin(), parts.end()}), model, context).status();
}

PassRegistration registration() {
  const auto create = [](const PassOptions& given) -> Result<PassPtr> {
    if (!given.isGiven("parts")) return failure("", "give the parts, as in take{parts=logits[:,-1:]}");
    std::vector<std::string> parts;
    for (const llvm::StringRef part : llvm::split(given.text("parts"), "],"))
      parts.push_back(concat(std::string_view(part), ']'));
    parts.back().pop_back();
    return createPass(std::move(parts));
  };
  return {.info = passInfo(),
          .options = {{"parts", OptionInfo::Kind::List, "", "Each like `logits[:,-1:]`, without spaces."}},
          .create = create};
}

} // namespace graft::take
