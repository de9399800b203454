#include "graft/schema.h"

#include <algorithm>
#include <array>
#include <bit>

namespace graft {
namespace {

#include "runtime/schema/schema_table.inc"

/// For each operator of the default domain, its rows of the table.
constexpr auto versionsByOp = [] {
  std::array<std::span<const OpSchema>, opCount> versions{};
  for (const OpSchema& schema : schemaTable) {
    if (schema.op == Op::Unknown) continue;
    auto& rows = versions[static_cast<size_t>(schema.op)];
    rows = {rows.empty() ? &schema : rows.data(), rows.size() + 1};
  }
  return versions;
}();

std::span<const OpSchema> versionsOf(std::string_view domain, std::string_view name) {
  const auto rows =
      std::ranges::equal_range(schemaTable, std::pair(domain, name), {},
                               [](const OpSchema& row) { return std::pair(row.domain, row.name); });
  return {rows.begin(), rows.end()};
}

const OpSchema* inForce(std::span<const OpSchema> versions, int64_t opset) {
  for (auto version = versions.rbegin(); version != versions.rend(); ++version)
    if (version->sinceVersion <= opset) return version->deprecated ? nullptr : &*version;
  return nullptr;
}

} // namespace

std::string_view nameOf(AttributeKind kind) {
  constexpr std::string_view names[] = {
      "undefined", "float",   "int",    "string",        "tensor",         "graph",      "floats",     "ints",
      "strings",   "tensors", "graphs", "sparse_tensor", "sparse_tensors", "type_proto", "type_protos"};
  const auto index = static_cast<size_t>(kind);
  return names[index < std::size(names) ? index : 0];
}

ElementType OperandSchema::fixedType() const {
  return std::has_single_bit(tensorTypes) ? ElementType{std::countr_zero(tensorTypes)}
                                          : ElementType::Undefined;
}

const AttributeSchema* OpSchema::attribute(std::string_view attributeName) const {
  for (const AttributeSchema& candidate : attributes)
    if (candidate.name == attributeName) return &candidate;
  return nullptr;
}

std::string_view nameOf(Op op) { return op == Op::Unknown ? "" : schemaVersions(op).front().name; }

Op opNamed(std::string_view name) {
  const auto versions = versionsOf("", name);
  return versions.empty() ? Op::Unknown : versions.front().op;
}

const OpSchema* findSchema(Op op, int64_t opset) {
  return opset > latestOpset ? nullptr : inForce(schemaVersions(op), opset);
}

const OpSchema* findSchema(std::string_view domain, std::string_view name, int64_t opset) {
  return opset > latestOpsetOf(domain) ? nullptr : inForce(versionsOf(domain, name), opset);
}

std::span<const OpSchema> schemaVersions(Op op) { return versionsByOp[static_cast<size_t>(op)]; }
std::span<const OpSchema> allSchemas() { return schemaTable; }

int latestOpsetOf(std::string_view domain) {
  for (const auto& [name, version] : latestOpsets)
    if (name == domain) return version;
  return 0;
}

} // namespace graft
