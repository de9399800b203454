// Backtracking. A choice marks the trail of bindings and the stack of matched nodes, and rewinds both before
// each option. Alternatives and repetitions first record the ways in which their patterns match and then
// replay them, so that the rest of a rule is written once and nothing recurses.
#include "runtime/match/attempt.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace graft::match {

/// What one way of matching added since a mark.
struct Solution {
  std::span<const Binding> bindings;
  std::span<const Claim> claims;
  Solution* next = nullptr;
  /// Under `group by`.
  Datum key;
};

namespace {

void become(Datum& choice, Datum chosen) { choice = chosen; }

Solution* record(const Mark& mark) {
  Attempt& attempt = Attempt::of(mark.match);
  const std::span<Binding> bindings =
      attempt.copy(std::span<const Binding>(attempt.trail).subspan(mark.bindings));
  for (Binding& binding : bindings)
    binding.datum = *binding.variable;
  const std::span<Claim> claims = attempt.copy(std::span<const Claim>(attempt.claims).subspan(mark.claims));
  attempt.spendChoices(1 + (bindings.size() + claims.size()) / 8);
  return attempt.make<Solution>(bindings, claims);
}

using Nodes = llvm::SmallVector<Node*, 8>;

void addUsers(Attempt& attempt, const Value* value, Nodes& users) {
  if (!value || !attempt.spendNeighbours(value->useCount())) return;
  attempt.readUsers(*value);
  const Graph& graph = attempt.graph();
  for (const Use& use : value->uses())
    if (Node* user = use.userIn(graph); user && firstResultOf(*user)) users.push_back(user);
}

void putInGraphOrder(Nodes& nodes) {
  std::ranges::sort(nodes, [](const Node* a, const Node* b) { return a->isBefore(*b); });
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
}

std::span<const Datum> firstResultsOf(Attempt& attempt, const Nodes& nodes) {
  return attempt.makeList(nodes.size(), [&](size_t index) { return firstResultOf(*nodes[index]); }).items();
}

void forEachValue(Datum datum, FunctionRef<void(const Value&)> visit) {
  if (datum.value()) visit(*datum.value());
  for (Datum item : datum.items())
    forEachValue(item, visit);
}

Nodes usersOfResults(Attempt& attempt, const Nodes& nodes) {
  Nodes users;
  for (const Node* node : nodes)
    for (const Value* output : node->outputs())
      addUsers(attempt, output, users);
  return users;
}

/// The same for keys that areSame().
size_t hashOf(Datum key) {
  if (key.isNumber()) return std::isnan(key.real()) ? 0 : std::hash<double>()(key.real());
  if (key.is(Datum::Kind::String)) return std::hash<std::string_view>()(key.text());
  if (key.value() && !key.value()->constant()) return key.value()->id();
  size_t hash = 0;
  for (Datum item : key.items())
    hash = hash * 31 + hashOf(item);
  return hash;
}

} // namespace

Mark::Mark(Match& match)
    : match(match), bindings(Attempt::of(match).trail.size()), claims(Attempt::of(match).claims.size()) {}

bool Mark::rewind() const {
  Attempt& attempt = Attempt::of(match);
  for (; attempt.trail.size() > bindings; attempt.trail.pop_back())
    *attempt.trail.back().variable = attempt.trail.back().datum;
  attempt.claims.truncate(claims);
  attempt.spendChoices(1);
  return !attempt.isExhausted();
}

bool EitherOrder::next() {
  const Node& node = *op().node;
  const unsigned orders = node.input(0) == node.input(1) ? 1 : 2;
  if (!mark_.rewind() || tried_ == orders) return false;
  become(*this, Datum(&op(), tried_++ == 1));
  return true;
}

Orders::Orders(Match& match, Datum list, size_t count) : mark_(match), list_(list), count_(count) {
  Attempt& attempt = Attempt::of(match);
  positions_ = attempt.allocate<uint32_t>(list.items().size());
  for (size_t index = 0; index < positions_.size(); ++index)
    positions_[index] = index;
}

