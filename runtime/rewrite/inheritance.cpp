#include "runtime/rewrite/inheritance.h"

#include "runtime/ir/node_names.h"
#include "runtime/schema/traits.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/SmallVector.h>

#include <array>

namespace graft::rewrite {
namespace {

/// How much of a layer's work a node stands for.
enum class Work : uint8_t { None, Movement, Arithmetic, Normalization, Product };

Work workOf(const Node& node) {
  static const auto table = [] {
    using enum Op;
    std::array<Work, opCount> works{};
    for (size_t index = 0; index < opCount; ++index) {
      const auto op = static_cast<Op>(index);
      const bool moves = hasTrait(op, Trait::Reshaping) || hasTrait(op, Trait::Permutation) ||
                         hasTrait(op, Trait::ShapeReader);
      works[index] = moves                                ? Work::Movement
                     : hasTrait(op, Trait::Normalization) ? Work::Normalization
                                                          : Work::Arithmetic;
    }
    const auto mark = [&](Work work, std::initializer_list<Op> ops) {
      for (const Op op : ops)
        works[static_cast<size_t>(op)] = work;
    };
    mark(Work::None, {Constant});
    mark(Work::Movement, {Cast, CastLike, Concat, Expand, Identity, Slice, Split});
    // An operator of another domain is mostly a fusion of a whole layer.
    mark(Work::Product, {Attention, Conv, ConvInteger, ConvTranspose, Einsum, Gemm, GRU, LSTM, MatMul,
                         MatMulInteger, QLinearConv, QLinearMatMul, RNN, Unknown});
    return works;
  }();
  return table[static_cast<size_t>(node.op())];
}

/// `first`, with the doc string and the keys that it lacks taken from `others`.
Notes merged(const Notes& first, std::span<const Notes> others) {
  std::optional<Notes::Contents> contents;
  const auto current = [&]() -> const Notes::Contents& { return contents ? *contents : *first; };
  const auto edited = [&]() -> Notes::Contents& { return contents ? *contents : contents.emplace(*first); };
  for (const Notes& other : others) {
    if (current().docString.empty() && !other->docString.empty()) edited().docString = other->docString;
    for (const auto& entry : other->metadata)
      if (!llvm::is_contained(llvm::make_first_range(current().metadata), entry.first))
        edited().metadata.push_back(entry);
  }
  if (!current().otherFields.empty()) edited().otherFields.clear();
  return contents ? Notes(*std::move(contents)) : first;
}

class Inheritance {
public:
  Inheritance(std::span<Node* const> built, std::span<Node* const> matched,
              std::span<const Succession> successions)
      : built_(built.rbegin(), built.rend()), successions_(successions) {
    for (const Succession& succession : successions)
      matched_.push_back(succession.predecessor);
    matched_.append(matched.begin(), matched.end());
    // Among equals, the node that gives the result comes first.
    const auto doesMore = [](const Node* a, const Node* b) { return workOf(*a) > workOf(*b); };
    for (auto* nodes : {&built_, &matched_})
      if (!llvm::is_sorted(*nodes, doesMore)) llvm::stable_sort(*nodes, doesMore);
  }

  void run() {
    pairLikeNodes();
    pairMainNodes();
    for (const auto [predecessor, successor] : successions_)
      pair(*predecessor, *successor);
    handOnNotes();
    handOnNames();
  }

private:
  bool isFree(const Node& predecessor) const {
    return predecessor.isErased() && workOf(predecessor) != Work::None && !taken_.contains(&predecessor);
  }

  void pair(Node& predecessor, const Node& successor) {
    if (isFree(predecessor) && predecessors_.try_emplace(&successor, &predecessor).second)
      taken_.insert(&predecessor);
  }

