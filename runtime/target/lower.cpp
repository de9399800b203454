#include "runtime/target/lower.h"

#include "graft/pass_context.h"
#include "graft/traversal.h"
#include "runtime/rewrite/observer.h"
#include "runtime/support/text.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

namespace graft::target {
namespace {

/// A recipe was found for drafts or for a similar node, so it may not fit. The search then starts anew, at
/// most so often on the way from one node of the model to a legal one.
constexpr size_t maxNewSearches = 8;
constexpr size_t maxExplained = 5;

/// "Neg by set.rule: Mul", and below it the same for each part that is lowered in turn.
void describe(const OperatorName& op, const Recipe& recipe, size_t depth, std::vector<Diagnostic>& notes) {
  llvm::MapVector<const OperatorName*, size_t> counts;
  for (const auto& part : recipe.parts)
    ++counts[part.first];
  const std::string built = join(counts, ", ", [](const auto& entry) {
    return entry.second == 1 ? entry.first->str() : concat(entry.second, ' ', entry.first->str());
  });
  Diagnostic note{Severity::Note, "",
                  concat(std::string(2 * depth, ' '), op.str(), " by ", recipe.step.name(), ": ",
                         built.empty() ? "no node" : built)};
  if (llvm::any_of(notes, [&](const Diagnostic& other) { return other.message == note.message; })) return;
  notes.push_back(std::move(note));
  for (const auto& [part, inner] : recipe.parts)
    if (inner) describe(*part, *inner, depth + 1, notes);
}

bool usesRule(const Recipe& recipe, std::string_view name) {
  return recipe.step.info().isNamed(name) || llvm::any_of(recipe.parts, [&](const auto& part) {
           return part.second && usesRule(*part.second, name);
         });
}

class Lowerer {
public:
  Lowerer(Model& model, Judge& judge, Search& search, PassContext& context)
      : judge_(judge), search_(search), context_(context), observer_(model.extension<rewrite::Observer>()) {}

  /// Users come before their operands, so that a lowering of several nodes finds them as they were.
  size_t run(Model& model) {
    std::vector<Node*> nodes;
    walk(model, [&](Node& node) { nodes.push_back(&node); }, {.reverse = true});
    for (Node* node : nodes)
      if (node->isLive() && judge_.violationOf(*node)) lower(*node, nullptr, maxNewSearches);
    return rewrites_;
  }

private:
  void lower(Node& node, const Recipe* recipe, size_t searchesLeft) {
    if (context_.statistics.rewrites >= context_.settings.maxRewrites.value_or(UINT64_MAX)) return;
    const bool isOriginal = !recipe;
    const bool isWatched = context_.logs(LogLevel::Debug) || !context_.settings.explain.empty();
    const std::string place = isWatched ? node.place() : "";
    std::vector<Step> banned;
    for (bool isOwnSearch = false; recipe || searchesLeft > 0; recipe = nullptr) {
      if (!recipe) {
        --searchesLeft;
        recipe = isOwnSearch ? search_.findAnew(node, banned) : search_.find(node);
        if (!recipe) return;
      }
      if (observer_) observer_->beforeTry();
      if (const auto built = search_.apply(node, *recipe)) {
        record(recipe->step, place);
        if (isOriginal) explain(node, *recipe, place);
        for (size_t at = built->size(); at-- > 0;)
          if (recipe->parts[at].second && (*built)[at]->isLive())
            lower(*(*built)[at], recipe->parts[at].second, searchesLeft);
        return;
      }
      if (std::exchange(isOwnSearch, true)) banned.push_back(recipe->step);
    }
  }

  void record(const Step& step, const std::string& place) {
    ++rewrites_;
    ++context_.statistics.rewrites;
    if (observer_) observer_->afterRewrite(step.name());
    if (context_.logs(LogLevel::Debug))
      context_.log(LogLevel::Debug,
                   concat("rewrite ", context_.statistics.rewrites, ": ", step.name(), " at ", place));
    const RuleInfo& rule = step.info();
    std::vector<RuleStatistics>& all = context_.statistics.rules;
    const auto [position, isNew] = statistics_.try_emplace(&rule);
    if (isNew) {
      const auto isIt = [&](const RuleStatistics& each) {
        return each.rule == rule.name && each.set == rule.set;
      };
      position->second = llvm::find_if(all, isIt) - all.begin();
      if (position->second == all.size()) all.push_back({std::string(rule.set), std::string(rule.name)});
    }
    ++all[position->second].tries;
    ++all[position->second].hits;
  }

  void explain(const Node& node, const Recipe& recipe, const std::string& place) {
    const Settings& settings = context_.settings;
    const std::string& wanted = settings.explain;
    if (wanted.empty() || !settings.onDiagnostic || explained_ == maxExplained) return;
    if (node.name() != wanted && node.operatorName().str() != wanted && !usesRule(recipe, wanted)) return;
    ++explained_;
    Diagnostic note{Severity::Note, "", place + " is lowered:"};
    describe(node.operatorName(), recipe, 0, note.notes);
    settings.onDiagnostic(note);
  }

  Judge& judge_;
  Search& search_;
  PassContext& context_;
  rewrite::Observer* observer_;
  llvm::DenseMap<const RuleInfo*, size_t> statistics_;
  size_t rewrites_ = 0, explained_ = 0;
};

} // namespace

size_t lowerIllegalNodes(Model& model, Judge& judge, Search& search, PassContext& context) {
  return Lowerer(model, judge, search, context).run(model);
}

} // namespace graft::target
