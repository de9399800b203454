#include "runtime/io/fields.h"
#include "runtime/io/file_contents.h"
#include "runtime/io/messages.h"
#include "runtime/support/file.h"
#include "runtime/support/text.h"
#include "runtime/verify/npz.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>

namespace graft {
namespace {

namespace fs = llvm::sys::fs;

std::vector<std::string_view> namesOf(std::span<Value* const> values) {
  std::vector<std::string_view> names;
  for (const Value* value : values)
    names.push_back(value->name());
  return names;
}

/// Arrays that are named after outputs are expected results, and are passed over.
Result<std::vector<Feed>> feedsInNpz(const std::string& path, const Graph& graph) {
  GRAFT_ASSIGN(const std::vector<NamedDatum> arrays, verification::loadNpz(path));
  const std::vector<std::string_view> inputs = namesOf(graph.inputs());
  const std::vector<std::string_view> outputs = namesOf(graph.outputs());
  const auto isKnownName = [&](std::string_view name) {
    return llvm::is_contained(inputs, name) || llvm::is_contained(outputs, name);
  };
  llvm::MapVector<llvm::StringRef, Feed> sets;
  for (const auto& [key, datum] : arrays) {
    const bool isInSet = !isKnownName(key) && key.find('/') != std::string::npos;
    const auto [set, name] =
        isInSet ? llvm::StringRef(key).split('/') : std::pair<llvm::StringRef, llvm::StringRef>("", key);
    if (!isKnownName(name))
      return failure(path, concat("the model has no input ", quote(name), didYouMean(name, inputs)));
    if (llvm::is_contained(inputs, std::string_view(name))) sets[set].push_back({name.str(), datum});
  }
  std::vector<Feed> feeds;
  for (auto& [set, feed] : sets)
    feeds.push_back(std::move(feed));
  return feeds;
}

Result<Tensor> tensorIn(std::string_view message) {
  GRAFT_ASSIGN(io::NamedTensor stored, io::decodeTensor(Bytes::copyOf(io::asBytes(message))));
  return std::move(stored.tensor);
}

Result<Datum> sequenceIn(std::string_view message) {
  namespace tags = io::fields::sequence;
  std::vector<Tensor> elements;
  io::FieldReader field(message);
  while (field.next()) {
    if (field.tag() == tags::name || field.tag() == tags::elemType) continue;
    if (field.tag() != tags::tensorValues) return failure("", "it is not a sequence of tensors");
    GRAFT_ASSIGN(elements.emplace_back(), tensorIn(field.bytes()));
  }
  GRAFT_TRY(field.status());
  return Datum::sequence(std::move(elements));
}

Result<Datum> optionalIn(std::string_view message) {
  io::FieldReader field(message);
  while (field.next()) {
    if (field.tag() == io::fields::optional::sequenceValue) return sequenceIn(field.bytes());
    if (field.tag() != io::fields::optional::tensorValue) continue;
    GRAFT_ASSIGN(Tensor tensor, tensorIn(field.bytes()));
    return Datum(std::move(tensor));
  }
  GRAFT_TRY(field.status());
  return Datum();
}

/// A file does not say which message it holds, so the type of the input that it is `expected` to be does. A
/// tensor may name another input.
Result<NamedDatum> loadInput(const std::string& path, const Value* expected, const Graph& graph) {
  const Type::Kind kind = expected && expected->type() ? expected->type()->kind : Type::Kind::Tensor;
  if (kind == Type::Kind::Sequence || kind == Type::Kind::Optional) {
    GRAFT_ASSIGN(const std::shared_ptr<const File> file, File::open(path));
    GRAFT_ASSIGN(const Bytes bytes, io::mapFile(*file));
    Result<Datum> datum = (kind == Type::Kind::Sequence ? sequenceIn : optionalIn)(io::asText(bytes));
    if (!datum) return datum.status().within(printable(path));
    return NamedDatum{std::string(expected->name()), *std::move(datum)};
  }
  GRAFT_ASSIGN(io::NamedTensor stored, io::loadTensor(path));
  if (llvm::is_contained(namesOf(graph.inputs()), stored.name))
    return NamedDatum{std::move(stored.name), std::move(stored.tensor)};
  if (!expected) return failure(path, "the model has no input left for it");
  return NamedDatum{std::string(expected->name()), std::move(stored.tensor)};
}

/// input_N.pb is the input that it names, or else the Nth that has no default.
Result<Feed> feedInFolder(const std::string& folder, const Graph& graph) {
  std::vector<const Value*> required;
  for (const Value* input : graph.inputs())
    if (!input->isInitializer()) required.push_back(input);
  Feed feed;
  for (std::string path; fs::exists(path = concat(folder, "/input_", feed.size(), ".pb"));) {
    GRAFT_ASSIGN(NamedDatum input,
                 loadInput(path, feed.size() < required.size() ? required[feed.size()] : nullptr, graph));
    feed.push_back(std::move(input));
  }
  return feed;
}

Result<std::vector<Feed>> feedsInFolder(const std::string& path, const Graph& graph) {
  std::vector<std::string> folders{path};
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error))
    folders.push_back(entry->path());
  llvm::sort(folders);
  std::vector<Feed> feeds;
  for (const std::string& folder : folders) {
    GRAFT_ASSIGN(Feed feed, feedInFolder(folder, graph));
    if (!feed.empty()) feeds.push_back(std::move(feed));
  }
  return feeds;
}

} // namespace

Result<std::vector<Feed>> loadFeeds(const std::string& path, const Model& model) {
  const Graph& graph = model.graph();
  GRAFT_ASSIGN(std::vector<Feed> feeds,
               fs::is_directory(path) ? feedsInFolder(path, graph) : feedsInNpz(path, graph));
  if (feeds.empty()) return failure(path, "it holds no inputs");
  for (const Feed& feed : feeds) {
    for (const Value* input : graph.inputs()) {
      const bool isOptional =
          input->isInitializer() || (input->type() && input->type()->kind == Type::Kind::Optional);
      if (!isOptional &&
          llvm::none_of(feed, [&](const NamedDatum& given) { return given.name == input->name(); }))
        return failure(path, concat("it has nothing for input ", quote(input->name())));
    }
  }
  return feeds;
}

} // namespace graft
