#include "runtime/target/search.h"

#include "graft/pass_context.h"
#include "graft/traversal.h"
#include "runtime/match/run.h"
#include "runtime/support/text.h"
#include "runtime/target/function_body.h"
#include "runtime/target/signature.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace graft::target {
namespace {

/// These bound the search for one node, whatever the lowerings are. Once it has looked at `maxNodes` drafts,
/// it takes only what is legal at once or known.
constexpr size_t maxDepth = 256, maxNodes = 4096, maxNodesAnew = 256, maxWays = 4;

/// A node costs 1, and as much again for so many elements that it writes or that its new constants hold.
constexpr double elementsPerNode = 1 << 14;
/// A size that is not known is taken to be this.
constexpr double usualSize = 16;
/// More than most ways that need no bridge.
constexpr double bridgeCost = 64;

double ownCost(const Node& node, Shapes& shapes) {
  double elements = 0;
  for (const Value* input : node.inputs())
    if (input && input->constant() && !input->isLive())
      elements += static_cast<double>(input->constant()->elementCount());
  for (const Value* output : node.outputs()) {
    if (!output || node.is(Op::Reshape)) continue;
    double count = 1;
    for (const Dim dim : shapes.facts(*output).dims)
      count *= dim.isStatic() ? static_cast<double>(dim.value()) : usualSize;
    elements += count;
  }
  return 1 + elements / elementsPerNode;
}

/// Such as the Shape of a static tensor, which simplification replaces with a constant.
bool hasKnownResult(const Node& node, Shapes& shapes) {
  const std::optional<Dims> contents =
      node.outputs().size() == 1 && node.output() ? shapes.contents(*node.output()) : std::nullopt;
  return contents && llvm::all_of(*contents, [](Dim element) { return element.isStatic(); });
}

/// The drafts from `firstId` on that `results` need, operands first.
std::vector<Node*> draftsBehind(std::span<Value* const> results, size_t firstId) {
  std::vector<Node*> drafts;
  llvm::SmallPtrSet<const Node*, 16> seen;
  const auto need = [&](Value& value) {
    Node* producer = value.producer();
    if (producer && producer->isDraft() && producer->id() >= firstId && seen.insert(producer).second)
      drafts.push_back(producer);
  };
  for (Value* result : results)
    need(*result);
  for (size_t next = 0; next < drafts.size(); ++next)
    forEachOperand(*drafts[next], need);
  std::ranges::sort(drafts, {}, &Node::id);
  return drafts;
}

} // namespace

std::string Step::name() const { return concat(info().set, '.', info().name); }

Search::Search(Judge& judge, Lowerings lowerings, Model& model, PassContext& context)
    : judge_(judge),
      lowerings_(std::move(lowerings)),
      settings_(context.settings),
      shapes_(Shapes::of(model)),
      transaction_(model, context),
      attempt_(model) {
  attempt_.lowers = true;
}

bool Search::hasLowerings(Op op) const {
  const auto startsThere = [&](const RuleSetPtr& set) {
    return set && !set->index().roleOf(op).trees.empty();
  };
  return startsThere(lowerings_.own) || startsThere(lowerings_.standard);
}

std::vector<const match::Index::Entry*> Search::rulesAt(const Node& node, const RuleSet& set) {
  const match::Index& index = set.index();
  match::selectRules(index, attempt_, node);
  const int64_t opset = node.graph().opset();
  std::vector<const match::Index::Entry*> rules;
  for (const unsigned rank : attempt_.selected) {
    const match::Rule& rule = *index.ranking[rank].rule;
    if (match::isEnabled(rule.info, settings_) &&
        (opset == 0 || (opset < 64 && (rule.opsets >> opset & 1) != 0)))
      rules.push_back(&index.ranking[rank]);
  }
  return rules;
}

/// Where a lowering of several nodes may match, the producers are part of the question.
uint64_t Search::signatureOf(const Node& node) {
  bool withProducers = false;
  for (const RuleSetPtr& set : {lowerings_.own, lowerings_.standard}) {
    if (!set) continue;
    match::selectRules(set->index(), attempt_, node);
    for (const unsigned rank : attempt_.selected)
      withProducers |= set->index().ranking[rank].rule->size > 1;
  }
  return target::signatureOf(node, shapes_, withProducers);
}

