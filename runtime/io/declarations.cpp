#include "runtime/io/declarations.h"

#include "runtime/io/fields.h"
#include "runtime/io/limits.h"
#include "runtime/io/messages.h"
#include "runtime/support/text.h"

namespace graft::io {
namespace {

using Kind = Type::Kind;

constexpr NoteTags declarationNotes{fields::declaration::docString, fields::declaration::metadataProps};
constexpr std::pair<Kind, Tag> kindTags[] = {{Kind::Tensor, fields::type::tensorType},
                                             {Kind::SparseTensor, fields::type::sparseTensorType},
                                             {Kind::Sequence, fields::type::sequenceType},
                                             {Kind::Optional, fields::type::optionalType},
                                             {Kind::Map, fields::type::mapType}};

Status readDim(std::string_view message, DeclaredDim& dim) {
  FieldReader field(message);
  while (field.next()) {
    switch (field.tag()) {
    case fields::dim::dimValue:
      dim.size = field.integer();
      dim.name.clear();
      break;
    case fields::dim::dimParam:
      dim.name = field.bytes();
      dim.size.reset();
      break;
    case fields::dim::denotation: dim.denotation = field.bytes(); break;
    default: break;
    }
  }
  return field.status();
}

Status readShape(std::string_view message, DeclaredShape& shape) {
  size_t rank = shape.size();
  for (FieldReader field(message); field.next();)
    rank += field.tag() == fields::shape::dim;
  if (rank > maxRank) return tooManyDims();
  shape.reserve(rank);

  FieldReader field(message);
  while (field.next())
    if (field.tag() == fields::shape::dim) GRAFT_TRY(readDim(field.bytes(), shape.emplace_back()));
  return field.status();
}

/// Merges the message into `type`, as protobuf does with a field that comes in pieces.
Status readType(std::string_view message, Type& type, int depth);

/// The message inside a TypeProto that its kind selects.
Status readTypeOfKind(std::string_view message, Type& type, int depth) {
  static_assert(fields::shaped::elemType == fields::map::keyType);
  const bool isShaped = type.kind == Kind::Tensor || type.kind == Kind::SparseTensor;
  const Tag containedTag = type.kind == Kind::Map ? fields::map::valueType : fields::container::elemType;
  FieldReader field(message);
  while (field.next()) {
    if ((isShaped || type.kind == Kind::Map) && field.tag() == fields::shaped::elemType) {
      type.elementType = static_cast<ElementType>(field.integer());
    } else if (isShaped && field.tag() == fields::shaped::shape) {
      GRAFT_TRY(readShape(field.bytes(), type.shape ? *type.shape : type.shape.emplace()));
    } else if (!isShaped && field.tag() == containedTag) {
      auto contained = std::make_shared<Type>(type.contained ? *type.contained : Type());
      GRAFT_TRY(readType(field.bytes(), *contained, depth + 1));
      type.contained = std::move(contained);
    }
  }
  return field.status();
}

Kind kindOf(Tag tag) {
  for (const auto& [kind, kindTag] : kindTags)
    if (tag == kindTag) return kind;
  return Kind::Unspecified;
}

/// The kinds are a oneof: a field of another kind discards what the earlier ones said.
void setKind(Type& type, Kind kind) {
  if (type.kind != kind && type.kind != Kind::Unspecified) {
    Type fresh;
    fresh.denotation = type.denotation;
    for (FieldReader field(type.otherFields); field.next();)
      if (field.tag() != fields::type::opaqueType) fresh.otherFields += field.whole();
    type = std::move(fresh);
  }
  type.kind = kind;
}

Status readType(std::string_view message, Type& type, int depth) {
  if (depth > maxNesting) return failure("", concat("a type is nested more than ", maxNesting, " deep"));
  FieldReader field(message);
  while (field.next()) {
    if (const Kind kind = kindOf(field.tag()); kind != Kind::Unspecified) {
      setKind(type, kind);
      GRAFT_TRY(readTypeOfKind(field.bytes(), type, depth));
    } else if (field.tag() == fields::type::denotation) {
      type.denotation = field.bytes();
    } else {
      if (field.tag() == fields::type::opaqueType) setKind(type, Kind::Opaque);
      type.otherFields += field.whole();
    }
  }
  return field.status();
}

void writeShape(FieldWriter& out, const DeclaredShape& shape) {
  for (const DeclaredDim& dim : shape) {
    out.message(fields::shape::dim, [&] {
      if (dim.size)
        out.integer(fields::dim::dimValue, *dim.size);
      else
        out.stringUnlessEmpty(fields::dim::dimParam, dim.name);
      out.stringUnlessEmpty(fields::dim::denotation, dim.denotation);
    });
  }
}

void writeTypeOfKind(FieldWriter& out, const Type& type) {
  if (type.elementType != ElementType::Undefined)
    out.integer(fields::shaped::elemType, static_cast<int64_t>(type.elementType));
  if (type.shape) out.message(fields::shaped::shape, [&] { writeShape(out, *type.shape); });
  if (type.contained)
    out.message(type.kind == Kind::Map ? fields::map::valueType : fields::container::elemType,
                [&] { writeType(out, *type.contained); });
}

} // namespace

Status tooManyDims() { return failure("", concat("its rank is over the limit of ", maxRank)); }

void NotesReader::add(const FieldReader& field) {
  if (field.tag() == tags_.docString && field.bytes().empty()) return;
  if (!contents_) contents_.emplace();
  if (field.tag() == tags_.docString)
    contents_->docString = field.bytes();
  else if (field.tag() == tags_.metadata)
    contents_->metadata.emplace_back(findField(field.bytes(), fields::entry::key),
                                     findField(field.bytes(), fields::entry::value));
  else
    contents_->otherFields += field.whole();
}

void writeEntry(FieldWriter& out, Tag tag, std::string_view key, std::string_view value) {
  out.message(tag, [&] {
    out.string(fields::entry::key, key);
    out.string(fields::entry::value, value);
  });
}

void writeDocumentation(FieldWriter& out, NoteTags tags, const Notes& notes) {
  if (notes.empty()) return;
  out.stringUnlessEmpty(tags.docString, notes->docString);
  if (tags.metadata == 0) return;
  for (const auto& [key, value] : notes->metadata)
    writeEntry(out, tags.metadata, key, value);
}

void writeType(FieldWriter& out, const Type& type) {
  for (const auto& [kind, tag] : kindTags)
    if (kind == type.kind) out.message(tag, [&] { writeTypeOfKind(out, type); });
  out.stringUnlessEmpty(fields::type::denotation, type.denotation);
  out.fields(type.otherFields);
}

Result<Type> decodeType(std::string_view bytes) {
  Type type;
  GRAFT_TRY(readType(bytes, type, 0));
  return type;
}

std::string encodeType(const Type& type) {
  FieldWriter out;
  writeType(out, type);
  return std::string(out.bytes());
}

Result<Declaration> readDeclaration(std::string_view message) {
  Declaration declaration;
  NotesReader notes(declarationNotes);
  FieldReader field(message);
  while (field.next()) {
    switch (field.tag()) {
    case fields::declaration::name: declaration.name = field.bytes(); break;
    case fields::declaration::type:
      if (!declaration.type) declaration.type.emplace();
      if (const Status status = readType(field.bytes(), *declaration.type, 0); !status)
        return status.within("value " + quote(findField(message, fields::declaration::name)));
      break;
    default: notes.add(field);
    }
  }
  GRAFT_TRY(field.status());
  declaration.notes = notes.finish();
  return declaration;
}

void writeDeclaration(FieldWriter& out, Tag tag, std::string_view name, const Type* type,
                      const Notes& notes) {
  out.message(tag, [&] {
    out.string(fields::declaration::name, name);
    if (type) out.message(fields::declaration::type, [&] { writeType(out, *type); });
    if (notes.empty()) return;
    writeDocumentation(out, declarationNotes, notes);
    out.fields(notes->otherFields);
  });
}

} // namespace graft::io
