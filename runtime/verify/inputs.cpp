#include "runtime/verify/inputs.h"

#include "runtime/ir/numbers.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"
#include "runtime/verify/random.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>

namespace graft::verification {
namespace {

constexpr uint64_t largestInputBytes = uint64_t{4} << 30;

bool isMask(const Value& input) { return llvm::StringRef(input.name()).contains_insensitive("mask"); }

const DeclaredShape* shapeOf(const Value* value) {
  return value && value->type() && value->type()->shape ? &*value->type()->shape : nullptr;
}

const Value* inputNamed(const Model* model, std::string_view name) {
  if (!model) return nullptr;
  const auto inputs = model->graph().inputs();
  const auto found = llvm::find_if(inputs, [&](const Value* input) { return input->name() == name; });
  return found == inputs.end() || (*found)->constant() ? nullptr : *found;
}

std::optional<int64_t> fixedSize(const DeclaredDim& dim) { return dim.size >= 0 ? dim.size : std::nullopt; }

struct IntegerRange {
  int64_t low, high;
};

/// The size of the axis that a Gather indexes, if it is known.
std::optional<int64_t> indexedSize(const Node& gather) {
  const Value* data = gather.input(0);
  const int64_t axis = gather.intAttribute("axis").value_or(0);
  const auto at = [&](size_t rank) { return static_cast<size_t>(axis < 0 ? axis + rank : axis); };
  if (const Tensor* table = data ? data->constant() : nullptr; table && at(table->rank()) < table->rank())
    return table->dims()[at(table->rank())];
  const DeclaredShape* shape = shapeOf(data);
  return shape && at(shape->size()) < shape->size() ? fixedSize((*shape)[at(shape->size())]) : std::nullopt;
}

bool passesElementsOn(const Node& node) {
  return hasTrait(node.op(), Trait::Reshaping) ||
         llvm::is_contained({Op::Cast, Op::Identity, Op::Expand, Op::Slice, Op::Transpose}, node.op());
}

/// What the uses of an integer input allow, if they say.
std::optional<IntegerRange> rangeFromUses(const Value& input) {
  std::optional<int64_t> limit;
  bool divides = false;
  llvm::SmallVector<const Value*> pending{&input};
  while (!pending.empty()) {
    for (const Use& use : pending.pop_back_val()->uses()) {
      const Node* user = use.user();
      if (!user) continue;
      if (use.index() == 0 && passesElementsOn(*user) && user->output()) pending.push_back(user->output());
      if (use.index() != 1) continue;
      divides = divides || user->is(Op::Div) || user->is(Op::Mod);
      if (user->is(Op::Gather) || user->is(Op::GatherElements))
        limit = std::min(limit.value_or(INT32_MAX), indexedSize(*user).value_or(2));
    }
  }
  if (limit) return IntegerRange{divides ? 1 : 0, *limit - 1};
  return divides ? std::optional(IntegerRange{1, 5}) : std::nullopt;
}

class FeedGenerator {
public:
  FeedGenerator(const Model& model, const InputPlan& plan)
      : model_(model), plan_(plan), sizes_(plan.sizes), random_(plan.seed) {}

  Result<Feed> generate() {
    for (const Value* input : model_.graph().inputs())
      adoptPartnerSizes(*input);
    Feed feed;
    for (const Value* input : model_.graph().inputs()) {
      if (!wantsData(*input)) continue;
      Result<Datum> datum = datumFor(*input, input->type());
      if (!datum) return datum.status().within(concat("input ", quote(input->name())));
      feed.push_back({std::string(input->name()), *std::move(datum)});
    }
    return feed;
  }

private:
  bool wantsData(const Value& input) const {
    if (!input.isInitializer()) return true;
    return plan_.overrideDefaults && !input.constant() &&
           (!plan_.partner || inputNamed(plan_.partner, input.name()));
  }

  const DeclaredShape* partnerShape(const Value& input) const {
    return shapeOf(inputNamed(plan_.partner, input.name()));
  }

