#include "optimizer/batch/row_by_row.h"

#include "graft/builder.h"
#include "graft/pass_context.h"
#include "graft/traversal.h"
#include "optimizer/batch/batcher.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::batch {
namespace {

Status refusal(std::string_view reason) { return failure("", concat("cannot verify the model: ", reason)); }

Type scalarOf(ElementType type) { return Type::tensor(type, DeclaredShape()); }

Value* gather(const Builder& builder, Value* data, Value* indices, int64_t axis) {
  return builder.value(Op::Gather, {data, indices}, {{"axis", axis}});
}

/// Has the nodes read row `index` of each input with the batch, which is opened.
Status readOneRow(Graph& graph, const Batch& batch, Value& index) {
  const Builder front = graph.firstNode() ? Builder::before(*graph.firstNode()) : Builder::atEnd(graph);
  Value* copies = front.value(Op::Add, {&index, front.list(Ints(batch.size, 0))});
  for (const auto& [name, axis] : batch.inputs) {
    Value* input = inputNamed(graph, name);
    if (!input || !input->type() || !input->type()->shape)
      return refusal(concat("it does not declare the shape of ", quote(name)));
    Value* row = gather(front, input, copies, axis);
    graph.model().markDerived(*row, *input);
    for (Use& use : input->uses())
      if (use.user() != row->producer() && (use.user() || use.graph().parent())) use.set(row);
    Type type = *input->type();
    (*type.shape)[axis] = {.name = batch.name.empty() ? "batch" : batch.name};
    input->setType(std::move(type));
  }
  return {};
}

/// Moves all nodes into the body of a new Loop, which counts in `index`, and gives its stacks of `results`.
std::span<Value* const> wrapInLoop(Graph& graph, const Batch::Input& counted, Value& index,
                                   const llm::Values& results) {
  Graph& body = graph.createSubgraph();
  body.name = "row";
  Value& counter = body.addInput(graph.model().uniqueName("row"), scalarOf(ElementType::Int64));
  while (Node* node = graph.firstNode())
    body.append(*node);
  for (Use& use : index.uses())
    use.set(&counter);
  graph.removeInput(index);
  // Before opset 11, a Loop must have a state.
  for (const std::string_view name : {"goes_on", "state"}) {
    Value& flag = body.addInput(graph.model().uniqueName(name), scalarOf(ElementType::Bool));
    body.addOutput(*Builder::atEnd(body).value(Op::Identity, {&flag}));
    body.outputs().back()->setType(scalarOf(ElementType::Bool));
  }
  for (Value* result : results)
    body.addOutput(*result);

  const Builder builder = Builder::atEnd(graph);
  Value* rows = gather(builder, builder.value(Op::Shape, {inputNamed(graph, counted.name)}),
                       builder.scalar(counted.axis), 0);
  Value* yes = builder.scalar(true);
  return builder.node(Op::Loop, {rows, yes, yes}, {{"body", &body}}, results.size() + 1).outputs().subspan(1);
}

} // namespace

Status runRowByRow(Model& model, const Batch& batch, const OutputAxes& axes, std::span<const int64_t> ranks) {
  Graph& graph = model.graph();
  PassContext context;
  rewrite::Transaction transaction(model, context);
  const Emitter emit(transaction, graph, nullptr);
  const Builder builder = Builder::atEnd(graph);
  Value& index = graph.addInput(model.uniqueName("row"), scalarOf(ElementType::Int64));
  GRAFT_TRY(readOneRow(graph, batch, index));

  std::vector<size_t> positions;
  llm::Values rows;
  for (const auto [position, output] : llvm::enumerate(graph.outputs())) {
    if (!output->producer()) continue;
    Value* row = builder.value(Op::Identity, {output});
    if (axes[position]) {
      Value* all = splitRows(emit, row, ranks[position], *axes[position], emit.constant({batch.size}));
      row = all ? gather(builder, all, builder.scalar(int64_t{0}), 0) : nullptr;
    }
    if (!row || !output->type() || !output->type()->isTensor())
      return refusal(concat("the rows of ", quote(output->name()), " cannot be stacked"));
    row->setType(Type::tensor(output->type()->elementType));
    positions.push_back(position);
    rows.push_back(row);
  }
  // A declared name may stand for the whole batch, and a runtime would believe it.
  walk(graph, [&](Node& node) {
    for (Value* result : node.outputs())
      if (result && result->type() && result->type()->isTensor())
        result->setType(Type::tensor(result->type()->elementType));
  });

  const std::span<Value* const> stacks = wrapInLoop(graph, batch.inputs.front(), index, rows);
  for (const auto [position, stacked] : llvm::zip(positions, stacks)) {
    Value* output = axes[position] ? mergeRows(emit, stacked, ranks[position], *axes[position])
                                   : gather(builder, stacked, builder.scalar(int64_t{0}), 0);
    if (!output) return refusal("its rows cannot be joined");
    llm::changeOutput(graph, position, *output);
  }
  return {};
}

} // namespace graft::batch
