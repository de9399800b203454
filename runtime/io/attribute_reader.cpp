#include "runtime/io/attribute_reader.h"

#include "runtime/io/declarations.h"
#include "runtime/io/fields.h"
#include "runtime/io/messages.h"
#include "runtime/support/text.h"

#include <llvm/ADT/SmallVector.h>

#include <cstring>

namespace graft::io {
namespace {

namespace tags = fields::attribute;
using Kind = AttributeKind;
using Payload = Attribute::Payload;

/// The kind whose payload a field holds.
Kind kindOf(Tag tag) {
  switch (tag) {
  case tags::f: return Kind::Float;
  case tags::i: return Kind::Int;
  case tags::s: return Kind::String;
  case tags::t: return Kind::Tensor;
  case tags::g: return Kind::Graph;
  case tags::sparseTensor: return Kind::SparseTensor;
  case tags::tp: return Kind::Type;
  case tags::floats:
  case packed(tags::floats): return Kind::Floats;
  case tags::ints:
  case packed(tags::ints): return Kind::Ints;
  case tags::strings: return Kind::Strings;
  case tags::tensors: return Kind::Tensors;
  case tags::graphs: return Kind::Graphs;
  case tags::sparseTensors: return Kind::SparseTensors;
  case tags::typeProtos: return Kind::Types;
  default: return Kind::Undefined;
  }
}

/// Reads the fields of one kind, and passes over those of others as ONNX's runtimes do.
class PayloadReader {
public:
  PayloadReader(std::string_view message, Kind kind) : message_(message), kind_(kind) {}

  Result<Payload> read(Source& source, SubgraphReader readSubgraph) const {
    const auto tensor = [&](std::string_view bytes) { return readTensor(bytes, source); };
    const auto sparse = [&](std::string_view bytes) { return readSparseTensor(bytes, source); };
    const auto graph = [&](std::string_view bytes) { return readSubgraph({&bytes, 1}); };
    switch (kind_) {
    case Kind::Float: return orZero(floats());
    case Kind::Int: return orZero(ints());
    case Kind::String: return Payload(std::string(findField(message_, tags::s)));
    case Kind::Tensor: return single<Tensor>(source, tensor);
    case Kind::Graph: return single<Graph*>(source, readSubgraph);
    case Kind::SparseTensor: return single<SparseTensor>(source, sparse);
    case Kind::Type: return single<Type>(source, decodeType);
    case Kind::Floats: return toPayload(floats());
    case Kind::Ints: return toPayload(ints());
    case Kind::Strings:
      return list<std::string>(
          [](std::string_view bytes) { return Result<std::string>(std::string(bytes)); });
    case Kind::Tensors: return list<Tensor>(tensor);
    case Kind::Graphs: return list<Graph*>(graph);
    case Kind::SparseTensors: return list<SparseTensor>(sparse);
    case Kind::Types: return list<Type>(decodeType);
    case Kind::Undefined: break;
    }
    return failure("", "it has no type and no value");
  }

private:
  template <class T>
  static Result<Payload> toPayload(Result<std::vector<T>> items) {
    GRAFT_TRY(items);
    return Payload(*std::move(items));
  }

  template <class T>
  static Result<Payload> orZero(const Result<std::vector<T>>& numbers) {
    GRAFT_TRY(numbers);
    return Payload(numbers->empty() ? T{} : numbers->back());
  }

  Result<std::vector<float>> floats() const {
    std::vector<float> numbers;
    for (FieldReader field(message_); field.next();) {
      if (kindOf(field.tag()) != kind_) continue;
      if (field.bytes().size() % sizeof(float) != 0) return damaged();
      for (size_t offset = 0; offset < field.bytes().size(); offset += sizeof(float))
        std::memcpy(&numbers.emplace_back(), &field.bytes()[offset], sizeof(float));
    }
    return numbers;
  }

  Result<std::vector<int64_t>> ints() const {
    std::vector<int64_t> numbers;
    FieldReader field(message_);
    while (field.next())
      if (kindOf(field.tag()) == kind_)
        field.forEachInteger([&](int64_t number) { numbers.push_back(number); });
    GRAFT_TRY(field.status());
    return numbers;
  }

  template <class T, class Read>
  Result<Payload> single(Source& source, const Read& readItem) const {
    llvm::SmallVector<std::string_view, 1> pieces;
    for (FieldReader field(message_); field.next();)
      if (kindOf(field.tag()) == kind_) pieces.push_back(field.bytes());
    if (pieces.empty()) return failure("", concat("it holds no ", nameOf(kind_)));
    T item;
    if constexpr (std::is_same_v<T, Graph*>) {
      GRAFT_ASSIGN(item, readItem(pieces));
    } else {
      GRAFT_ASSIGN(const std::string_view merged, source.merge(pieces));
      GRAFT_ASSIGN(item, readItem(merged));
    }
    if constexpr (std::is_same_v<T, Type> || std::is_same_v<T, SparseTensor>)
      return Payload(std::make_shared<const T>(std::move(item)));
    else
      return Payload(std::move(item));
  }

  template <class T, class Read>
  Result<Payload> list(const Read& readItem) const {
    std::vector<T> items;
    for (FieldReader field(message_); field.next();) {
      if (kindOf(field.tag()) != kind_) continue;
      GRAFT_ASSIGN(T item, readItem(field.bytes()));
      items.push_back(std::move(item));
    }
    return Payload(std::move(items));
  }

  std::string_view message_;
  Kind kind_;
};

} // namespace

Result<Attribute> readAttribute(std::string_view message, Source& source, SubgraphReader readSubgraph) {
  std::string_view name, reference;
  int64_t declared = 0;
  Kind found = Kind::Undefined;
  NotesReader notes({tags::docString, 0});
  FieldReader field(message);
  while (field.next()) {
    if (field.tag() == tags::name)
      name = field.bytes();
    else if (field.tag() == tags::type)
      declared = field.integer();
    else if (field.tag() == tags::refAttrName)
      reference = field.bytes();
    else if (kindOf(field.tag()) != Kind::Undefined)
      found = kindOf(field.tag());
    else
      notes.add(field);
  }
  GRAFT_TRY(field.status());
  if (name.empty()) return failure("", "an attribute has no name");
  if (declared < 0 || declared > static_cast<int64_t>(Kind::Types))
    return failure("attribute " + quote(name), concat("its type ", declared, " is not known"));

  // The first version of the format had no type field.
  const Kind kind = declared == 0 ? found : static_cast<Kind>(declared);
  Result<Payload> payload = reference.empty() ? PayloadReader(message, kind).read(source, readSubgraph)
                                              : Payload(AttributeReference{std::string(reference), kind});
  if (!payload) return payload.status().within("attribute " + quote(name));
  Attribute attribute(name, *std::move(payload));
  attribute.notes = notes.finish();
  return attribute;
}

} // namespace graft::io
