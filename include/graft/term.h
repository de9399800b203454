// Trees of operators, written in C++. The same terms serve as patterns and as replacements; see patterns.h.
#pragma once

#include "graft/ir.h"

#include <initializer_list>

namespace graft::pattern {

namespace detail {
struct TermData;
} // namespace detail

/// Copies stand for the same thing: in a pattern they match one value, and in a replacement they are built
/// once.
class Term {
public:
  /// An omitted input.
  Term() = default;
  /// In a pattern, a constant that holds only this number and does not enlarge the result. In a replacement,
  /// a constant of rank 0, typed as a number in a rule is.
  Term(double number);
  Term(int number) : Term(static_cast<double>(number)) {}
  /// A constant of rank 1.
  Term(std::vector<int64_t> numbers);
  /// Exactly this tensor.
  Term(Tensor tensor);
  /// Exactly this value; for replacements.
  Term(Value& value);

  /// Matches any value, or any constant, which Match then gives for the term.
  static Term any();
  static Term anyConstant();

  /// For Graft.
  const detail::TermData* data() const { return data_.get(); }

protected:
  Term(Op op, std::initializer_list<Term> inputs, const std::vector<Term>& variadic = {});
  /// These make this term a new one, and leave its earlier copies as they were.
  void setAttribute(std::string_view name, Attribute::Payload value);
  void setIgnoresOthers();
  void setShared();

private:
  detail::TermData& modify();

  std::shared_ptr<const detail::TermData> data_;
};

/// The base of the builders in "graft/pattern_ops.h", which have the signatures of opset 27 and serve every
/// opset from 7. A term stands for the operator's first output. In a pattern, the others must be unused, and
/// parameters that are not given must be absent or at their defaults.
template <class Self>
class Operator : public Term {
public:
  /// In a pattern: the parameters that are not given may be anything.
  Self ignoringOthers() const {
    Self copy = static_cast<const Self&>(*this);
    copy.setIgnoresOthers();
    return copy;
  }

  /// In a pattern: nodes outside the match may use this one, and those beneath it.
  Self shared() const {
    Self copy = static_cast<const Self&>(*this);
    copy.setShared();
    return copy;
  }

private:
  friend Self;
  Operator(Op op, std::initializer_list<Term> inputs, const std::vector<Term>& variadic)
      : Term(op, inputs, variadic) {}

  Self with(std::string_view name, Attribute::Payload value) const {
    Self copy = static_cast<const Self&>(*this);
    copy.setAttribute(name, std::move(value));
    return copy;
  }
};

} // namespace graft::pattern
