// A mixture of experts, apart from the form in which an exporter wrote it.
#pragma once

#include "optimizer/accelerator/experts/router.h"

namespace graft::llm::experts {

/// How the weights that the router gives lie in a tensor, whatever its axes.
enum class GateLayout : uint8_t { BySlot, ByExpert, ByExpertThenToken, OneExpert };

/// One value in what an expert computes for a token: a number, a vector of features, or a matrix of weights.
struct Step {
  enum class Kind : uint8_t {
    /// The token's row of `source`.
    Input,
    /// The router's weight for this token and expert, from `source`.
    Gate,
    /// `source`, or this expert's part of it.
    Parameter,
    Operation,
  };
  static constexpr int omitted = -1;

  Kind kind = Kind::Operation;
  /// Of an operation, the value that it stands for and takes the encoding of; or null.
  Value* source = nullptr;

  Op op = Op::Unknown;
  /// Has the attributes. Null for MatMul, Slice, Identity and the Add of a Gemm's bias.
  const Node* node = nullptr;
  /// Earlier steps.
  std::vector<int> operands;
  /// Of a Slice, its begin, end and step. Of an input or a parameter, its sizes as they lie in `source`.
  Ints numbers;

  /// A parameter holds all experts' parts, one after the other; a matrix lies with its outputs first.
  bool isStacked = false, isTransposed = false;
  GateLayout layout = GateLayout::BySlot;
  /// The gate is zero for a token that did not choose the expert.
  bool isMasked = false;
};

/// The last step is the expert's result, times its gate.
using Program = std::vector<Step>;

/// A value of the graph that is the sum of some experts' weighted results.
struct Summand {
  Value* result = nullptr;
  /// What they are added to, or null.
  Value* base = nullptr;
  /// Whether `result` is only the product of one expert, and so the source of its last step.
  bool isProduct = false;
  bool hasPredicate = false;
  Ints experts;
};

struct Mixture {
  /// In the graph's order. Each expert is in one of them.
  std::vector<Summand> terms;
  /// By expert.
  std::vector<std::shared_ptr<const Program>> programs;
};

/// Fails, and names the node, if some part of the mixture is not understood.
Result<Mixture> recognizeMixture(Router& router);

/// Whether the gates of `expert` in `gate` are zero just for the tokens that did not choose it.
bool masksOthers(Router& router, const Step& gate, int64_t expert);

} // namespace graft::llm::experts