bool Orders::next() {
  Attempt& attempt = Attempt::of(mark_.match);
  if (!mark_.rewind() || count_ > positions_.size()) return false;
  if (std::exchange(started_, true)) {
    // The positions past `count_` ascend. Reversed, they are the last permutation with this front.
    std::reverse(positions_.begin() + static_cast<ptrdiff_t>(count_), positions_.end());
    if (!std::next_permutation(positions_.begin(), positions_.end())) return false;
  }
  // A new list each time, since a recorded solution may hold part of the last.
  become(*this,
         attempt.makeList(positions_.size(), [&](size_t index) { return list_.items()[positions_[index]]; }));
  return !isUnknown();
}

bool Cuts::next() {
  const std::span<const Datum> items = list_.items();
  if (!mark_.rewind() || tried_ > items.size()) return false;
  const size_t length = preference_ == ShortestHead ? tried_ : items.size() - tried_;
  ++tried_;
  pair_[0] = Datum(items.first(length));
  pair_[1] = Datum(items.subspan(length));
  become(*this, Datum(std::span<const Datum>(pair_)));
  return true;
}

Roots::Roots(Match& match, Datums seeds, unsigned nearest, unsigned farthest) : mark_(match) {
  Attempt& attempt = Attempt::of(match);
  const Graph& graph = attempt.graph();
  Nodes roots;
  Nodes level;
  forEachValue(Datum(seeds), [&](const Value& seed) {
    Node* producer = seed.producer();
    if (nearest == 0 && producer && producer->isLive() && &producer->graph() == &graph)
      roots.push_back(producer);
    if (farthest > 0) addUsers(attempt, &seed, level);
  });
  for (unsigned distance = 1; distance <= farthest; ++distance) {
    if (distance > 1) level = usersOfResults(attempt, level);
    putInGraphOrder(level);
    if (distance >= nearest) roots.append(level);
  }
  putInGraphOrder(roots);
  left_ = firstResultsOf(attempt, roots);
}

bool Roots::next() {
  if (!mark_.rewind() || left_.empty()) return false;
  become(*this, left_.front());
  left_ = left_.subspan(1);
  return true;
}

bool Alternatives::tries(unsigned branch) {
  if (branch < opened_) return false;
  opened_ = branch + 1;
  return mark_.rewind();
}

bool Alternatives::tries(unsigned branch, Datum subject, Op producer) {
  const Node* node = subject.value() ? subject.value()->producer() : nullptr;
  if (node && node->is(producer)) return tries(branch);
  Attempt::of(mark_.match).spendChoices(1);
  return false;
}

void Alternatives::keep() {
  *end_ = record(mark_);
  end_ = &(*end_)->next;
}

bool Alternatives::next() {
  if (!mark_.rewind() || !first_) return false;
  Attempt& attempt = Attempt::of(mark_.match);
  for (const Binding& binding : first_->bindings)
    attempt.assign(*binding.variable, binding.datum);
  attempt.claims.append(first_->claims.begin(), first_->claims.end());
  first_ = first_->next;
  return true;
}

/// The ways in which one item matches, and the one that is being tried.
struct Repetition::Ways {
  Solution* first = nullptr;
  Solution* current = nullptr;
};

Repetition::Repetition(Match& match, Subject subject, Datum source, Items<Capture> captures)
    : mark_(match), subject_(subject), left_(source.items()) {
  Attempt& attempt = Attempt::of(match);
  if (subject != EachItem) {
    Nodes users;
    addUsers(attempt, source.value(), users);
    putInGraphOrder(users);
    left_ = firstResultsOf(attempt, users);
  }
  ways_ = attempt.allocate<Ways>(left_.size() + 1).data();
  ways_[0] = {};
  captures_ = attempt.copy<Capture>(captures);
  for (const Capture& capture : captures)
    attempt.assign(*capture.element, Datum());
  mark_.bindings = attempt.trail.size();
}

