#include "runtime/schema/documentation.h"

#include <cstring>

namespace graft {
namespace {

#include "schema_docs.inc"

/// A row's texts follow each other, and each ends in a zero.
std::string_view textAt(const OpSchema& schema, size_t position) {
  const char* text = textsOf(&schema - allSchemas().data());
  for (; position > 0; --position)
    text += std::strlen(text) + 1;
  return text;
}

} // namespace

std::string_view documentationOf(const OpSchema& schema) { return textAt(schema, 0); }

std::string_view documentationOf(const OpSchema& schema, ParameterIndex parameter) {
  return textAt(schema, parameter + 1);
}

} // namespace graft
