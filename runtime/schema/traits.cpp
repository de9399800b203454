#include "runtime/schema/traits.h"

#include <cstring>

namespace graft {
namespace {

using enum Op;

struct MeaningChange {
  Op op;
  int opset;
};

/// Oldest first. A parameter that only moved, or a new one whose default keeps the old meaning, is no change.
constexpr MeaningChange meaningChanges[] = {
    {Scan, 9},                // The batch axis and sequence_lens went.
    {Resize, 11},             // Coordinates were asymmetric, and rounded down.
    {Hardmax, 13},            // These three flattened their input at `axis`.
    {LogSoftmax, 13},         //
    {Softmax, 13},            //
    {RoiAlign, 16},           // Pixels are shifted by a half.
    {DFT, 20},                // The default axis went from 1 to -2.
    {GridSample, 20},         // The modes were renamed.
    {GroupNormalization, 21}, // Scale and bias were per group.
    {HammingWindow, 29},      // The coefficients were 25/46 and 21/46.
};

/// Compiles to a few comparisons of lengths and words, where a search would call memcmp.
template <size_t... sizes>
[[gnu::always_inline]] inline bool isOneOf(std::string_view name, const char (&... names)[sizes]) {
  return ((name.size() == sizes - 1 && std::memcmp(name.data(), names, sizes - 1) == 0) || ...);
}

} // namespace

constinit const std::array<Traits, opCount> traitsByOp = [] {
  using enum Trait;
  constexpr std::pair<Op, Traits> rows[] = {
#include "traits.inc"
  };
  std::array<Traits, opCount> traits;
  for (const auto& [op, own] : rows)
    traits[static_cast<size_t>(op)] = own;
  return traits;
}();

bool inputBroadcasts(Op op, size_t position) {
  switch (op) {
  case Gemm: return position == 2;
  case PRelu:
  case RMSNormalization: return position == 1;
  case LayerNormalization: return position == 1 || position == 2;
  case Attention: return position == 3;
  default: return hasTrait(op, Trait::Broadcasting);
  }
}

int meaningSince(Op op, int64_t opset) {
  int since = 0;
  for (const MeaningChange& change : meaningChanges)
    if (change.op == op && change.opset <= opset) since = change.opset;
  return since;
}

bool holdsElementType(const AttributeSchema& attribute) {
  return attribute.kind == AttributeKind::Int &&
         isOneOf(attribute.name, "to", "dtype", "output_dtype", "stash_type", "softmax_precision");
}

bool isFlag(std::string_view attribute) {
  return isOneOf(attribute, "align_corners", "allowzero", "antialias", "ceil_mode", "count_include_pad",
                 "detect_negative", "detect_positive", "exclude_outside", "exclusive", "fmod", "interleaved",
                 "inverse", "is_causal", "keepdims", "largest", "new_axis", "noop_with_empty_axes",
                 "onesided", "periodic", "reverse", "saturate", "select_last_index", "sorted",
                 "training_mode", "transA", "transB", "upper");
}

} // namespace graft
