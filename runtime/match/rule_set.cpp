#include "runtime/match/declared.h"
#include "runtime/match/index.h"
#include "runtime/match/run.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace graft {
namespace match {

Index::Index(std::vector<std::shared_ptr<const RuleTable>> allTables) : tables(std::move(allTables)) {
  size_t count = 0;
  for (const auto& table : tables)
    count += table->rules.size();
  ranking.reserve(count);
  rules.reserve(count);
  qualifiedNames.reserve(count);
  for (unsigned number = 0; number < tables.size(); ++number) {
    const RuleTable& table = *tables[number];
    once &= table.once;
    const unsigned* ownRanks = ranks.emplace_back(table.rules.size()).data();
    for (const Op op : table.roots)
      addRole(op).trees.push_back({table.select, &table, ownRanks});
    for (const Rule& rule : table.rules) {
      if (&rule == table.rules.data() || rules.back().name != rule.info.name) {
        rules.push_back(rule.info);
        qualifiedNames.push_back(concat(rule.info.set, ".", rule.info.name));
      }
      ranking.push_back({&table, &rule, static_cast<unsigned>(rules.size() - 1), number});
    }
  }
  rank();
}

void Index::rank() {
  std::ranges::stable_sort(ranking, std::greater(), [](const Entry& entry) {
    return std::pair(entry.rule->info.priority, entry.rule->size);
  });
  for (const auto [place, entry] : llvm::enumerate(ranking)) {
    ranks[entry.tableNumber][entry.rule - entry.table->rules.data()] = place;
    if (entry.rule->startsAtValue) valueRanks.push_back(place);
  }
}

Index::OperatorRole& Index::addRole(Op op) {
  uint16_t& place = rolePlaces_[static_cast<size_t>(op)];
  if (place == 0) {
    place = roles_.size();
    roles_.emplace_back();
  }
  return roles_[place];
}

RuleSetPtr makeRuleSet(const RuleTable& table) {
  const std::shared_ptr<const RuleTable> unowned(std::shared_ptr<void>(), &table);
  return std::make_shared<RuleSet>(std::string(table.name), std::vector{unowned});
}

} // namespace match

namespace {

using Tables = std::vector<std::shared_ptr<const match::RuleTable>>;

PassInfo describe(std::string name, const Tables& tables) {
  const auto nameOfTable = [](const auto& table) { return std::string(table->name); };
  PassInfo info{std::move(name)};
  info.summary = tables.size() == 1 ? std::string(tables.front()->summary)
                                    : concat("The rules of ", join(tables, ", ", nameOfTable), ".");
  info.idempotent = std::ranges::none_of(tables, [](const auto& table) { return table->once; });
  return info;
}

Tables tablesOf(std::span<const RuleSetPtr> sets) {
  Tables tables;
  for (const RuleSetPtr& set : sets)
    tables.insert(tables.end(), set->index().tables.begin(), set->index().tables.end());
  return tables;
}

} // namespace

bool RuleInfo::isNamed(std::string_view text) const {
  return text == name || (text.size() == set.size() + 1 + name.size() && text.starts_with(set) &&
                          text[set.size()] == '.' && text.ends_with(name));
}

RuleSet::RuleSet(std::string name, Tables tables)
    : Pass(describe(std::move(name), tables)), index_(std::make_unique<match::Index>(std::move(tables))) {}

RuleSet::~RuleSet() = default;

RuleSetPtr RuleSet::merge(std::string name, std::span<const RuleSetPtr> sets) {
  const auto merged = std::make_shared<RuleSet>(std::move(name), tablesOf(sets));
  for (const RuleSetPtr& set : sets)
    if (set->index().defaultBackend) merged->index().defaultBackend = set->index().defaultBackend;
  return merged;
}

Stage RuleSet::stage() const {
  return index_->tables.empty() ? Stage::AfterShapes : index_->tables.front()->stage;
}
bool RuleSet::once() const { return index_->once; }
std::span<const RuleInfo> RuleSet::rules() const { return index_->rules; }

Result<PassResult> RuleSet::run(Model& model, PassContext& context) const {
  GRAFT_ASSIGN(const size_t changes, match::runRules(*this, model, context));
  return PassResult{changes};
}

Result<size_t> addDeclaredFunctions(Model& model, std::span<const RuleSetPtr> sets) {
  return match::defineCalls(model, tablesOf(sets), [](const Node& call) { return !call.callee(); });
}

} // namespace graft
