// Matrix products, convolutions and pools.
#include "runtime/ops/meanings/family.h"

#include <cmath>

namespace graft::ops::meanings {
namespace {

Terms batchOf(const Terms& dims) { return slice(dims, 0, std::max<size_t>(dims.size(), 2) - 2); }

/// The element of a stack of matrices, or of a vector, that meets `last` at this index of the batch.
Term stacked(Array& x, const Terms& batch, const Terms& last) {
  Terms index = batchOf(x.dims());
  for (auto [size, coordinate] : llvm::zip(llvm::reverse(index), llvm::reverse(batch)))
    size = choice(equal(size, 1), 0, coordinate);
  return x.at(joined(index, last));
}

void matMul(Call& call) {
  Array &a = call.input(0), &b = call.input(1);
  const Arithmetic fit(call.world, a.type);
  call.require(a.rank() > 0 && b.rank() > 0);
  const Terms left = a.dims(), right = b.dims();
  const bool hasRows = left.size() > 1, hasColumns = right.size() > 1;
  call.require(equal(left.back(), right[hasColumns ? right.size() - 2 : 0]));
  Terms dims = call.broadcast(batchOf(left), batchOf(right));
  const size_t batchRank = dims.size();
  if (hasRows) dims.push_back(left[left.size() - 2]);
  if (hasColumns) dims.push_back(right.back());
  call.give(dims, [=, &a, &b](const Terms& index) {
    const Terms batch = slice(index, 0, batchRank);
    return fit(sumOver({a.dims().back()}, [&](const Terms& k) {
      return stacked(a, batch, hasRows ? Terms{index[batchRank], k[0]} : k) *
             stacked(b, batch, hasColumns ? Terms{k[0], index.back()} : k);
    }));
  });
}

void gemm(Call& call) {
  if (call.schema.sinceVersion >= 29) throw Unsupported{"Gemm of stacks has no stated meaning"};
  Array &a = call.input(0), &b = call.input(1), *c = call.findInput(2);
  const Arithmetic fit(call.world, a.type);
  const auto turned = [](bool turns, const Terms& pair) { return turns ? Terms{pair[1], pair[0]} : pair; };
  const bool turnsA = call.flag("transA"), turnsB = call.flag("transB");
  const Terms left = turned(turnsA, call.dims(a, 2)), right = turned(turnsB, call.dims(b, 2));
  const Terms dims{left[0], right[1]};
  call.require(equal(left[1], right[0]));
  if (c) call.require(broadcastsInto(c->dims(), dims));
  const Term alpha = call.scalar("alpha"), beta = call.scalar("beta");
  call.give(dims, [=, &a, &b](const Terms& index) {
    const Term product = sumOver({left[1]}, [&](const Terms& k) {
      return a.at(turned(turnsA, {index[0], k[0]})) * b.at(turned(turnsB, {k[0], index[1]}));
    });
    return fit(alpha * product + (c ? beta * c->broadcastAt(index) : 0));
  });
}

/// How a window moves along each spatial axis.
struct Windows {
  Windows(Call& call, Terms kernelSizes)
      : sizes(slice(call.input().dims(), 2)), kernel(std::move(kernelSizes)) {
    const size_t count = sizes.size();
    strides = call.listOr("strides", count, 1);
    dilations = call.listOr("dilations", count, 1);
    // It stays a term, since most rules only hand it on.
    const auto isPadding = [mode = call.scalar("auto_pad")](std::string_view name) {
      return equal(mode, text(name));
    };
    hasMoreAfter = isPadding("SAME_UPPER");
    keepsSize = hasMoreAfter || isPadding("SAME_LOWER");
    call.require(call.find("pads") ? isPadding("NOTSET")
                                   : isPadding("NOTSET") || isPadding("VALID") || keepsSize);
    keepsSize = call.world.simplify(keepsSize);
    const Terms pads = call.listOr("pads", 2 * count, 0);
    for (const Term each : joined(joined(strides, dilations), kernel))
      call.require(each > 0);
    for (const Term each : pads)
      call.require(each >= 0);
    before = slice(pads, 0, count);
    after = slice(pads, count);
  }

  Term span(size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }

