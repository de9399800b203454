#include "runtime/verify/sizes.h"

#include "graft/clone.h"
#include "graft/shape_inference.h"
#include "runtime/shape/dim/expression.h"
#include "runtime/support/text.h"
#include "runtime/verify/input_uses.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace graft::verification {
namespace {

/// Networks that halve their input several times need multiples of this.
constexpr int64_t stride = 32;
/// How many dims are tried as the one that spans the cache and the tokens.
constexpr size_t maxSpanningDims = 6;

const DeclaredShape* shapeOf(const Value* value) {
  const Type* type = value ? value->type() : nullptr;
  while (type && type->contained)
    type = type->contained.get();
  return type && type->shape ? &*type->shape : nullptr;
}

Value* inputNamed(const Model& model, std::string_view name) {
  const auto inputs = model.graph().inputs();
  const auto found = llvm::find_if(inputs, [&](const Value* input) { return input->name() == name; });
  return found == inputs.end() || (*found)->constant() ? nullptr : *found;
}

bool isFixed(const DeclaredDim& dim) { return dim.size >= 0; }

int64_t scaled(int64_t size, const Extents& extents) {
  return extents.scale == 0 || size == 0 ? size : extents.scale + stride * ((size - 1) % 4);
}

} // namespace

Signature::Signature(const Model& model, const Model& partner, bool overridesDefaults) : model_(model) {
  for (const Value* value : model.graph().inputs()) {
    const Value* counterpart = inputNamed(partner, value->name());
    const bool isFed = !value->isInitializer() || (overridesDefaults && !value->constant() && counterpart);
    const Tensor* kept = isFed ? nullptr : value->initializer();
    const DeclaredShape* other = shapeOf(counterpart);
    Input input{value, {}};
    if (const DeclaredShape* own = shapeOf(value); own || other) input.shape = own ? *own : *other;
    for (size_t axis = 0; input.shape && axis < input.shape->size(); ++axis) {
      DeclaredDim& dim = (*input.shape)[axis];
      if (isFixed(dim)) continue;
      const DeclaredDim narrower = other && axis < other->size() ? (*other)[axis] : DeclaredDim{};
      dim = {.name = narrower.name.empty() ? dim.name : narrower.name};
      if (dim.name.empty() || dim.name == "?") dim.name = concat(value->name(), '[', axis, ']');
      if (isFixed(narrower)) dim.size = narrower.size;
      if (kept && axis < kept->rank()) dim.size = kept->dims()[axis];
      if (dim.size) pinned_[dim.name] = *dim.size;
    }
    if (isFed) inputs_.push_back(std::move(input));
  }
  // A dim that a mask shares with another input means what it means there.
  for (const bool masks : {false, true})
    for (const Input& input : inputs_)
      if (input.shape && isMask(*input.value) == masks) addOpenDims(input);
}

void Signature::addOpenDims(const Input& input) {
  const size_t rank = input.shape->size();
  for (const auto& [axis, dim] : llvm::enumerate(*input.shape)) {
    if (dim.name.empty() || llvm::any_of(dims_, [&](const OpenDim& open) { return open.name == dim.name; }))
      continue;
    dims_.push_back({.name = dim.name,
                     .axis = axis,
                     .rank = rank,
                     .isCacheLength = growsAlong(*input.value, axis, rank),
                     .isMaskLength = isMask(*input.value) && axis > 0 && axis + 1 == rank});
  }
}

bool Signature::hasCache() const {
  return llvm::any_of(dims_, [](const OpenDim& dim) { return dim.isCacheLength; });
}

std::vector<std::string> Signature::freeDims() const {
  std::vector<std::string> names;
  for (const OpenDim& dim : dims_)
    if (!pinned_.contains(dim.name)) names.push_back(dim.name);
  return names;
}

std::optional<int64_t> Signature::sizeByName(const std::string& name, const Sizes& sizes, int64_t other) {
  if (shape::isIdentifier(name)) return std::nullopt;
  const std::optional<Dim> size = shape::parseDim(name, [&](std::string_view part) {
    const auto known = sizes.find(part);
    return Dim(known == sizes.end() ? other : known->second);
  });
  const std::optional<int64_t> number = size ? size->asStatic() : std::nullopt;
  return number >= 0 && number <= INT32_MAX ? number : std::nullopt;
}

int64_t Signature::larger(int64_t size) { return size + (size >= stride && size % stride == 0 ? stride : 1); }

int64_t Signature::sizeByAxis(const OpenDim& dim, const Extents& extents) const {
  if (dim.isCacheLength) return scaled(extents.rest, extents);
  if (dim.axis == 0 && (dim.rank > 1 || extents.scale == 0)) return extents.batch;
  return scaled(dim.axis == 1 || extents.rest == 0 ? extents.tokens : extents.rest, extents);
}

