// Computing operators over constants.
//
// A large result is deferred: it costs nothing until it is read or written, and whatever could go wrong in it
// has been ruled out by then.
#pragma once

#include "graft/model.h"
#include "graft/pass_context.h"

namespace graft::fold {

using Tensors = std::vector<Tensor>;

/// The results of a node, live or draft, whose inputs all have Value::constant(): a tensor for each output
/// position (none where the output is omitted).
///
/// Nothing if the node must stay: it is random or a DequantizeLinear, has a reference attribute or no kernel,
/// would fail or be undefined at run time, or its results outweigh its operands by more than
/// Settings::maxFoldGrowth. Their size is judged before anything is allocated. Model::allowsFolding() is the
/// caller's to ask.
std::optional<Tensors> foldNode(const Node& node, const Settings& settings);

/// Whether a DequantizeLinear may fold too, which stores its weight as floats.
enum class Dequantize : bool { No, Yes };

/// The same with `byteLimit` for all results together.
std::optional<Tensors> foldNode(const Node& node, const Settings& settings, uint64_t byteLimit,
                                Dequantize dequantize);

/// The same with `inputs` in place of the node's own.
std::optional<Tensors> foldNode(const Node& node, std::span<const Tensor> inputs, const Settings& settings,
                                uint64_t byteLimit, Dequantize dequantize = Dequantize::No);

/// Settings::maxFoldGrowth, where no limit still means one that a machine can meet.
uint64_t growthMargin(const Settings& settings);

/// Whether foldNode() could succeed for some constant inputs. It reads no tensor.
bool isFoldable(const Node& node, const Settings& settings, Dequantize dequantize = Dequantize::No);

/// Runs one of Graft's own kernels, with no policy: an operator in the form of `opset`. An empty tensor is an
/// omitted input. Nothing if there is no kernel, or the result is an error or undefined.
std::optional<Tensors> evaluateAll(Op op, std::span<const Tensor> inputs,
                                   std::span<const Attribute> attributes, size_t outputCount,
                                   int64_t opset = latestOpset);

/// The same for one output, at the latest opset: `evaluate(Op::Mul, {weight, scale})`. No tensor on failure.
Tensor evaluate(Op op, std::initializer_list<Tensor> inputs,
                std::initializer_list<Attribute> attributes = {});

// Shorthands. Each gives no tensor if the arguments do not fit.
Tensor slice(const Tensor& tensor, int64_t axis, int64_t begin, int64_t end);
Tensor transpose(const Tensor& tensor, std::span<const int64_t> permutation);
Tensor concatenate(std::span<const Tensor> tensors, int64_t axis);

} // namespace graft::fold
