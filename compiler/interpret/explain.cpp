#include "compiler/interpret/explain.h"

#include "compiler/interpret/reasons.h"
#include "compiler/interpret/table.h"
#include "graft/clone.h"
#include "graft/traversal.h"
#include "runtime/match/attempt.h"
#include "runtime/match/index.h"
#include "runtime/rewrite/driver.h"
#include "runtime/support/text.h"
#include "runtime/target/enforcement.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace graft::interpret {
namespace {

constexpr size_t maxCandidatesShown = 5;

/// How far the rule got at one node.
struct Candidate {
  std::string place;
  unsigned progress = 0;
  Reason reason;
};

using Row = match::Index::Entry;

std::vector<Row> rowsOf(const RuleSet& set, const RuleInfo& rule) {
  std::vector<Row> rows = set.index().ranking;
  std::erase_if(rows, [&](const Row& row) {
    return row.rule->info.name != rule.name || row.rule->info.set != rule.set;
  });
  return rows;
}

/// Tries a rule at each node of a model that may be spoiled.
class Trial {
public:
  Trial(Model& model, const Settings& settings)
      : context_(settings), transaction_(model, context_), attempt_(model) {}

  /// Nothing if no match of this row can start there.
  std::optional<Candidate> tryAt(Value& root, const Row& row) {
    const InterpretedTable& table = *InterpretedTable::from(*row.table);
    const plan::RulePlan& plan = table.planOf(*row.rule);
    if (!startsAt(plan, root)) return std::nullopt;
    Node* const node = root.producer();
    auto* enforcement = table.isLowering ? attempt_.model().extension<target::Enforcement>() : nullptr;
    if (enforcement && !(node && enforcement->judge().violationOf(*node))) return std::nullopt;
    Candidate best{row.rule->startsAtValue ? rewrite::placeOf(root) : root.producer()->place()};
    const int64_t opset = root.graph().opset();
    if (opset != 0 && !plan.rule->opsets.contains(opset)) {
      best.reason = {plan.rule->span, concat("the rule is active at opsets ", plan.rule->opsets.str(),
                                             ", and this is ", opset)};
      return best;
    }

    const auto observe = [&](Machine& machine, const plan::Step& step, unsigned progress) {
      if (progress <= best.progress && !best.reason.text.empty()) return;
      if (Reason reason = reasonFor(machine, step); !reason.text.empty())
        best = {best.place, progress, std::move(reason)};
    };
    transaction_.begin(root.graph());
    attempt_.begin(transaction_, row.table, row.rule);
    attempt_.visits.clear();
    const size_t firstNewId = attempt_.model().nodeIdLimit();
    Node* const next = node ? node->next() : nullptr;
    Graph& graph = root.graph();
    if (!Machine(attempt_, table.linkage(), plan, observe).apply(&root)) return best;
    // What a rewrite builds stands where its root stood.
    for (Node* built = next ? next->previous() : graph.lastNode();
         enforcement && built && built->id() >= firstNewId; built = built->previous())
      if (!enforcement->search().costOf(*built))
        return Candidate{best.place,
                         UINT32_MAX,
                         {plan.rule->span, concat("it matches, but builds ", built->operatorName().str(),
                                                  ", which is illegal there and cannot be lowered")}};
    return Candidate{best.place, UINT32_MAX, {plan.rule->span, whyItDidNotRun(row)}};
  }

private:
  bool startsAt(const plan::RulePlan& plan, const Value& root) {
    if (plan::startsAtValue(*plan.rule)) return root.isUsed();
    if (!root.producer() || match::firstResultOf(*root.producer()) != &root) return false;
    const auto [roots, isNew] = roots_.try_emplace(&plan);
    if (isNew) roots->second = plan::buildTree({&plan.rule, 1}).operators;
    return std::ranges::binary_search(roots->second, root.producer()->op());
  }

  std::string whyItDidNotRun(const Row& row) const {
    const Settings& settings = context_.settings;
    const RuleInfo& rule = row.rule->info;
    if (rule.precision == Precision::Fast && !settings.fastMath)
      return "it matches, but it fires only under --fast-math";
    if (std::ranges::any_of(settings.skip,
                            [&](const auto& name) { return rule.isNamed(name) || name == rule.set; }))
      return "it matches, but --skip leaves it out";
    if (settings.maxRewrites) return "it matches, but --max-rewrites was reached";
    return row.table->once && !row.table->isLowering
               ? "it matches, but its set is `once`, and has made or rewritten a part of the match"
               : "it matches now";
  }

  PassContext context_;
  rewrite::Transaction transaction_;
  match::Attempt attempt_;
  llvm::DenseMap<const plan::RulePlan*, std::vector<Op>> roots_;
};

/// The closest first.
std::vector<Candidate> findCandidates(Model& model, std::span<const Row> rows, const Settings& settings) {
  Trial trial(model, settings);
  std::vector<Candidate> candidates;
  // A trial that fires may insert nodes at which the rule would fire again, without end.
  std::vector<Value*> roots;
  for (const Graph* graph : allGraphs(model))
    llvm::append_range(roots, rewrite::sourcesOf(*graph));
  walk(model, [&](Node& node) { llvm::append_range(roots, node.outputs()); });
  for (Value* root : roots) {
    std::optional<Candidate> best;
    for (const Row& row : rows)
      if (auto candidate = root && root->isLive() ? trial.tryAt(*root, row) : std::nullopt)
        if (!best || candidate->progress > best->progress) best = std::move(candidate);
    if (best) candidates.push_back(*std::move(best));
  }
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::progress);
  return candidates;
}

