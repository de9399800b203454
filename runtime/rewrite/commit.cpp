#include "runtime/rewrite/commit.h"

#include "graft/edit.h"
#include "graft/shapes.h"
#include "graft/traversal.h"
#include "runtime/io/placement.h"
#include "runtime/ir/backend.h"
#include "runtime/ir/draft_body.h"
#include "runtime/ir/identity.h"
#include "runtime/ir/name_table.h"
#include "runtime/ir/node_names.h"
#include "runtime/rewrite/inheritance.h"
#include "runtime/rewrite/insertion.h"
#include "runtime/rewrite/subgraphs.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/SmallVector.h>

namespace graft::rewrite {
namespace {

using Kind = Refusal::Kind;

/// The node itself, or those in its subgraphs.
int countRandomOperators(const Node& node) {
  if (!node.hasSubgraphs()) return node.schema() && !isDeterministic(node) ? 1 : 0;
  int count = 0;
  for (const Graph* subgraph : node.subgraphs()) {
    for (const Node& inner : subgraph->nodes())
      count += countRandomOperators(inner);
    for (const Node* draft : draftBodyOf(*subgraph).nodes)
      count += countRandomOperators(*draft);
  }
  return count;
}

bool hasUsedResult(const Node& node) {
  return llvm::any_of(node.outputs(), [](const Value* output) { return output && output->isUsed(); });
}

/// An unused result of a node that stays for the sake of another.
bool isSpare(const Value* value) {
  return !value->isUsed() && value->producer() && hasUsedResult(*value->producer());
}

/// Whether replacing would only put an Identity where there is one.
bool changesNothing(const Replacement& replacement) {
  Value *old = replacement.old, *with = replacement.with;
  if (old == with) return true;
  if ((replacement.readsTarget || !old->producer()) && readersOf(*old).empty()) return true;
  if (!old->producer() || !old->producer()->is(Op::Identity) || old->producer()->input(0) != with)
    return false;
  for (const Use& use : old->uses())
    if (!use.isGraphOutput()) return false;
  return replacingNeedsIdentity(*old, *with);
}

class Commit {
public:
  Commit(const Rewrite& rewrite, Shapes& shapes) : rewrite_(rewrite), graph_(rewrite.graph), shapes_(shapes) {
    for (const auto [node, shared] : rewrite.matched) {
      // Where one pattern shares a node and another does not, the stricter one counts.
      bool& isShared = matched_.try_emplace(node, true).first->second;
      isShared = isShared && (shared || node->is(Op::Constant) || &node->graph() != &graph_);
    }
  }

  Refusal run() {
    if (collectReplacements() && schedule() && innerResultsAreOwn() && keepsRandomness() &&
        keepsPlacement() && suitsBackend() && keepsEncodings())
      apply();
    return std::move(refusal_);
  }

private:
  bool refuse(Kind kind, std::string reason, const Node* node = nullptr) {
    refusal_ = {kind, std::move(reason), node};
    return false;
  }

  bool isReplaced(Value* value) const { return replacements_.contains(value) || insertions_.contains(value); }

  /// False if the value already has another replacement.
  bool add(const Replacement& replacement) {
    Value *old = replacement.old, *with = replacement.with;
    if (isReplaced(old)) return replacements_.lookup(old) == with || insertions_.lookup(old) == with;
    const bool inserts = replacement.readsTarget && isDraftedFrom(*with, *old);
    (inserts ? insertions_ : replacements_).try_emplace(old, with);
    Node* producer = old->producer();
    removesNodes_ = removesNodes_ || (!inserts && producer && !producer->is(Op::Constant));
    if (producer && (!first_ || producer->isBefore(*first_))) first_ = producer;
    Node* latest = !producer ? firstReaderOf(*old) : inserts ? producer->next() : producer;
    if (latest && (!position_ || latest->isBefore(*position_))) position_ = latest;
    return true;
  }

