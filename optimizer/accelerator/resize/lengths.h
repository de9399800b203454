// The lengths of a decoder's call, before and after a resize, and sizes in terms of them.
#pragma once

#include "runtime/shape/dim/expression.h"

namespace graft::llm::resize {

struct Lengths {
  /// The tokens in one call, and those that they can attend to, themselves included.
  int64_t seq = 0, context = 0;

  int64_t past() const { return context - seq; }
  friend bool operator==(const Lengths&, const Lengths&) = default;
};

/// What an axis of an input or output counts.
enum class Role : uint8_t { Fixed, Batch, Seq, Context, Past };

/// The symbols that sizes are written in.
class Symbols {
public:
  Symbols(Lengths before, Lengths after);

  /// A model without a cache has no past, and its context is its sequence.
  Dim seq() const { return seq_; }
  Dim context() const { return context_; }
  Dim past() const { return context_ - seq_; }
  /// Of an axis that has `size` now.
  Dim of(Role role, int64_t size) const;
  /// Nothing if no role has this size.
  std::optional<Role> roleOf(Dim size) const;

  int64_t before(Dim size) const { return evaluate(size, before_); }
  int64_t after(Dim size) const { return evaluate(size, after_); }
  bool changes(Dim size) const { return before(size) != after(size); }
  /// `size` for a batch of one, where the batch has a symbol. Two sizes agree if this is the same for both.
  Dim unbatched(Dim size) const;
  /// Whether it depends on a length.
  bool varies(Dim size) const { return !unbatched(size).isStatic(); }

  /// Whether the sequence has one token now and will have more. Then an axis of size 1 may be the sequence,
  /// and to tell which one is, the batch gets a symbol too.
  bool growsFromOne() const { return before_.seq == 1 && after_.seq != 1; }

private:
  int64_t evaluate(Dim size, Lengths lengths) const;

  Lengths before_, after_;
  shape::DimPool pool_;
  Dim batch_ = 1, seq_ = 1, context_;
};

} // namespace graft::llm::resize
