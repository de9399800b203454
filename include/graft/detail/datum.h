#pragma once

#include "graft/dim.h"
#include "graft/element_type.h"

#include <initializer_list>

namespace graft {
class Value;
struct Attribute;
} // namespace graft

namespace graft::match {

struct GraphClosure;
struct MatchedOperator;

/// Whatever a rule can name or compute. It owns nothing: lists and strings last as long as the attempt.
class Datum {
public:
  enum class Kind : uint8_t {
    None,
    Unknown,
    Bool,
    Int,
    DType,
    Float,
    /// A dim that is not static. A static one is an Int.
    Symbolic,
    String,
    Value,
    /// Tuples too, and what `**rest` binds.
    List,
    /// An attribute as it is: a subgraph, or one that rules have no type for.
    Opaque,
    Operator,
    /// A subgraph that is yet to be built.
    Closure,
  };

  /// A variable that is not bound yet. It reads as `none`.
  constexpr Datum() : head_(headOf(Kind::None, 1)) {}
  constexpr Datum(bool truth) : head_(headOf(Kind::Bool)), integer_(truth) {}
  constexpr Datum(int64_t number) : head_(headOf(Kind::Int)), integer_(number) {}
  constexpr Datum(int number) : Datum(int64_t{number}) {}
  /// `precision` is the type that the number was read from.
  constexpr Datum(double number, ElementType precision = ElementType::Double)
      : head_(headOf(Kind::Float, static_cast<uint32_t>(precision))), real_(number) {}
  constexpr Datum(ElementType type)
      : head_(headOf(isKnown(type) ? Kind::DType : Kind::Unknown)), integer_(static_cast<int64_t>(type)) {}
  constexpr Datum(std::string_view text) : Datum(Kind::String, text.data(), text.size()) {}
  constexpr Datum(const char* text) : Datum(std::string_view(text)) {}
  /// Null is `none`.
  constexpr Datum(Value* value) : head_(headOf(value ? Kind::Value : Kind::None)), value_(value) {}
  constexpr explicit Datum(std::span<const Datum> items) : Datum(Kind::List, items.data(), items.size()) {}
  constexpr explicit Datum(const Dim* symbolic) : Datum(Kind::Symbolic, symbolic, 0) {}
  constexpr explicit Datum(const Attribute* opaque) : Datum(Kind::Opaque, opaque, 0) {}
  constexpr explicit Datum(const GraphClosure* closure) : Datum(Kind::Closure, closure, 0) {}
  constexpr Datum(const MatchedOperator* op, bool swapped) : Datum(Kind::Operator, op, swapped) {}

  static constexpr Datum none() { return {Kind::None, nullptr, 0}; }
  static constexpr Datum unknown() { return {Kind::Unknown, nullptr, 0}; }

  Kind kind() const { return static_cast<Kind>(head_); }
  bool is(Kind wanted) const { return kind() == wanted; }
  bool isNone() const { return is(Kind::None); }
  bool isUnbound() const { return head_ == headOf(Kind::None, 1); }
  bool isUnknown() const { return is(Kind::Unknown); }
  /// Attributes hold truths and element types as integers, so the three stand for one another.
  bool isIntegral() const { return kind() >= Kind::Bool && kind() <= Kind::DType; }
  bool isNumber() const { return isIntegral() || is(Kind::Float); }
  /// Proven so. An unknown is neither.
  bool isTrue() const { return isIntegral() && integer_ != 0; }
  bool isFalse() const { return isIntegral() && integer_ == 0; }

  int64_t integer() const { return integer_; }
  /// Of any number.
  double real() const { return is(Kind::Float) ? real_ : static_cast<double>(integer_); }
  ElementType precision() const {
    return is(Kind::Float) ? static_cast<ElementType>(detail()) : ElementType::Double;
  }
  std::string_view text() const { return {static_cast<const char*>(pointer_), detail()}; }
  const Attribute* opaque() const { return static_cast<const Attribute*>(pointer_); }
  const MatchedOperator& op() const { return *static_cast<const MatchedOperator*>(pointer_); }
  const GraphClosure& closure() const { return *static_cast<const GraphClosure*>(pointer_); }
  bool isSwapped() const { return detail() != 0; }

  // These may be asked of any kind. Of the wrong one they give null, Undefined, Dim::unknown() and nothing.
  Value* value() const { return is(Kind::Value) ? value_ : nullptr; }
  ElementType elementType() const;
  Dim dim() const {
    if (isIntegral()) return integer_;
    return is(Kind::Symbolic) ? *static_cast<const Dim*>(pointer_) : Dim::unknown();
  }
  std::span<const Datum> items() const {
    return {static_cast<const Datum*>(is(Kind::List) ? pointer_ : nullptr), is(Kind::List) ? detail() : 0};
  }

  /// For patterns: an item, counted from the end if `index` is negative. `none` if there is no such item.
  Datum operator[](int index) const;
  /// For patterns: the list without its first and last items.
  Datum without(unsigned first, unsigned last) const;

private:
  constexpr Datum(Kind kind, const void* pointer, size_t size)
      : head_(headOf(kind, static_cast<uint32_t>(size))), pointer_(pointer) {}

  static constexpr uint64_t headOf(Kind kind, uint32_t detail = 0) {
    return uint64_t{detail} << 32 | static_cast<uint8_t>(kind);
  }
  /// A length, a float's precision, or a flag.
  uint32_t detail() const { return static_cast<uint32_t>(head_ >> 32); }

  /// One word, since a Datum that is written byte by byte and then read whole stalls the processor.
  uint64_t head_;
  union {
    int64_t integer_ = 0;
    double real_;
    Value* value_;
    const void* pointer_;
  };
};

/// An argument that is a span or a list in braces. Braces also fix the order of evaluation, on which the
/// order of new nodes depends.
template <class T>
class Items : public std::span<const T> {
public:
  Items() = default;
  Items(std::initializer_list<T> items) : std::span<const T>(items.begin(), items.size()) {}
  explicit Items(std::span<const T> items) : std::span<const T>(items) {}
};

using Datums = Items<Datum>;

} // namespace graft::match
