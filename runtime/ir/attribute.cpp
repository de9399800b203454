#include "graft/attribute.h"

#include <algorithm>
#include <bit>

namespace graft {
namespace {

template <class T>
bool same(const T& a, const T& b) {
  return a == b;
}

bool same(float a, float b) { return std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b); }

bool same(const std::vector<float>& a, const std::vector<float>& b) {
  return std::ranges::equal(a, b, [](float x, float y) { return same(x, y); });
}

template <class T>
bool same(const std::shared_ptr<const T>& a, const std::shared_ptr<const T>& b) {
  return a && b ? *a == *b : a == b;
}

} // namespace

Notes::Notes(Contents contents) {
  if (!contents.docString.empty() || !contents.metadata.empty() || !contents.otherFields.empty())
    contents_ = std::make_shared<const Contents>(std::move(contents));
}

const Notes::Contents& Notes::operator*() const {
  static const Contents nothing;
  return contents_ ? *contents_ : nothing;
}

Attribute::Attribute(std::string_view name, Payload payload) : name(name), payload(std::move(payload)) {}
Attribute::Attribute(const Attribute& other) = default;
Attribute::Attribute(Attribute&& other) noexcept = default;
Attribute& Attribute::operator=(const Attribute& other) = default;
Attribute& Attribute::operator=(Attribute&& other) noexcept = default;
Attribute::~Attribute() = default;

AttributeKind Attribute::kind() const {
  const auto* reference = get<AttributeReference>();
  return reference ? reference->kind : static_cast<AttributeKind>(payload.index());
}

std::span<Graph* const> Attribute::graphs() const {
  if (const auto* one = get<Graph*>()) return {one, 1};
  if (const auto* many = get<std::vector<Graph*>>()) return *many;
  return {};
}

bool Attribute::hasSamePayload(const Attribute& other) const {
  return payload.index() == other.payload.index() &&
         std::visit([&]<class T>(const T& mine) { return same(mine, *other.get<T>()); }, payload);
}

std::optional<Attribute> Attribute::defaultOf(const AttributeSchema& schema) {
  if (!schema.hasDefault) return std::nullopt;
  const auto& ints = schema.defaultInts;
  const auto& floats = schema.defaultFloats;
  const auto& strings = schema.defaultStrings;
  switch (schema.kind) {
  case AttributeKind::Int: return Attribute(schema.name, ints[0]);
  case AttributeKind::Float: return Attribute(schema.name, floats[0]);
  case AttributeKind::String: return Attribute(schema.name, std::string(strings[0]));
  case AttributeKind::Ints: return Attribute(schema.name, std::vector(ints.begin(), ints.end()));
  case AttributeKind::Floats: return Attribute(schema.name, std::vector(floats.begin(), floats.end()));
  case AttributeKind::Strings:
    return Attribute(schema.name, std::vector<std::string>(strings.begin(), strings.end()));
  default: return std::nullopt;
  }
}

} // namespace graft
