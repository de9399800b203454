// Spells out each attribute that a node leaves to its schema's default. Calls keep relying on their
// function's.
#include "graft/traversal.h"
#include "runtime/structural/structural.h"

namespace graft::passes {

size_t addDefaultAttributes(Model& model) {
  size_t changes = 0;
  walk(model, [&](Node& node) {
    if (!node.schema()) return;
    for (const AttributeSchema& declared : node.schema()->attributes) {
      if (node.attribute(declared.name)) continue;
      if (std::optional<Attribute> fallback = Attribute::defaultOf(declared)) {
        node.setAttribute(*std::move(fallback));
        ++changes;
      }
    }
  });
  return changes;
}

} // namespace graft::passes
