#include "optimizer/accelerator/resize/lengths.h"

namespace graft::llm::resize {

Symbols::Symbols(Lengths before, Lengths after) : before_(before), after_(after) {
  if (growsFromOne()) batch_ = pool_.symbol("batch");
  if (before.seq != 1 || after.seq != 1) seq_ = pool_.symbol("seq");
  context_ = before.past() == 0 ? seq_ : pool_.symbol("context");
}

Dim Symbols::of(Role role, int64_t size) const {
  switch (role) {
  case Role::Batch: return size == 1 ? batch_ : size;
  case Role::Seq: return seq();
  case Role::Context: return context();
  case Role::Past: return past();
  case Role::Fixed: break;
  }
  return size;
}

std::optional<Role> Symbols::roleOf(Dim size) const {
  if (!varies(size)) return Role::Fixed;
  for (const Role role : {Role::Seq, Role::Context, Role::Past})
    if (unbatched(size) == of(role, 0)) return role;
  return std::nullopt;
}

Dim Symbols::unbatched(Dim size) const {
  if (size.isStatic() || batch_.isStatic()) return size;
  return shape::substitute(size, [&](const shape::Atom& atom) {
    return &atom == shape::symbolOf(batch_) ? std::optional<Dim>(1) : std::nullopt;
  });
}

int64_t Symbols::evaluate(Dim size, Lengths lengths) const {
  if (size.isStatic()) return size.value();
  const Dim number = shape::substitute(unbatched(size), [&](const shape::Atom& atom) {
    return std::optional<Dim>(&atom == shape::symbolOf(seq_) ? lengths.seq : lengths.context);
  });
  return number.asStatic().value_or(-1);
}

} // namespace graft::llm::resize
