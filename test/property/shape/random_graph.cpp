#include "test/property/shape/random_graph.h"

#include "graft/edit.h"
#include "runtime/support/text.h"
#include "test/unit/support/models.h"

#include <numeric>

namespace graft::test {
namespace {

using Ints = std::vector<int64_t>;
constexpr int attempts = 16;
constexpr int64_t maxElements = 20'000;

} // namespace

RandomGraph::RandomGraph(int seed)
    : random_(seed),
      model_(modelFrom(concat(R"(<ir_version: 9, opset_import: ["" : )", seed % 2 ? 14 : 19,
                              "]> g (float[a,b,4] x, float[a,c,4] y, float[b] z) => () {}"))),
      builder_(Builder::atEnd(model_->graph())),
      tensors_(model_->graph().inputs().begin(), model_->graph().inputs().end()) {
  workingSizes_ = {{"a", 1 + below(3)}, {"b", 2 + below(3)}, {"c", 1 + below(4)}};
  for (int i = 0; i < attempts; ++i)
    grow();
}

Sizes RandomGraph::sizes() {
  Sizes sizes = workingSizes_;
  for (auto& [name, size] : sizes)
    if (below(3) != 0) size = below(2) ? below(2) : below(6);
  return sizes;
}

Feed RandomGraph::feed(const Sizes& sizes) const {
  Feed feed;
  for (const Value* input : model_->graph().inputs()) {
    Ints dims;
    for (const DeclaredDim& dim : *input->type()->shape)
      dims.push_back(dim.size ? *dim.size : sizes.at(dim.name));
    std::vector<float> elements(std::accumulate(dims.begin(), dims.end(), int64_t{1}, std::multiplies()));
    std::iota(elements.begin(), elements.end(), -2.0F);
    feed.push_back({std::string(input->name()), Tensor::of<float>(dims, elements)});
  }
  return feed;
}

void RandomGraph::grow() {
  Graph& graph = model_->graph();
  Value* result = operation(below(2) ? tensors_.back() : anyTensor());
  graph.addOutput(*result);
  const ort::Run run = ort::Session(*model_).run(feed(workingSizes_));
  graph.removeOutput(0);
  const bool isUseful = run && run.outputs[0].tensor().elementCount() < maxElements && rankOf(result) >= 1 &&
                        rankOf(result) <= 5;
  if (isUseful) return tensors_.push_back(result);
  while (graph.lastNode() && graph.lastNode()->output() != tensors_.back())
    graph.erase(*graph.lastNode());
}

Value* RandomGraph::dimOf(Value* x, int64_t axis) {
  return builder_.value(Op::Gather, {builder_.value(Op::Shape, {x}), integer(axis)});
}

Value* RandomGraph::number() {
  Value* x = anyTensor();
  switch (below(10)) {
  case 0:
  case 1: return integer(below(6) - 2);
  case 2: return builder_.value(below(2) ? Op::Add : Op::Sub, {number(), number()});
  case 3: return builder_.value(below(2) ? Op::Min : Op::Max, {number(), number()});
  case 4:
    return builder_.value(std::array{Op::Mul, Op::Div, Op::Mod}[below(3)], {number(), integer(2 + below(2))});
  case 5: return builder_.value(Op::Neg, {number()});
  default: return dimOf(x, axisOf(x));
  }
}

Value* RandomGraph::listOf(size_t length, FunctionRef<Value*(int64_t)> element) {
  std::vector<Value*> pieces(length);
  for (size_t i = 0; i < length; ++i)
    pieces[i] = builder_.value(Op::Unsqueeze, {element(static_cast<int64_t>(i)), builder_.list({0})});
  return builder_.value(Op::Concat, pieces, {{"axis", int64_t{0}}});
}

Value* RandomGraph::reshape(Value* x) {
  std::vector<Value*> entries(rankOf(x));
  for (int64_t axis = 0; axis < rankOf(x); ++axis)
    entries[axis] = dimOf(x, axis);
  if (below(2)) std::swap(entries[below(entries.size())], entries.back());
  if (below(2)) entries.insert(entries.begin() + below(entries.size()), integer(1));
  if (entries.size() > 1 && below(2)) {
    entries[1] = builder_.value(Op::Mul, {entries[0], entries[1]});
    entries.erase(entries.begin());
  }
  if (below(2)) entries[below(entries.size())] = below(4) ? integer(-below(2)) : number();
  Value* target = listOf(entries.size(), [&](int64_t i) { return entries[i]; });
  return builder_.value(Op::Reshape, {x, target}, {{"allowzero", int64_t{below(3) == 0}}});
}

Value* RandomGraph::slice(Value* x, int64_t axis) {
  const int64_t step = std::array{1, 1, 1, 2, 3, -1, -2}[below(7)];
  const auto bound = [&](int64_t) { return below(5) ? number() : integer(below(2) ? INT64_MAX : INT64_MIN); };
  return builder_.value(
      Op::Slice, {x, listOf(1, bound), listOf(1, bound), builder_.list({axis}), builder_.list({step})});
}

Value* RandomGraph::window(Value* x) {
  const int64_t kernel = 1 + below(3), pad = below(kernel);
  std::vector<Attribute> attributes{{"kernel_shape", Ints{kernel}}, {"strides", Ints{1 + below(3)}}};
  if (below(4))
    attributes.emplace_back("pads", Ints{pad, below(kernel)});
  else
    attributes.emplace_back("auto_pad", std::string(below(2) ? "SAME_UPPER" : "VALID"));
  Value* image = builder_.value(Op::Transpose, {x}, {{"perm", Ints{0, 2, 1}}});
  if (below(2)) {
    attributes.emplace_back("ceil_mode", below(2));
    return builder_.value(Op::MaxPool, {image}, attributes);
  }
  Value* weight = builder_.constant(Tensor::of<float>({{4, 4, kernel}}, std::vector<float>(16 * kernel, 1)));
  if (below(2)) return builder_.value(Op::Conv, {image, weight}, attributes);
  // ONNX Runtime's ConvTranspose crashes on an empty axis.
  Value* filled = builder_.value(Op::Pad, {image, builder_.list({0, 0, 1, 0, 0, 0})});
  return builder_.value(Op::ConvTranspose, {filled, weight}, attributes);
}

Value* RandomGraph::operation(Value* x) {
  const int64_t rank = rankOf(x);
  const auto toFloat = [&](Value* value) { return builder_.value(Op::Cast, {value}, {{"to", int64_t{1}}}); };
  const auto numberOrOne = [&](int64_t) { return below(2) ? number() : integer(1); };
  switch (below(20)) {
  case 0: return builder_.value(Op::Add, {x, anyTensor()});
  case 1: {
    // ONNX Runtime lets empty operands disagree, and then leaves part of the result unwritten.
    const int64_t axis = axisOf(x);
    return builder_.value(Op::Concat, {x, slice(x, axis)}, {{"axis", axis}});
  }
  case 2: return builder_.value(Op::Transpose, {x});
  case 3: return builder_.value(Op::Flatten, {x}, {{"axis", axisOf(x)}});
  case 4: return builder_.value(Op::Unsqueeze, {x, builder_.list({axisOf(x)})});
  case 5: return builder_.value(Op::ReduceSum, {x, builder_.list({below(rank)})}, {{"keepdims", below(2)}});
  case 6: return builder_.value(Op::Expand, {x, listOf(1 + below(4), numberOrOne)});
  case 7: return builder_.value(Op::Tile, {x, listOf(rank, numberOrOne)});
  case 8:
    return builder_.value(Op::Pad,
                          {x, listOf(2 * rank, [&](int64_t) { return below(4) ? integer(0) : number(); })});
  case 9:
    return toFloat(builder_.value(Op::Range, {number(), number(), integer(std::array{1, 2, -1}[below(3)])}));
  case 10: return builder_.value(Op::ConstantOfShape, {listOf(1 + below(3), numberOrOne)});
  case 11: return toFloat(builder_.value(Op::NonZero, {x}));
  // ONNX Runtime drops the batch of an empty second operand, so that gets none.
  case 12:
    return builder_.value(Op::MatMul,
                          {x, builder_.value(Op::Transpose, {builder_.value(Op::Flatten, {anyTensor()},
                                                                            {{"axis", int64_t{-1}}})})});
  case 13: return window(rank == 3 ? x : tensors_[0]);
  case 14:
  case 15:
  case 16: return slice(x, axisOf(x));
  default: return reshape(x);
  }
}

} // namespace graft::test
