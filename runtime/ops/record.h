// All that Graft knows of an operator beyond its schema. Each file of this folder holds a family of operators
// and ends in their records; the engines that read them know no operator by name.
#pragma once

#include "runtime/schema/traits.h"

namespace graft {
class Node;
} // namespace graft

namespace graft::shape {
class Inference;
} // namespace graft::shape

namespace graft::fold {
class Evaluation;
} // namespace graft::fold

namespace graft::ops {

class AxisMapper;

/// What stands in for the schema of an operator that ONNX does not define. A runtime adds inputs and
/// attributes without a new version, so a node with others than these may mean something else, and has no
/// record.
struct Signature {
  std::string_view domain, name;
  size_t inputCount = 0;
  /// Their names, separated by spaces.
  std::string_view attributes;
};

/// Any function may be null. The build copies each `{Op::Name, {traits}` from the source text into the table
/// behind hasTrait(), so that the rule compiler links no kernel.
struct Record {
  Op op = Op::Unknown;
  Traits traits;
  /// Sets the results' types and shapes, and the contents of small tensors. Without it, libonnx is asked.
  void (*infer)(shape::Inference&) = nullptr;
  /// The kernel. Returns false if the operator would fail at run time, or its result is undefined or too
  /// large.
  bool (*fold)(fold::Evaluation&) = nullptr;
  /// Says how the axes of the results come from those of the operands.
  void (*mapAxes)(AxisMapper&) = nullptr;
  /// Only where `op` is Op::Unknown.
  Signature signature;
};

using Records = std::span<const Record>;

/// An empty record for an operator that has none.
const Record& recordOf(Op op);
/// The same for a node, whose operator need not be ONNX's. A call of a function has none.
const Record& recordOf(const Node& node);

} // namespace graft::ops