void Search::tryRule(Node& node, const match::Index::Entry* rule, OnBuilt onBuilt) {
  firstBuiltId_ = node.graph().model().nodeIdLimit();
  if (!rule) {
    if (const auto replacements = buildFunctionBody(node, transaction_, shapes_)) onBuilt(*replacements);
  } else if (Value* root = match::firstResultOf(node)) {
    const auto onMatch = [&] { return onBuilt(attempt_.replacements); };
    attempt_.begin(transaction_, rule->table, rule->rule);
    attempt_.visits.clear();
    attempt_.onMatch = onMatch;
    rule->rule->apply(attempt_, root);
    attempt_.onMatch = {};
    if (status_) status_ = match::faultOf(attempt_, rule->rule->info, *root);
  }
}

/// Nothing if the replacements would leave the node in the graph.
std::optional<Search::Proposal> Search::assess(const Node& node, Step step,
                                               std::span<const rewrite::Replacement> replacements) {
  llvm::SmallVector<Value*, 4> results;
  size_t replaced = 0;
  for (const auto [old, with, readsTarget] : replacements) {
    if (old == with || with->producer() == &node || (old->isLive() && !old->isUsed())) continue;
    if (!contradiction(shapes_.facts(*old), shapes_.facts(*with)).empty()) return std::nullopt;
    // It inherits them when it takes the other's place.
    if (with->producer() && with->producer()->id() >= firstBuiltId_) shapes_.copyFacts(*with, *old);
    results.push_back(with);
    replaced += old->producer() == &node ? 1 : 0;
  }
  const size_t used =
      llvm::count_if(node.outputs(), [](Value* output) { return output && output->isUsed(); });
  if (replaced == 0 || replaced < used) return std::nullopt;

  // A Reshape or Cast is a bridge if only a value at the border of the replacement makes it illegal. It
  // cancels against the bridge of the neighbour.
  const auto isAtBorder = [&](const Value& value) {
    return !value.producer() || value.producer()->id() < firstBuiltId_ || llvm::is_contained(results, &value);
  };
  Proposal proposal{step};
  for (Node* draft : draftsBehind(results, firstBuiltId_)) {
    Part part{draft, false, ownCost(*draft, shapes_)};
    const Violation violation = judge_.violationOf(*draft);
    const bool mayBridge = violation.kind == Violation::Kind::Requirement && draft->op() != node.op() &&
                           (draft->is(Op::Reshape) || draft->is(Op::Cast));
    if (hasKnownResult(*draft, shapes_))
      part.cost = 0;
    else if (mayBridge && !judge_.violationOf(*draft, isAtBorder))
      part.cost += bridgeCost;
    else
      part.needsLowering = violation || (!step.isOwn && judge_.avoidanceOf(*draft));
    proposal.parts.push_back(part);
    proposal.cost += part.cost + (part.needsLowering ? 1 : 0);
  }
  return proposal;
}

/// A rule may lead straight back to its own operator, as when it peels off one axis, but not by way of
/// others.
bool Search::wouldCycle(const match::Rule& rule) {
  bool hasLeftOperator = false;
  for (size_t depth = frames_.size() - 1; depth-- > 0;) {
    hasLeftOperator |= frames_[depth].node->op() != frames_.back().node->op();
    if (!hasLeftOperator || frames_[depth].rule != &rule) continue;
    outermostCut_ = std::min(outermostCut_, depth);
    return true;
  }
  return false;
}

std::optional<Recipe> Search::complete(const Proposal& proposal, double bound) {
  frames_.back().rule = proposal.step.rule ? proposal.step.rule->rule : nullptr;
  Recipe recipe{proposal.step, proposal.cost};
  for (const Part& part : proposal.parts) {
    if (recipe.cost >= bound) return std::nullopt;
    const Recipe* inner = part.needsLowering ? solve(*part.draft) : nullptr;
    if (part.needsLowering && !inner) return std::nullopt;
    if (inner) recipe.cost += inner->cost - part.cost;
    recipe.parts.emplace_back(&part.draft->operatorName(), inner);
  }
  return recipe.cost < bound ? std::optional(std::move(recipe)) : std::nullopt;
}

std::optional<Recipe> Search::cheapestOf(std::vector<Proposal> proposals) {
  std::ranges::stable_sort(proposals, {}, &Proposal::cost);
  std::optional<Recipe> best;
  for (const Proposal& proposal : proposals)
    if (auto recipe = complete(proposal, best ? best->cost : match::infinity)) best = std::move(recipe);
  return best;
}

