#pragma once

#include "runtime/fold/dims.h"

namespace graft::fold {

/// An order in which to read a tensor's lanes. Transposing, slicing, tiling and broadcasting are all views.
class View {
public:
  /// The element at position p of `dims` is lane `offset + p · strides` of the source.
  View(StaticDims dims, StaticDims strides, int64_t offset = 0);
  /// `from` must broadcast to `to`.
  static View broadcast(StaticDims from, StaticDims to);
  static View permuted(StaticDims dims, StaticDims permutation);

  int64_t size() const { return size_; }
  int64_t offset() const { return offset_; }
  /// Whether it is one run of the source, in order.
  bool isContiguous() const { return axes_.size() == 1 && axes_[0].stride == 1; }

  /// Copies `count` of its elements, from number `begin` on.
  void copy(const std::byte* source, size_t width, int64_t begin, int64_t count, std::byte* target) const;
  /// Copies all of them, in an order that suits the caches and on all cores.
  void copyAll(const std::byte* source, size_t width, std::byte* target) const;

private:
  struct Axis {
    int64_t size, stride;
  };

  void copyTiles(size_t denseAxis, const std::byte* source, size_t width, std::byte* target) const;

  /// Never empty. Axes of size 1 are left out, and neighbours that step as one are merged.
  llvm::SmallVector<Axis, 4> axes_;
  int64_t offset_;
  int64_t size_;
};

} // namespace graft::fold
