// The sizes at which I/O refuses a model or changes its ways. docs/models.md states them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace graft::io {

/// Of subgraphs, and of container types. It bounds every recursion over a model.
inline constexpr int maxNesting = 100;
inline constexpr size_t maxRank = 64;
inline constexpr size_t maxAttributes = 4096;
/// The largest message that protobuf reads.
inline constexpr uint64_t maxMessageBytes = INT32_MAX - 16;
/// A tensor up to this size is copied when it is loaded, and stays inside the model when it is saved.
inline constexpr uint64_t smallTensorBytes = 1024;

} // namespace graft::io
