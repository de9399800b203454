// The meanings of axes, worked out from the relations that operators impose on them.
//
// An axis that no relation gives a meaning keeps its size. Sizes never decide a meaning by being equal to a
// length; they only say how the axes of one operator line up.
#pragma once

#include "graft/ir.h"
#include "optimizer/accelerator/resize/lengths.h"

#include <llvm/ADT/ArrayRef.h>

#include <functional>

namespace graft::llm::resize {

using Axis = uint32_t;
using Axes = llvm::SmallVector<Axis, 5>;
using AxisSpan = llvm::ArrayRef<Axis>;

class AxisSolver {
public:
  /// Of an axis whose size depends on data. It takes part in no relation.
  static constexpr int64_t dynamicSize = -1;

  explicit AxisSolver(const Symbols& symbols) : symbols_(symbols) {}

  Axis add(int64_t size);
  /// Before any relation.
  void seed(Axis axis, Dim meaning);
  /// Marks an axis of an input that no seed covers: a length may be hiding in it.
  void leaveOpen(Axis axis) { classes_[axis].isOpen = true; }

  void equal(const Node& node, Axis a, Axis b);
  /// `operand` is `result`, or has size 1 and is repeated.
  void broadcast(const Node& node, Axis result, Axis operand);
  /// The same elements in the same order, under other axes.
  void regroup(const Node& node, AxisSpan from, AxisSpan to);
  void sum(const Node& node, Axis total, AxisSpan parts);
  /// `node` cannot work with another size here.
  void fix(const Node& node, Axis axis);
  /// Any other relation. It is called, in turn with the others, until no meaning is found any more.
  void relate(std::function<void()> relation);

  /// Fails with the first node, in the graph's order, at which something cannot be followed.
  Status solve();

  int64_t size(Axis axis) const { return classes_[axis].size; }
  /// A number if it has none.
  Dim meaning(Axis axis) const { return productOf(factors(axis)); }
  bool varies(Axis axis) const { return symbols_.varies(meaning(axis)); }
  int64_t newSize(Axis axis) const { return symbols_.after(meaning(axis)); }
  bool changes(Axis axis) const { return newSize(axis) != size(axis); }
  /// For relations.
  void assign(const Node& node, Axis axis, Dims factors);

private:
  struct Class {
    int64_t size;
    mutable Axis parent;
    bool isOpen = false;
    /// Outermost first, so that a merged axis can be split again. Empty until the meaning is known.
    shape::DimVector factors;
  };
  struct Relation {
    /// With `assumes`, it may take the axes that still have no meaning to be fixed.
    std::function<void(bool assumes)> apply;
  };

  Axis find(Axis axis) const;
  bool isKnown(Axis axis) const { return !classes_[find(axis)].factors.empty(); }
  shape::DimVector factors(Axis axis) const;
  shape::DimVector factors(AxisSpan axes) const;
  void relateGroup(const Node& node, AxisSpan from, AxisSpan to);
  void distribute(const Node& node, AxisSpan from, AxisSpan to);
  void addUp(const Node& node, Axis total, AxisSpan parts);
  void takeApart(const Node& node, Axis total, AxisSpan parts, bool assumes);
  std::string describe(AxisSpan axes) const;
  void report(const Node& node, std::string message);

  const Symbols& symbols_;
  std::vector<Class> classes_;
  std::vector<Relation> relations_;
  std::vector<std::pair<const Node*, Axis>> fixed_;
  size_t found_ = 0;
  const Node* culprit_ = nullptr;
  std::string problem_;
};

} // namespace graft::llm::resize