  /// Where `applies`, the axis gets this much padding in all.
  void sharePadding(size_t axis, Term total, Term applies) {
    const Term front = choice(hasMoreAfter, quotient(total, 2), total - quotient(total, 2));
    before[axis] = choice(applies, front, before[axis]);
    after[axis] = choice(applies, total - front, after[axis]);
  }

  /// How many windows there are along each axis. Works out the padding that `auto_pad` asks for.
  Terms slide(Call& call, bool roundsUp) {
    Terms counts;
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      const Term size = sizes[axis], stride = strides[axis], kept = quotientUp(size, stride);
      const Term room = size + before[axis] + after[axis] - span(axis);
      call.require(keepsSize || room >= 0);
      const Term last = roundsUp ? quotientUp(room, stride) : quotient(room, stride);
      // Rounding up adds no window that would start past the input.
      counts.push_back(
          choice(keepsSize, kept, last + (roundsUp ? indicator(last * stride < size + before[axis]) : 1)));
      sharePadding(axis, max((kept - 1) * stride + span(axis) - size, 0), keepsSize);
    }
    return counts;
  }

  /// The position that place `k` of window `index` covers.
  Terms position(const Terms& index, const Terms& k) const {
    Terms found;
    for (size_t axis = 0; axis < sizes.size(); ++axis)
      found.push_back(index[axis] * strides[axis] + k[axis] * dilations[axis] - before[axis]);
    return found;
  }

