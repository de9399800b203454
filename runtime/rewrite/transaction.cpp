#include "runtime/rewrite/transaction.h"

#include "graft/shapes.h"
#include "runtime/fold/fold.h"
#include "runtime/rewrite/commit.h"
#include "runtime/rewrite/legality.h"
#include "runtime/rewrite/lowering.h"
#include "runtime/rewrite/subgraphs.h"

#include <algorithm>
#include <forward_list>

namespace graft::rewrite {

class Transaction::State {
public:
  State(Transaction& transaction, Model& model, PassContext& context)
      : shapes(Shapes::of(model)),
        settings(context.settings),
        subgraphs(transaction, graph, shapes, refusal) {}

  /// The draft's outputs, or the constants that it folds to. Empty if it is refused.
  std::span<Value* const> admit(Node& draft, bool folds = true, bool needsSchema = true) {
    for (size_t position = 0; position < draft.inputs().size(); ++position) {
      Value* input = draft.input(position);
      if (!input || &input->graph() == graph) continue;
      if (!(input = subgraphs.reach(*input))) return {};
      draft.setInput(position, input);
    }
    drafts.push_back(&draft);
    if (draft.is(Op::Constant) && draft.output()->constant())
      return standInFor(draft, {*draft.output()->constant()});
    const bool isOverConstants =
        std::ranges::all_of(draft.inputs(), [](Value* input) { return !input || input->constant(); });
    if (isOverConstants && folds && !draft.hasSubgraphs())
      if (const auto tensors = fold::foldNode(draft, settings))
        if (const auto constants = standInFor(draft, *tensors); !constants.empty()) return constants;
    refusal = needsSchema || draft.schema()
                  ? validateDraft(draft, shapes, subgraphs.originalOf(draft) != nullptr)
                  : Refusal();
    return refusal.kind == Refusal::Kind::None ? draft.outputs() : std::span<Value* const>();
  }

  Shapes& shapes;
  const Settings& settings;
  Graph* graph = nullptr;
  std::vector<Node*> drafts;
  std::vector<const OpSchema*> declaredOperators;
  std::forward_list<std::vector<Value*>> foldedOutputs;
  Refusal refusal;
  Subgraphs subgraphs;

private:
  std::span<Value* const> standInFor(Node& draft, const fold::Tensors& tensors) {
    std::vector<Value*>& constants = foldedOutputs.emplace_front();
    for (const Tensor& tensor : tensors)
      constants.push_back(tensor ? &graph->constant(tensor) : nullptr);
    if (!graph->model().allowsFolding(draft, constants)) return {};
    graph->model().markFolded(draft, constants);
    return constants;
  }
};

Transaction::Transaction(Model& model, PassContext& context)
    : state_(std::make_unique<State>(*this, model, context)) {}
Transaction::~Transaction() = default;

void Transaction::begin(Graph& graph) {
  state_->graph = &graph;
  state_->drafts.clear();
  state_->declaredOperators.clear();
  state_->foldedOutputs.clear();
  state_->subgraphs.clear();
  state_->refusal.kind = Refusal::Kind::None;
}

Graph& Transaction::graph() const { return *state_->graph; }
void Transaction::refuse(std::string reason, Refusal::Kind kind) {
  state_->refusal = {kind, std::move(reason)};
}
const Refusal& Transaction::refusal() const { return state_->refusal; }
Value& Transaction::constant(Tensor tensor) { return graph().constant(std::move(tensor)); }

std::span<Value* const> Transaction::build(const OpCall& call) {
  Node* draft = lower(call, graph(), state_->shapes, state_->refusal);
  if (draft && !call.graphs.empty()) draft = state_->subgraphs.attach(*draft, call.graphs, call.resultType);
  if (!draft) return {};
  const std::span<Value* const> outputs = state_->admit(*draft);
  if (outputs.empty() || draft->schema()) return outputs;

  state_->declaredOperators.push_back(call.written);
  if (!call.buildBody) return outputs;
  // A body that cannot be built here leaves the shapes unknown; one that contradicts itself shows a wrong
  // rule.
  const auto results = call.buildBody(draft->inputs());
  if (!results)
    return state_->refusal.kind == Refusal::Kind::Contradiction ? std::span<Value* const>() : outputs;
  for (size_t position = 0; position < std::min(outputs.size(), results->size()); ++position)
    if ((*results)[position]) state_->shapes.copyFacts(*outputs[position], *(*results)[position]);
  return outputs;
}

std::span<Value* const> Transaction::build(const OperatorName& name, std::span<Value* const> inputs,
                                           std::vector<Attribute> attributes, size_t outputCount) {
  return state_->admit(graph().createNode(name, inputs, std::move(attributes), outputCount));
}

std::span<Value* const> Transaction::add(Node& draft, bool folds) {
  return state_->admit(draft, folds, /*needsSchema=*/false);
}

std::span<Value* const> Transaction::add(Node& draft, std::span<const GraphArgument> graphs) {
  Node* whole = graphs.empty() ? &draft : state_->subgraphs.attach(draft, graphs, ElementType::Undefined);
  return whole ? add(*whole) : std::span<Value* const>();
}

std::optional<std::vector<Value*>> Transaction::inlineGraph(const Graph& source,
                                                            std::span<Value* const> inputs) {
  return state_->subgraphs.inlineGraph(source, inputs);
}

bool Transaction::commit(std::span<const MatchedNode> matched, std::span<const Replacement> replacements) {
  state_->refusal = rewrite::commit(
      {graph(), matched, replacements, state_->drafts, state_->declaredOperators, state_->subgraphs},
      state_->shapes);
  return state_->refusal.kind == Refusal::Kind::None;
}

} // namespace graft::rewrite
