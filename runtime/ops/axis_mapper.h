#pragma once

#include "runtime/ops/axis_map.h"

#include <llvm/ADT/ArrayRef.h>

namespace graft::ops {

using LabelSpan = llvm::ArrayRef<Label>;

/// What a record's `mapAxes` works on. It labels the inputs that are data, and then the results; to give up,
/// it returns without labelling them. Each input's rank is known.
///
/// New labels are Shared. One that ends up in no result becomes Reduced, and one in only some results Mixed.
class AxisMapper final : public shape::NodeFacts {
public:
  using NodeFacts::NodeFacts;

  /// Of an input; of its items, if it is a sequence.
  Dims shape(size_t position) const;
  size_t rank(size_t position = 0) const { return shape(position).size(); }

  Label newLabel(Role role = Role::Shared);
  Labels newLabels(size_t count, Role role = Role::Shared);
  void setRole(LabelSpan labels, Role role);

  /// Gives each axis of an input a new label.
  Labels label(size_t position);
  /// Gives an input these labels, unless it is omitted. See AxisMap::Tensor for `broadcastRank`.
  void label(size_t position, LabelSpan labels, size_t broadcastRank = 0);
  /// The same with the last of `labels`, for an input that is broadcast to them.
  void broadcast(size_t position, LabelSpan labels);
  /// Labels a result, unless it is omitted.
  void setResult(size_t position, LabelSpan labels);
  /// Gives all results the same labels.
  void setResults(LabelSpan labels);

  /// Axes counted from the front. Nothing if one is out of range or comes twice.
  std::optional<shape::Ints> axes(std::optional<shape::Ints> given, size_t rank) const;
  /// The attribute `axis`, likewise.
  std::optional<int64_t> axis(size_t rank) const;
  /// Notes that the operator works along these axes of its first input, and treats all others alike.
  void worksAlong(std::string_view parameter, shape::Ints axes);
  /// The same for the attribute `axis`, which it returns.
  std::optional<int64_t> worksAlongAxis();
  /// Adds a window, and gives its labels the role Windowed unless they are Joined.
  void addWindow(const AxisMap::Window& window);
  /// Says into how many groups some inputs and results divide their Grouped axis. Omitted ones are skipped.
  void setGroups(llvm::ArrayRef<size_t> inputs, llvm::ArrayRef<size_t> outputs, int64_t groups,
                 std::string_view attribute);

  std::optional<AxisMap> finish() &&;

  AxisMap map;

private:
  bool fits_ = true;
};

Labels joined(std::initializer_list<LabelSpan> parts);

// Maps that several families share.

/// Each result element comes from the same element of the first input. Other inputs are parameters.
void mapUnary(AxisMapper& mapper);
/// The results have the shape of the first input, and each element may depend on any other.
void mapMixed(AxisMapper& mapper);
/// The results have the rank of the first input, and nothing is said of any axis but the first.
void mapBatch(AxisMapper& mapper);
/// The results lack `axes` of the first input, or with `keepsRank` have new axes in their places.
void mapReducing(AxisMapper& mapper, llvm::ArrayRef<int64_t> axes, bool keepsRank);

} // namespace graft::ops