  Terms sizes, kernel, strides, dilations, before, after;
  Term keepsSize, hasMoreAfter;
};

/// Checks what both kinds of convolution ask of their weight, and gives its dims.
Terms weightDims(Call& call) {
  Array &x = call.input(0), &w = call.input(1);
  const size_t rank = w.hasRank() ? w.rank() : x.rank();
  call.require(rank >= 3 && x.takesRank(rank));
  const Terms dims = call.dims(w, rank);
  if (call.find("kernel_shape")) call.require(equal(call.list("kernel_shape", rank - 2), slice(dims, 2)));
  call.require(call.scalar("group") > 0);
  return dims;
}

Elements biasOf(Call& call, Term filters) {
  Array* bias = call.findInput(2);
  if (bias) call.require(equal(call.dims(*bias, 1)[0], filters));
  return [=](const Terms& index) { return bias ? bias->at({index[1]}) : 0; };
}

void conv(Call& call) {
  Array &x = call.input(0), &w = call.input(1);
  const Terms weight = weightDims(call);
  const Term groups = call.scalar("group"), perGroup = quotient(weight[0], groups);
  call.require(equal(x.dims()[1], weight[1] * groups) && equal(perGroup * groups, weight[0]));
  Windows windows(call, slice(weight, 2));
  const Terms dims = joined({x.dims()[0], weight[0]}, windows.slide(call, false));
  call.give(dims, [=, &x, &w, bias = biasOf(call, weight[0])](const Terms& index) {
    const Term first = groups == 1 ? 0 : quotient(index[1], perGroup) * weight[1];
    return bias(index) + sumOver(slice(weight, 1), [&](const Terms& k) {
             const Terms position = windows.position(slice(index, 2), slice(k, 1));
             const Term element = x.at(joined({index[0], first + k[0]}, position));
             return choice(isWithin(position, windows.sizes), element, 0) * w.at(joined({index[1]}, k));
           });
  });
}

/// The sizes of a ConvTranspose's result. Works out the padding that they imply.
Terms spreadSizes(Call& call, Windows& windows) {
  const size_t count = windows.sizes.size();
  const Terms extra = call.listOr("output_padding", count, 0);
  const bool isStated = call.find("output_shape") != nullptr;
  Terms sizes = call.listOr("output_shape", count, 0);
  for (size_t axis = 0; axis < count; ++axis) {
    const Term full = (windows.sizes[axis] - 1) * windows.strides[axis] + extra[axis] + windows.span(axis);
    const Term wanted = isStated ? sizes[axis] : windows.sizes[axis] * windows.strides[axis];
    windows.sharePadding(axis, max(full - wanted, 0), truth(isStated) || windows.keepsSize);
    if (!isStated) sizes[axis] = full - windows.before[axis] - windows.after[axis];
    call.require(extra[axis] >= 0 && sizes[axis] > 0);
  }
  return sizes;
}

void convTranspose(Call& call) {
  Array &x = call.input(0), &w = call.input(1);
  const Terms weight = weightDims(call);
  const Term groups = call.scalar("group"), perGroup = quotient(weight[0], groups);
  call.require(equal(x.dims()[1], weight[0]) && equal(perGroup * groups, weight[0]));
  Windows windows(call, slice(weight, 2));
  const Terms dims = joined({x.dims()[0], weight[1] * groups}, spreadSizes(call, windows));
  call.give(dims, [=, &x, &w, bias = biasOf(call, dims[1])](const Terms& index) {
    const Terms filter = unflatten(index[1], Terms{groups, weight[1]});
    return bias(index) + sumOver(joined({perGroup}, windows.kernel), [&](const Terms& k) {
             const Term channel = filter[0] * perGroup + k[0];
             Terms source;
             for (size_t axis = 0; axis < windows.sizes.size(); ++axis)
               source.push_back(
                   quotient(index[2 + axis] + windows.before[axis] - k[1 + axis] * windows.dilations[axis],
                            windows.strides[axis]));
             const Term meets = isWithin(source, windows.sizes) &&
                                equal(windows.position(source, slice(k, 1)), slice(index, 2));
             return choice(meets, x.at(joined({index[0], channel}, source)), 0) *
                    w.at(joined({channel, filter[1]}, slice(k, 1)));
           });
  });
}

using PoolFormula = std::function<Term(const Windows&, const Terms& index)>;

void pool(Call& call, const PoolFormula& formula) {
  const Terms dims = call.input().dims();
  call.require(dims.size() >= 3);
  Windows windows(call, call.list("kernel_shape", dims.size() - 2));
  call.requireInRuntime(equal(dims[0], 0) || !isEmpty(dims));
  for (const auto& [size, front, back] : llvm::zip(windows.kernel, windows.before, windows.after))
    call.requireInRuntime(front < size && back < size);
  const Terms counts = windows.slide(call, call.flag("ceil_mode"));
  call.give(joined(slice(dims, 0, 2), counts), [=](const Terms& index) { return formula(windows, index); });
}

Term overWindow(Reduction reduction, const Windows& windows, const Terms& index, Term outside,
                FunctionRef<Term(const Terms&)> inside) {
  return fold(reduction, windows.kernel, [&](const Terms& k) {
    const Terms position = windows.position(slice(index, 2), k);
    return choice(isWithin(position, windows.sizes), inside(joined(slice(index, 0, 2), position)), outside);
  });
}

void maxPool(Call& call) {
  pool(call, [&x = call.input()](const Windows& windows, const Terms& index) {
    return overWindow(Reduction::Max, windows, index, real(-HUGE_VAL),
                      [&](const Terms& at) { return x.at(at); });
  });
}

void averagePool(Call& call) {
  const bool countsPadding = call.flag("count_include_pad");
  pool(call, [=, &x = call.input()](const Windows& windows, const Terms& index) {
    Windows counted = windows;
    for (auto [size, front, back] : llvm::zip(counted.sizes, counted.before, counted.after))
      if (countsPadding) size = size + std::exchange(front, 0) + back;
    return overWindow(Reduction::Sum, windows, index, 0, [&](const Terms& at) { return x.at(at); }) *
           inverse(overWindow(Reduction::Sum, counted, index, 0, [](const Terms&) { return Term(1); }));
  });
}

void lpPool(Call& call) {
  pool(call, [&x = call.input(), p = call.scalar("p")](const Windows& windows, const Terms& index) {
    const auto raised = [&](const Terms& at) { return function("pow", {abs(x.at(at)), p}); };
    return function("pow", {overWindow(Reduction::Sum, windows, index, 0, raised), inverse(p)});
  });
}

} // namespace

Rows productRows() {
  static constexpr Row rows[] = {
      {Op::AveragePool, averagePool},
      {Op::Conv, conv},
      {Op::ConvTranspose, convTranspose},
      {Op::Gemm, gemm},
      {Op::LpPool, lpPool},
      {Op::MatMul, matMul},
      {Op::MaxPool, maxPool},
  };
  return rows;
}

} // namespace graft::ops::meanings
