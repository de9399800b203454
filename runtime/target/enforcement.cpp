#include "runtime/target/enforcement.h"

#include "graft/edit.h"
#include "graft/shapes.h"
#include "graft/traversal.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::target {

Enforcement::Enforcement(std::shared_ptr<const Goal> goal, Model& model, const Settings& settings)
    : goal_(std::move(goal)), model_(model), context_(settings) {}

Judge& Enforcement::judge() const {
  return judge_ ? *judge_ : judge_.emplace(goal_->target, model_, context_);
}

Search& Enforcement::search() {
  return search_ ? *search_ : search_.emplace(judge(), goal_->lowerings(), model_, context_);
}

Status Enforcement::status() const {
  if (judge_) GRAFT_TRY(judge_->status());
  return search_ ? search_->status() : Status();
}

bool Enforcement::isPinned(const Node* node) const {
  return goal_->target.keepsQdq && node && (node->is(Op::QuantizeLinear) || node->is(Op::DequantizeLinear));
}

std::pair<size_t, double> Enforcement::costOf(std::span<Node* const> nodes) {
  std::pair<size_t, double> total;
  for (Node* node : nodes) {
    const std::optional<double> cost = search().costOf(*node);
    total = {total.first + (cost ? 0 : 1), total.second + cost.value_or(0)};
  }
  return total;
}

std::string Enforcement::objectionTo(std::string_view author, std::span<Node* const> built,
                                     std::span<Node* const> removed) {
  const Target& target = goal_->target;
  const auto isPinnedNode = [&](const Node* node) { return isPinned(node); };
  if (llvm::any_of(built, isPinnedNode) || llvm::any_of(removed, isPinnedNode))
    return "QuantizeLinear and DequantizeLinear are to stay where they are";
  for (const Node* node : built) {
    // A node that is there may be rebuilt, as when a factor goes into its weight.
    const Line line = target.linesAt(node->op()).empty() ? Line() : judge().avoidanceOf(*node, removed);
    if (line && llvm::is_contained(goal_->standardAuthors, author))
      return concat("the target avoids the new ", node->operatorName().str(), ": ", line.rule().info.file,
                    ':', line.rule().info.line, ": ", line->source);
  }
  if (!isRestrictive()) return "";
  const auto hasCaveat = [&](const Node* node) { return target.hasCaveat && target.hasCaveat(*node); };
  if (llvm::any_of(built, hasCaveat) && llvm::none_of(removed, hasCaveat))
    return "at the target's opset, a new node would not be right for every size";

  const auto isIllegal = [&](const Node* node) { return bool(judge().violationOf(*node)); };
  const auto illegal = llvm::find_if(built, isIllegal);
  if (illegal == built.end() || (llvm::any_of(removed, isIllegal) && costOf(built) <= costOf(removed)))
    return "";
  return concat("target ", quote(target.name), " does not take the new ", (*illegal)->operatorName().str());
}

/// A line may ask whether an operand is a constant, or for its numbers. It may also ask for its producer,
/// which an Identity then hides.
bool Enforcement::usersStayLegal(const Value& old, const Value& replacement) const {
  const bool isIdentity = old.producer() && old.producer()->is(Op::Identity);
  if (old.constant() || (!replacement.constant() && !isIdentity)) return true;
  // An illegal node has to go, and its users are then lowered in turn.
  if (old.producer() && judge().violationOf(*old.producer())) return true;
  for (const Use& use : old.uses()) {
    const Node* user = use.user();
    if (!user || user->hasSubgraphs() || llvm::all_of(goal_->target.linesAt(user->op()), [](Line line) {
          return line->isUnconditional || line->kind == match::TargetLine::Avoid;
        }))
      continue;
    std::vector<Value*> inputs(user->inputs().begin(), user->inputs().end());
    std::ranges::replace(inputs, &old, const_cast<Value*>(&replacement));
    // It will be folded in turn.
    if (llvm::all_of(inputs, [](const Value* input) { return !input || input->constant(); })) continue;
    const Node& changed = user->graph().createNodeLike(*user, inputs);
    if (judge().violationOf(changed) && !judge().violationOf(*user)) return false;
  }
  return true;
}

bool Enforcement::allowsReplacing(const Value& old, const Value& replacement) const {
  if (isPinned(old.producer())) return false;
  if (!isRestrictive()) return true;
  if (replacingNeedsIdentity(old, replacement)) {
    Value* operand = const_cast<Value*>(&replacement);
    const Node& identity = old.graph().createNode(Op::Identity, {&operand, 1});
    // The values are there either way.
    if (judge().violationOf(identity, [](const Value&) { return true; })) return false;
  }
  return usersStayLegal(old, replacement);
}

bool Enforcement::allowsAbsorbing(const Value& value) const { return !isPinned(value.producer()); }

bool Enforcement::allowsFolding(const Node& node, std::span<Value* const> constants) const {
  if (isPinned(&node)) return false;
  if (!isRestrictive() || !node.isLive()) return true;
  return llvm::all_of(node.outputs(), [&](const Value* output) {
    return !output || usersStayLegal(*output, *constants[output->outputIndex()]);
  });
}

std::unique_ptr<Extension> Enforcement::cloneFor(Model& clone, FunctionRef<Value*(const Value&)>) const {
  return std::make_unique<Enforcement>(goal_, clone, context_.settings);
}

} // namespace graft::target
