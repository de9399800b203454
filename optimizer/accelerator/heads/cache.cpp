#include "optimizer/accelerator/heads/cache.h"

#include "graft/pass_context.h"
#include "optimizer/accelerator/emitter.h"
#include "optimizer/accelerator/heads/attention.h"
#include "runtime/ops/derivation.h"
#include "runtime/quant/encodings.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <llvm/ADT/SetVector.h>

namespace graft::llm {
namespace {

constexpr size_t cacheRank = 4;

Ints headsFirst() { return {1, 0, 2, 3}; }

class CacheFinder {
public:
  explicit CacheFinder(Model& model) : shapes_(Shapes::of(model)) {
    for (const AttentionBlock& block : findAttention(model.graph())) {
      held_.insert(block.keysAndValues.begin(), block.keysAndValues.end());
      if (block.core->is(Op::Attention))
        for (const size_t present : {1, 2})
          if (Value* output = block.core->output(present)) held_.insert(output);
    }
    for (size_t i = 0; i < held_.size(); ++i)
      for (Value* source : sourcesOf(*held_[i]))
        held_.insert(source);
  }

  /// An output may also be what is kept of a cache, such as its last tokens.
  bool isCache(Value& value) const {
    if (shapes_.rank(value) != cacheRank || value.isInitializer()) return false;
    for (Value* current = &value; shapes_.rank(*current) == cacheRank;) {
      if (held_.contains(current)) return true;
      const Values sources = sourcesOf(*current);
      if (sources.empty()) break;
      current = sources.back();
    }
    return false;
  }

private:
  /// The operands whose keys or values `value` passes on, with batch and heads still in front.
  Values sourcesOf(const Value& value) const {
    const Node* node = value.producer();
    if (!node || node->inputs().empty()) return {};
    Value* data = node->input(0);
    if (hasTrait(node->op(), Trait::Permutation)) {
      const std::optional<AxisMap> map = ops::axisMapOf(*node, shapes_);
      const Ints permutation = map ? map->permutation() : Ints();
      for (int64_t axis = 0; axis + 2 < std::ssize(permutation); ++axis)
        if (permutation[axis] != axis) return {};
      return {data};
    }
    switch (node->op()) {
    case Op::Concat: return {node->inputs().begin(), node->inputs().end()};
    case Op::TensorScatter: return {node->input(1), data};
    case Op::Mul:
    case Op::Div:
      if (shapes_.facts(*node->input(1)).elementCount() == 1) return {data};
      return shapes_.facts(*data).elementCount() == 1 ? Values{node->input(1)} : Values();
    case Op::Cast:
    case Op::DequantizeLinear:
    case Op::Expand:
    case Op::Gather:
    case Op::Identity:
    case Op::QuantizeLinear:
    case Op::ScatterElements:
    case Op::ScatterND:
    case Op::Slice:
    case Op::Tile: return {data};
    default:
      return hasTrait(node->op(), Trait::Reshaping) && !swapsFirstAxes(*node) ? Values{data} : Values();
    }
  }

  /// With a batch of one, a Reshape can bring a cache from [heads, batch, …].
  bool swapsFirstAxes(const Node& node) const {
    const Dims before = shapes_.shape(*node.input(0)).value_or(Dims());
    const Dims after = shapes_.shape(*node.output()).value_or(Dims());
    return before.size() == cacheRank && after.size() >= cacheRank && before[0] != after[0];
  }

  Shapes& shapes_;
  llvm::SetVector<Value*> held_;
};

Type permutedType(const Value& value) {
  const bool isDeclared = value.type() && value.type()->shape && value.type()->shape->size() == cacheRank;
  Type type = isDeclared ? *value.type() : Shapes::of(value.graph().model()).facts(value).toType();
  std::swap((*type.shape)[0], (*type.shape)[1]);
  return type;
}

Value& transposed(const Emitter& emit, Value& value) {
  Value& result = *emit.transpose(&value, headsFirst());
  value.graph().model().markDerived(result, value, ops::permutedBy(headsFirst()));
  return result;
}

void permuteInput(rewrite::Transaction& transaction, Value& input) {
  Value& restored = transposed({transaction, *input.graph().firstNode()}, input);
  input.setType(permutedType(input));
  for (Use& use : input.uses())
    if (use.user() && use.user() != restored.producer()) use.set(&restored);
}

void permuteOutput(rewrite::Transaction& transaction, Value& output) {
  Value& permuted = transposed({transaction, output.graph(), output.producer()->next()}, output);
  permuted.setType(permutedType(output));
  permuted.takeName(output);
  permuted.notes = output.notes;
  for (Use& use : output.uses())
    if (use.isGraphOutput() && &use.graph() == &output.graph()) use.set(&permuted);
}

} // namespace

Result<size_t> permuteCaches(Model& model) {
  const CacheFinder finder(model);
  llvm::SetVector<Value*> caches;
  for (const auto values : {model.graph().inputs(), model.graph().outputs()})
    for (Value* value : values)
      if (finder.isCache(*value)) caches.insert(value);
  if (caches.empty())
    return failure("",
                   "there is no cache to permute: no input or output of shape [batch, heads, _, _] holds an "
                   "attention's keys or values");

  if (const auto* encodings = model.extension<quant::Encodings>())
    for (const Value* cache : caches)
      if (const quant::Encoding* encoding = encodings->find(*cache); encoding && cache->isGraphInput())
        if (!encoding->isPerTensor())
          return failure("", concat("cannot permute the input ", quote(cache->name()),
                                    ": its encoding is not per tensor"));

  PassContext context;
  rewrite::Transaction transaction(model, context);
  for (Value* cache : caches)
    (cache->isGraphInput() ? permuteInput : permuteOutput)(transaction, *cache);
  return caches.size();
}

} // namespace graft::llm
