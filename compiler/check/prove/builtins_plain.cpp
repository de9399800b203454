// The built-ins on numbers and lists.
#include "compiler/check/prove/evaluator.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <cmath>

namespace graft::check::prove {
namespace {

using Kind = Item::Kind;
using sema::Builtin;

constexpr int64_t longestList = 4096;

size_t lengthOf(World& world, Term count) {
  const int64_t length = world.bounded(max(count, 0));
  if (length > longestList) throw Unsupported{"a list is too long"};
  return length;
}

Item power(World& world, Term base, Term exponent) {
  constexpr int64_t most = 128;
  const int64_t count = world.simplify(exponent).toInteger().value_or(INT64_MAX);
  if (count < 0 || count > most) throw Unsupported{"'pow' has an exponent that is no small whole number"};
  return productOf(Terms(count, base));
}

Item divided(World& world, Builtin builtin, Term a, Term b) {
  if (world.branch(equal(b, 0))) return {};
  return builtin == Builtin::Divide   ? a * inverse(b)
         : builtin == Builtin::Modulo ? remainder(a, b)
                                      : quotient(a, b);
}

Item range(World& world, Term start, Term stop, Term step) {
  if (world.branch(equal(step, 0))) return {};
  Items items;
  for (size_t left = lengthOf(world, quotientUp(stop - start, step)); left > 0; --left, start = start + step)
    items.emplace_back(world.simplify(start));
  return items;
}

Item index(World& world, std::span<const Item> items, const Item& position) {
  const auto count = std::ssize(items);
  if (!position.is(Kind::Number) || !world.branch(isPosition(position.term, count))) return {};
  return items[world.valueIn(fromFront(position.term, count), 0, count - 1)];
}

Item slice(World& world, std::span<const Item> items, std::span<const Item> bounds) {
  if (llvm::any_of(bounds, [](const Item& bound) { return bound.isUnknown(); })) return {};
  const int64_t step = bounds[2].is(Kind::None) ? 1 : world.bounded(bounds[2].term);
  if (step == 0) return {};
  const int64_t lowest = step > 0 ? 0 : -1, highest = std::ssize(items) + lowest;
  const auto resolve = [&](const Item& bound, int64_t ifNone) {
    if (bound.is(Kind::None)) return ifNone;
    const Term position = world.simplify(fromFront(bound.term, items.size()));
    return world.valueIn(min(max(position, lowest), highest), lowest, highest);
  };
  const int64_t start = resolve(bounds[0], step > 0 ? lowest : highest);
  const int64_t stop = resolve(bounds[1], step > 0 ? highest : lowest);
  const int64_t stride = std::clamp(step, -longestList, longestList);
  Items taken;
  for (int64_t at = start; step > 0 ? at < stop : at > stop; at += stride)
    taken.push_back(items[at]);
  return taken;
}

Item zipped(const Items& lists) {
  size_t shortest = SIZE_MAX;
  for (const Item& list : lists) {
    if (!list.is(Kind::List)) return {};
    shortest = std::min(shortest, list.items().size());
  }
  Items rows;
  for (size_t at = 0; at < shortest; ++at) {
    Items row;
    for (const Item& list : lists)
      row.push_back(list.items()[at]);
    rows.emplace_back(std::move(row));
  }
  return rows;
}

Item indexOf(World& world, std::span<const Item> items, const Item& wanted) {
  for (const auto& [position, item] : llvm::enumerate(items)) {
    const Item isIt = areEqual(world, item, wanted);
    if (isIt.isUnknown()) break;
    if (world.branch(isIt.term)) return Term(position);
  }
  return {};
}

Item sorted(const Item& list, Terms numbers) {
  for (size_t end = numbers.size(); end > 1; --end)
    for (size_t at = 1; at < end; ++at)
      std::tie(numbers[at - 1], numbers[at]) =
          std::pair(min(numbers[at - 1], numbers[at]), max(numbers[at - 1], numbers[at]));
  Items items(list.items().begin(), list.items().end());
  for (auto [item, number] : llvm::zip(items, numbers))
    item.term = number;
  return items;
}

Item ofNumbers(World& world, Builtin builtin, const Item& list) {
  const std::optional<Terms> written = list.numbers();
  if (!written) return {};
  const Terms numbers = world.simplify(*written);
  if (builtin == Builtin::Sorted) return sorted(list, numbers);
  if (builtin == Builtin::Sum) return sumOf(numbers);
  if (builtin == Builtin::Prod) return productOf(numbers);
  if (numbers.empty()) return {};
  Term extreme = numbers[0];
  for (const Term number : numbers)
    extreme = builtin == Builtin::Min ? min(extreme, number) : max(extreme, number);
  return extreme;
}

Item joined(const Items& lists) {
  Items all;
  for (const Item& list : lists) {
    if (!list.is(Kind::List)) return {};
    llvm::append_range(all, list.items());
  }
  return all;
}

Item isAmong(World& world, const Item& wanted, std::span<const Item> items) {
  const auto isOneType = [](const Item& item) {
    return item.type && std::has_single_bit(item.type->candidates());
  };
  if (wanted.is(Kind::Type) && llvm::all_of(items, isOneType)) {
    TypeSet types = 0;
    for (const Item& item : items)
      types |= item.type->candidates();
    return truth(wanted.type->isIn(world, types));
  }
  Items each;
  for (const Item& item : items)
    each.push_back(areEqual(world, wanted, item));
  return decide(world, each, true);
}

/// A size that is unknown may be any.
Item fitsInto(World& world, const Item& from, const Item& to) {
  if (from.is(Kind::List) && from.items().empty()) return truth(true);
  if (!from.is(Kind::List) || !to.is(Kind::List)) return {};
  const auto sizesOf = [&](const Item& shape) {
    Terms sizes;
    for (const Item& size : shape.items())
      sizes.push_back(size.is(Kind::Number) ? size.term : world.fresh(Sort::Integer));
    return sizes;
  };
  const Terms small = sizesOf(from);
  return broadcastsInto(small, sizesOf(to));
}

} // namespace

std::optional<Item> numberBuiltin(World& world, Builtin builtin, const Items& operands) {
  using enum Builtin;
  if (!llvm::is_contained({Add,  Subtract,  Multiply, FloorDivide,  Modulo,     Divide,   Negate,
                           Less, LessEqual, Greater,  GreaterEqual, IsPositive, IsFinite, Abs,
                           Sqrt, Floor,     Ceil,     Pow,          Truncate,   Range},
                          builtin))
    return std::nullopt;
  const std::optional<Terms> written = Item(operands).numbers();
  if (!written) return Item();
  const Terms numbers = world.simplify(*written);
  const Term a = numbers.front(), b = numbers.back();
  switch (builtin) {
  case Add: return a + b;
  case Subtract: return a - b;
  case Multiply: return a * b;
  case Negate: return -a;
  case Less: return a < b;
  case LessEqual: return a <= b;
  case Greater: return a > b;
  case GreaterEqual: return a >= b;
  case IsPositive: return a > 0;
  case IsFinite: return real(-HUGE_VAL) < a && a < real(HUGE_VAL);
  case Abs: return abs(a);
  case Sqrt: return world.branch(a >= 0) ? sqrt(a) : Item();
  case Floor: return floor(a);
  case Ceil: return -floor(-a);
  case Truncate: return truncate(a);
  case Pow: return power(world, a, b);
  case Range: return range(world, a, numbers[1], b);
  default: return divided(world, builtin, a, b);
  }
}

std::optional<Item> listBuiltin(World& world, Builtin builtin, const Items& operands) {
  if (operands.empty()) return std::nullopt;
  const std::span<const Item> items = operands[0].items();
  const auto ifList = [&](const Item& result) { return operands[0].is(Kind::List) ? result : Item(); };
  switch (builtin) {
  case Builtin::In:
    return operands[1].is(Kind::List) ? isAmong(world, operands[0], operands[1].items()) : Item();
  case Builtin::Concat: return joined(operands);
  case Builtin::Repeat:
    return operands[1].is(Kind::Number)
               ? ifList(joined(Items(lengthOf(world, operands[1].term), operands[0])))
               : Item();
  case Builtin::Index: return index(world, items, operands[1]);
  case Builtin::Slice: return ifList(slice(world, items, std::span(operands).subspan(1)));
  case Builtin::Len: return ifList(Term(items.size()));
  case Builtin::Zip: return zipped(operands);
  case Builtin::Enumerate: return zipped({range(world, 0, items.size(), 1), operands[0]});
  case Builtin::Reversed: return ifList(Items(items.rbegin(), items.rend()));
  case Builtin::IndexOf: return indexOf(world, items, operands[1]);
  case Builtin::All:
  case Builtin::Any: return ifList(decide(world, items, builtin == Builtin::Any));
  case Builtin::Min:
  case Builtin::Max:
  case Builtin::Sum:
  case Builtin::Prod:
  case Builtin::Sorted: return ofNumbers(world, builtin, operands[0]);
  case Builtin::BroadcastsInto: return fitsInto(world, operands[0], operands[1]);
  default: return std::nullopt;
  }
}

} // namespace graft::check::prove
