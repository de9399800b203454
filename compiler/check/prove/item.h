// What an expression of a rule stands for on one path.
#pragma once

#include "compiler/check/prove/symbolic.h"
#include "compiler/sema/type.h"

namespace graft::check::prove {

/// Wherever the real matcher knows the value of an expression, some path gives that value. The reverse does
/// not hold: the prover knows every shape, and a model need not show them.
struct Item {
  enum class Kind : uint8_t { Unknown, None, Bool, Number, Text, Type, Value, List, Rest };

  /// What `**rest` binds.
  struct Rest {
    const OpSchema* schema;
    std::vector<Argument> arguments;
  };

  Item() = default;
  Item(Kind kind) : kind(kind) {}
  /// A Bool or a Number.
  Item(Term term) : kind(term->sort == Sort::Bool ? Kind::Bool : Kind::Number), term(term) {}
  Item(OpenType type) : kind(Kind::Type), type(std::move(type)) {}
  Item(Array& array) : kind(Kind::Value), array(&array) {}
  Item(std::vector<Item> items)
      : kind(Kind::List), list(std::make_shared<std::vector<Item>>(std::move(items))) {}

  static Item of(const sema::Literal& literal);
  static Item listOf(std::span<const Term> numbers);
  /// An attribute, as a pattern or a body of that type sees it.
  static Item ofAttribute(Array& attribute, const sema::Type& type);

  bool is(Kind other) const { return kind == other; }
  bool isUnknown() const { return is(Kind::Unknown); }
  std::span<const Item> items() const { return list ? *list : std::span<const Item>(); }
  /// A bool is 1 or 0.
  Term number() const { return is(Kind::Bool) ? indicator(term) : term; }
  /// Nothing unless it is a list of numbers, bools or strings.
  std::optional<Terms> numbers() const;

  Kind kind = Kind::Unknown;
  /// A Number of the type `float`.
  bool isFloat = false;
  Term term;
  std::optional<OpenType> type;
  Array* array = nullptr;
  std::shared_ptr<const std::vector<Item>> list;
  std::shared_ptr<const Rest> rest;
};

using Items = std::vector<Item>;

/// `decisive` if one of the truths is, the opposite if none is or is unknown, and otherwise unknown.
Item decide(World& world, std::span<const Item> truths, bool decisive);
Item areEqual(World& world, const Item& a, const Item& b);

} // namespace graft::check::prove