  bool collectReplacements() {
    for (Replacement replacement : rewrite_.replacements) {
      Value* const written = std::exchange(replacement.with, rewrite_.subgraphs.reach(*replacement.with));
      if (!replacement.with)
        return refuse(Kind::Unsafe, concat(quote(written->name()), " exists only inside a subgraph"));
      if (!replacement.old->isLive() || &replacement.old->graph() != &graph_)
        return refuse(Kind::Unsafe, concat(quote(replacement.old->name()), " is not a result of the match"));
      if (changesNothing(replacement)) continue;
      if (std::string why = contradiction(shapes_.facts(*replacement.old), shapes_.facts(*replacement.with));
          !why.empty())
        return refuse(Kind::Contradiction,
                      concat("the replacement does not fit ", quote(replacement.old->name()), ": ", why));
      if (!add(replacement))
        return refuse(Kind::Unsafe, concat(quote(replacement.old->name()), " is replaced twice"));
    }
    if (insertions_.empty() && llvm::all_of(llvm::make_first_range(replacements_), isSpare))
      return refuse(Kind::Unsafe, "the replacement changes nothing");
    // A replacement that is itself replaced stands for its own replacement.
    for (auto& [old, with] : replacements_)
      for (size_t steps = 0; replacements_.contains(with); with = replacements_.lookup(with))
        if (++steps > replacements_.size())
          return refuse(Kind::Unsafe, "the replacements would close a cycle");
    for (const auto& [old, with] : replacements_)
      if (replacingNeedsIdentity(*old, *with) && !identityAccepts(*old))
        return refuse(Kind::Illegal, concat("the output ", quote(old->name()),
                                            " would need an Identity, which does not take its type"));
    return true;
  }

  /// Lists what must come before `position_`, operands first: the drafts that are needed, and
  /// those of their ancestors that now come later.
  bool schedule() {
    struct Step {
      Node* node;
      bool isExpanded;
    };
    llvm::SmallVector<Step, 16> stack;
    llvm::SmallDenseMap<const Node*, bool, 16> isScheduled;
    const auto need = [&](Value& operand, bool isForLiveNode = false) {
      Value* value = replacements_.lookup(&operand);
      if (!value && isForLiveNode) value = insertions_.lookup(&operand);
      if (!value) value = &operand;
      needed_.insert(value);
      Node* producer = value->producer();
      if (producer && (producer->isDraft() || (producer->isLive() && &producer->graph() == &graph_ &&
                                               position_ && !producer->isBefore(*position_))))
        stack.push_back({producer, false});
    };
    for (const auto& [old, with] : llvm::reverse(replacements_))
      need(*with);
    for (const auto& [old, with] : llvm::reverse(insertions_))
      need(*with);
    while (!stack.empty()) {
      const auto [node, isExpanded] = stack.pop_back_val();
      const auto [entry, isNew] = isScheduled.try_emplace(node, false);
      if (isExpanded) {
        entry->second = true;
        schedule_.push_back(node);
        buildsNodes_ = buildsNodes_ || node->isDraft();
      } else if (isNew) {
        stack.push_back({node, true});
        const size_t firstOperand = stack.size();
        forEachOperand(*node, [&, isLive = node->isLive()](Value& operand) { need(operand, isLive); });
        std::reverse(stack.begin() + firstOperand, stack.end());
      } else if (!entry->second) {
        return refuse(Kind::Unsafe, "the replacement would close a cycle");
      }
    }
    return true;
  }

  /// Whether `node` will be dead once the rewrite is made. Gives up, with false, after `budget` nodes.
  bool diesWithMatch(const Node& node, int& budget) const {
    if (--budget < 0) return false;
    for (Value* output : node.outputs()) {
      if (!output || replacements_.contains(output)) continue;
      if (needed_.contains(output)) return false;
      for (const Use& use : output->uses())
        if (!use.user() || !diesWithMatch(*use.user(), budget)) return false;
    }
    return true;
  }

  bool diesWithMatch(const Node& node) const {
    int budget = 256;
    return diesWithMatch(node, budget);
  }

  bool innerResultsAreOwn() {
    if (!buildsNodes_ || !removesNodes_) return true;
    for (const auto& [node, isShared] : matched_) {
      if (isShared) continue;
      for (Value* output : node->outputs()) {
        if (!output || isReplaced(output)) continue;
        for (const Use& use : output->uses()) {
          Node* user = use.user();
          if (user &&
              (matched_.contains(user) || (hasTrait(user->op(), Trait::ShapeReader) && diesWithMatch(*user))))
            continue;
          return refuse(Kind::SharedResult,
                        user ? "also used by " + user->place() : "also an output of the graph", node);
        }
      }
    }
    return true;
  }

