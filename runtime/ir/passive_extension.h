#pragma once

#include "graft/model.h"

namespace graft {

/// An extension that follows no change. It is left out of the listeners, whom every edit calls.
class PassiveExtension : public Extension {
  void nodeInserted(Node& /*node*/) final {}
  void nodeErased(Node& /*node*/) final {}
  void nodeChanged(Node& /*node*/) final {}
  void useChanged(Use& /*use*/, Value* /*previous*/) final {}
  void valueReplaced(Value& /*old*/, Value& /*replacement*/) final {}
  void sourceChanged(Value& /*value*/) final {}
  void valueDerived(Value& /*derived*/, Value& /*origin*/, const Derivation& /*how*/) final {}
  void nodeFolded(Node& /*node*/, std::span<Value* const> /*constants*/) final {}
};

} // namespace graft