/// As among other rules, a higher priority wins, and then a larger pattern. Only then does cost decide.
const Recipe* Search::choose(Node& node, uint64_t signature, std::span<const Step> banned) {
  std::vector<Proposal> proposals;
  const auto propose = [&](Step step) {
    tryRule(node, step.rule, [&](std::span<const rewrite::Replacement> replacements) {
      if (auto proposal = llvm::is_contained(banned, step) ? std::nullopt : assess(node, step, replacements))
        proposals.push_back(*std::move(proposal));
      return ++step.way == maxWays;
    });
  };
  const auto rankOf = [](const match::Index::Entry* entry) {
    return std::pair(entry->rule->info.priority, entry->rule->size);
  };

  frames_.push_back({&node, signature});
  std::optional<Recipe> best;
  for (const RuleSetPtr& set : {lowerings_.own, lowerings_.standard}) {
    const auto rules = set && !best ? rulesAt(node, *set) : std::vector<const match::Index::Entry*>();
    for (size_t at = 0; at < rules.size() && !best; ++at) {
      if (!wouldCycle(*rules[at]->rule)) propose({.rule = rules[at], .isOwn = set == lowerings_.own});
      if (at + 1 == rules.size() || rankOf(rules[at + 1]) != rankOf(rules[at]))
        best = cheapestOf(std::exchange(proposals, {}));
    }
  }
  if (!best && match::isEnabled(functionBodyRule, settings_)) {
    propose({});
    best = cheapestOf(std::move(proposals));
  }
  frames_.pop_back();
  return best ? &recipes_.emplace_back(*std::move(best)) : nullptr;
}

const Recipe* Search::solve(Node& node) {
  const uint64_t signature = signatureOf(node);
  const size_t depth = frames_.size();
  const auto cutAt = [&](size_t frame) -> const Recipe* {
    outermostCut_ = std::min(outermostCut_, frame);
    return nullptr;
  };
  if (const auto same = std::ranges::find(frames_, signature, &Frame::signature); same != frames_.end())
    return cutAt(same - frames_.begin());
  if (const auto known = memos_.find(signature); known != memos_.end()) {
    const Memo& memo = known->second;
    if (!memo.search) return memo.recipe;
    if (memo.search == searchCount_ && (memo.recipe || memo.recipeCount == recipes_.size())) {
      cutAt(0);
      return memo.recipe;
    }
  }
  if (depth == maxDepth || nodesLeft_ == 0) return cutAt(0);
  --nodesLeft_;

  const size_t outerCut = std::exchange(outermostCut_, SIZE_MAX);
  const Recipe* recipe = choose(node, signature, {});
  memos_[signature] = {recipe, outermostCut_ < depth ? std::optional(searchCount_) : std::nullopt,
                       recipes_.size()};
  cutAt(outerCut);
  return recipe;
}

void Search::begin(Graph& graph) {
  ++searchCount_;
  nodesLeft_ = maxNodes;
  transaction_.begin(graph);
}

const Recipe* Search::find(Node& node) {
  begin(node.graph());
  const Recipe* recipe = solve(node);
  // A signature says nothing of large constants or of users, so another node's failure is no proof.
  const bool isHearsay = !recipe && nodesLeft_ == maxNodes;
  transaction_.begin(node.graph());
  return isHearsay ? findAnew(node, {}) : recipe;
}

const Recipe* Search::findAnew(Node& node, std::span<const Step> banned) {
  begin(node.graph());
  nodesLeft_ = maxNodesAnew;
  const Recipe* recipe = choose(node, signatureOf(node), banned);
  transaction_.begin(node.graph());
  return recipe;
}

std::optional<double> Search::costOf(Node& node) {
  if (hasKnownResult(node, shapes_)) return 0;
  if (!judge_.violationOf(node)) return ownCost(node, shapes_);
  const Recipe* recipe = find(node);
  return recipe ? std::optional(recipe->cost) : std::nullopt;
}

std::optional<std::vector<Node*>> Search::apply(Node& node, const Recipe& recipe) {
  const auto isAsPlanned = [](const Part& part, const auto& planned) {
    return &part.draft->operatorName() == planned.first && part.needsLowering == (planned.second != nullptr);
  };
  std::optional<std::vector<Node*>> built;
  unsigned way = 0;
  transaction_.begin(node.graph());
  tryRule(node, recipe.step.rule, [&](std::span<const rewrite::Replacement> replacements) {
    if (way++ != recipe.step.way) return false;
    const std::optional<Proposal> proposal = assess(node, recipe.step, replacements);
    if (!proposal || !std::ranges::equal(proposal->parts, recipe.parts, isAsPlanned)) return true;
    attempt_.onMatch = {};
    const rewrite::MatchedNode matched{&node};
    if (!(recipe.step.rule ? attempt_.commit()
                           : transaction_.commit({&matched, 1}, replacements, {.isLowering = true})))
      return true;
    built.emplace();
    for (const Part& part : proposal->parts)
      built->push_back(part.draft);
    return true;
  });
  return built;
}

} // namespace graft::target
