// Sums and maxima over a number of elements that may be unknown.
#include "runtime/support/text.h"
#include "runtime/symbolic/intern.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace graft::symbolic {
namespace {

constexpr int64_t mostWrittenOut = 64;

Term positionOfMax(const Terms& items, bool prefersLast) {
  Term best = items[0], position = 0;
  for (size_t at = 1; at < items.size(); ++at) {
    const Term wins = prefersLast ? items[at] >= best : items[at] > best;
    position = choice(wins, at, position);
    best = choice(wins, items[at], best);
  }
  return position;
}

Term reduced(Reduction reduction, const Terms& items) {
  if (reduction == Reduction::Sum) return sumOf(items);
  if (reduction == Reduction::Product) return productOf(items);
  if (items.empty()) return function("nothing", {});
  if (reduction != Reduction::Max) return positionOfMax(items, reduction == Reduction::LastMax);
  Term greatest = items[0];
  for (const Term item : items)
    greatest = max(greatest, item);
  return greatest;
}

/// Nothing unless the counts are small numbers.
std::optional<std::vector<Terms>> allIndices(std::span<const Term> counts) {
  if (llvm::any_of(counts, [](Term count) { return (count <= 0).isTrue(); })) return std::vector<Terms>{};
  std::vector<Terms> indices(1);
  for (const Term count : counts) {
    const int64_t size = count.toInteger().value_or(INT64_MAX);
    if (size > mostWrittenOut / std::ssize(indices)) return std::nullopt;
    std::vector<Terms> longer;
    for (const Terms& index : indices)
      for (int64_t at = 0; at < size; ++at)
        longer.emplace_back(index).push_back(at);
    indices = std::move(longer);
  }
  return indices;
}

} // namespace

Term counterFor(Term body, size_t position) {
  return symbol(concat("#k", body->foldDepth, '.', position), Sort::Integer, {.low = 0});
}

Term foldOver(Reduction reduction, Term body, std::span<const Term> counters, std::span<const Term> counts) {
  if (const auto indices = allIndices(counts)) {
    Terms items;
    for (const Terms& index : *indices) {
      Term& item = items.emplace_back(body);
      for (const auto& [counter, at] : llvm::zip(counters, index))
        item = replaced(item, counter, at);
    }
    return reduced(reduction, items);
  }
  TermNode node{.kind = Term::Kind::Fold, .operands = {body}, .number = static_cast<int64_t>(reduction)};
  for (const auto& [counter, count] : llvm::zip(counters, counts)) {
    if (count == 1)
      node.operands[0] = replaced(node.operands[0], counter, 0);
    else
      node.operands.append({counter, count});
  }
  node.sort = reduction >= Reduction::FirstMax ? Sort::Integer : body->sort;
  return intern(std::move(node));
}

Term fold(Reduction reduction, std::span<const Term> counts, FunctionRef<Term(const Terms&)> body) {
  if (const auto indices = allIndices(counts)) {
    Terms items;
    for (const Terms& index : *indices)
      items.push_back(body(index));
    return reduced(reduction, items);
  }
  // The counters' names depend on the body, so it is first built on stand-ins.
  thread_local unsigned depth = 0;
  const llvm::SaveAndRestore inner(depth, depth + 1);
  Terms counters;
  for (size_t axis = 0; axis < counts.size(); ++axis)
    counters.push_back(symbol(concat("#t", depth, '.', axis), Sort::Integer, {.low = 0}));
  Term item = body(counters);
  for (auto [axis, standIn] : llvm::enumerate(counters)) {
    const Term own = counterFor(item, axis);
    item = replaced(item, std::exchange(standIn, own), own);
  }
  return foldOver(reduction, item, counters, counts);
}

} // namespace graft::symbolic
