#include "runtime/verify/input_uses.h"

#include "runtime/schema/traits.h"
#include "runtime/support/axis.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringRef.h>

namespace graft::verification {
namespace {

using enum Op;

/// The uses by nodes of `input`, and of the results that `passesOn` leads to.
std::vector<const Use*> usesThrough(const Value& input, bool (*passesOn)(const Use&)) {
  std::vector<const Use*> uses;
  llvm::SetVector<const Value*> values;
  values.insert(&input);
  for (size_t i = 0; i < values.size(); ++i)
    for (const Use& use : values[i]->uses()) {
      if (!use.user()) continue;
      uses.push_back(&use);
      for (const Value* result : use.user()->outputs())
        if (result && passesOn(use)) values.insert(result);
    }
  return uses;
}

bool movesElements(const Use& use) {
  const Op op = use.user()->op();
  return use.index() == 0 && (hasTrait(op, Trait::Reshaping) || hasTrait(op, Trait::Permutation) ||
                              llvm::is_contained({Cast, Identity, Expand, Gather, Slice}, op));
}

/// An operator that looks the elements of one input up in another.
struct Lookup {
  std::string_view domain, type;
  size_t indices, table;
  /// The attribute that says which axis is indexed, if it is not always the first.
  std::string_view axis;
};

constexpr Lookup lookups[] = {
    {"", "Gather", 1, 0, "axis"},
    {"", "GatherElements", 1, 0, "axis"},
    {"", "RotaryEmbedding", 3, 1},
    {"", "ScatterElements", 1, 0, "axis"},
    {"com.microsoft", "EmbedLayerNormalization", 0, 2},
    {"com.microsoft", "EmbedLayerNormalization", 1, 4},
    {"com.microsoft", "GatherBlockQuantized", 1, 0, "gather_axis"},
    {"com.microsoft", "RotaryEmbedding", 1, 2},
};

/// The size of the axis that is indexed, if it is known.
std::optional<int64_t> indexedSize(const Node& node, const Lookup& lookup, Shapes& shapes) {
  const Value* table = node.input(lookup.table);
  const std::optional<Dims> dims = table ? shapes.shape(*table) : std::nullopt;
  if (!dims) return std::nullopt;
  const std::optional<int64_t> axis =
      fromFront(node.intAttribute(lookup.axis).value_or(0), std::ssize(*dims));
  return axis ? (*dims)[*axis].asStatic() : std::nullopt;
}

bool readsAsData(const Use& use) {
  const Node& user = *use.user();
  if (user.op() == Unknown || user.hasSubgraphs()) return false;
  if (hasTrait(user.op(), Trait::Broadcasting) || hasTrait(user.op(), Trait::Unary) ||
      llvm::is_contained({Attention, Concat, Conv, ConvInteger, Einsum, Gemm, MatMul, MatMulInteger},
                         user.op()))
    return true;
  if (user.is(RotaryEmbedding)) return use.index() < 3;
  return use.index() == 0 && !llvm::is_contained({BlackmanWindow, ConstantOfShape, HammingWindow, HannWindow,
                                                  MelWeightMatrix, OneHot, Range},
                                                 user.op());
}

} // namespace

bool isMask(const Value& input) { return llvm::StringRef(input.name()).contains_insensitive("mask"); }

bool isBias(const Value& input) {
  return llvm::any_of(usesThrough(input, movesElements),
                      [](const Use* use) { return use->user()->is(Add) || use->user()->is(Attention); });
}

bool growsAlong(const Value& input, size_t axis, size_t rank) {
  constexpr size_t pastKey = 4, pastLengthAxis = 2;
  // A model that is run row by row picks each row with a Gather.
  const auto picksRows = [](const Use& use) { return use.user()->is(Gather) && use.index() == 0; };
  for (const Use* use : usesThrough(input, picksRows)) {
    const Node* user = use->user();
    if (user->is(Attention) && use->index() >= pastKey && axis == pastLengthAxis) return true;
    if (!user->is(Concat) || !user->inputs().back() || !user->inputs().back()->producer()) continue;
    if (fromFront(user->intAttribute("axis").value_or(0), rank) == static_cast<int64_t>(axis)) return true;
  }
  return false;
}

std::optional<IntegerRange> rangeFromUses(const Value& input, Shapes& shapes) {
  std::optional<int64_t> limit;
  bool divides = false;
  for (const Use* use : usesThrough(input, movesElements)) {
    const Node& user = *use->user();
    divides = divides || (use->index() == 1 && (user.is(Div) || user.is(Mod)));
    for (const Lookup& lookup : lookups)
      if (use->index() == lookup.indices && user.operatorName().type == lookup.type &&
          user.operatorName().domain == lookup.domain)
        limit = std::min(limit.value_or(INT32_MAX), indexedSize(user, lookup, shapes).value_or(2));
  }
  if (limit) return IntegerRange{divides ? 1 : 0, *limit - 1};
  return divides ? std::optional(IntegerRange{1, 5}) : std::nullopt;
}

bool isOnlyData(const Value& input) {
  const auto keepsMagnitude = [](const Use& use) {
    const Op op = use.user()->op();
    return !hasTrait(op, Trait::ShapeReader) &&
           !llvm::is_contained({ArgMax, ArgMin, Equal, Greater, GreaterOrEqual, Less, LessOrEqual}, op);
  };
  const std::vector<const Use*> uses = usesThrough(input, keepsMagnitude);
  // A result that leaves a subgraph is not followed.
  return llvm::all_of(uses, [](const Use* use) { return readsAsData(*use) && !use->graph().parent(); });
}

} // namespace graft::verification
