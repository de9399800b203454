#include "compiler/plan/clause_order.h"

#include <algorithm>
#include <map>

namespace graft::plan {
namespace {

using sema::Pattern;
using sema::VariableId;

/// Where a variable of values stands in a clause.
struct Place {
  /// In uses from the root; its results are at 0.
  unsigned nearest, farthest;
  /// Every match of the clause binds it to at least one value.
  bool isCertain;
  /// It may then be matched by an equal constant, which has other users.
  bool isConstant;
};

using Places = std::map<VariableId, Place>;

void add(Places& places, VariableId variable, Place place) {
  const auto [entry, isNew] = places.emplace(variable, place);
  if (isNew) return;
  Place& known = entry->second;
  known = {std::min(known.nearest, place.nearest), std::max(known.farthest, place.farthest),
           known.isCertain || place.isCertain, known.isConstant || place.isConstant};
}

void addLists(Places& places, std::span<const sema::Capture> captures, bool mayBeEmpty) {
  for (const sema::Capture& capture : captures) {
    auto element = places.extract(capture.element);
    if (!element) continue;
    element.mapped().isCertain &= !mayBeEmpty;
    add(places, capture.list, element.mapped());
  }
}

bool holdsValues(const sema::Type& type) {
  return type.is(sema::Type::Kind::Value) || type.isListOf(sema::Type::Kind::Value);
}

void collect(const Pattern& pattern, Place here, Places& places);

void collectNode(const sema::NodePattern& node, Place here, Places& places) {
  for (const sema::Slot& output : node.outputs)
    collect(*output.pattern, {here.nearest, here.farthest, here.isCertain && !output.optional, false},
            places);
  for (const sema::ParameterPattern& parameter : node.parameters) {
    // What an attribute or a default holds is no value of the graph.
    const bool isOperand = !parameter.optional && !hasDefault(*node.op.schema, parameter.parameter);
    if (asInput(*node.op.schema, parameter.parameter))
      collect(*parameter.pattern, {here.nearest + 1, here.farthest + 1, here.isCertain && isOperand, false},
              places);
    // What a subgraph captures is one use away from the node that holds it, however deep it lies there.
    Places captured;
    if (parameter.pattern->type.is(sema::Type::Kind::Graph)) collect(*parameter.pattern, here, captured);
    for (const auto& [variable, place] : captured)
      add(places, variable, {here.nearest + 1, place.farthest + 1, false, place.isConstant});
  }
}

void collectAlternatives(const Pattern& pattern, Place here, Places& places) {
  std::vector<Places> branches;
  for (const Pattern* branch : pattern.children)
    collect(*branch, here, branches.emplace_back());
  for (const Places& branch : branches) {
    for (auto [variable, place] : branch) {
      place.isCertain = std::ranges::all_of(branches, [id = variable](const Places& other) {
        return other.contains(id) && other.at(id).isCertain;
      });
      add(places, variable, place);
    }
  }
}

void collect(const Pattern& pattern, Place here, Places& places) {
  using enum Pattern::Kind;
  if (pattern.kind == Node) return collectNode(pattern.node, here, places);
  if (pattern.kind == Alternatives) return collectAlternatives(pattern, here, places);
  if ((pattern.kind == Bind || pattern.kind == As) && holdsValues(pattern.type))
    add(places, pattern.variable, here);
  if (pattern.kind == Run || pattern.kind == Each) here.isCertain = false;
  if (pattern.kind == Const) here.isConstant = true;
  for (const Pattern* child : pattern.children)
    collect(*child, here, places);
  if (pattern.kind == Each) addLists(places, pattern.captures, true);
}

Places placesIn(const sema::MatchClause& clause) {
  Places places;
  collect(*clause.pattern, {0, 0, true, false}, places);
  addLists(places, clause.captures, false);
  return places;
}

/// Lower is better: a sure link before a doubtful one, and a near one before a far one.
using Cost = std::pair<int, unsigned>;
constexpr int sureLink = 0, constantLink = 1, doubtfulLink = 2, noLink = 3;

std::pair<Visit, Cost> connect(const sema::MatchClause& clause, const Places& bound) {
  if (clause.siblings && bound.contains(clause.anchor)) return {{&clause, true}, {sureLink, 1}};
  std::pair<Visit, Cost> best{{&clause}, {noLink, 0}};
  Visit throughAll{&clause, false, {}, UINT32_MAX, 0};
  for (const auto& [variable, place] : placesIn(clause)) {
    const auto earlier = bound.find(variable);
    if (earlier == bound.end()) continue;
    if (clause.startsAtValue) {
      const Cost cost{earlier->second.isCertain ? sureLink : doubtfulLink, 0};
      if (place.isCertain && cost < best.second) best = {{&clause, false, {variable}}, cost};
      continue;
    }
    throughAll.seeds.push_back(variable);
    throughAll.nearest = std::min(throughAll.nearest, place.nearest);
    throughAll.farthest = std::max(throughAll.farthest, place.farthest);
    const Cost cost{place.isConstant || earlier->second.isConstant ? constantLink : sureLink, place.farthest};
    if (place.isCertain && earlier->second.isCertain && cost < best.second)
      best = {{&clause, false, {variable}, place.nearest, place.farthest}, cost};
  }
  // All links together find whatever the best one does, and more.
  if (best.second.first != sureLink && !throughAll.seeds.empty())
    return {throughAll, {std::min(best.second.first, doubtfulLink), throughAll.farthest}};
  return best;
}

} // namespace

const sema::MatchClause& firstClauseOf(const sema::Rule& rule) {
  for (const bool atValue : {false, true})
    for (size_t index = rule.matches.size(); index-- > 0;)
      if (!rule.matches[index].siblings && rule.matches[index].startsAtValue == atValue)
        return rule.matches[index];
  return rule.matches.front();
}

std::vector<Visit> orderClauses(const sema::Rule& rule) {
  std::vector<Visit> visits{{&firstClauseOf(rule)}};
  std::vector<const sema::MatchClause*> waiting;
  for (const sema::MatchClause& clause : rule.matches)
    if (&clause != visits.front().clause) waiting.push_back(&clause);

  Places bound;
  while (!waiting.empty()) {
    for (const auto& [variable, place] : placesIn(*visits.back().clause))
      add(bound, variable, place);
    const auto next = std::ranges::min_element(waiting, {}, [&](const sema::MatchClause* clause) {
      const Cost cost = connect(*clause, bound).second;
      return std::tuple(cost.first == noLink, clause->siblings, clause->siblings ? Cost() : cost);
    });
    visits.push_back(connect(**next, bound).first);
    waiting.erase(next);
  }
  return visits;
}

} // namespace graft::plan
