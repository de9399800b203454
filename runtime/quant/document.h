// An encodings file, and its entries.
#pragma once

#include "graft/encodings.h"
#include "runtime/quant/layout.h"

namespace graft::quant {

enum class Version : uint8_t {
  /// 0.6.1: a list of objects for each name.
  Objects,
  /// 1.0.0: flat lists of numbers.
  Flat,
  /// 2.0.0 and 2.1.0: the operands of QuantizeLinear.
  Nested,
};

/// A file's text, which entries and cells point into.
struct Document {
  SourceFile source;
  Json root;
  Version version = Version::Objects;
  BlockOrder blockOrder = BlockOrder::Channel;
  bool isBlockOrderGuessed = false;

  /// Whether a flat list has the cells of this grid column by column.
  bool listsByColumn(const Layout& layout, const Grid& grid) const {
    return blockOrder == BlockOrder::Channel && layout.listsByColumn(grid);
  }
  /// The keys under which this version lists encodings.
  std::span<const std::string_view> sections() const;
};

/// A tensor's encoding, and the part of the file that it descends from.
struct Entry {
  std::shared_ptr<const Encoding> encoding;
  /// One of Document::sections().
  std::string_view section;
  /// It has the keys that Graft does not know, and gives the entry its place in the output.
  Json source;
  /// Whether `source` still describes the encoding.
  bool isAsRead = false;
};

Result<std::shared_ptr<const Document>> parseDocument(std::string_view text, std::string_view fileName,
                                                      std::optional<BlockOrder> blockOrder);

struct BoundEntry {
  Value* value;
  Entry entry;
};

/// Each entry, with the tensor of the model that it names.
Result<std::vector<BoundEntry>> readEntries(const Document& document, const Model& model);

/// Nothing unless the block order was guessed, and one of the entries depends on it.
std::optional<Diagnostic> blockOrderWarning(const Document& document, std::span<const BoundEntry> entries);

/// What `source` means for a tensor. An error has no place.
Result<Encoding> readEncoding(const Document& document, Json source, const Value& value);

/// The JSON of an entry, under the name and with the consumers of `value`. An error has no place.
Result<std::string> writeEntry(const Document& document, const Entry& entry, const Value& value);

/// The document, with `entries` in place of those that it had.
Result<std::string> writeDocument(const Document& document, std::vector<BoundEntry> entries);

} // namespace graft::quant
