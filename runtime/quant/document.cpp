#include "runtime/quant/document.h"

#include "graft/traversal.h"
#include "runtime/pass/values.h"
#include "runtime/support/text.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>

namespace graft::quant {
namespace {

constexpr std::string_view sectionKeys[] = {"activation_encodings", "param_encodings", "encodings"};

Status failureAt(const Document& document, Json where, std::string message) {
  return failure(document.source.place(where.text().data() - document.source.text().data()),
                 std::move(message));
}

Result<Version> versionOf(const Document& document) {
  const std::vector<Json::Member> members = document.root.members();
  const Json stated = lookup(members, "version");
  if (!stated) {
    if (lookup(members, "encodings")) return Version::Nested;
    const bool hasLists =
        lookup(members, "param_encodings").isArray() || lookup(members, "activation_encodings").isArray();
    return hasLists ? Version::Flat : Version::Objects;
  }
  const std::string version = stated.string().value_or("");
  if (version.starts_with("0.")) return Version::Objects;
  if (version.starts_with("1.0.")) return Version::Flat;
  if (version.starts_with("2.0.") || version.starts_with("2.1.")) return Version::Nested;
  return failureAt(document, stated,
                   concat("version ", printable(stated.text()),
                          R"( is not one of "0.6.1", "1.0.0", "2.0.0" and "2.1.0")"));
}

/// aimet-onnx lists blocks by channel in 1.0.0, and in the tensor's order in 0.6.1. aimet-torch has two
/// exporters under one name. `sim.onnx.export` lists them in the tensor's order, and writes the producer
/// first. `sim.export` lists them by channel, and sorts its keys. Other tools may reorder keys, so that makes
/// only a guess.
void inferBlockOrder(Document& document) {
  const std::vector<Json::Member> members = document.root.members();
  const std::optional<std::string> package =
      lookup(lookup(members, "producer").members(), "package").string();
  const bool isByChannel =
      package == "aimet-torch" ? members.front().key != "producer" : document.version == Version::Flat;
  document.blockOrder = isByChannel ? BlockOrder::Channel : BlockOrder::Tensor;
  document.isBlockOrderGuessed = package != "aimet-onnx";
}

/// The entries of a section, each under its tensor's name.
Result<std::vector<Json::Member>> namedEntries(const Document& document, std::string_view key, Json section) {
  const bool isByName = document.version == Version::Objects;
  if (isByName ? !section.isObject() : !section.isArray())
    return failureAt(document, section,
                     concat(quote(key), " must be ", isByName ? "an object" : "a list", " in this version"));
  std::vector<Json::Member> entries = section.members();
  for (const Json item : section.items()) {
    std::optional<std::string> name = lookup(item.members(), "name").string();
    if (!name) return failureAt(document, item, "an encoding must be an object with a 'name'");
    entries.push_back({std::move(*name), item});
  }
  return entries;
}

class Binder {
public:
  Binder(const Document& document, const Model& model) : document_(document) {
    for (const Graph* graph : allGraphs(model))
      if (!graph->function())
        forEachValue(*graph, [&](Value& value) { tensors_[value.name()].values.push_back(&value); });
  }

  Status bind(const std::string& name, std::string_view section, Json source) {
    const auto found = tensors_.find(name);
    if (found == tensors_.end()) {
      std::vector<std::string_view> names(tensors_.keys().begin(), tensors_.keys().end());
      std::ranges::sort(names);
      return failureAt(document_, source,
                       concat("the model has no tensor ", quote(name), didYouMean(name, names)));
    }
    if (std::exchange(found->second.isBound, true))
      return failureAt(document_, source, concat("tensor ", quote(name), " has a second encoding here"));
    for (Value* value : found->second.values) {
      Result<Encoding> encoding = readEncoding(document_, source, *value);
      if (!encoding)
        return failureAt(document_, source, concat("tensor ", quote(name), ": ", encoding.error().message));
      entries.push_back({value, {std::make_shared<Encoding>(*std::move(encoding)), section, source, true}});
    }
    return {};
  }

  std::vector<BoundEntry> entries;

private:
  struct Named {
    /// Sibling subgraphs may use one name.
    llvm::SmallVector<Value*, 1> values;
    bool isBound = false;
  };