Sizes Signature::assign(FunctionRef<int64_t(const OpenDim&)> sizeOf, bool obeysNames) const {
  Sizes sizes = pinned_;
  for (const OpenDim& dim : dims_)
    sizes.try_emplace(dim.name, sizeOf(dim));
  for (const OpenDim& dim : dims_)
    if (obeysNames && !pinned_.contains(dim.name))
      sizes[dim.name] = sizeByName(dim.name, sizes, sizes[dim.name]).value_or(sizes[dim.name]);
  return sizes;
}

Sizes Signature::distinct(const Extents& extents, bool obeysNames) const {
  int64_t count = extents.batch;
  const auto next = [&](const OpenDim& dim) {
    const int64_t size = 2 + (count++ + 2) % 4;
    return dim.axis == 0 && dim.rank > 1 ? size : scaled(size, extents);
  };
  return assign(next, obeysNames);
}

/// The length of the cache and the tokens together.
int64_t Signature::totalLength(const Sizes& sizes, const Extents& extents) const {
  const auto sizeOfFirst = [&](auto holds, int64_t otherwise) {
    const auto found = llvm::find_if(dims_, holds);
    return found == dims_.end() ? otherwise : sizes.at(found->name);
  };
  const auto isTokens = [](const OpenDim& dim) {
    return dim.axis == 1 && !dim.isMaskLength && !dim.isCacheLength;
  };
  return sizeOfFirst(isTokens, 1) +
         sizeOfFirst([](const OpenDim& dim) { return dim.isCacheLength; }, scaled(extents.rest, extents));
}

std::vector<Sizes> Signature::related(const Extents& extents) const {
  std::vector<Sizes> all;
  const auto byAxis = [&](const OpenDim& dim) { return sizeByAxis(dim, extents); };
  const Sizes plain = assign(byAxis, /*obeysNames=*/true);
  const auto spanning = [&](FunctionRef<bool(const OpenDim&)> spans) {
    Sizes& sizes = all.emplace_back(plain);
    for (const OpenDim& dim : dims_)
      if (spans(dim) && !pinned_.contains(dim.name)) sizes[dim.name] = totalLength(plain, extents);
  };
  spanning([](const OpenDim& dim) { return dim.isMaskLength; });
  all.push_back(plain);
  all.push_back(assign(byAxis, /*obeysNames=*/false));
  for (const int64_t channels : {3, 1}) {
    const auto asImage = [&](const OpenDim& dim) {
      return dim.axis == 1 && dim.rank > 2 ? channels : byAxis(dim);
    };
    all.push_back(assign(asImage, /*obeysNames=*/true));
  }
  for (const OpenDim& candidate : llvm::ArrayRef(dims_).take_front(maxSpanningDims))
    if (candidate.axis > 0 && !candidate.isCacheLength && hasCache())
      spanning([&](const OpenDim& dim) { return &dim == &candidate; });
  all.push_back(assign([&](const OpenDim&) { return scaled(extents.tokens, extents); }, /*obeysNames=*/true));
  return all;
}

void Signature::adoptDemandedSizes() {
  const Result<std::unique_ptr<Model>> copy = clone(model_);
  if (!copy || dims_.empty()) return;
  // In the copy each open dim is named by its position, so that the events can be read.
  for (const Input& input : inputs_) {
    if (!input.shape || !input.value->type() || !input.value->type()->isTensor()) continue;
    DeclaredShape shape = *input.shape;
    for (DeclaredDim& dim : shape) {
      const auto open = llvm::find_if(dims_, [&](const OpenDim& each) { return each.name == dim.name; });
      dim.name = dim.size ? "" : concat("open", open - dims_.begin());
    }
    inputNamed(**copy, input.value->name())->setType(Type::tensor(input.value->type()->elementType, shape));
  }
  const auto pin = [&](const ShapeEvent& event) {
    if (event.kind != ShapeEvent::Kind::Equality || !event.scope.empty()) return;
    auto [name, number] = llvm::StringRef(event.detail).split(" == ");
    if (!name.starts_with("open")) std::swap(name, number);
    size_t position = 0;
    int64_t size = 0;
    if (name.consume_front("open") && llvm::to_integer(name, position, 10) && position < dims_.size() &&
        llvm::to_integer(number, size, 10) && size >= 0)
      pinned_.try_emplace(dims_[position].name, size);
  };
  inferShapes(**copy, {.onEvent = pin});
}

} // namespace graft::verification
