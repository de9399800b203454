#pragma once

#include <cstdint>

namespace graft {

/// Folds one more word into a hash.
constexpr uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
  return hash ^ (hash >> 29);
}

inline uint64_t mix(uint64_t hash, const void* pointer) {
  return mix(hash, reinterpret_cast<uintptr_t>(pointer));
}

} // namespace graft
