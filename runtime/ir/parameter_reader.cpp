#include "runtime/ir/parameter_reader.h"

namespace graft {
namespace {

template <class Stored, class Given>
Given read(const Attribute* attribute, const OpSchema* schema, std::string_view name,
           std::span<const Given> AttributeSchema::* defaults, Given otherwise) {
  if (const Stored* given = attribute ? attribute->get<Stored>() : nullptr) return *given;
  const AttributeSchema* declared = schema ? schema->attribute(name) : nullptr;
  return declared && !(declared->*defaults).empty() ? (declared->*defaults)[0] : otherwise;
}

} // namespace

int64_t ParameterReader::integer(std::string_view name, int64_t otherwise) const {
  return read<int64_t>(attribute(name), schema_, name, &AttributeSchema::defaultInts, otherwise);
}

float ParameterReader::real(std::string_view name, float otherwise) const {
  return read<float>(attribute(name), schema_, name, &AttributeSchema::defaultFloats, otherwise);
}

std::string_view ParameterReader::text(std::string_view name, std::string_view otherwise) const {
  return read<std::string>(attribute(name), schema_, name, &AttributeSchema::defaultStrings, otherwise);
}

std::span<const int64_t> ParameterReader::integers(std::string_view name) const {
  const Attribute* found = attribute(name);
  const auto* numbers = found ? found->get<std::vector<int64_t>>() : nullptr;
  return numbers ? *numbers : std::span<const int64_t>();
}

std::optional<size_t> ParameterReader::inputNamed(std::string_view name) const {
  for (size_t position = 0; schema_ && position < schema_->inputs.size(); ++position)
    if (schema_->inputs[position].name == name && has(position)) return position;
  return std::nullopt;
}

} // namespace graft
