// A decoder's head is often its embedding table, which exporters store a second time, transposed:
//
//   Gather(table, ids) ... MatMul(x, head)   becomes   Gather(table, ids) ... MatMul(x, Transpose(table))
#include "optimizer/tie_weights.h"

#include "graft/edit.h"
#include "graft/pipeline.h"
#include "graft/shapes.h"
#include "graft/traversal.h"
#include "runtime/fold/fold.h"
#include "runtime/ir/backend.h"

#include <llvm/ADT/STLExtras.h>

#include <cstring>
#include <map>

namespace graft::standard {
namespace {

constexpr std::string_view passName = "tie-weights";
constexpr std::array<int64_t, 2> swapAxes{1, 0};

/// Enough of a matrix to tell it from nearly any other, so that only a likely pair is read in full.
struct Sample {
  ElementType type;
  int64_t rows, columns;
  /// The bits of an element on the diagonal, and of two that mirror each other across it.
  uint64_t diagonal, above, below;

  Sample transposed() const { return {type, columns, rows, diagonal, below, above}; }
  friend auto operator<=>(const Sample&, const Sample&) = default;
};

/// Data that cannot be read gives 0; it will equal nothing.
uint64_t bitsAt(const Tensor& matrix, int64_t row, int64_t column) {
  const uint64_t size = bitWidth(matrix.elementType()) / 8;
  uint64_t bits = 0;
  if (const Result<Bytes> bytes = matrix.read((row * matrix.dims()[1] + column) * size, size))
    std::memcpy(&bits, bytes->data(), size);
  return bits;
}

Sample sampleOf(const Tensor& matrix) {
  const int64_t side = std::ranges::min(matrix.dims());
  return {.type = matrix.elementType(),
          .rows = matrix.dims()[0],
          .columns = matrix.dims()[1],
          .diagonal = bitsAt(matrix, side - 1, side - 1),
          .above = bitsAt(matrix, side / 3, side / 2),
          .below = bitsAt(matrix, side / 2, side / 3)};
}

/// Folding would bring back the transpose of a weight within `foldingMargin`. A deferred one cannot be
/// sampled without computing it.
bool isLargeMatrix(const Value& weight, uint64_t foldingMargin) {
  const Tensor* tensor = weight.constant();
  return tensor && tensor->rank() == 2 && tensor->byteSize() > foldingMargin && !tensor->isDeferred() &&
         llvm::is_contained({8U, 16U, 32U, 64U}, bitWidth(tensor->elementType())) && weight.isUsed() &&
         weight.graph().model().allowsAbsorbing(weight);
}

bool isOnlyMultiplied(const Value& weight) {
  for (const Use& use : weight.uses())
    if (!use.user() || !llvm::is_contained({Op::MatMul, Op::MatMulInteger, Op::Gemm}, use.user()->op()))
      return false;
  return true;
}

/// Whether the target takes the draft `transpose`, and the readers of `weight` once they read that instead.
bool suitsTarget(Value& weight, Node& transpose) {
  Model& model = weight.graph().model();
  auto* backend = model.extension<Backend>();
  if (!backend || !backend->isRestrictive()) return true;
  std::vector<Node*> built{&transpose};
  for (const Use& use : weight.uses()) {
    const Node& reader = *use.user();
    std::vector<Value*> inputs(reader.inputs().begin(), reader.inputs().end());
    std::ranges::replace(inputs, &weight, transpose.output());
    built.push_back(&reader.graph().createNodeLike(reader, inputs));
  }
  for (const Node* draft : built)
    Shapes::of(model).infer(*draft);
  return backend->objectionTo(passName, built, {}).empty();
}

bool tie(Value& weight, Value* original) {
  if (fold::transpose(*original->constant(), swapAxes) != *weight.constant()) return false;
  Graph& graph = weight.graph();
  Node& transpose = graph.createNode(Op::Transpose, {&original, 1},
                                     {Attribute("perm", std::vector(swapAxes.begin(), swapAxes.end()))});
  if (!suitsTarget(weight, transpose)) return false;
  graph.insertBefore(graph.firstNode(), transpose);
  transpose.output()->takeName(weight);
  replaceAllUses(weight, *transpose.output());
  eraseIfDead(weight);
  return true;
}

size_t tieWeightsIn(Graph& graph, uint64_t foldingMargin) {
  std::vector<std::pair<Sample, Value*>> matrices;
  for (Value* weight : graph.initializers())
    if (isLargeMatrix(*weight, foldingMargin)) matrices.emplace_back(sampleOf(*weight->constant()), weight);
  const std::map<Sample, Value*> bySample(matrices.begin(), matrices.end());
  size_t tied = 0;
  for (const auto& [sample, weight] : matrices) {
    const auto other = bySample.find(sample.transposed());
    if (other != bySample.end() && other->second != weight && other->second->isUsed() &&
        isOnlyMultiplied(*weight))
      tied += tie(*weight, other->second);
  }
  return tied;
}

Result<size_t> tieWeights(Model& model, PassContext& context) {
  size_t tied = 0;
  for (Graph* graph : allGraphs(model))
    tied += tieWeightsIn(*graph, fold::growthMargin(context.settings));
  return tied;
}

} // namespace

PassPtr createTieWeightsPass() {
  return makePass({.name = std::string(passName),
                   .summary = "Stores a large weight and its transpose only once.",
                   .idempotent = true},
                  tieWeights);
}

} // namespace graft::standard
