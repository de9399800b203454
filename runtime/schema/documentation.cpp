#include "runtime/schema/documentation.h"

namespace graft {
namespace {

#include "schema_docs.inc"

const std::string_view* textsOf(const OpSchema& schema) {
  return documentationTable[&schema - allSchemas().data()];
}

} // namespace

std::string_view documentationOf(const OpSchema& schema) { return textsOf(schema)[0]; }

std::string_view documentationOf(const OpSchema& schema, ParameterIndex parameter) {
  return textsOf(schema)[parameter + 1];
}

} // namespace graft
