#pragma once

#include "graft/model.h"

namespace graft::verification {

/// Attached to a model that is compared with a conversion of itself to narrower types.
struct Narrowing final : Extension {
  static const Narrowing& of(const Model& model) {
    static const Narrowing none;
    const auto* attached = model.extension<Narrowing>();
    return attached ? *attached : none;
  }

  /// The least relative tolerance of every output.
  double tolerance = 0;
  /// Generated integers stay small, since the conversion takes them to fit.
  bool hasSmallIntegers = false;
};

} // namespace graft::verification
