#pragma once

#include "graft/term.h"

namespace graft::pattern::detail {

/// The opset whose signatures terms have, whatever is the latest.
inline constexpr int signatureOpset = 27;

struct TermData {
  enum class Kind : uint8_t { Any, AnyConstant, Number, List, Tensor, Value, Operator };

  Kind kind;
  double number = 0;
  std::vector<int64_t> list;
  Tensor tensor;
  Value* value = nullptr;

  const OpSchema* schema = nullptr;
  /// By position, so those of a variadic input come last.
  std::vector<Term> inputs;
  std::vector<Attribute> attributes;
  bool ignoresOthers = false, shared = false;
};

} // namespace graft::pattern::detail
