// Operators whose positions are the elements of another operand.
#include "runtime/ops/meanings/family.h"

namespace graft::ops::meanings {
namespace {

constexpr int64_t mostUpdates = 64;

void gather(Call& call) {
  Array &x = call.input(0), &indices = call.input(1);
  const Terms dims = x.dims(), own = indices.dims();
  const size_t axis = call.axis(dims.size()), end = axis + own.size();
  call.requireOfEach(indices, [=](Term position) { return isPosition(position, dims[axis]); });
  call.give(joined(joined(slice(dims, 0, axis), own), slice(dims, axis + 1)),
            [=, &x, &indices](const Terms& index) {
              const Term position = fromFront(indices.at(slice(index, axis, end)), dims[axis]);
              return x.at(joined(joined(slice(index, 0, axis), {position}), slice(index, end)));
            });
}

/// The axis along which each element of the second input names a position of the first.
size_t axisOfElements(Call& call) {
  const Terms dims = call.input(0).dims(), own = call.dims(call.input(1), dims.size());
  const size_t axis = call.axis(dims.size());
  for (size_t other = 0; other < dims.size(); ++other)
    if (other != axis) call.require(own[other] <= dims[other]);
  call.requireOfEach(call.input(1), [=](Term position) { return isPosition(position, dims[axis]); });
  return axis;
}

void gatherElements(Call& call) {
  Array &x = call.input(0), &indices = call.input(1);
  const size_t axis = axisOfElements(call);
  call.give(indices.dims(), [=, &x, &indices](const Terms& index) {
    return x.at(with(index, axis, fromFront(indices.at(index), x.dims()[axis])));
  });
}

/// The coordinates that a row of the second input holds, for the axes of the first from `firstAxis` on.
struct Coordinates {
  Coordinates(Call& call, size_t firstAxis, Term isUnread) : indices(&call.input(1)) {
    const Terms dims = call.input(0).dims(), own = indices->dims();
    call.require(own.size() > firstAxis && dims.size() > firstAxis);
    call.require(call.world.branch(isIn(own.back(), {1, static_cast<int64_t>(dims.size() - firstAxis)})));
    sizes = slice(dims, firstAxis, firstAxis + call.world.valueIn(own.back(), 1, std::ssize(dims)));
    rows = slice(own, 0, own.size() - 1);
    for (const auto& [column, size] : llvm::enumerate(sizes)) {
      Array& entries = sizes.size() == 1 ? *indices : part(call.world, *indices, rows.size(), column, 1);
      call.requireOfEach(entries,
                         [isUnread, size](Term position) { return isUnread || isPosition(position, size); });
    }
  }

  Terms at(const Terms& row) const {
    Terms position;
    for (const Term size : sizes)
      position.push_back(fromFront(indices->at(joined(row, {position.size()})), size));
    return position;
  }

  Array* indices;
  Terms rows, sizes;
};

void gatherND(Call& call) {
  Array& x = call.input();
  const Terms dims = x.dims();
  const Term batchAxes = call.scalarOr("batch_dims", 0);
  call.require(batchAxes >= 0);
  const size_t batch = call.axis(batchAxes, dims.size());
  // ONNX Runtime does not look at the indices of an empty result.
  const Coordinates coordinates(call, batch, World::followsRuntime() && isEmpty(dims));
  const Terms& rows = coordinates.rows;
  const Terms inner = slice(dims, batch + coordinates.sizes.size());
  call.require(isEmpty(rows) || isEmpty(inner) || !isEmpty(dims));
  call.require(equal(slice(rows, 0, batch), slice(dims, 0, batch)));
  call.give(joined(rows, inner), [=, &x](const Terms& index) {
    const size_t end = coordinates.rows.size();
    return x.at(
        joined(joined(slice(index, 0, batch), coordinates.at(slice(index, 0, end))), slice(index, end)));
  });
}

/// Each index below `dims`, which are bounded for it.
std::vector<Terms> eachIndex(Call& call, const Terms& dims) {
  for (const Term size : dims)
    call.world.bounded(size);
  const Terms sizes = call.world.simplify(dims);
  const int64_t count = productOf(sizes).toInteger().value_or(INT64_MAX);
  if (count > mostUpdates) throw Unsupported{"it scatters too many elements"};
  std::vector<Terms> all;
  all.reserve(count);
  for (int64_t position = 0; position < count; ++position)
    all.push_back(unflatten(position, sizes));
  return all;
}

void requireOverwriting(Call& call) {
  if (call.option("reduction", {"none", "add", "mul", "max", "min"}) != "none")
    throw Unsupported{"scattering with a reduction has no stated meaning"};
}

// Of two updates of one position the later wins, as it does in ONNX Runtime on one thread.
void scatterElements(Call& call) {
  requireOverwriting(call);
  Array &x = call.input(0), &indices = call.input(1), &updates = call.input(2);
  const size_t axis = axisOfElements(call);
  call.require(equal(call.dims(updates, x.rank()), indices.dims()));
  const int64_t count = call.world.bounded(indices.dims()[axis]);
  call.give(x.dims(), [=, &x, &indices, &updates](const Terms& index) {
    Term element = x.at(index);
    for (int64_t step = 0; step < count; ++step) {
      const Terms source = with(index, axis, step);
      const Term isHit = equal(fromFront(indices.at(source), x.dims()[axis]), index[axis]);
      element = choice(isWithin(source, indices.dims()) && isHit, updates.at(source), element);
    }
    return element;
  });
}

void scatterND(Call& call) {
  requireOverwriting(call);
  Array &x = call.input(0), &updates = call.input(2);
  const Coordinates coordinates(call, 0, truth(false));
  const size_t depth = coordinates.sizes.size();
  const Terms wanted = joined(coordinates.rows, slice(x.dims(), depth));
  call.require(equal(call.dims(updates, wanted.size()), wanted));
  const std::vector<Terms> rows = eachIndex(call, coordinates.rows);
  call.give(x.dims(), [=, &x, &updates](const Terms& index) {
    Term element = x.at(index);
    for (const Terms& row : rows)
      element = choice(equal(coordinates.at(row), slice(index, 0, depth)),
                       updates.at(joined(row, slice(index, depth))), element);
    return element;
  });
}

} // namespace

Rows indexingRows() {
  static constexpr Row rows[] = {
      {Op::Gather, gather},       {Op::GatherElements, gatherElements},
      {Op::GatherND, gatherND},   {Op::ScatterElements, scatterElements},
      {Op::ScatterND, scatterND},
  };
  return rows;
}

} // namespace graft::ops::meanings
