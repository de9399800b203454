#include "runtime/fold/growth.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/IntEqClasses.h>

namespace graft::fold {
namespace {

/// About what a node takes in a file beside its result's name, and so what folding it saves.
constexpr int64_t nodeBytes = 64;

/// Each string also takes a tag and a length.
int64_t storedBytes(const Tensor& tensor) {
  return static_cast<int64_t>(tensor.byteSize() + 2 * tensor.strings().size());
}

struct Groups {
  llvm::IntEqClasses ofCandidate;
  /// In bytes; negative if the file shrinks.
  std::vector<int64_t> growth;
};

Groups groupsOf(std::span<const Candidate> candidates) {
  llvm::DenseMap<const Value*, size_t> usesByCandidates;
  for (const Candidate& candidate : candidates)
    for (const Value* input : candidate.node->inputs())
      if (input) ++usesByCandidates[input];
  const auto dies = [&](const Value& value) { return usesByCandidates.lookup(&value) == value.useCount(); };

  Groups groups{llvm::IntEqClasses(candidates.size())};
  std::vector<int64_t> growth(candidates.size(), -nodeBytes);
  llvm::DenseMap<const Value*, unsigned> producers;
  llvm::DenseMap<const Value*, unsigned> dying;
  for (unsigned index = 0; index < candidates.size(); ++index) {
    const auto& [node, results] = candidates[index];
    for (const Value* input : node->inputs()) {
      if (!input) continue;
      if (!input->constant()) {
        groups.ofCandidate.join(index, producers.lookup_or(input, index));
      } else if (storedBytes(*input->constant()) > nodeBytes && dies(*input)) {
        // Small constants, such as axes, are shared all over a model and would join every group.
        const auto [first, isNew] = dying.try_emplace(input, index);
        groups.ofCandidate.join(index, first->second);
        if (isNew) growth[index] -= storedBytes(*input->constant());
      }
    }
    for (size_t position = 0; position < results.size(); ++position) {
      const Value* output = node->output(position);
      if (!output) continue;
      producers[output] = index;
      if (!dies(*output)) growth[index] += storedBytes(results[position]);
    }
  }
  groups.ofCandidate.compress();
  groups.growth.resize(groups.ofCandidate.getNumClasses());
  for (unsigned index = 0; index < candidates.size(); ++index)
    groups.growth[groups.ofCandidate[index]] += growth[index];
  return groups;
}

int64_t totalGrowth(std::span<const int64_t> growths, int64_t largest) {
  int64_t total = 0;
  for (int64_t growth : growths)
    total += growth > 0 && growth <= largest ? growth : 0;
  return total;
}

/// The most that a chosen group grows. Filling the margin greedily would leave groups for the next run to
/// choose, so it goes to all that could fit, or else to all the small ones if the others could not fit even
/// alone, or to none.
int64_t growthThreshold(std::span<const int64_t> growths, int64_t margin, int64_t left) {
  const int64_t total = totalGrowth(growths, margin);
  if (total <= left) return margin;
  const int64_t small = margin / 32, smallTotal = totalGrowth(growths, small);
  return smallTotal <= left && total - smallTotal > margin ? small : 0;
}

} // namespace

bool paysForItself(const Node& node, const Tensors& results) {
  int64_t spent = 0, saved = nodeBytes;
  for (size_t position = 0; position < results.size(); ++position)
    if (node.output(position) && node.output(position)->isUsed()) spent += storedBytes(results[position]);
  for (const Value* input : node.inputs())
    if (input && input->constant() && input->useCount() == 1) saved += storedBytes(*input->constant());
  return spent <= saved;
}

std::vector<bool> chooseCandidates(std::span<const Candidate> candidates, uint64_t margin, uint64_t& spent) {
  const Groups groups = groupsOf(candidates);
  const int64_t threshold =
      growthThreshold(groups.growth, static_cast<int64_t>(margin), static_cast<int64_t>(margin - spent));
  spent += totalGrowth(groups.growth, threshold);
  std::vector<bool> chosen(candidates.size());
  for (unsigned index = 0; index < candidates.size(); ++index)
    chosen[index] = groups.growth[groups.ofCandidate[index]] <= threshold;
  return chosen;
}

} // namespace graft::fold