bool Repetition::nextItem() {
  if (std::exchange(hasItem_, true)) {
    Ways& ways = ways_[matched_];
    ways.current = ways.first;
    if (ways.first)
      ways_[++matched_] = {};
    else if (subject_ == EachItem)
      failed_ = true;
  }
  if (!mark_.rewind()) failed_ = true;
  if (failed_ || left_.empty()) return false;
  become(*this, left_.front());
  left_ = left_.subspan(1);
  return true;
}

void Repetition::keep() {
  Ways& ways = ways_[matched_];
  Solution* solution = record(mark_);
  solution->key = Attempt::of(mark_.match).groupKey;
  (ways.first ? ways.current->next : ways.first) = solution;
  ways.current = solution;
}

bool Repetition::next() {
  if (failed_ || (subject_ != EachItem && matched_ == 0)) return false;
  if (!started_ && subject_ == GroupsOfUsers) formGroups();
  while (mark_.rewind() && (!std::exchange(started_, true) || advance() || nextGroup()))
    if (replay()) return true;
  return false;
}

bool Match::groupBy(Datum key) {
  Attempt::of(*this).groupKey = key;
  return areSame(key, key);
}

/// Deals each user's ways out to the groups of their keys, in order of first appearance, and takes the first.
void Repetition::formGroups() {
  Attempt& attempt = Attempt::of(mark_.match);
  struct Group {
    std::vector<Ways> members;
    size_t lastUser = SIZE_MAX;
  };
  std::vector<Group> groups;
  std::unordered_map<size_t, llvm::SmallVector<size_t, 1>> byHash;
  const auto groupOf = [&](Datum key) -> Group& {
    auto& candidates = byHash[hashOf(key)];
    attempt.spendChoices(candidates.size());
    for (const size_t index : candidates)
      if (areSame(groups[index].members.front().first->key, key)) return groups[index];
    candidates.push_back(groups.size());
    return groups.emplace_back();
  };
  for (size_t user = 0; user < matched_ && (user == 0 || !attempt.isExhausted()); ++user) {
    for (Solution* way = ways_[user].first; way; way = std::exchange(way->next, nullptr)) {
      Group& group = groupOf(way->key);
      if (std::exchange(group.lastUser, user) != user)
        group.members.push_back({way});
      else
        group.members.back().current->next = way;
      group.members.back().current = way;
    }
  }
  groups_ = attempt.allocate<std::span<Ways>>(groups.size());
  for (size_t index = 0; index < groups.size(); ++index) {
    groups_[index] = attempt.copy<Ways>(groups[index].members);
    for (Ways& ways : groups_[index])
      ways.current = ways.first;
  }
  nextGroup();
}

bool Repetition::nextGroup() {
  if (groups_.empty()) return false;
  ways_ = groups_.front().data();
  matched_ = groups_.front().size();
  groups_ = groups_.subspan(1);
  return true;
}

/// Counts through the combinations, the last item fastest.
bool Repetition::advance() {
  for (size_t item = matched_; item-- > 0;) {
    Ways& ways = ways_[item];
    ways.current = ways.current->next;
    if (ways.current) return true;
    ways.current = ways.first;
  }
  return false;
}

bool Repetition::replay() {
  Attempt& attempt = Attempt::of(mark_.match);
  if (!attempt.spendItems(matched_ * (captures_.size() + 1))) return false;
  const std::span<Datum> lists = attempt.allocate<Datum>(matched_ * captures_.size());
  std::ranges::fill(lists, Datum::none());
  for (size_t item = 0; item < matched_; ++item) {
    const Solution& solution = *ways_[item].current;
    for (const auto& [datum, variable] : solution.bindings) {
      if (datum.isUnbound()) continue;
      const auto capture = std::ranges::find(captures_, variable, &Capture::element);
      if (capture != captures_.end())
        lists[(capture - captures_.begin()) * matched_ + item] = datum;
      else if (!attempt.bind(*variable, datum))
        return false;
    }
    attempt.claims.append(solution.claims.begin(), solution.claims.end());
  }
  for (size_t index = 0; index < captures_.size(); ++index)
    if (!attempt.bind(*captures_[index].list, Datum(lists.subspan(index * matched_, matched_)))) return false;
  return true;
}

} // namespace graft::match
