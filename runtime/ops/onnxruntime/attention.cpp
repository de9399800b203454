// ONNX Runtime's attention operators. Their caches have the shape [batch, heads, tokens, size].
#include "runtime/ops/onnxruntime/contrib.h"

namespace graft::ops {
namespace {

/// Dim::unknown() unless the attribute is positive.
Dim headCount(const Inference& call, std::string_view attribute) {
  return call.integer(attribute) > 0 ? Dim(call.integer(attribute)) : Dim::unknown();
}

/// Attention that projects its own input. One cache, at the input `past`, stacks the keys and the values.
template <size_t typeSource, size_t past>
void inferProjectingAttention(Inference& call) {
  const Dim batch = call.dim(0, 0), length = call.dim(0, 1), heads = headCount(call, "num_heads");
  const std::span<const int64_t> sizes = call.integers("qkv_hidden_sizes");
  const Dim hidden = sizes.size() == 3 ? Dim(sizes[2]) : floorDiv(call.dim(1, 1), 3);
  setResult(call, 0, typeSource, DimVector{batch, length, hidden});

  // Only some kernels write into a shared buffer.
  const Dim total = call.integer("past_present_share_buffer") != 0 ? Dim::unknown()
                    : call.has(past)                               ? call.dim(past, 3) + length
                                                                   : length;
  const Dim size = sizes.size() == 3 && sizes[1] != sizes[2] ? Dim::unknown() : floorDiv(hidden, heads);
  setResult(call, 1, typeSource, DimVector{2, batch, heads, total, size});
}

void inferMultiHeadAttention(Inference& call) {
  enum Input : uint8_t { Queries, Keys, Values, PastKeys = 6, PastLength = 8 };
  const auto rank = [&](Input input) { return call.input(input).dims.size(); };
  const Dim batch = call.dim(Queries, 0), length = call.dim(Queries, 1), heads = headCount(call, "num_heads");
  // Rank 4 has an axis for the heads. Rank 5 packs the values in with the keys, or both with the queries.
  const Dim hidden = rank(Values) == 3    ? call.dim(Values, 2)
                     : rank(Values) == 4  ? heads * call.dim(Values, 3)
                     : rank(Keys) == 5    ? call.dim(Queries, 2)
                     : rank(Queries) == 5 ? heads * call.dim(Queries, 4)
                                          : Dim::unknown();
  setResult(call, 0, Queries, DimVector{batch, length, hidden});
  for (const Input input : {Keys, Values})
    setResult(call, input, Queries, std::nullopt);
  if (rank(Keys) != 3 || call.has(PastLength)) return;

  const Dim total = call.dim(Keys, 1) + (call.has(PastKeys) ? call.dim(PastKeys, 2) : Dim(0));
  call.set(1, {batch, heads, total, floorDiv(call.dim(Queries, 2), heads)});
  call.set(2, {batch, heads, total, floorDiv(hidden, heads)});
  call.set(3, {batch, heads, length, total});
}

void inferGroupQueryAttention(Inference& call) {
  enum Input : uint8_t {
    Queries,
    Keys,
    PastKeys = 3,
    PastValues,
    TotalLength = 6,
    KeyScale = 12,
    ValueScale
  };
  const Dim batch = call.dim(Queries, 0), length = call.dim(Queries, 1), width = call.dim(Queries, 2);
  const Dim heads = headCount(call, "num_heads"), keyHeads = headCount(call, "kv_num_heads");
  // Without keys, the first input holds the heads of all three.
  const Dim size = floorDiv(width, call.has(Keys) ? heads : heads + keyHeads * 2);
  setResult(call, 0, Queries, DimVector{batch, length, call.has(Keys) ? width : heads * size});

  // Scales come with a quantized cache, whose elements may be packed.
  if (call.has(KeyScale) || call.has(ValueScale) || call.integer("sliding_window_cache") != 0) return;
  // A past that is longer than the tokens so far is a buffer, which keeps its length.
  const Dim total = call.scalar(TotalLength);
  const DimVector cache{batch, keyHeads, call.has(PastKeys) ? maxOf(total, call.dim(PastKeys, 2)) : total,
                        size};
  setResult(call, 1, call.has(PastKeys) ? PastKeys : Queries, cache);
  setResult(call, 2, call.has(PastValues) ? PastValues : Queries, cache);
  setResult(call, 3, Queries, DimVector{batch, heads, length, total});
}

} // namespace

Records contribAttentionRecords() {
  static constexpr Record records[] = {
      contrib("Attention", 7,
              "do_rotary mask_filter_value num_heads past_present_share_buffer qkv_hidden_sizes "
              "rotary_embedding_dim scale unidirectional",
              {}, inferProjectingAttention<0, 4>),
      contrib(
          "GroupQueryAttention", 16,
          "causal do_rotary k_norm_epsilon k_quant_type kv_cache_bit_width kv_num_heads local_window_size "
          "num_heads q_norm_epsilon qk_norm_epsilon qk_output rotary_interleaved scale sliding_window_cache "
          "smooth_softmax softcap v_quant_type",
          {}, inferGroupQueryAttention),
      contrib("MultiHeadAttention", 10, "mask_filter_value num_heads scale unidirectional", {},
              inferMultiHeadAttention),
      contrib("QAttention", 9,
              "do_rotary mask_filter_value num_heads past_present_share_buffer scale unidirectional", {},
              inferProjectingAttention<2, 8>),
      contrib("RotaryEmbedding", 4, "interleaved is_packed_batching num_heads rotary_embedding_dim scale", {},
              inferLikeInput),
  };
  return records;
}

} // namespace graft::ops
