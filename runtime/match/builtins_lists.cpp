// Lists, as Python has them. A list of known length may hold unknown items.
#include "runtime/match/attempt.h"

#include <algorithm>
#include <cmath>

namespace graft::match {
namespace {

constexpr Datum unknown = Datum::unknown();

bool isList(Datum datum) { return datum.is(Datum::Kind::List); }

/// How many of start, start + step, … come before `stop`.
uint64_t stepsBetween(int64_t start, int64_t stop, int64_t step) {
  if (step > 0 ? start >= stop : start <= stop) return 0;
  const auto magnitude = [&](uint64_t number) { return step > 0 ? number : 0 - number; };
  return (magnitude(static_cast<uint64_t>(stop) - static_cast<uint64_t>(start)) - 1) / magnitude(step) + 1;
}

/// start + index * step, where only the result is known to fit.
int64_t stepped(int64_t start, size_t index, int64_t step) {
  return static_cast<int64_t>(static_cast<uint64_t>(start) + index * static_cast<uint64_t>(step));
}

} // namespace

std::span<const Datum> ListBuilder::over(Datum list) {
  if (!isList(list) || !Attempt::of(match_).spendItems(list.items().size())) isUnknown_ = true;
  return isUnknown_ ? std::span<const Datum>() : list.items();
}

bool ListBuilder::keeps(Datum condition) {
  if (!condition.isIntegral()) isUnknown_ = true;
  return condition.isTrue();
}

void ListBuilder::add(Datum item) {
  if (size_ == items_.size()) {
    const std::span<Datum> larger = Attempt::of(match_).allocate<Datum>(size_ * 2 + 8);
    std::ranges::copy(items_, larger.begin());
    items_ = larger;
  }
  items_[size_++] = item;
}

Datum ListBuilder::finish() const { return isUnknown_ ? unknown : Datum(items_.first(size_)); }

Datum builtin::list(Match& match, Datums operands) { return Attempt::of(match).listOf(operands); }

Datum builtin::concat(Match& match, Datums operands) {
  ListBuilder joined(match);
  for (Datum part : operands)
    for (Datum item : joined.over(part))
      joined.add(item);
  return joined.finish();
}

Datum builtin::repeat(Match& match, Datums operands) {
  if (!isList(operands[0]) || !operands[1].isIntegral()) return unknown;
  const std::span<const Datum> items = operands[0].items();
  const size_t times = std::clamp<int64_t>(operands[1].integer(), 0, maxItems + 1);
  return Attempt::of(match).makeList(items.size() * times,
                                     [&](size_t index) { return items[index % items.size()]; });
}

Datum builtin::index(Match& /*match*/, Datums operands) {
  if (!operands[1].isIntegral()) return unknown;
  const auto size = static_cast<int64_t>(operands[0].items().size());
  const int64_t position = operands[1].integer();
  if (position < -size || position >= size) return unknown;
  return operands[0].items()[position < 0 ? position + size : position];
}

Datum builtin::slice(Match& match, Datums operands) {
  const auto isBound = [](Datum datum) { return datum.isNone() || datum.isIntegral(); };
  if (!isList(operands[0]) || !std::ranges::all_of(operands.subspan(1), isBound)) return unknown;
  const std::span<const Datum> items = operands[0].items();
  const auto size = static_cast<int64_t>(items.size());
  const int64_t step = operands[3].isNone() ? 1 : operands[3].integer();
  if (step == 0) return unknown;

  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = size + lowest;
  const auto resolve = [&](Datum bound, int64_t ifNone) {
    if (bound.isNone()) return ifNone;
    return std::clamp(bound.integer() < 0 ? bound.integer() + size : bound.integer(), lowest, highest);
  };
  const int64_t start = resolve(operands[1], step > 0 ? lowest : highest);
  const int64_t stop = resolve(operands[2], step > 0 ? highest : lowest);
  return Attempt::of(match).makeList(stepsBetween(start, stop, step),
                                     [&](size_t index) { return items[stepped(start, index, step)]; });
}

Datum builtin::len(Match& /*match*/, Datums operands) {
  return isList(operands[0]) ? Datum(static_cast<int64_t>(operands[0].items().size())) : unknown;
}

Datum builtin::range(Match& match, Datums operands) {
  if (!std::ranges::all_of(operands, &Datum::isIntegral) || operands[2].integer() == 0) return unknown;
  const int64_t start = operands[0].integer();
  const int64_t step = operands[2].integer();
  return Attempt::of(match).makeList(stepsBetween(start, operands[1].integer(), step),
                                     [&](size_t index) { return stepped(start, index, step); });
}

Datum builtin::zip(Match& match, Datums operands) {
  if (!std::ranges::all_of(operands, isList)) return unknown;
  size_t shortest = SIZE_MAX;
  for (Datum list : operands)
    shortest = std::min(shortest, list.items().size());
  Attempt& attempt = Attempt::of(match);
  return attempt.makeList(shortest, [&](size_t index) {
    return attempt.makeList(operands.size(), [&](size_t field) { return operands[field].items()[index]; });
  });
}

Datum builtin::enumerate(Match& match, Datums operands) {
  return zip(match, {range(match, {0, len(match, operands), 1}), operands[0]});
}

Datum builtin::sorted(Match& match, Datums operands) {
  const auto hasPlace = [](Datum item) { return item.isNumber() && !std::isnan(item.real()); };
  const std::span<const Datum> items = operands[0].items();
  Attempt& attempt = Attempt::of(match);
  if (!isList(operands[0]) || !std::ranges::all_of(items, hasPlace) || !attempt.spendItems(items.size()))
    return unknown;
  const std::span<Datum> ordered = attempt.copy(items);
  std::ranges::stable_sort(ordered, [&](Datum a, Datum b) { return less(match, {a, b}).isTrue(); });
  return Datum(ordered);
}

Datum builtin::reversed(Match& match, Datums operands) {
  return slice(match, {operands[0], Datum::none(), Datum::none(), -1});
}

Datum builtin::chars(Match& match, Datums operands) {
  if (!operands[0].is(Datum::Kind::String)) return unknown;
  ListBuilder characters(match);
  for (std::string_view text = operands[0].text(); !text.empty();) {
    size_t length = 1;
    // In UTF-8, the bytes after a character's first start with the bits 10.
    while (length < text.size() && (text[length] & 0xC0) == 0x80)
      ++length;
    characters.add(text.substr(0, length));
    text.remove_prefix(length);
  }
  return characters.finish();
}

Datum builtin::append(Match& match, Datums operands) {
  if (!operands[0].is(Datum::Kind::String) || !operands[1].is(Datum::Kind::String)) return unknown;
  Attempt& attempt = Attempt::of(match);
  const std::string_view head = operands[0].text(), tail = operands[1].text();
  return attempt.spendItems(head.size() + tail.size()) ? attempt.fromText(std::string(head).append(tail))
                                                       : unknown;
}

Datum builtin::indexOf(Match& /*match*/, Datums operands) {
  int64_t position = 0;
  for (Datum item : operands[0].items()) {
    const Datum found = areEqual(item, operands[1]);
    if (!found.isFalse()) return found.isTrue() ? Datum(position) : unknown;
    ++position;
  }
  return unknown;
}

} // namespace graft::match
