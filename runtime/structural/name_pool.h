#pragma once

#include "runtime/support/text.h"

#include <llvm/ADT/StringMap.h>

namespace graft::passes {

/// Hands out names that differ from each other, in constant time however often one is asked for.
class NamePool {
public:
  /// False if the name is taken.
  bool claim(std::string_view name) { return lastSuffix_.try_emplace(name).second; }

  /// Claims `hint`, with a suffix if need be.
  std::string claimLike(std::string_view hint) {
    std::string name(hint);
    while (!claim(name))
      name = concat(hint, '_', ++lastSuffix_[hint]);
    return name;
  }

private:
  llvm::StringMap<uint64_t> lastSuffix_;
};

} // namespace graft::passes