Diagnostic note(std::string place, std::string message, std::string excerpt = {}) {
  return {Severity::Note, std::move(place), std::move(message), std::move(excerpt)};
}

} // namespace

/// A rule of the name that is asked for.
struct Explainer::Subject {
  std::string set, name, place;
  /// Interpreted, and kept alive by `owner`. Empty if the rule's source cannot be loaded.
  std::vector<Row> rows;
  RuleSetPtr owner;
  std::vector<Diagnostic> loadErrors;
  std::vector<Candidate> candidates;

  Subject(const RuleSet& running, const RuleInfo& rule, const LoadOptions& options)
      : set(rule.set),
        name(rule.name),
        place(concat(rule.file, ":", rule.line)),
        rows(rowsOf(running, rule)),
        owner(std::make_shared<RuleSet>(set, running.index().tables)) {
    if (InterpretedTable::from(*rows.front().table)) return;
    const std::string path(rule.file);
    LoadedRules loaded = loadRules({&path, 1}, options);
    owner = RuleSet::merge(set, loaded.sets);
    rows = rowsOf(*owner, rule);
    if (!loaded.ok) loadErrors = std::move(loaded.diagnostics);
  }

  void addNotes(std::vector<Diagnostic>& notes, const Statistics& statistics) const {
    uint64_t hits = 0;
    for (const RuleStatistics& rule : statistics.rules)
      if (rule.set == set && rule.rule == name) hits += rule.hits;
    const std::string fired =
        concat("rule ", quote(name), hits == 0 ? " did not fire" : " fired " + counted(hits, "time"));
    if (rows.empty()) {
      notes.push_back(note(place, fired + "; to say more, its source is needed"));
      notes.back().notes = loadErrors;
      return;
    }
    const size_t shown = std::min(candidates.size(), maxCandidatesShown);
    notes.push_back(note(
        place, candidates.empty()
                   ? fired + "; no node is left at which it could start"
                   : concat(fired, "; it could start at ",
                            counted(candidates.size(), rows.front().rule->startsAtValue ? "value" : "node"),
                            shown < candidates.size() ? concat(", the closest ", shown, " of them:") : ":")));
    for (const Candidate& candidate : std::span(candidates).first(shown))
      notes.push_back(note(candidate.reason.span.place(),
                           concat("at ", candidate.place, ": ", candidate.reason.text),
                           candidate.reason.span.excerpt()));
  }
};

Status Explainer::checkName(std::span<const RuleSetPtr> sets) const {
  const std::string& wanted = context_.settings.explain;
  std::vector<std::string_view> names;
  for (const RuleSetPtr& set : sets) {
    for (const RuleInfo& rule : set->rules()) {
      if (rule.isNamed(wanted)) return {};
      names.push_back(rule.name);
    }
  }
  return failure("", concat("there is no rule ", quote(wanted), didYouMean(wanted, names)));
}

Status Explainer::afterPass(const Pass& pass, const Model& model, size_t /*changes*/) {
  if (const auto* set = dynamic_cast<const RuleSet*>(&pass)) return examine(*set, model);
  const auto* enforcement = model.extension<target::Enforcement>();
  if (pass.info().name != "lower" || !enforcement) return {};
  const target::Lowerings lowerings = enforcement->goal().lowerings();
  GRAFT_TRY(examine(*lowerings.own, model));
  return examine(*lowerings.standard, model);
}

Status Explainer::examine(const RuleSet& set, const Model& model) {
  for (const RuleInfo& rule : set.rules()) {
    if (!rule.isNamed(context_.settings.explain)) continue;
    auto known =
        std::ranges::find_if(subjects_, [&](const auto& subject) { return subject->set == rule.set; });
    if (known == subjects_.end())
      known = subjects_.insert(known, std::make_shared<Subject>(set, rule, options_));
    GRAFT_ASSIGN(const std::unique_ptr<Model> copy, clone(model));
    (*known)->candidates = findCandidates(*copy, (*known)->rows, context_.settings);
  }
  return {};
}

bool Explainer::hasCandidates() const {
  return std::ranges::any_of(subjects_, [](const auto& subject) { return !subject->candidates.empty(); });
}

std::vector<Diagnostic> Explainer::report() const {
  if (subjects_.empty())
    return {note("", concat("rule ", quote(context_.settings.explain),
                            " did not fire: its set was not among the passes that ran"))};
  std::vector<Diagnostic> notes;
  for (const auto& subject : subjects_)
    subject->addNotes(notes, context_.statistics);
  return notes;
}

} // namespace graft::interpret