  const Document& document_;
  llvm::StringMap<Named> tensors_;
};

/// Into the object or array that `json` has open, an entry a line.
Status writeSection(JsonWriter& json, const Document& document, std::string_view key,
                    std::span<const BoundEntry> entries) {
  const bool isByName = document.version == Version::Objects;
  llvm::StringMap<const Encoding*> written;
  for (const auto& [value, entry] : entries) {
    if (entry.section != key) continue;
    const std::string subject = concat("cannot write the encoding of ", quote(value->name()), ": ");
    if (value->graph().function())
      return failure(document.source.path(), subject + "it is now inside a function");
    if (const auto [twin, isNew] = written.try_emplace(value->name(), entry.encoding.get()); !isNew) {
      if (*twin->second == *entry.encoding) continue;
      return failure(document.source.path(), subject + "a tensor in another subgraph has the same name");
    }
    const Result<std::string> text = writeEntry(document, entry, *value);
    if (!text) return failure(document.source.path(), subject + text.error().message);
    if (isByName)
      writeRaw(json, value->name(), *text);
    else
      json.rawValue(*text);
  }
  return {};
}

} // namespace

std::span<const std::string_view> Document::sections() const {
  const std::span<const std::string_view> keys = sectionKeys;
  return version == Version::Nested ? keys.last(1) : keys.first(2);
}

Result<std::shared_ptr<const Document>> parseDocument(std::string_view text, std::string_view fileName,
                                                      std::optional<BlockOrder> blockOrder) {
  auto document = std::make_shared<Document>(SourceFile(std::string(fileName), text));
  GRAFT_ASSIGN(document->root, Json::parse(document->source));
  GRAFT_ASSIGN(document->version, versionOf(*document));
  if (blockOrder)
    document->blockOrder = *blockOrder;
  else if (document->version != Version::Nested)
    inferBlockOrder(*document);
  return document;
}

Result<std::vector<BoundEntry>> readEntries(const Document& document, const Model& model) {
  Binder binder(document, model);
  std::vector<std::string_view> seen;
  for (const auto& [key, section] : document.root.members()) {
    const auto known = std::ranges::find(document.sections(), key);
    if (known == document.sections().end()) {
      // Encodings that were kept as an unknown key would go stale without a word.
      if (std::ranges::count(sectionKeys, key) != 0 &&
          !(section.items().empty() && section.members().empty()))
        return failureAt(document, section, quote(key) + " does not belong in this version");
      continue;
    }
    if (std::ranges::count(seen, key) != 0) return failureAt(document, section, quote(key) + " comes twice");
    seen.push_back(*known);
    GRAFT_ASSIGN(const auto entries, namedEntries(document, key, section));
    for (const auto& [name, source] : entries)
      GRAFT_TRY(binder.bind(name, *known, source));
  }
  if (seen.empty())
    return failureAt(document, document.root,
                     "expected an object with " + join(document.sections(), " or ", quote));
  return std::move(binder.entries);
}

std::optional<Diagnostic> blockOrderWarning(const Document& document, std::span<const BoundEntry> entries) {
  if (!document.isBlockOrderGuessed) return std::nullopt;
  for (const auto& [value, entry] : entries) {
    const Grid& grid = entry.encoding->grid;
    if (grid.size() != 2 || grid[0].count() == 1 || grid[1].count() == 1 ||
        !Layout::of(*value).value_or(Layout()).listsByColumn(grid))
      continue;
    const char* order = document.blockOrder == BlockOrder::Channel ? "channel" : "tensor";
    Diagnostic warning =
        failureAt(document, entry.source,
                  concat("AIMET's exporters differ in the order of the blocks of a matrix such as ",
                         quote(value->name()), ", and the file's producer does not decide it; taking '",
                         order, "' order"))
            .withNote("",
                      "say which with --block-order, or block_order in Python: 'tensor' for aimet-torch's "
                      "sim.onnx.export, 'channel' for its sim.export")
            .error();
    warning.severity = Severity::Warning;
    return warning;
  }
  return std::nullopt;
}

Result<std::string> writeDocument(const Document& document, std::vector<BoundEntry> entries) {
  std::ranges::sort(entries, {}, [](const BoundEntry& bound) {
    return std::pair(bound.entry.source.text().data(), bound.value->id());
  });
  Status status;
  const auto write = [&](JsonWriter& json) {
    json.object([&] {
      for (const auto& [key, value] : document.root.members()) {
        const auto writeEntries = [&] {
          status = status ? writeSection(json, document, key, entries) : status;
        };
        if (std::ranges::count(document.sections(), key) == 0)
          writeRaw(json, key, value.text());
        else if (document.version == Version::Objects)
          json.attributeObject(key, writeEntries);
        else
          json.attributeArray(key, writeEntries);
      }
    });
  };
  std::string text = jsonDocument(write);
  GRAFT_TRY(status);
  return text;
}

} // namespace graft::quant
