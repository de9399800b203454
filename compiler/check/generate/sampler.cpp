#include "compiler/check/generate/sampler.h"

#include "compiler/check/generate/data.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <numeric>

namespace graft::check {
namespace {

constexpr Weighted<int64_t> sizeWeights[] = {{1, 13}, {2, 32}, {3, 27}, {4, 18}, {5, 3}, {6, 5}, {8, 2}};
constexpr Weighted<int64_t> rankWeights[] = {{0, 6}, {1, 14}, {2, 30}, {3, 25}, {4, 22}, {5, 3}};
constexpr Weighted<ElementType> typeWeights[] = {
    {ElementType::Float, 200},  {ElementType::Int64, 40},       {ElementType::Int32, 40},
    {ElementType::Double, 36},  {ElementType::Float16, 36},     {ElementType::Bool, 16},
    {ElementType::Int8, 14},    {ElementType::UInt8, 14},       {ElementType::Int16, 5},
    {ElementType::UInt16, 5},   {ElementType::UInt32, 7},       {ElementType::UInt64, 5},
    {ElementType::BFloat16, 5}, {ElementType::Float8E4M3FN, 1}, {ElementType::Float8E5M2, 1}};
constexpr Weighted<Flavor> constantWeights[] = {{Flavor::Small, 30},
                                                {Flavor::Normal, 34},
                                                {Flavor::Positive, 20},
                                                {Flavor::Wide, 12},
                                                {Flavor::WithInfinity, 4}};

constexpr int64_t usualElementCount = 256;

int64_t smallestFactor(int64_t number) {
  for (int64_t factor = 2; factor * factor <= number; ++factor)
    if (number % factor == 0) return factor;
  return 1;
}

} // namespace

Sampler::Sampler(Choices& choices, const Subject& subject)
    : choices_(choices),
      landmarks_(subject.landmarks),
      allowsEmpty_(choices.chance(0.1)),
      allowsExtremes_(subject.rule.precision != sema::Precision::Fast) {
  if (!subject.longSizes.empty() && choices.chance(0.03))
    longSize_ = subject.longSizes[choices.below(subject.longSizes.size())] + choices.pick({1, 1, 0, -1});
}

int64_t Sampler::size() {
  const Choices::Scope scope(choices_);
  if (longSize_ > 0 && !llvm::is_contained(sizes_, longSize_) && choices_.chance(0.5))
    return sizes_.emplace_back(longSize_);
  int64_t size = choices_.weighted<int64_t>(sizeWeights);
  if (choices_.chance(0.2)) size = choices_.pickFrom(sizes_, size);
  if (choices_.chance(0.05) && !landmarks_.empty()) {
    const double landmark = landmarks_[choices_.below(landmarks_.size())];
    if (landmark >= 1 && landmark <= largestOrdinarySize)
      size = std::llround(landmark) + choices_.between(0, 1);
  }
  if (allowsEmpty_ && choices_.chance(0.25)) return 0;
  return sizes_.emplace_back(size);
}

int64_t Sampler::rank(int64_t least, int64_t most) {
  if (least >= most || least >= std::ssize(rankWeights)) return least;
  return choices_.weighted(llvm::ArrayRef(rankWeights).take_front(most + 1).drop_front(least));
}

Shape Sampler::shapeOfRank(int64_t rank) {
  const Choices::Scope scope(choices_);
  Shape shape;
  while (shape.rank() < rank)
    shape.push_back(shape.count() > usualElementCount / 2 ? std::min<int64_t>(size(), 2) : size());
  return shape;
}

Shape Sampler::shape(const Constraint& constraint) {
  const Choices::Scope scope(choices_);
  return constraint.shape ? *constraint.shape : shapeOfRank(rank(constraint.minRank, constraint.maxRank));
}

Shape Sampler::narrowed(const Shape& shape) {
  const Choices::Scope scope(choices_);
  enum Form { Scalar, Same, OneAxis, SomeAxes, Ones };
  const Form form =
      choices_.weighted<Form>({{Scalar, 25}, {Same, 22}, {OneAxis, 28}, {SomeAxes, 15}, {Ones, 10}});
  if (form == Scalar) return {};
  if (form == Same) return shape;
  const int64_t kept = choices_.between(0, shape.rank() - 1);
  const int64_t dropped = choices_.between(0, form == OneAxis ? kept : shape.rank() - 1);
  Shape result = shape;
  for (int64_t axis = 0; axis < shape.rank(); ++axis)
    if (form == Ones || (form == OneAxis ? axis != kept : choices_.chance(0.4))) result[axis] = 1;
  return result.slice(dropped);
}

Shape Sampler::partner(const Shape& shape) {
  const Choices::Scope scope(choices_);
  if (!choices_.chance(0.18)) return narrowed(shape);
  Shape wider = shape;
  for (int64_t& dim : wider)
    dim = dim == 1 ? size() : choices_.chance(0.5) ? dim : 1;
  return choices_.chance(0.6) ? wider.inserting(0, choices_.chance(0.5) ? size() : 1) : wider;
}

Shape Sampler::regrouped(const Shape& shape, std::optional<int64_t> rank) {
  const Choices::Scope scope(choices_);
  Shape result = shape;
  const auto merge = [&] {
    const int64_t axis = choices_.chance(0.4) ? result.rank() - 2 : choices_.between(0, result.rank() - 2);
    result = result.with(axis, result.dim(axis) * result.dim(axis + 1)).without(axis + 1);
  };
  const auto split = [&] {
    if (result.empty() || choices_.chance(0.25)) {
      result = result.inserting(choices_.between(0, result.rank()), 1);
      return;
    }
    const int64_t axis = choices_.chance(0.4) ? result.rank() - 1 : choices_.between(0, result.rank() - 1);
    const int64_t factor = smallestFactor(result[axis]);
    result = result.with(axis, result[axis] / factor).inserting(axis + choices_.between(0, 1), factor);
  };
  const int64_t target =
      rank.value_or(std::clamp<int64_t>(shape.rank() + choices_.pick({0, -1, 1, -1, 1, -2, 2}), 0, 5));
  if (result.rank() >= 2 && choices_.chance(target == shape.rank() ? 0.5 : 0.15)) merge();
  while (result.rank() > std::max<int64_t>(target, 1))
    merge();
  while (result.rank() < target)
    split();
  if (choices_.chance(0.1)) choices_.shuffle<int64_t>(result);
  return target == 0 && result.count() == 1 ? Shape{} : result;
}

int64_t Sampler::spelled(int64_t axis, int64_t rank) { return choices_.chance(0.35) ? axis - rank : axis; }

int64_t Sampler::axis(int64_t rank) {
  const Choices::Scope scope(choices_);
  const int64_t any = choices_.between(0, rank - 1);
  return spelled(choices_.chance(0.2) && rank > 0 ? rank - 1 : any, rank);
}

Ints Sampler::axes(int64_t rank, std::optional<int64_t> count) {
  const Choices::Scope scope(choices_);
  const int64_t wanted = std::min(rank, count.value_or(choices_.chance(0.5) ? choices_.between(1, rank) : 1));
  Ints chosen(rank);
  std::iota(chosen.begin(), chosen.end(), 0);
  if (choices_.chance(0.7)) choices_.shuffle(chosen);
  chosen.erase(chosen.begin(), chosen.end() - wanted);
  if (!choices_.chance(0.3)) llvm::sort(chosen);
  const double negativeShare = choices_.pick({0.0, 0.0, 1.0, 0.5});
  for (int64_t& axis : chosen)
    axis -= choices_.chance(negativeShare) ? rank : 0;
  return chosen;
}

Ints Sampler::permutation(int64_t rank) {
  const Choices::Scope scope(choices_);
  Ints order(rank);
  std::iota(order.begin(), order.end(), 0);
  if (choices_.chance(0.8))
    choices_.shuffle(order);
  else if (rank >= 2)
    std::swap(order[rank - 1], order[rank - 2]);
  return order;
}

Ints Sampler::integers(int64_t count, int64_t low, int64_t high) {
  const Choices::Scope scope(choices_);
  Ints numbers;
  while (std::ssize(numbers) < count)
    numbers.push_back(choices_.between(low, high));
  return numbers;
}

Ints Sampler::partition(int64_t total, int64_t count) {
  const Choices::Scope scope(choices_);
  const bool isEven = total % count == 0 && choices_.chance(0.4);
  Ints sizes(count, isEven ? total / count : total >= count && !allowsEmpty_ ? 1 : 0);
  for (int64_t left = total - sizes[0] * count; left > 0;) {
    const int64_t share = 1 + left / 4;
    sizes[choices_.below(count)] += share;
    left -= share;
  }
  return sizes;
}

ElementType Sampler::type(TypeSet types) {
  const Choices::Scope scope(choices_);
  llvm::SmallVector<Weighted<ElementType>, 16> options;
  for (const auto& option : typeWeights)
    if (types & only(option.item)) options.push_back(option);
  if (options.empty())
    return std::has_single_bit(types) ? ElementType{std::countr_zero(types)} : ElementType::Undefined;
  const ElementType fresh = choices_.weighted<ElementType>(options);
  const ElementType earlier = choices_.chance(0.3) ? choices_.pickFrom(types_, fresh) : fresh;
  return types_.emplace_back(types & only(earlier) ? earlier : fresh);
}

double Sampler::real(Domain domain) {
  const Choices::Scope scope(choices_);
  double number = choices_.pick({1.0, 2.0, 0.5, 0.0, -1.0, 3.0, 0.25, -2.0, 0.1, 0.01, 1.7, -0.3, 6.0});
  if (choices_.chance(0.25) && !landmarks_.empty()) number = landmarks_[choices_.below(landmarks_.size())];
  if (domain != Domain::Any && number == 0) return 1;
  return domain == Domain::Positive ? std::abs(number) : number;
}

Tensor Sampler::constant(ElementType type, const Shape& shape, Domain domain) {
  const Choices::Scope scope(choices_);
  if (choices_.chance(shape.count() == 1 ? 0.5 : 0.15)) {
    const Binding element = real(domain);
    if (Tensor uniform = tensorOf(type, shape, {&element, 1})) return uniform;
  }
  Flavor flavor = choices_.weighted<Flavor>(constantWeights);
  // Integers have no infinity, but they have ends.
  if (flavor == Flavor::WithInfinity && !isFloat(type) && allowsExtremes_) flavor = Flavor::Extreme;
  Random random(choices_.bits());
  return randomTensor(type, shape, {flavor, domain, landmarks_}, random);
}

} // namespace graft::check
