// The small messages that describe things: notes, types, and the declarations of values.
#pragma once

#include "graft/type.h"
#include "runtime/io/wire.h"

namespace graft::io {

/// Where a message keeps its doc string and its metadata. 0 if it has no such field.
struct NoteTags {
  Tag docString, metadata;
};

/// Collects the fields that a message's reader has no other use for.
class NotesReader {
public:
  explicit NotesReader(NoteTags tags) : tags_(tags) {}

  void add(const FieldReader& field);
  Notes finish() { return contents_ ? Notes(*std::move(contents_)) : Notes(); }

private:
  NoteTags tags_;
  std::optional<Notes::Contents> contents_;
};

void writeEntry(FieldWriter& out, Tag tag, std::string_view key, std::string_view value);
/// All but the other fields, some of which need a second look: see kept_fields.h.
void writeDocumentation(FieldWriter& out, NoteTags tags, const Notes& notes);

void writeType(FieldWriter& out, const Type& type);

/// A ValueInfoProto.
struct Declaration {
  std::string_view name;
  std::optional<Type> type;
  Notes notes;
};

Result<Declaration> readDeclaration(std::string_view message);
void writeDeclaration(FieldWriter& out, Tag tag, std::string_view name, const Type* type, const Notes& notes);

Status tooManyDims();

} // namespace graft::io
