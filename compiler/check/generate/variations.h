#pragma once

#include "compiler/check/generate/instance.h"

namespace graft::check {

/// Makes a static instance more like a real model, in ways that keep it valid at its sizes: some dims become
/// symbolic or unknown, and some of `constants` become inputs, or are computed from the inputs' shapes. Dims
/// of the `symbolicSizes` become symbolic as a rule.
void vary(Instance& instance, std::span<Value* const> constants, std::span<const int64_t> symbolicSizes,
          Choices& choices);

} // namespace graft::check
