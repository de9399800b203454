#pragma once

#include <llvm/ADT/SmallBitVector.h>

#include <cstdint>
#include <optional>
#include <span>

namespace graft {

/// An axis or an index that may count from the end, as one that does not: -1 of 4 is 3. Nothing if it is out
/// of range.
constexpr std::optional<int64_t> fromFront(int64_t index, int64_t count) {
  if (index < -count || index >= count) return std::nullopt;
  return index < 0 ? index + count : index;
}

/// The same for each of `axes`, in place. False if one is out of range or comes twice.
inline bool allFromFront(std::span<int64_t> axes, size_t rank) {
  llvm::SmallBitVector seen(rank);
  for (int64_t& axis : axes) {
    const std::optional<int64_t> found = fromFront(axis, static_cast<int64_t>(rank));
    if (!found || seen.test(*found)) return false;
    seen.set(axis = *found);
  }
  return true;
}

} // namespace graft