  /// A name keeps the size that the partner, or a default that is left in place, gives it.
  void adoptPartnerSizes(const Value& input) {
    const DeclaredShape* own = shapeOf(&input);
    const DeclaredShape* other = partnerShape(input);
    const Tensor* kept = wantsData(input) ? nullptr : input.initializer();
    for (size_t axis = 0; own && axis < own->size(); ++axis) {
      std::optional<int64_t> size = other && axis < other->size() ? fixedSize((*other)[axis]) : std::nullopt;
      if (kept && axis < kept->rank()) size = kept->dims()[axis];
      if (size && !(*own)[axis].name.empty()) sizes_[(*own)[axis].name] = *size;
    }
  }

  int64_t freeSize() { return plan_.defaultSize.value_or(2 + (freeSizes_++ + plan_.seed) % 4); }

  int64_t sizeOfFactor(llvm::StringRef name) {
    if (int64_t number = 0; !name.getAsInteger(10, number) && number >= 0) return number;
    auto [entry, isNew] = sizes_.try_emplace(name.str());
    if (isNew) entry->second = freeSize();
    return entry->second;
  }

  int64_t sizeOfName(llvm::StringRef name) {
    if (const auto known = sizes_.find(std::string_view(name)); known != sizes_.end()) return known->second;
    uint64_t sum = 0;
    for (const llvm::StringRef term : llvm::split(name, '+')) {
      uint64_t product = 1;
      for (const llvm::StringRef factor : llvm::split(term, '*'))
        product = llvm::SaturatingMultiply<uint64_t>(product, sizeOfFactor(factor.trim()));
      sum = llvm::SaturatingAdd(sum, product);
    }
    return static_cast<int64_t>(std::min<uint64_t>(sum, INT64_MAX));
  }

  std::vector<int64_t> dimsFor(const Value& input, const Type& type) {
    const DeclaredShape* other = partnerShape(input);
    const DeclaredShape* own = type.shape ? &*type.shape : other;
    if (!own) return std::vector<int64_t>(1 + plan_.seed % 4, plan_.defaultSize.value_or(3));
    std::vector<int64_t> dims;
    for (const auto& [axis, dim] : llvm::enumerate(*own)) {
      std::optional<int64_t> size = fixedSize(dim);
      if (!size && other && axis < other->size()) size = fixedSize((*other)[axis]);
      dims.push_back(size ? *size : dim.name.empty() ? freeSize() : sizeOfName(dim.name));
    }
    return dims;
  }

  Result<Datum> datumFor(const Value& input, const Type* type) {
    if (type && type->kind == Type::Kind::Optional) return datumFor(input, type->contained.get());
    const bool isSequence = type && type->kind == Type::Kind::Sequence;
    const Type* tensorType = isSequence ? type->contained.get() : type;
    if (!tensorType || !tensorType->isTensor() || !isKnown(tensorType->elementType))
      return failure("", concat("cannot make up a value of ", type ? type->str() : "unknown type"));
    const ElementType elementType = tensorType->elementType;
    const std::vector<int64_t> dims = dimsFor(input, *tensorType);
    // An empty string takes no bytes, but still takes memory.
    const auto size = Tensor::byteSizeOf(bitWidth(elementType) ? elementType : ElementType::Complex128, dims);
    if (!size || *size > largestInputBytes)
      return failure("", concat(type->str(), " is too large to make up"));
    if (!isSequence) return Datum(tensorFor(input, elementType, dims));
    std::vector<Tensor> elements(3);
    for (Tensor& element : elements)
      element = tensorFor(input, elementType, dims);
    return Datum::sequence(std::move(elements));
  }

  Tensor tensorFor(const Value& input, ElementType type, Tensor::Dims dims) {
    size_t count = 1;
    for (const int64_t dim : dims)
      count *= dim;
    if (type == ElementType::String) {
      std::vector<std::string> strings(count);
      for (std::string& text : strings)
        text = concat(random_.between(0, 9));
      return {dims, std::move(strings)};
    }
    const auto fill = [&](std::span<std::byte> data) {
      std::ranges::fill(data, std::byte{});
      if (type == ElementType::Complex64)
        fillFloats(ElementType::Float, data.data(), 2 * count);
      else if (type == ElementType::Complex128)
        fillFloats(ElementType::Double, data.data(), 2 * count);
      else if (isFloat(type))
        fillFloats(type, data.data(), count);
      else if (isMask(input))
        fillMask(type, data.data(), count, dims.empty() ? 1 : dims.back());
      else
        fillIntegers(type, data.data(), count, rangeFor(input, type));
    };
    return {type, dims, Bytes::make(*Tensor::byteSizeOf(type, dims), fill)};
  }

