// Operators that give the same elements another shape or order, or repeat them.
#include "runtime/ops/meanings/family.h"

namespace graft::ops::meanings {
namespace {

void giveReshaped(Call& call, const Terms& dims) { call.give(call.world.reshaped(call.input(), dims)); }

/// `total / others`, if the factors cancel.
std::optional<Term> cancelled(Term total, Term others) {
  const auto above = monomialsOf(total), below = monomialsOf(others);
  if (above.size() != 1 || below.size() != 1) return std::nullopt;
  Terms factors = above[0].factors();
  for (const Term factor : below[0].factors()) {
    const auto* same = llvm::find(factors, factor);
    if (same == factors.end()) return std::nullopt;
    factors.erase(same);
  }
  const Rational coefficient = above[0].coefficient / below[0].coefficient;
  return coefficient.isInteger() ? std::optional(coefficient * productOf(factors)) : std::nullopt;
}

/// The size that -1 stands for. A Quotient by an unknown is the last resort, since little follows from it.
Term missingSize(Call& call, Term total, Term others) {
  for (const Term product : call.world.equalProducts(total))
    if (const std::optional<Term> size = cancelled(product, others)) return *size;
  const bool isNumber = total.is(Term::Kind::Number) && others.is(Term::Kind::Number);
  return call.side == Call::Side::Original && !isNumber ? call.world.freshSize() : quotient(total, others);
}

/// Without choices, so that the factors of a product of sizes can be told.
Term plain(World& world, Term size) {
  for (size = world.simplify(size); size.is(Term::Kind::Choice); size = world.simplify(size))
    size = size[world.branch(size[0]) ? 1 : 2];
  return size;
}

void reshape(Call& call) {
  const Terms from = call.input().dims();
  const bool allowsZero = call.flag("allowzero");
  Terms dims = call.list("shape");
  std::optional<size_t> open;
  for (auto [axis, size] : llvm::enumerate(dims)) {
    size = plain(call.world, size);
    if (!open && call.world.branch(equal(size, -1))) {
      open = axis;
      size = 1;
    }
    call.require(size >= 0);
    if (!allowsZero && axis >= from.size()) call.require(size > 0);
    if (!allowsZero && axis < from.size()) size = plain(call.world, choice(equal(size, 0), from[axis], size));
  }
  dims = call.world.simplify(dims);
  if (open) {
    call.require(!isEmpty(dims));
    dims[*open] = missingSize(call, productOf(from), call.world.simplify(productOf(dims)));
  }
  call.require(equal(productOf(dims), productOf(from)));
  giveReshaped(call, dims);
}

void flatten(Call& call) {
  const Terms dims = call.input().dims();
  const Term written = call.scalar("axis");
  call.require(isIn(written, {call.schema.sinceVersion < 11 ? 0 : -std::ssize(dims), std::ssize(dims)}));
  const size_t axis = call.axis(max(fromFront(written, dims.size()), 0), dims.size() + 1);
  giveReshaped(call, {productOf(slice(dims, 0, axis)), productOf(slice(dims, axis))});
}

void squeeze(Call& call) {
  Array& x = call.input();
  const Terms from = x.dims(), axes = call.find("axes") ? call.list("axes") : Terms{};
  std::vector<bool> isDropped = call.axisSet(axes, from.size(), /*mayRepeat=*/true);
  // ONNX Runtime takes an empty list as none.
  const bool dropsAll = !call.find("axes") || (axes.empty() && call.world.branch(World::followsRuntime()));
  Terms dims;
  for (const auto& [axis, size] : llvm::enumerate(from)) {
    if (dropsAll) isDropped[axis] = call.world.branch(equal(size, 1));
    if (isDropped[axis])
      call.require(equal(size, 1));
    else
      dims.push_back(size);
  }
  call.give(dims, [=, &x](const Terms& index) {
    Terms source;
    for (size_t next = 0; const bool dropped : isDropped)
      source.push_back(dropped ? 0 : index[next++]);
    return x.at(source);
  });
  call.results[0]->keepsOrderOf(x);
}

void unsqueeze(Call& call) {
  Array& x = call.input();
  const Terms from = x.dims(), axes = call.list("axes");
  const size_t rank = from.size() + axes.size();
  if (call.side == Call::Side::Original) call.require(std::cmp_less_equal(rank, call.world.limits.rank));
  const std::vector<bool> isNew = call.axisSet(axes, rank, /*mayRepeat=*/false);
  Terms dims;
  for (size_t next = 0; const bool added : isNew)
    dims.push_back(added ? 1 : from[next++]);
  call.give(dims, [=, &x](const Terms& index) {
    Terms source;
    for (const auto& [axis, coordinate] : llvm::enumerate(index))
      if (!isNew[axis]) source.push_back(coordinate);
    return x.at(source);
  });
  call.results[0]->keepsOrderOf(x);
}

Array& transposed(World& world, Array& x, const std::vector<size_t>& order) {
  const Terms from = x.dims();
  Terms dims;
  for (const size_t axis : order)
    dims.push_back(from[axis]);
  Array& made = world.array(x.type, dims, [=, &x](const Terms& index) {
    Terms source(index.size());
    for (const auto& [axis, coordinate] : llvm::zip(order, index))
      source[axis] = coordinate;
    return x.at(source);
  });
  made.origin = &x;
  return made;
}

void transpose(Call& call) {
  Array* given = call.find("perm");
  if (given && given->hasRank())
    if (const auto length = given->count().toInteger()) call.require(call.input().takesRank(*length));
  const size_t rank = call.input().rank();
  Terms order = given ? call.list("perm", rank) : Terms{};
  while (order.size() < rank)
    order.push_back(rank - 1 - order.size());
  // One axis at a time, so that a repeated one ends the path early.
  std::vector<size_t> axes;
  for (const Term axis : order) {
    if (call.side == Call::Side::New) call.require(call.world.branch(isWithin({&axis, 1}, Terms{rank})));
    axes.push_back(call.world.valueIn(axis, 0, static_cast<int64_t>(rank) - 1));
    call.require(llvm::count(axes, axes.back()) == 1);
  }
  call.give(transposed(call.world, call.input(), axes));
}

void expand(Call& call) {
  Array& x = call.input();
  const Terms target = call.list("shape");
  for (const Term size : target)
    call.require(size >= 0);
  call.give(call.broadcast(x.dims(), target), [&x](const Terms& index) { return x.broadcastAt(index); });
  call.results[0]->broadcastElements = call.results[0]->elements;
  call.results[0]->origin = &x;
}

void tile(Call& call) {
  Array& x = call.input();
  const Terms from = x.dims();
  Terms dims = call.list("repeats", from.size());
  for (auto [size, each] : llvm::zip(dims, from)) {
    call.require(size >= 0);
    size = size * each;
  }
  call.give(dims, [=, &x](Terms index) {
    for (auto [coordinate, size] : llvm::zip(index, from))
      coordinate = remainder(coordinate, size);
    return x.at(index);
  });
}

void depthToSpace(Call& call) {
  World& world = call.world;
  const Terms dims = call.dims(call.input(), 4);
  const Term block = call.scalar("blocksize"), depth = quotient(dims[1], block * block);
  call.require(block > 0 && equal(depth * block * block, dims[1]));
  const bool isDepthLast = call.option("mode", {"DCR", "CRD"}) == "DCR";
  const Terms channels = isDepthLast ? Terms{block, block, depth} : Terms{depth, block, block};
  Array& split = world.reshaped(call.input(), joined(joined({dims[0]}, channels), slice(dims, 2)));
  Array& moved = isDepthLast ? transposed(world, split, {0, 3, 4, 1, 5, 2})
                             : transposed(world, split, {0, 1, 4, 2, 5, 3});
  call.give(world.reshaped(moved, {dims[0], depth, dims[2] * block, dims[3] * block}));
}

void spaceToDepth(Call& call) {
  World& world = call.world;
  const Terms dims = call.dims(call.input(), 4);
  const Term block = call.scalar("blocksize"), height = quotient(dims[2], block),
             width = quotient(dims[3], block);
  call.require(block > 0 && equal(height * block, dims[2]) && equal(width * block, dims[3]));
  Array& split = world.reshaped(call.input(), {dims[0], dims[1], height, block, width, block});
  Array& moved = call.option("mode", {"DCR", "CRD"}) == "DCR" ? transposed(world, split, {0, 3, 5, 1, 2, 4})
                                                              : transposed(world, split, {0, 1, 3, 5, 2, 4});
  call.give(world.reshaped(moved, {dims[0], dims[1] * block * block, height, width}));
}

} // namespace

Rows layoutRows() {
  static constexpr Row rows[] = {
      {Op::DepthToSpace, depthToSpace},
      {Op::Expand, expand},
      {Op::Flatten, flatten},
      {Op::Reshape, reshape},
      {Op::SpaceToDepth, spaceToDepth},
      {Op::Squeeze, squeeze},
      {Op::Tile, tile},
      {Op::Transpose, transpose},
      {Op::Unsqueeze, unsqueeze},
  };
  return rows;
}

} // namespace graft::ops::meanings
