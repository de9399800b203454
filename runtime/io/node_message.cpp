#include "runtime/io/node_message.h"

#include "runtime/io/declarations.h"
#include "runtime/io/limits.h"
#include "runtime/ir/name_table.h"
#include "runtime/support/text.h"

namespace graft::io {

namespace tags = fields::node;

Status NodeMessage::parse(std::string_view message) {
  inputs.clear();
  outputs.clear();
  attributes.clear();
  name = type = domain = overload = operation = {};
  hasDeviceConfigurations = false;
  size_t operationSize = 0;
  NotesReader others({tags::docString, tags::metadataProps});
  FieldReader field(message);
  while (field.next()) {
    switch (field.tag()) {
    case tags::input: inputs.emplace_back(field.bytes().data(), field.bytes().size()); continue;
    case tags::output: outputs.emplace_back(field.bytes().data(), field.bytes().size()); continue;
    case tags::name: name = field.bytes(); continue;
    case tags::opType: type = field.bytes(); break;
    case tags::domain: domain = field.bytes(); break;
    case tags::overload: overload = field.bytes(); break;
    case tags::attribute: attributes.push_back(field.bytes()); break;
    case tags::deviceConfigurations: hasDeviceConfigurations = true; [[fallthrough]];
    default: others.add(FieldReader(field)); continue;
    }
    operation = {operationSize == 0 ? field.whole().data() : operation.data(), field.rest().data()};
    operationSize += field.whole().size();
  }
  GRAFT_TRY(field.status());
  if (type.empty()) return failure("", "it names no operator");
  if (attributes.size() > maxAttributes) return tooManyAttributes();
  if (operation.size() != operationSize) operation = {};
  if (!outputs.empty()) hash = NameTable::Map::hash(outputs[0]);
  notes = others.finish();
  return {};
}

std::string placeOfNode(std::string_view message) {
  const std::string_view name = findField(message, tags::name);
  const std::string_view output = findField(message, tags::output);
  const std::string type = printable(findField(message, tags::opType));
  if (!name.empty()) return concat("node ", quote(name), " (", type, ')');
  return output.empty() ? concat("an unnamed ", type, " node") : concat("node ", quote(output), " = ", type);
}

Status tooManyAttributes() { return failure("", concat("it has more than ", maxAttributes, " attributes")); }

} // namespace graft::io
