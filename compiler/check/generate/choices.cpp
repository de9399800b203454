#include "compiler/check/generate/choices.h"

#include "runtime/verify/random.h"

#include <llvm/Support/xxhash.h>

namespace graft::check {
namespace {

uint64_t mix(uint64_t a, uint64_t b) {
  return verification::Random(verification::Random(a).bits() ^ b).bits();
}

} // namespace

uint32_t Tape::draw(ChoiceKey key) const {
  const auto found = overrides.find(key);
  return found != overrides.end() ? found->second : static_cast<uint32_t>(mix(seed, key));
}

Choices::Scope::Scope(Choices& choices, uint64_t label)
    : choices_(choices), outerKey_(choices.scopeKey_), outerCount_(choices.count_) {
  choices.scopeKey_ = mix(~outerKey_, label);
  choices.count_ = 0;
}

Choices::Scope::Scope(Choices& choices, std::string_view label) : Scope(choices, llvm::xxh3_64bits(label)) {}

Choices::Scope::~Scope() {
  choices_.scopeKey_ = outerKey_;
  choices_.count_ = outerCount_;
}

ChoiceKey Choices::nextKey() { return mix(scopeKey_, count_++); }

uint32_t Choices::bits() { return tape_.draw(made_.emplace_back(nextKey())); }

size_t Choices::goal(size_t limit) {
  return (uint64_t{tape_.draw(goals_.emplace_back(nextKey()))} * limit) >> 32;
}

} // namespace graft::check