  /// Each random operator that is built takes the place of exactly one that goes.
  bool keepsRandomness() {
    int balance = 0;
    for (const Node* node : schedule_)
      balance += node->isDraft() ? countRandomOperators(*node) : 0;
    for (const auto& [node, isShared] : matched_)
      if (const int count = &node->graph() == &graph_ ? countRandomOperators(*node) : 0; count != 0)
        balance -= diesWithMatch(*node) ? count : 0;
    return balance == 0 || refuse(Kind::Unsafe, "a random operator would be repeated, merged or dropped");
  }

  bool keepsPlacement() {
    for (const auto& [node, isShared] : matched_)
      if (first_ && !node->is(Op::Constant) && !io::haveSamePlacement(*node, *first_))
        return refuse(Kind::Unsafe, "the matched nodes differ in their device configurations", node);
    return true;
  }

  bool suitsBackend() {
    if (!rewrite_.backend) return true;
    llvm::SmallVector<Node*, 8> built, removed;
    if (!rewrite_.author.isLowering)
      llvm::copy_if(schedule_, std::back_inserter(built), [](const Node* node) { return node->isDraft(); });
    for (const auto& [node, isShared] : matched_)
      if (!isShared) removed.push_back(node);
    std::string objection = rewrite_.backend->objectionTo(rewrite_.author.set, built, removed);
    return objection.empty() || refuse(Kind::Illegal, std::move(objection));
  }

  bool feedsDraft(const Value* value) const {
    return llvm::any_of(rewrite_.drafts,
                        [&](const Node* draft) { return llvm::is_contained(draft->inputs(), value); });
  }

  bool keepsEncodings() {
    const Model& model = graph_.model();
    const auto loses = [&](const Value& value) {
      return refuse(Kind::Unsafe, concat(quote(value.name()), " would lose its encoding"));
    };
    for (const auto& [old, with] : replacements_) {
      if (!model.allowsReplacing(*old, *with))
        return refuse(Kind::Unsafe,
                      concat(quote(old->name()), " would lose its encoding, or become a zero divisor"));
      if (model.allowsAbsorbing(*old)) continue;
      const auto replacesToo = [&](const auto& other) { return other.first != old && other.second == with; };
      if (feedsDraft(with) || llvm::any_of(replacements_, replacesToo)) return loses(*old);
    }
    if (replacements_.empty()) return true;
    for (const auto& [node, isShared] : matched_) {
      for (Value* input : node->inputs()) {
        if (!input || !(input->constant() || matched_.contains(input->producer())) ||
            model.allowsAbsorbing(*input) || rewrite_.subgraphs.wasCopied(*input))
          continue;
        if (!input->constant() || !(needed_.contains(input) || feedsDraft(input))) return loses(*input);
      }
      if (&node->graph() == &graph_) continue;
      for (const Value* output : node->outputs())
        if (output && !model.allowsAbsorbing(*output) && !rewrite_.subgraphs.wasCopied(*output))
          return loses(*output);
    }
    return true;
  }

  /// A copy is named after its original.
  void nameCopy(Value* value) const {
    const Value* original = value && value->name().empty() ? rewrite_.subgraphs.originalOf(*value) : nullptr;
    if (original && !original->name().empty()) value->setName(graph_.model().uniqueName(original->name()));
  }

  /// Makes a draft ready to be inserted, and inserts the drafts of its subgraphs.
  void prepare(Node& draft) {
    for (const OpSchema* declared : rewrite_.declaredOperators)
      if (declared->domain == draft.operatorName().domain)
        graph_.importOpset(declared->domain, declared->sinceVersion);
    for (Value* value : llvm::concat<Value* const>(draft.inputs(), draft.outputs()))
      nameCopy(value);
    for (Graph* subgraph : draft.subgraphs()) {
      for (Node* inner : draftBodyOf(*subgraph).nodes) {
        prepare(*inner);
        subgraph->append(*inner);
        nested_.push_back(inner);
      }
    }
  }

