// Operators that cut an axis, join it or lengthen it.
#include "runtime/ops/meanings/family.h"

namespace graft::ops::meanings {
namespace {

Term clamp(Term x, Term low, Term high) { return max(min(x, high), low); }

Terms firstAxes(size_t count) {
  Terms axes;
  while (axes.size() < count)
    axes.push_back(axes.size());
  return axes;
}

/// The first position that a Slice takes of an axis, and how many.
std::pair<Term, Term> sliceOfAxis(Term size, Term start, Term end, Term step) {
  const Term low = clamp(fromFront(start, size), 0, size), high = clamp(fromFront(end, size), 0, size);
  const Term forwards = choice(low < high, quotientUp(high - low, step), 0);
  // ONNX Runtime takes the largest integers to mean "to the end", whichever way the step goes.
  const Term isEndless = World::followsRuntime() && (equal(end, INT32_MAX) || equal(end, INT64_MAX));
  const Term top = clamp(fromFront(start, size), 0, size - 1);
  const Term bottom = choice(isEndless, -1, clamp(fromFront(end, size), -1, size - 1));
  const Term backwards = choice(size > 0 && bottom < top, quotientUp(top - bottom, -step), 0);
  return {choice(step > 0, low, top), choice(step > 0, forwards, backwards)};
}

void sliceAxes(Call& call) {
  Array& x = call.input();
  Terms dims = x.dims(), firsts(dims.size(), 0), strides(dims.size(), 1);
  call.requireInRuntime(truth(!dims.empty()));
  const Terms starts = call.list("starts"), ends = call.list("ends", starts.size());
  const Terms steps = call.listOr("steps", starts.size(), 1);
  const Terms axes = call.find("axes") ? call.list("axes", starts.size()) : firstAxes(starts.size());
  for (const auto& [axis, start, end, step] : llvm::zip(call.axes(axes, dims.size()), starts, ends, steps)) {
    call.require(!equal(step, 0));
    std::tie(firsts[axis], dims[axis]) = sliceOfAxis(dims[axis], start, end, step);
    strides[axis] = step;
  }
  call.give(dims, [=, &x](Terms index) {
    for (auto [coordinate, first, stride] : llvm::zip(index, firsts, strides))
      coordinate = first + coordinate * stride;
    return x.at(index);
  });
}

void concat(Call& call) {
  const std::vector<Array*> parts = call.variadic();
  call.require(!parts.empty());
  const auto ranked = llvm::find_if(parts, [](const Array* part) { return part->hasRank(); });
  call.give(concatenated(call, parts, call.axis((ranked != parts.end() ? *ranked : parts[0])->rank())));
}

Terms splitSizes(Call& call, Term total) {
  const size_t count = call.outputCount;
  if (call.find("split")) {
    call.require(!call.find("num_outputs"));
    return call.list("split", count);
  }
  if (call.find("num_outputs") || (call.side == Call::Side::New && call.schema.attribute("num_outputs")))
    call.require(equal(call.scalar("num_outputs"), count));
  else
    call.require(equal(remainder(total, count), 0));
  Terms sizes(count - 1, quotientUp(total, count));
  sizes.push_back(total - sumOf(sizes));
  if (call.find("num_outputs") && call.side == Call::Side::New) call.requireInRuntime(sizes.back() > 0);
  return sizes;
}

void split(Call& call) {
  Array& x = call.input();
  const size_t axis = call.axis(x.rank());
  Term start = 0;
  for (const Term size : splitSizes(call, x.dims()[axis])) {
    call.require(size >= 0);
    call.give(part(call.world, x, axis, start, size));
    start = start + size;
  }
  call.require(equal(start, x.dims()[axis]));
}

/// Where a position before or past an axis of this size finds its element.
Term foldedBack(std::string_view mode, Term position, Term size) {
  if (mode == "edge") return clamp(position, 0, size - 1);
  if (mode == "wrap") return remainder(position, size);
  const Term period = 2 * size - 2, phase = remainder(position, period);
  return choice(equal(size, 1), 0, min(phase, period - phase));
}

/// Negative pads crop, and the mode sees only what is left.
void padWithElements(Call& call, std::string_view mode, const Terms& dims, const Terms& before,
                     const Terms& after) {
  Array& x = call.input();
  Terms kept = x.dims();
  if (mode == "wrap") call.requireInRuntime(!isEmpty(kept));
  for (auto [size, front, back] : llvm::zip(kept, before, after)) {
    size = size + min(front, 0) + min(back, 0);
    call.require(size > 0 || isEmpty(dims));
    call.requireInRuntime(size > 0 || (isEmpty(x.dims()) && max(front, back) <= 0));
    if (mode == "reflect") call.requireInRuntime(max(front, back) < max(size, 1) || isEmpty(dims));
  }
  call.give(dims, [=, &x](Terms index) {
    for (auto [coordinate, front, size] : llvm::zip(index, before, kept)) {
      const Term position = coordinate - max(front, 0);
      coordinate = choice(0 <= position && position < size, position, foldedBack(mode, position, size)) -
                   min(front, 0);
    }
    return x.at(index);
  });
}

void pad(Call& call) {
  Array& x = call.input();
  const Terms from = x.dims();
  call.requireInRuntime(truth(!from.empty()));
  const auto axes = call.axes(call.find("axes") ? call.list("axes") : firstAxes(from.size()), from.size());
  const Terms pads = call.list("pads", 2 * axes.size());
  Terms dims = from, before(from.size(), 0), after = before;
  for (const auto& [position, axis] : llvm::enumerate(axes)) {
    before[axis] = pads[position];
    after[axis] = pads[axes.size() + position];
    dims[axis] = from[axis] + before[axis] + after[axis];
    call.require(dims[axis] >= 0);
  }
  const std::string_view mode = call.option("mode", {"constant", "edge", "reflect", "wrap"});
  if (mode != "constant") return padWithElements(call, mode, dims, before, after);
  Array* fill = call.find("constant_value");
  if (fill && !fill->hasRank()) fill->takesRank(call.world.choose(2));
  if (fill) call.require(equal(fill->count(), 1));
  call.give(dims, [=, &x, &world = call.world](Terms index) {
    Term isInside = truth(true);
    for (auto [coordinate, front, back, size] : llvm::zip(index, before, after, from)) {
      if (world.proves(equal(front, 0) && equal(back, 0))) continue;
      coordinate = coordinate - front;
      isInside = isInside && 0 <= coordinate && coordinate < size;
    }
    return choice(isInside, x.at(index), fill ? fill->atFlat(0) : 0);
  });
}

void trilu(Call& call) {
  Array& x = call.input();
  call.require(x.rank() >= 2);
  const Term offset = call.scalarOr("k", 0);
  const bool isUpper = call.flag("upper");
  call.give(x.dims(), [=, &x](const Terms& index) {
    const Term diagonal = index.back() - index[index.size() - 2];
    return choice(isUpper ? diagonal >= offset : diagonal <= offset, x.at(index), 0);
  });
}

} // namespace

Array& concatenated(Call& call, const std::vector<Array*>& parts, size_t axis) {
  const auto ranked = llvm::find_if(parts, [](const Array* part) { return part->hasRank(); });
  const Terms first = (*ranked)->dims();
  Terms starts{0};
  for (Array* part : parts) {
    const Terms own = call.dims(*part, first.size());
    call.require(equal(with(own, axis, 0), with(first, axis, 0)));
    starts.push_back(starts.back() + own[axis]);
  }
  return call.world.array(parts[0]->type, with(first, axis, starts.back()), [=](const Terms& index) {
    const auto from = [&](size_t n) { return parts[n]->at(with(index, axis, index[axis] - starts[n])); };
    Term element = from(parts.size() - 1);
    for (size_t n = parts.size() - 1; n-- > 0;)
      element = choice(index[axis] < starts[n + 1], from(n), element);
    return element;
  });
}

Array& part(World& world, Array& whole, size_t axis, Term start, Term size) {
  return world.array(whole.type, with(whole.dims(), axis, size), [=, &whole](const Terms& index) {
    return whole.at(with(index, axis, index[axis] + start));
  });
}

Rows slicingRows() {
  static constexpr Row rows[] = {
      {Op::Concat, concat}, {Op::Pad, pad}, {Op::Slice, sliceAxes}, {Op::Split, split}, {Op::Trilu, trilu},
  };
  return rows;
}

} // namespace graft::ops::meanings
