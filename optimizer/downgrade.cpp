#include "optimizer/downgrade.h"

#include "graft/edit.h"
#include "graft/pass_context.h"
#include "graft/passes.h"
#include "graft/pipeline.h"
#include "graft/traversal.h"
#include "optimizer/ir_version.h"
#include "optimizer/older_form.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <set>

namespace graft::standard {
namespace {

/// A dense Constant needs no form of its own where it can become an initializer. The first versions of the
/// operator held only floats, and only as a tensor.
bool isPlainConstant(const Node& node) { return node.is(Op::Constant) && node.output()->constant(); }

struct Plan {
  std::vector<Conversion> conversions;
  std::vector<Node*> liftedConstants;
  std::set<std::string> nonzeroSizes, nonnegativeIndices;
};

Status planConstant(Node& node, int64_t opset, Plan& plan) {
  const Result<OlderForm> form = olderFormOf(node, opset);
  const Tensor& tensor = *node.output()->constant();
  if (form) return {};
  if (findSchema(Op::Constant, opset)->outputs[0].allows(tensor.elementType()))
    plan.conversions.push_back({&node, Op::Constant, {}, {Attribute("value", tensor)}, 1});
  else if (!node.graph().function())
    plan.liftedConstants.push_back(&node);
  else
    return form.status();
  return {};
}

Status planNode(Node& node, int64_t opset, Plan& plan) {
  if (isPlainConstant(node)) return planConstant(node, opset, plan);
  GRAFT_ASSIGN(OlderForm form, olderFormOf(node, opset));
  if (form.conversion) plan.conversions.push_back(*std::move(form.conversion));
  plan.nonzeroSizes.insert(form.nonzeroSizes.begin(), form.nonzeroSizes.end());
  if (form.nonnegativeIndices) plan.nonnegativeIndices.insert(quote(form.nonnegativeIndices->name()));
  return {};
}

Result<Plan> planModel(const Model& model, int64_t opset) {
  Plan plan;
  for (Graph* graph : allGraphs(model))
    for (Node& node : graph->nodes())
      if (const Status status = planNode(node, opset, plan); !status)
        return failure(node.place(), concat("cannot go back to opset ", opset, ": ", status.error().message));
  return plan;
}

void note(const PassContext& context, std::string_view before, const std::set<std::string>& names) {
  constexpr size_t most = 12;
  if (names.empty() || !context.logs(LogLevel::Warning)) return;
  std::vector<std::string> shown(names.begin(), names.end());
  if (shown.size() > most) {
    shown.resize(most);
    shown.push_back(concat("and ", names.size() - most, " more"));
  }
  context.settings.onDiagnostic({.severity = Severity::Note, .message = concat(before, join(shown))});
}

void liftConstant(Node& node) {
  Value& old = *node.output();
  Value& initializer = node.graph().constant(*old.constant());
  if (!old.isGraphOutput()) initializer.takeName(old);
  replaceAllUses(old, initializer);
  node.graph().erase(node);
}

Result<size_t> downgrade(Model& model, int64_t opset, PassContext& context) {
  if (model.graph().opset() > latestOpset)
    return failure("", concat("the model's opset ", model.graph().opset(), " is newer than Graft knows"));

  Result<Plan> planned = planModel(model, opset);
  // At a call, the parameters and shapes are known that a function's body does not know.
  if (!planned && !model.functions().empty()) {
    GRAFT_TRY(inlineFunctions(model, {.bestEffort = true}));
    planned = planModel(model, opset);
  }
  GRAFT_ASSIGN(Plan plan, std::move(planned));
  note(context, concat("at opset ", opset, ", Reshape has no 'allowzero', so these must not be 0: "),
       plan.nonzeroSizes);
  note(context,
       concat("at opset ", opset, ", indices cannot count from the end, so these must not be negative: "),
       plan.nonnegativeIndices);

  const size_t changes = 1 + plan.conversions.size() + plan.liftedConstants.size();
  std::vector<Value*> oldInputs;
  for (const Conversion& conversion : plan.conversions)
    oldInputs.insert(oldInputs.end(), conversion.node->inputs().begin(), conversion.node->inputs().end());
  convertTo(model, opset, std::move(plan.conversions));
  for (Value* input : oldInputs)
    if (input && input->isLive()) eraseIfDead(*input);
  for (Node* node : plan.liftedConstants)
    if (node->isLive()) liftConstant(*node);
  model.irVersion = std::min(model.irVersion, leastIrVersionOf(model));
  return changes;
}

} // namespace

std::string obstacleAtOpset(const Node& node, int64_t opset) {
  Plan unused;
  // A plan only points at its nodes.
  const Status status = planNode(const_cast<Node&>(node), opset, unused);
  return status ? "" : status.error().message;
}

bool needsNonzeroSizesAt(const Node& node, int64_t opset) {
  Plan plan;
  return node.is(Op::Reshape) && planNode(const_cast<Node&>(node), opset, plan) && !plan.nonzeroSizes.empty();
}

PassPtr downgradeOpsetPass(int64_t opset) {
  return makePass({.name = "downgrade-opset", .summary = "Lowers the opset of the default domain."},
                  [opset](Model& model, PassContext& context) { return downgrade(model, opset, context); });
}

} // namespace graft::standard
