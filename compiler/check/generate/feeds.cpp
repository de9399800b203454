#include "compiler/check/generate/feeds.h"

#include "compiler/check/generate/data.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::check {
namespace {

constexpr unsigned otherSizeCount = 4;
constexpr int64_t leastElements = 4;

/// The numbers in small constants and in attributes, where an input may meet a bound.
std::vector<double> landmarksOf(const Graph& graph) {
  std::vector<double> numbers;
  for (const Value* constant : graph.initializers())
    if (constant->constant()->elementCount() <= 4)
      llvm::append_range(numbers, constant->constant()->toDoubles().value_or(std::vector<double>{}));
  for (const Node& node : graph.nodes())
    for (const Attribute& attribute : node.attributes())
      if (const float* number = attribute.get<float>()) numbers.push_back(*number);
  llvm::erase_if(numbers, [](double number) { return !(std::abs(number) <= 1000); });
  return numbers;
}

class FeedMaker {
public:
  FeedMaker(const Instance& instance, const FeedOptions& options)
      : instance_(instance),
        options_(options),
        landmarks_(landmarksOf(instance.model->graph())),
        random_(instance.dataSeed) {}

  Feed make(Flavor flavor, bool resizes) {
    sizes_.clear();
    Feed feed;
    for (const Input& input : instance_.inputs) {
      const DataPlan plan{flavorFor(input, flavor), input.domain, landmarks_};
      feed.push_back({input.name,
                      input.fixed
                          ? input.fixed
                          : randomTensor(input.type, resizes ? resized(input) : input.shape, plan, random_)});
    }
    return feed;
  }

private:
  Flavor flavorFor(const Input& input, Flavor flavor) {
    if (flavor == Flavor::Extreme &&
        !(isFloat(input.type) ? options_.extremeFloats : options_.extremeIntegers))
      return Flavor::Wide;
    // One bad number in every input would hide what becomes of each.
    const bool isNonFinite = flavor == Flavor::WithNaN || flavor == Flavor::WithInfinity;
    return isNonFinite && instance_.inputs.size() > 1 && random_.chance(0.3) ? Flavor::Normal : flavor;
  }

  Shape resized(const Input& input) {
    Shape shape = input.shape;
    for (auto [size, symbol] : llvm::zip(shape, input.symbols))
      if (symbol != 0)
        size = sizes_
                   .try_emplace(symbol, random_.pick<int64_t>({size, size, size, 1, 1, 2, 3, 4, size + 1,
                                                               options_.empty ? 0 : 1}))
                   .first->second;
    return shape;
  }

  const Instance& instance_;
  const FeedOptions& options_;
  std::vector<double> landmarks_;
  Random random_;
  std::map<unsigned, int64_t> sizes_;
};

} // namespace

std::vector<Feed> feedsFor(const Instance& instance, const FeedOptions& options) {
  if (llvm::all_of(instance.inputs, [](const Input& input) { return static_cast<bool>(input.fixed); }))
    return {FeedMaker(instance, options).make(Flavor::Small, false)};
  const bool hasFloats =
      llvm::any_of(instance.inputs, [](const Input& input) { return isFloat(input.type); });
  std::vector<Flavor> flavors{Flavor::Normal, Flavor::Positive};
  if (!options.tame) flavors = {Flavor::Small, Flavor::Normal, Flavor::Positive, Flavor::Wide};
  const bool hasIntegers =
      llvm::any_of(instance.inputs, [](const Input& input) { return isInteger(input.type); });
  if (options.largeFloats && hasFloats) flavors.push_back(Flavor::Large);
  if (options.extremeFloats || (options.extremeIntegers && hasIntegers)) flavors.push_back(Flavor::Extreme);
  if (options.nonFinite && hasFloats) flavors.insert(flavors.end(), {Flavor::WithNaN, Flavor::WithInfinity});

  FeedMaker maker(instance, options);
  std::vector<Feed> feeds;
  // Tiny inputs take several feeds to show what a flavor has to offer.
  int64_t elements = 1;
  for (const Input& input : instance.inputs)
    elements = std::max(elements, input.shape.count());
  for (const Flavor flavor : flavors)
    for (int64_t shown = 0; shown < leastElements; shown += elements)
      feeds.push_back(maker.make(flavor, false));
  const auto hasSymbols = [](const Input& input) { return llvm::any_of(input.symbols, std::identity()); };
  for (unsigned count = llvm::any_of(instance.inputs, hasSymbols) ? otherSizeCount : 0; count > 0; --count)
    feeds.push_back(maker.make(Flavor::Normal, true));
  return feeds;
}

} // namespace graft::check