  IntegerRange rangeFor(const Value& input, ElementType type) const {
    if (type == ElementType::Bool) return {0, 1};
    const IntegerRange usual =
        plan_.cautious ? IntegerRange{0, 1} : IntegerRange{isSignedInteger(type) ? -4 : 0, 5};
    const IntegerRange range = rangeFromUses(input).value_or(usual);
    const int64_t half = int64_t{1} << (std::min(bitWidth(type), 32U) - 1);
    return {std::max(range.low, -half), std::min(range.high, half - 1)};
  }

  void fillFloats(ElementType type, std::byte* data, size_t count) {
    const double spread = plan_.seed % 2 == 0 ? 1 : 3;
    for (size_t i = 0; i < count; ++i)
      storeBits(type, data, i, encodeFloat(type, spread * random_.normal()));
  }

  /// No row is all zeros, which would leave attention nothing to attend to.
  void fillMask(ElementType type, std::byte* data, size_t count, size_t rowLength) {
    for (size_t i = 0; i < count; ++i)
      storeBits(type, data, i,
                (i % rowLength == 0 && rowLength > 1) || random_.chance(0.8) ||
                    (rowLength == 1 && plan_.cautious));
  }

  void fillIntegers(ElementType type, std::byte* data, size_t count, IntegerRange range) {
    for (size_t i = 0; i < count; ++i) {
      // The few runs should take both branches of an If.
      const bool alternate = type == ElementType::Bool && count == 1;
      const int64_t number =
          alternate ? (plan_.seed >> flags_++ % 2) & 1 : random_.between(range.low, range.high);
      storeBits(type, data, i, *encodeLiteral(type, number));
    }
  }

  const Model& model_;
  const InputPlan& plan_;
  decltype(InputPlan::sizes) sizes_;
  Random random_;
  uint64_t freeSizes_ = 0;
  unsigned flags_ = 0;
};

/// Gives the dims at one axis the same size, as the batch sizes of several inputs need. With `masksSpanPast`,
/// a mask's own length is that of the new tokens and the cache together.
InputPlan planByAxis(const Model& model, int64_t batch, int64_t tokens, int64_t rest, bool masksSpanPast) {
  InputPlan plan{.defaultSize = rest, .cautious = true};
  for (const bool masks : {false, true}) {
    for (const Value* input : model.graph().inputs()) {
      const DeclaredShape* shape = shapeOf(input);
      if (!shape || isMask(*input) != masks) continue;
      for (const auto& [axis, dim] : llvm::enumerate(*shape)) {
        if (dim.name.empty() || dim.name.find_first_of("+*") != std::string::npos) continue;
        const bool spans = masksSpanPast && masks && axis > 0 && axis + 1 == shape->size();
        plan.sizes.try_emplace(dim.name, spans       ? tokens + rest
                                         : axis == 0 ? batch
                                         : axis == 1 ? tokens
                                                     : rest);
      }
    }
  }
  return plan;
}

} // namespace

Result<Feed> generateFeed(const Model& model, const InputPlan& plan) {
  return FeedGenerator(model, plan).generate();
}

std::vector<InputPlan> inputPlans(const Model& model, uint64_t seed) {
  std::vector<InputPlan> plans{
      {},
      {.overrideDefaults = true},
      {.defaultSize = 1, .cautious = true},
      planByAxis(model, 2, 3, 4, true),
      planByAxis(model, 3, 5, 2, true),
      planByAxis(model, 1, 1, 1, true),
      planByAxis(model, 2, 4, 6, false),
      {.defaultSize = 2, .cautious = true},
      {.defaultSize = 3, .cautious = true},
      {.defaultSize = 4, .cautious = true},
      planByAxis(model, 1, 3, 32, false),
      planByAxis(model, 1, 3, 224, false),
  };
  for (auto [index, plan] : llvm::enumerate(plans))
    plan.seed = seed * plans.size() + index;
  return plans;
}

} // namespace graft::verification
