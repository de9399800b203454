#include "runtime/rewrite/transaction.h"

#include "graft/pass_context.h"
#include "graft/shapes.h"
#include "runtime/ir/backend.h"
#include "runtime/rewrite/commit.h"
#include "runtime/rewrite/folding.h"
#include "runtime/rewrite/legality.h"
#include "runtime/rewrite/lowering.h"
#include "runtime/rewrite/subgraphs.h"

#include <algorithm>

namespace graft::rewrite {

class Transaction::State {
public:
  State(Transaction& transaction, Model& model, PassContext& context)
      : shapes(Shapes::of(model)),
        backend(model.extension<Backend>()),
        folder(model, shapes, context.settings),
        subgraphs(transaction, graph, shapes, refusal) {}

  /// The draft's outputs, or the constants that it folds to. Empty if it is refused.
  std::span<Value* const> admit(Node& draft, bool folds = true, bool needsSchema = true,
                                const OpSchema* declared = nullptr) {
    hasBuilt = true;
    for (size_t position = 0; position < draft.inputs().size(); ++position) {
      Value* input = draft.input(position);
      if (!input || &input->graph() == graph) continue;
      input = subgraphs.reach(*input);
      if (!input) return {};
      draft.setInput(position, input);
    }
    drafts.push_back(&draft);
    if (folds || draft.is(Op::Constant))
      if (const Folder::Constants constants = folder.admit(draft); !constants.empty()) return constants;
    refusal = needsSchema || draft.schema()
                  ? validateDraft(draft, shapes, subgraphs.originalOf(draft) != nullptr, declared)
                  : Refusal();
    return refusal.kind == Refusal::Kind::None ? draft.outputs() : std::span<Value* const>();
  }

  Shapes& shapes;
  Backend* backend;
  Graph* graph = nullptr;
  /// Whether begin() has anything to clear. Most tries end before they build.
  bool hasBuilt = false;
  Folder folder;
  std::vector<Node*> drafts;
  std::vector<const OpSchema*> declaredOperators;
  std::string unfolded;
  Refusal refusal;
  Subgraphs subgraphs;
  ShortLists lists;
};

Transaction::Transaction(Model& model, PassContext& context)
    : state_(std::make_unique<State>(*this, model, context)) {}
Transaction::~Transaction() = default;

void Transaction::begin(Graph& graph) {
  state_->graph = &graph;
  state_->refusal.kind = Refusal::Kind::None;
  if (!std::exchange(state_->hasBuilt, false)) return;
  state_->drafts.clear();
  state_->declaredOperators.clear();
  state_->subgraphs.clear();
  state_->folder.clear();
  state_->unfolded.clear();
}

Graph& Transaction::graph() const { return *state_->graph; }
void Transaction::refuse(std::string reason, Refusal::Kind kind) {
  state_->refusal = {kind, std::move(reason)};
}
const Refusal& Transaction::refusal() const { return state_->refusal; }
std::span<Node* const> Transaction::drafts() const { return state_->drafts; }
const std::string& Transaction::unfolded() const { return state_->unfolded; }
Value& Transaction::constant(Tensor tensor) { return graph().constant(std::move(tensor)); }

std::span<Value* const> Transaction::build(const OpCall& call) {
  state_->hasBuilt = true;
  Node* draft = lower(call, graph(), state_->shapes, state_->refusal, state_->lists);
  if (draft && !call.graphs.empty()) draft = state_->subgraphs.attach(*draft, call.graphs, call.resultType);
  if (!draft) return {};
  const std::span<Value* const> outputs =
      state_->admit(*draft, /*folds=*/true, /*needsSchema=*/true, draft->schema() ? nullptr : call.written);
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
  state_->hasBuilt = true;
  Node* whole = graphs.empty() ? &draft : state_->subgraphs.attach(draft, graphs, ElementType::Undefined);
  return whole ? add(*whole) : std::span<Value* const>();
}

std::optional<std::vector<Value*>> Transaction::inlineGraph(const Graph& source,
                                                            std::span<Value* const> inputs) {
  state_->hasBuilt = true;
  return state_->subgraphs.inlineGraph(source, inputs);
}

Value* Transaction::fold(Value& value) {
  state_->hasBuilt = true;
  std::string reason;
  Value* constant = state_->folder.force(value, reason);
  if (!constant) state_->refusal = {Refusal::Kind::Illegal, "'const' cannot fold this: " + reason};
  return constant;
}

bool Transaction::commit(std::span<const MatchedNode> matched, std::span<const Replacement> replacements,
                         Author author) {
  state_->hasBuilt = true;
  std::vector<Replacement> settled;
  if (state_->folder.hasUnfolded()) {
    settled.assign(replacements.begin(), replacements.end());
    state_->unfolded = state_->folder.settle(settled);
    replacements = settled;
  }
  state_->refusal = rewrite::commit({graph(), matched, replacements, state_->drafts,
                                     state_->declaredOperators, state_->subgraphs, state_->backend, author},
                                    state_->shapes);
  return state_->refusal.kind == Refusal::Kind::None;
}

} // namespace graft::rewrite