  /// Puts each subgraph that was handed on in the place of its copy, if nothing needs the node that held it.
  void moveSubgraphs() {
    llvm::SmallVector<Node*, 2> donors;
    for (const auto [original, copy] : rewrite_.subgraphs.handedOn()) {
      Node *donor = original->owner(), *heir = copy->owner();
      if (!heir || !heir->isLive() || !donor->isLive() || !matched_.contains(donor) ||
          &donor->graph() != &graph_ || hasUsedResult(*donor))
        continue;
      donors.push_back(donor);
      const auto holdsCopy = [&](const Attribute& each) { return llvm::is_contained(each.graphs(), copy); };
      Attribute attribute = *llvm::find_if(heir->attributes(), holdsCopy);
      attribute.payload = original;
      heir->setAttribute(std::move(attribute));
    }
    for (Node* donor : donors)
      eraseIfDead(*donor);
  }

  void insertSchedule() {
    Node* position = position_;
    for (Node* node : schedule_) {
      if (node == position) {
        position = position->next();
        continue;
      }
      if (node->isDraft()) prepare(*node);
      graph_.insertBefore(position, *node);
    }
  }

  void apply() {
    llvm::SmallVector<Node*, 8> built;
    llvm::copy_if(schedule_, std::back_inserter(built), [](const Node* node) { return node->isDraft(); });
    llvm::SmallVector<Succession, 2> successions;
    for (const auto& [old, with] : replacements_) {
      if (with->isLive() || !with->name().empty() || (old->isGraphInput() && !old->constant())) continue;
      if (old->producer() && with->producer()) successions.push_back({old->producer(), with->producer()});
      // replaceAllUses() hands on an output's name and type itself.
      if (old->isGraphOutput()) continue;
      NameTable::moveName(*old, *with);
      if (old->type()) with->setType(*old->type());
    }
    llvm::SmallVector<std::vector<Use*>, 1> readers;
    for (const auto& [old, with] : insertions_)
      readers.push_back(readersOf(*old));
    insertSchedule();
    for (const auto& [insertion, uses] : llvm::zip_equal(insertions_, readers))
      moveReaders(uses, *insertion.first, *insertion.second);
    for (const auto& [old, with] : replacements_)
      replaceAllUses(*old, *with);
    moveSubgraphs();
    for (const auto& [old, with] : replacements_)
      eraseIfDead(*old);
    for (const auto& [old, with] : replacements_)
      eraseIfDead(*with);
    for (const auto& [old, with] : insertions_)
      eraseIfDead(*with);
    for (const auto& [old, with] : replacements_)
      NameTable::renameIfAlive(*old);
    built.insert(built.begin(), nested_.begin(), nested_.end());
    llvm::erase_if(built, [](const Node* node) { return node->isErased(); });
    // A copy has the notes of its original, and outside the original's graph is named after it.
    llvm::erase_if(built, [&](Node* node) {
      const Node* original = rewrite_.subgraphs.originalOf(*node);
      if (original && node->name().empty()) nameAfter(*node, *original);
      return original != nullptr;
    });
    inherit(built, llvm::to_vector<16>(llvm::make_first_range(matched_)), successions);
  }

  const Rewrite& rewrite_;
  Graph& graph_;
  Shapes& shapes_;
  Refusal refusal_;
  /// Each with whether it is shared.
  llvm::SmallMapVector<Node*, bool, 16> matched_;
  llvm::SmallMapVector<Value*, Value*, 4> replacements_;
  /// Those that are computed from what they replace, which stays.
  llvm::SmallMapVector<Value*, Value*, 4> insertions_;
  /// The earliest node that has a result replaced, if any.
  Node* first_ = nullptr;
  /// The new nodes go before this one, or else last.
  Node* position_ = nullptr;
  llvm::SmallVector<Node*, 8> schedule_;
  /// The new nodes in subgraphs.
  llvm::SmallVector<Node*, 0> nested_;
  /// The replacements, and the operands of the schedule.
  llvm::SmallPtrSet<const Value*, 16> needed_;
  bool buildsNodes_ = false, removesNodes_ = false;
};

} // namespace

Refusal commit(const Rewrite& rewrite, Shapes& shapes) { return Commit(rewrite, shapes).run(); }

} // namespace graft::rewrite
