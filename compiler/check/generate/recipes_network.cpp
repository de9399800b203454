// Products, convolutions, pools, normalizations, recurrences and attention.
#include "compiler/check/generate/recipes.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace graft::check {
namespace {

/// The other operand of a MatMul: `core`, behind some of the batch dims of `made`, or of the wanted result.
Constraint matrixPartner(Site& site, const Shape& made, const Shape& core, bool isComputed) {
  const Choices::Scope scope(site.choices);
  const Shape batch = made.slice(0, -2);
  if (isComputed && site.choices.chance(0.8)) return {.shape = batch + core};
  return {.shape = (site.choices.chance(0.45) ? site.sampler.partner(batch) : Shape{}) + core};
}

void matMul(Site& site) {
  const Shape result = site.sampler.shape(likeResult(site, 2, 4));
  const bool isLeftVector = !site.constraint.shape && site.choices.chance(0.08);
  const bool isRightVector = !site.constraint.shape && site.choices.chance(0.08);
  // A vector of one element may have been broadcast from a scalar, which MatMul itself refuses.
  const bool isShort = (isLeftVector || isRightVector) && site.choices.chance(0.4);
  const Shape left = result.with(-1, isShort ? 1 : site.sampler.size());
  if (site.inputOrder(2)[0] == 0) {
    const Shape a = site.input(0, {.shape = isLeftVector ? left.slice(-1) : left});
    const Constraint b = matrixPartner(site, a, {a.dim(-1), result.dim(-1)}, site.isComputed(1));
    site.input(1, isRightVector ? Constraint{.shape = a.slice(-1)} : b);
    return;
  }
  const Shape right =
      (site.choices.chance(0.5) ? result.slice(0, -2) : Shape{}) + Shape{left.dim(-1), result.dim(-1)};
  const Shape b = site.input(1, {.shape = isRightVector ? left.slice(-1) : right});
  const int64_t inner = b.dim(b.rank() >= 2 ? -2 : -1);
  site.input(0, isLeftVector    ? Constraint{.shape = Shape{inner}}
                : b.rank() <= 2 ? Constraint{.shape = left.with(-1, inner)}
                                : matrixPartner(site, b, {result.dim(-2), inner}, true));
}

void gemm(Site& site) {
  const Shape result = site.sampler.shape(likeResult(site, 2, 2));
  const bool isATransposed = site.flag("transA");
  const bool isBTransposed = site.flag("transB");
  const auto matrix = [&](ParameterIndex position, bool isTransposed, int64_t rows, int64_t columns) {
    const Shape made =
        site.input(position, {.shape = isTransposed ? Shape{columns, rows} : Shape{rows, columns}});
    return isTransposed ? Shape{made.dim(1), made.dim(0)} : made;
  };
  const Shape a = matrix(0, isATransposed, result[0], site.sampler.size());
  const Shape b = matrix(1, isBTransposed, a.dim(1), result[1]);
  site.input(2, {.shape = site.sampler.narrowed({a.dim(0), b.dim(1)})});
}

/// A usual equation, as it is or with a few labels swapped, changed or dropped.
std::string equationFor(Choices& choices, size_t operands) {
  const Choices::Scope scope(choices);
  std::string equation =
      operands == 1
          ? choices.pick({"ij->ji", "ij->ij", "ijk->kij", "ij->i", "ii->i", "ij->", "ji", "...ij->...ji"})
      : operands == 2 ? choices.pick({"ij,jk->ik", "bij,bjk->bik", "ij,kj->ik", "bhid,bhjd->bhij",
                                      "bhij,bhjd->bhid", "bij,jk->bik", "...ij,...jk->...ik", "...j,jk->...k",
                                      "ij,jk", "ij,ij->ij", "i,j->ij", "i,i->", "ij,j->i"})
                      : "ij,jk,kl->il";
  for (int edits = choices.pick({0, 0, 1, 1, 2}); edits > 0; --edits) {
    char& label = equation[choices.below(equation.size())];
    char& other = equation[choices.below(equation.size())];
    if (!llvm::isAlpha(label) || !llvm::isAlpha(other)) continue;
    const size_t edit = choices.below(3);
    if (edit == 0)
      std::swap(label, other);
    else
      label = edit == 1 ? other : ' ';
  }
  std::erase(equation, ' ');
  return equation;
}

void einsum(Site& site) {
  const size_t count = site.countOperands(site.choices.pick({2, 2, 1}));
  const std::string_view equation =
      site.text("equation", {site.generator.kept(equationFor(site.choices, count))});
  llvm::SmallVector<std::string> terms;
  for (const llvm::StringRef term : llvm::split(llvm::StringRef(equation).split("->").first, ',')) {
    // One dot stands for the ellipsis, as one more axis.
    std::string& labels = terms.emplace_back(term.str());
    std::erase(labels, ' ');
    if (const size_t dots = labels.find("..."); dots != std::string::npos) labels.erase(dots, 2);
  }
  terms.resize(count);
  std::map<char, int64_t> sizes;
  site.operands([&](std::span<Value* const> earlier) {
    for (const auto& [term, operand] : llvm::zip(terms, earlier))
      for (const auto& [label, size] : llvm::zip(term, site.generator.shapeOf(operand)))
        sizes[label] = size;
    if (!sizes.empty() && site.choices.chance(0.15)) {
      int64_t& broadcast = std::next(sizes.begin(), site.choices.between(0, std::ssize(sizes) - 1))->second;
      broadcast = broadcast == 1 ? site.sampler.size() : 1;
    }
    Shape shape;
    for (const char label : terms[std::min(earlier.size(), count - 1)])
      shape.push_back(sizes.try_emplace(label, site.sampler.size()).first->second);
    return Constraint{.shape = shape};
  });
}

/// Batch, channels and some spatial axes, as many as the pattern's lists have.
Shape windowedInput(Site& site, int64_t channels) {
  std::optional<int64_t> spatial =
      site.length("pads") ? std::optional(*site.length("pads") / 2) : std::nullopt;
  for (const std::string_view name : {"kernel_shape", "strides", "dilations"})
    spatial = spatial ? spatial : site.length(name);
  const Constraint like = spatial ? likeResult(site, *spatial + 2, *spatial + 2) : likeResult(site, 3, 5);
  const int64_t rank = like.shape ? like.shape->rank() : site.sampler.rank(like.minRank, like.maxRank);
  const Shape free = Shape{site.choices.pick<int64_t>({1, 2, 1, site.sampler.size()}), channels} +
                     site.sampler.integers(rank - 2, 1,
                                           rank > 4    ? 4
                                           : rank == 4 ? 7
                                                       : 12);
  return site.input(0, {.shape = like.shape ? like.shape->with(1, channels) : free});
}

Ints kernelFor(Site& site, const Shape& input) {
  const Choices::Scope scope(site.choices);
  const bool isPointwise = !site.choices.chance(0.8);
  Ints kernel;
  for (const int64_t size : input.slice(2))
    kernel.push_back(isPointwise ? 1 : site.choices.between(1, std::min<int64_t>(size, 3)));
  return site.choices.chance(0.1) ? input.slice(2) : kernel;
}

/// Returns the strides.
Ints window(Site& site, const Ints& kernel, bool isPool) {
  const Choices::Scope scope(site.choices);
  const Ints ones(kernel.size(), 1);
  const Ints strides = *site.integers("strides", site.sampler.integers(std::ssize(kernel), 1, 2), ones);
  const bool isAutomatic = !site.demands("pads") && site.choices.chance(0.5);
  const std::string_view padding = isAutomatic ? site.text("auto_pad", {"SAME_UPPER", "SAME_LOWER", "VALID"})
                                               : site.text("auto_pad", {"NOTSET"});
  // ONNX Runtime has no dilation together with these.
  const bool isSame = padding.starts_with("SAME");
  site.integers("dilations",
                site.sampler.integers(std::ssize(kernel), 1, isSame || !site.choices.chance(0.5) ? 1 : 2),
                ones);
  if (padding != "NOTSET") site.omit("pads");
  Ints pads;
  for (size_t index = 0; index < 2 * kernel.size(); ++index)
    pads.push_back(
        site.choices.between(0, isPool ? std::min<int64_t>(kernel[index % kernel.size()] - 1, 2) : 2));
  site.integers("pads", pads, Ints(pads.size(), 0));
  return strides;
}

void convolution(Site& site) {
  const int64_t groups = std::clamp<int64_t>(site.integer("group", site.choices.pick({1, 2, 2, 3, 4})), 1,
                                             site.sampler.mostElements());
  const Shape input = windowedInput(site, groups * site.choices.between(1, 3));
  const bool hasConstraint = site.constraint.shape && site.constraint.shape->rank() > 2 &&
                             site.constraint.shape->dim(1) % groups == 0;
  const int64_t filters = hasConstraint ? site.constraint.shape->dim(1) : groups * site.choices.between(1, 3);
  const bool isTransposed = site.op() == Op::ConvTranspose;

  const auto weigh = [&](const Ints& kernel) {
    const Shape channels =
        isTransposed ? Shape{input.dim(1), filters / groups} : Shape{filters, input.dim(1) / groups};
    return site.input(1, {.shape = channels + kernel});
  };
  const Ints proposed = kernelFor(site, input);
  const Shape weight =
      weigh(site.length("kernel_shape") ? *site.integers("kernel_shape", proposed, proposed) : proposed);
  const Shape kernel = weight.slice(2);
  site.integers("kernel_shape", kernel, kernel);
  const Ints strides = window(site, kernel, false);
  site.input(2, {.shape = site.op() == Op::ConvInteger
                              ? Shape{}
                              : Shape{isTransposed ? weight.dim(1) * groups : weight.dim(0)}});
  site.input(3, {.shape = Shape{}});

  Ints extra;
  for (const int64_t stride : strides)
    extra.push_back(site.choices.between(0, std::min<int64_t>(stride - 1, 1)));
  site.integers("output_padding", extra);
  if (!site.demands("output_shape")) site.omit("output_shape");
  site.integers("output_shape", input.slice(2));
}

void pool(Site& site) {
  const Shape input =
      windowedInput(site, site.constraint.shape ? site.constraint.shape->dim(1) : site.choices.between(1, 3));
  const Ints kernel = kernelFor(site, input);
  window(site, site.integers("kernel_shape", kernel).value_or(kernel), true);
}

void globalPool(Site& site) { site.input(0, {.minRank = 3}); }

void channelNormalization(Site& site) {
  const bool isBatch = site.op() == Op::BatchNormalization;
  const int64_t channels = site.input(0, likeResult(site, isBatch ? 2 : 3)).dim(1);
  const Constraint perChannel{.shape = Shape{channels},
                              .types = only(site.generator.typeOf(site.inputAt(0)))};
  for (ParameterIndex position = 1; position < 4; ++position)
    site.input(position, perChannel);
  site.input(4, {.shape = perChannel.shape, .types = perChannel.types, .domain = Domain::Positive});
  const int64_t groups = site.choices.between(1, 3);
  site.integer("num_groups", channels % groups == 0 ? groups : channels);
  if (isBatch) site.setOutputCount(site.flag("training_mode", site.opset() >= 14 ? 0.3 : 0) ? 3 : 1);
}

void layerNormalization(Site& site) {
  const Shape input = site.input(0, likeResult(site, 1));
  const Shape normalized = input.slice(site.integer("axis", site.sampler.axis(input.rank())));
  for (const ParameterIndex position : {1, 2})
    site.input(position, {.shape = site.choices.chance(0.15) ? site.sampler.narrowed(input) : normalized,
                          .types = only(site.generator.typeOf(site.inputAt(0)))});
}

void recurrence(Site& site) {
  const Shape input = site.input(0, {.minRank = 3, .maxRank = 3});
  const int64_t directions =
      site.text("direction", {"forward", "reverse", "bidirectional"}) == "bidirectional" ? 2 : 1;
  site.require("hidden_size");
  const int64_t hidden = std::clamp<int64_t>(site.integer("hidden_size", site.choices.between(1, 3)), 1,
                                             site.sampler.mostElements());
  const int64_t gates = hidden * (site.op() == Op::LSTM ? 4 : site.op() == Op::GRU ? 3 : 1);
  site.input(1, {.shape = Shape{directions, gates, input.dim(2)}});
  site.input(2, {.shape = Shape{directions, gates, hidden}});
  site.input(3, {.shape = Shape{directions, 2 * gates}});
  site.contents(
      4, {input.dim(1)},
      site.sampler.integers(input.dim(1), site.choices.chance(0.5) ? 1 : input.dim(0), input.dim(0)));
  for (const ParameterIndex position : {5, 6})
    site.input(position, {.shape = Shape{directions, input.dim(1), hidden}});
  site.input(7, {.shape = Shape{directions, 3 * hidden}});
  // ONNX Runtime has no other layout.
  site.integer("layout", 0);
  site.parameter("clip", site.sampler.real(Domain::Positive));
  for (const std::string_view name : {"activations", "activation_alpha", "activation_beta"})
    site.omit(name);
}

void attention(Site& site) {
  const int64_t keyHeads = site.choices.between(1, 2);
  const Shape free{site.choices.between(1, 2), keyHeads * site.choices.between(1, 2),
                   site.sampler.positiveSize(), site.sampler.positiveSize()};
  const Shape query = site.input(0, {.shape = likeResult(site, 4, 4).shape.value_or(free)});
  const int64_t heads = query.dim(1) % keyHeads == 0 ? keyHeads : query.dim(1);
  const Shape key = site.input(1, {.shape = query.with(1, heads).with(2, site.sampler.positiveSize())});
  const TypeSet type = only(site.generator.typeOf(site.inputAt(0)));
  site.input(2, {.shape = key, .types = type});
  const Shape scores = query.with(3, key.dim(2));
  site.input(3, {.shape = site.choices.pick({scores.slice(2), scores, scores.with(1, 1)}),
                 .types = site.choices.chance(0.3) ? only(ElementType::Bool) : type});
  for (const std::string_view name :
       {"past_key", "past_value", "nonpad_kv_seqlen", "q_num_heads", "kv_num_heads", "softmax_precision"})
    if (!site.demands(name)) site.omit(name);
  site.parameter("scale", site.sampler.real(Domain::Positive));
}

void rotaryEmbedding(Site& site) {
  const Shape free = Shape(site.sampler.integers(3, 1, 3)) + Shape{2 * site.choices.between(1, 3)};
  const Shape input = site.input(0, {.shape = likeResult(site, 4, 4).shape.value_or(free)});
  const Shape positions{input.dim(0), input.dim(2)};
  constexpr int64_t cached = 4;
  site.contents(3, positions, site.sampler.integers(positions.count(), 0, cached - 1));
  for (const ParameterIndex position : {1, 2})
    site.input(position, {.shape = (site.inputAt(3) ? Shape{cached} : positions) + Shape{input.dim(3) / 2}});
  site.integer("num_heads", input.dim(1));
  site.integer("rotary_embedding_dim", 0);
}

} // namespace

Recipe networkRecipe(Op op) {
  switch (op) {
  case Op::Attention: return attention;
  case Op::AveragePool:
  case Op::LpPool:
  case Op::MaxPool: return pool;
  case Op::BatchNormalization:
  case Op::GroupNormalization:
  case Op::InstanceNormalization: return channelNormalization;
  case Op::Conv:
  case Op::ConvInteger:
  case Op::ConvTranspose: return convolution;
  case Op::Einsum: return einsum;
  case Op::GRU:
  case Op::LSTM:
  case Op::RNN: return recurrence;
  case Op::Gemm: return gemm;
  case Op::GlobalAveragePool:
  case Op::GlobalLpPool:
  case Op::GlobalMaxPool: return globalPool;
  case Op::LayerNormalization:
  case Op::RMSNormalization: return layerNormalization;
  case Op::MatMul:
  case Op::MatMulInteger: return matMul;
  case Op::RotaryEmbedding: return rotaryEmbedding;
  default: return nullptr;
  }
}

} // namespace graft::check
