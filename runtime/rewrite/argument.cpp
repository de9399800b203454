#include "runtime/rewrite/argument.h"

#include "runtime/ir/numbers.h"
#include "runtime/schema/traits.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace graft::rewrite {
namespace {

const Tensor* constantOf(const Argument& argument) {
  Value* const* value = argument.get<Value*>();
  return value && *value ? (*value)->constant() : nullptr;
}

/// An empty list has no element type of its own.
bool isEmptyList(const Argument& argument) {
  return std::visit(
      []<class T>(const T& payload) {
        if constexpr (requires { payload.empty(); } && !std::is_same_v<T, std::string>)
          return payload.empty();
        return false;
      },
      argument.payload);
}

std::optional<std::vector<int64_t>> intsOf(const Argument& argument) {
  using Ints = std::vector<int64_t>;
  if (const auto* number = argument.get<int64_t>()) return Ints{*number};
  if (const auto* list = argument.get<Ints>()) return *list;
  if (const auto* truth = argument.get<bool>()) return Ints{*truth};
  if (const auto* type = argument.get<ElementType>()) return Ints{static_cast<int64_t>(*type)};
  if (const Tensor* tensor = constantOf(argument)) return tensor->toInts();
  return isEmptyList(argument) ? std::optional(Ints()) : std::nullopt;
}

/// A written number is rounded, unless to zero or infinity. A constant's elements must be exact.
std::optional<std::vector<float>> floatsOf(const Argument& argument) {
  const Tensor* tensor = constantOf(argument);
  std::optional<std::vector<double>> numbers;
  if (tensor)
    numbers = tensor->toDoubles();
  else if (const auto* number = argument.get<double>())
    numbers = {*number};
  else if (const auto* list = argument.get<std::vector<double>>())
    numbers = *list;
  else if (const auto ints = intsOf(argument))
    numbers.emplace(ints->begin(), ints->end());
  const auto fits = [&](double number) {
    return encodeLiteral(ElementType::Float, number) &&
           (!tensor || std::isnan(number) || static_cast<float>(number) == number);
  };
  if (!numbers || !std::ranges::all_of(*numbers, fits)) return std::nullopt;
  return std::vector<float>(numbers->begin(), numbers->end());
}

template <class Number>
std::optional<Attribute::Payload> onlyElement(const std::optional<std::vector<Number>>& numbers) {
  if (!numbers || numbers->size() != 1) return std::nullopt;
  return numbers->front();
}

} // namespace

Argument argumentOf(const Attribute& attribute, const AttributeSchema* schema, Graph& graph) {
  if (attribute.isReference()) return {Argument::Unknown{}};
  switch (attribute.kind()) {
  case AttributeKind::Int: {
    const int64_t number = *attribute.get<int64_t>();
    if (schema && holdsElementType(*schema)) return {static_cast<ElementType>(number)};
    return {number};
  }
  case AttributeKind::Float: return {double{*attribute.get<float>()}};
  case AttributeKind::String: return {*attribute.get<std::string>()};
  case AttributeKind::Tensor: return {&graph.constant(*attribute.get<Tensor>())};
  case AttributeKind::Ints: return {*attribute.get<std::vector<int64_t>>()};
  case AttributeKind::Floats: {
    const auto& numbers = *attribute.get<std::vector<float>>();
    return {std::vector<double>(numbers.begin(), numbers.end())};
  }
  case AttributeKind::Strings: return {*attribute.get<std::vector<std::string>>()};
  default: return {&attribute};
  }
}

std::optional<Attribute::Payload> payloadOf(const Argument& argument, AttributeKind kind) {
  if (const auto* attribute = argument.get<const Attribute*>()) {
    // A graph belongs to its node, and cannot be handed on.
    if ((*attribute)->kind() != kind || !(*attribute)->graphs().empty()) return std::nullopt;
    return (*attribute)->payload;
  }
  switch (kind) {
  case AttributeKind::Int: return onlyElement(intsOf(argument));
  case AttributeKind::Float: return onlyElement(floatsOf(argument));
  case AttributeKind::Ints: return intsOf(argument);
  case AttributeKind::Floats: return floatsOf(argument);
  case AttributeKind::String:
    if (const auto* text = argument.get<std::string>()) return *text;
    break;
  case AttributeKind::Strings:
    if (const auto* texts = argument.get<std::vector<std::string>>()) return *texts;
    if (isEmptyList(argument)) return std::vector<std::string>();
    break;
  case AttributeKind::Tensor:
    if (const Tensor* tensor = constantOf(argument)) return *tensor;
    break;
  default: break;
  }
  return std::nullopt;
}

bool provablySame(const Argument& a, const Argument& b) {
  for (const AttributeKind kind :
       {AttributeKind::Ints, AttributeKind::Floats, AttributeKind::String, AttributeKind::Strings}) {
    auto left = payloadOf(a, kind);
    auto right = left ? payloadOf(b, kind) : std::nullopt;
    if (right) return Attribute("", *std::move(left)).hasSamePayload(Attribute("", *std::move(right)));
  }
  return false;
}

} // namespace graft::rewrite