  /// Nodes of one operator. Those that read the same operand come first, as when two layers are rebuilt.
  void pairLikeNodes() {
    for (const auto [predecessor, successor] : successions_)
      if (predecessor->operatorName() == successor->operatorName()) pair(*predecessor, *successor);
    // By operator and operand, or by operator alone; the first choice is last.
    using Key = std::pair<const OperatorName*, const Value*>;
    llvm::SmallDenseMap<Key, llvm::SmallVector<Node*, 2>, 16> candidates;
    for (const Node* node : built_)
      if (!predecessors_.contains(node)) candidates.try_emplace({&node->operatorName(), nullptr});
    for (Node* node : llvm::reverse(matched_)) {
      if (!isFree(*node) || !candidates.contains({&node->operatorName(), nullptr})) continue;
      candidates[{&node->operatorName(), nullptr}].push_back(node);
      for (const Value* input : node->inputs())
        if (input) candidates[{&node->operatorName(), input}].push_back(node);
    }
    const auto pairBy = [&](const Node& successor, const Value* operand) {
      const auto found = candidates.find({&successor.operatorName(), operand});
      while (found != candidates.end() && !found->second.empty() && !predecessors_.contains(&successor))
        pair(*found->second.pop_back_val(), successor);
    };
    // Weights come last among operands, and tell layers apart better than the data that they share.
    for (const Node* node : built_)
      for (const Value* input : llvm::reverse(node->inputs()))
        if (input) pairBy(*node, input);
    for (const Node* node : built_)
      pairBy(*node, nullptr);
  }

  /// The main nodes of the two sides, such as a MatMul and a Gemm, and then any other products.
  void pairMainNodes() {
    for (const auto [predecessor, successor] : successions_)
      if (workOf(*predecessor) == workOf(*matched_.front()) && workOf(*successor) == workOf(*built_.front()))
        pair(*predecessor, *successor);
    pair(*matched_.front(), *built_.front());
    auto* next = matched_.begin();
    for (const Node* node : built_) {
      next = std::find_if(next, matched_.end(), [&](const Node* each) { return isFree(*each); });
      if (next == matched_.end() || workOf(**next) != Work::Product || workOf(*node) != Work::Product) return;
      pair(**next, *node);
    }
  }

  void handOnNotes() const {
    llvm::SmallVector<Notes, 8> all;
    for (const Node* node : matched_)
      if (!node->notes.empty()) all.push_back(node->notes);
    if (all.empty()) return;
    const Notes common = merged(all.front(), all);
    for (Node* node : built_) {
      // Its device configurations, which it got with its results.
      const std::string own = node->notes->otherFields;
      const Node* predecessor = predecessors_.lookup(node);
      node->notes =
          predecessor && !predecessor->notes.empty() ? merged(predecessor->notes, {&common, 1}) : common;
      if (!own.empty()) node->notes = Notes({node->notes->docString, node->notes->metadata, own});
    }
  }

  void handOnNames() const {
    const auto isNamed = [](const Node* node) { return node && !node->name().empty(); };
    const Node* main = predecessors_.lookup(built_.front());
    if (!isNamed(main)) {
      const auto* named = llvm::find_if(matched_, isNamed);
      if (named == matched_.end()) return;
      main = *named;
    }
    for (Node* node : built_) {
      if (isNamed(node)) continue;
      const Node* predecessor = predecessors_.lookup(node);
      // A name from a subgraph may be taken outside it.
      if (isNamed(predecessor) && predecessor->graph().encloses(node->graph()))
        node->setName(predecessor->name());
      else
        nameAfter(*node, isNamed(predecessor) ? *predecessor : *main);
    }
  }

  /// Those that do the most work come first.
  llvm::SmallVector<Node*, 8> built_, matched_;
  std::span<const Succession> successions_;
  /// For a new node, the one whose name it takes.
  llvm::SmallDenseMap<const Node*, Node*, 8> predecessors_;
  llvm::SmallPtrSet<const Node*, 8> taken_;
};

} // namespace

void inherit(std::span<Node* const> built, std::span<Node* const> matched,
             std::span<const Succession> successions) {
  const auto hasLegacy = [](const Node* node) { return !node->name().empty() || !node->notes.empty(); };
  const auto hasPredecessorWithLegacy = [&](const Succession& each) { return hasLegacy(each.predecessor); };
  if (!built.empty() &&
      (llvm::any_of(matched, hasLegacy) || llvm::any_of(successions, hasPredecessorWithLegacy)))
    Inheritance(built, matched, successions).run();
}

} // namespace graft::rewrite
