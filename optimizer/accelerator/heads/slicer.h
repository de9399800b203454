// Computes parts of tensors from parts of their operands.
#pragma once

#include "optimizer/accelerator/emitter.h"
#include "optimizer/accelerator/heads/cut.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <map>

namespace graft::llm {

/// A part is made once, however often it is asked for. That is how query heads share a key/value head, and
/// layers a bias.
class Slicer {
public:
  enum class Reach : uint8_t {
    /// The operands of a clone are computed apart too, as far back as that can be done.
    Far,
    /// They are sliced, and the caller decides which of those slices to compute apart.
    OneNode,
  };

  Slicer(Graph& graph, PassContext& context, Reach reach = Reach::Far);

  /// A value that holds `cut` of `whole`, with its encoding. The producer is cloned for the part where that
  /// is proven right; otherwise the part is sliced from `whole`. Null if not even that can be done.
  Value* partOf(Value& whole, const Cut& cut);
  /// The two ways of partOf(). Each gives null if it fails.
  Value* computeApart(Value& whole, const Cut& cut);
  Value* sliceOf(Value& whole, const Cut& cut);
  /// If just one part has been sliced from `whole`, its cut.
  std::optional<Cut> onlySliceOf(const Value& whole) const;
  /// Whether `value` is a slice that the caller may yet replace.
  bool isPending(const Value& value) const { return reach_ == Reach::OneNode && sliced_.contains(&value); }
  /// Records a part that came with another one, from a node with several results.
  void adopt(Value& whole, const Cut& cut, Value& part);
  /// Whether that part has been made without `whole`.
  bool isComputedApart(const Value& whole, const Cut& cut) const {
    return isTakenApart(whole) && parts_.find(&whole)->second.contains(cut);
  }
  /// Whether some part of `whole` is computed without it.
  bool isTakenApart(const Value& whole) const { return parts_.contains(&whole); }

  /// Puts a Concat of `parts`, which lie along `axis`, in the place of `whole`.
  bool replaceByParts(Value& whole, const Values& parts, int64_t axis);
  /// Does that for each value that was taken apart and still has users, such as a cache that is also an
  /// output, so that nothing is computed twice. No part may be asked for afterwards.
  void finish();

  Emitter before(Node& node) { return {transaction_, node}; }
  Shapes& shapes() const { return shapes_; }
  /// Lists of one entry: the width of a cut, and its period. One that is no number is read from an input of
  /// the model, and is null if none has an axis of that period.
  Value* widthOf(const Cut& cut, const Emitter& emit) const;
  Value* periodOf(const Cut& cut, const Emitter& emit) const;

private:
  using Parts = llvm::DenseMap<const Value*, std::map<Cut, Value*>>;

  Value* cloneProducer(Value& whole, const Cut& cut);
  Value* slice(Value& whole, const Cut& cut);
  bool fits(const Value& part, const Value& whole, const Cut& cut) const;
  void describe(Value& part, Value& whole, const Cut& cut);
  void rejoin(Value& whole);

  Graph& graph_;
  Shapes& shapes_;
  const Reach reach_;
  rewrite::Transaction transaction_;
  /// Parts that are computed apart, and those that are sliced from the whole.
  Parts parts_, slices_;
  /// The values that stand for a part of something, and those of them that are sliced from it.
  llvm::DenseSet<const Value*> claimed_, sliced_;
  int depth_ = 0;
};

/// `cut` of the result `whole` of a node, computed from parts of the node's operands. Null if the operator
/// mixes the indices of that axis, or is not known not to.
Value* cloneForPart(Slicer& slicer, Value& whole, const Cut& cut);

} // namespace graft::llm
