// Where the meanings of axes start: the names of a model's inputs and outputs.
#pragma once

#include "graft/model.h"
#include "optimizer/accelerator/resize/lengths.h"

namespace graft::llm::resize {

/// Gives the axes of each value whose whole name matches, and whose rank fits, their roles.
struct Seed {
  std::string pattern;
  std::vector<Role> roles;
};

/// Reads "REGEX=batch,seq".
Result<Seed> parseSeed(std::string_view text);

struct SeededValue {
  Value* value;
  std::vector<Role> roles;
};

/// The inputs that a seed or else a default matches, and the outputs that a seed does. It is an error if no
/// input has a sequence axis, or if one of `seeds` matches nothing.
Result<std::vector<SeededValue>> applySeeds(const Graph& graph, std::span<const Seed> seeds);

/// The lengths that these values declare, or nothing if their sequence is not fixed. They must agree. An axis
/// of size 1 that is broadcast over the sequence loses its role.
Result<std::optional<Lengths>> readLengths(std::span<SeededValue> values);

/// Whether an input says where in the context each token stands, or holds an embedding of that.
bool holdsPositions(const Value& input);

} // namespace graft::llm::resize
