// Matrix products and their like. Kernels sum floats in double, and integers wrap.
#include "runtime/fold/blocks.h"
#include "runtime/fold/parallel.h"
#include "runtime/ops/equation.h"
#include "runtime/ops/family.h"

#include <map>

namespace graft::ops {
namespace {

/// A larger product would take an optimizer many seconds.
constexpr double maxMultiplications = 0x1p34;

/// `batches` products of a `rows` × `depth` matrix and a `depth` × `columns` one.
struct Product {
  int64_t batches, rows, depth, columns;
  /// Of the first two inputs, each with all its batches.
  View left, right;
  /// Gemm's: `alpha` × product + `beta` × the third input.
  std::optional<View> addend;
  double alpha = 1, beta = 1;
};

/// Adds `factor` times `row` to `sums`.
void addScaled(double* sums, double factor, const double* row, int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i)
    sums[i] += factor * row[i];
}

void addScaled(int64_t* sums, int64_t factor, const int64_t* row, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    sums[i] = static_cast<int64_t>(sums[i] + static_cast<uint64_t>(factor) * row[i]);
}

template <class Number>
class Multiplier {
public:
  Multiplier(Evaluation& call, const Product& product, std::byte* target)
      : product_(product),
        type_(call.type()),
        left_(call, 0, product.left),
        right_(call, 1, product.right),
        target_(target) {
    if (product.addend) addend_.emplace(call, 2, *product.addend);
  }

  void run() const {
    const int64_t bands = ceilDiv(product_.rows, bandRows), panels = ceilDiv(product_.columns, blockSize);
    const int64_t cost =
        std::min(bandRows, product_.rows) * std::min<int64_t>(blockSize, product_.columns) * product_.depth;
    parallelFor(product_.batches * bands * panels, cost, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task)
        computeTile(task / panels / bands, task / panels % bands * bandRows, task % panels * blockSize);
    });
  }

private:
  /// Each piece of the right operand that is loaded serves this many rows.
  static constexpr int64_t bandRows = 32;

  void computeTile(int64_t batch, int64_t firstRow, int64_t firstColumn) const {
    const int64_t depth = product_.depth, pitch = product_.columns;
    const int64_t rows = std::min(bandRows, product_.rows - firstRow);
    const int64_t columns = std::min<int64_t>(blockSize, pitch - firstColumn);
    const int64_t topRow = batch * product_.rows + firstRow;
    std::vector<Number> factors(rows * depth), sums(rows * columns);
    Number piece[blockSize];
    left_.read(topRow * depth, factors.size(), factors.data());
    for (int64_t k = 0; k < depth; ++k) {
      right_.read((batch * depth + k) * pitch + firstColumn, columns, piece);
      for (int64_t row = 0; row < rows; ++row)
        addScaled(&sums[row * columns], factors[row * depth + k], piece, columns);
    }
    for (int64_t row = 0; row < rows; ++row)
      finishRow(&sums[row * columns], (topRow + row) * pitch + firstColumn, columns);
  }

  void finishRow(Number* sums, int64_t offset, int64_t count) const {
    for (int64_t i = 0; product_.alpha != 1 && i < count; ++i)
      sums[i] *= static_cast<Number>(product_.alpha);
    if (addend_) {
      Number piece[blockSize];
      addend_->read(offset, count, piece);
      addScaled(sums, static_cast<Number>(product_.beta), piece, count);
    }
    storeNumbers(type_, sums, count, target_ + offset * laneWidth(type_));
  }

  const Product& product_;
  ElementType type_;
  Reader left_, right_;
  std::optional<Reader> addend_;
  std::byte* target_;
};

bool multiply(Evaluation& call, StaticDims dims, const Product& product) {
  // ONNX Runtime has its own ideas about empty operands.
  if (product.left.size() == 0 || product.right.size() == 0 ||
      static_cast<double>(product.left.size()) * static_cast<double>(product.columns) > maxMultiplications)
    return false;
  return call.produce(call.type(), dims, [&](std::byte* target) {
    if (isFloat(call.type()))
      Multiplier<double>(call, product, target).run();
    else
      Multiplier<int64_t>(call, product, target).run();
  });
}

void inferMatMul(Inference& call) {
  const size_t second = call.node().is(Op::QLinearMatMul) ? 3 : 1;
  const std::optional<Dims> a = call.shape(0, 1), b = call.shape(second, 1);
  if (!a || !b) return;
  const auto batchOf = [](Dims dims) { return dims.first(dims.size() - std::min<size_t>(dims.size(), 2)); };
  call.requireEqual(a->back(), (*b)[batchOf(*b).size()]);
  DimVector result = copyOf(batchOf(*a));
  call.broadcast(result, batchOf(*b));
  if (a->size() > 1) result.push_back((*a)[a->size() - 2]);
  if (b->size() > 1) result.push_back(b->back());
  call.set(0, result);
}

bool foldMatMul(Evaluation& call) {
  Ints a = toInts(call.dims()), b = toInts(call.input(1).dims());
  if (a.empty() || b.empty()) return false;
  const bool hasRows = a.size() > 1, hasColumns = b.size() > 1;
  if (!hasRows) a.insert(a.begin(), 1);
  if (!hasColumns) b.push_back(1);
  const int64_t rows = a[a.size() - 2], depth = a.back(), columns = b.back();
  Ints batch(a.begin(), a.end() - 2);
  if (b[b.size() - 2] != depth || !broadcastWith(batch, StaticDims(b).first(b.size() - 2))) return false;

  Ints left = batch, right = batch, dims = batch;
  left.append({rows, depth});
  right.append({depth, columns});
  if (hasRows) dims.push_back(rows);
  if (hasColumns) dims.push_back(columns);
  return areReasonable(left) && areReasonable(right) &&
         multiply(
             call, dims,
             {product(batch), rows, depth, columns, View::broadcast(a, left), View::broadcast(b, right)});
}

void mapMatMul(AxisMapper& mapper) {
  const size_t ranks[] = {mapper.rank(0), mapper.rank(1)};
  if (ranks[0] == 0 || ranks[1] == 0) return;
  const auto batchRank = [](size_t rank) { return rank - std::min<size_t>(rank, 2); };
  const Labels batch = mapper.newLabels(batchRank(std::max(ranks[0], ranks[1])));
  // A vector has neither rows nor columns.
  const Labels rows = mapper.newLabels(ranks[0] > 1), columns = mapper.newLabels(ranks[1] > 1);
  const Label depth = mapper.newLabel();
  mapper.label(0, joined({LabelSpan(batch).take_back(batchRank(ranks[0])), rows, depth}),
               batchRank(ranks[0]));
  mapper.label(1, joined({LabelSpan(batch).take_back(batchRank(ranks[1])), depth, columns}),
               batchRank(ranks[1]));
  // MatMulInteger has a zero point for all of an operand, or for each row of A or column of B.
  if (mapper.rank(2) > 1 || mapper.rank(3) > 1) return;
  mapper.broadcast(2, rows);
  mapper.broadcast(3, columns);
  mapper.setResults(joined({batch, rows, columns}));
}

void inferGemm(Inference& call) {
  // From opset 29 on, A may be a vector or a stack of matrices.
  const bool isMatrix = call.version() < 29;
  const std::optional<Dims> a = isMatrix ? call.shape(0, 2, 2) : call.shape(0, 1);
  call.shape(1, 2, 2);
  if (!a && !isMatrix) return;
  DimVector result = a ? copyOf(*a) : unknownDims(2);
  if (call.integer("transA") && result.size() > 1) std::swap(result.back(), result[result.size() - 2]);
  const int64_t columnAxis = call.integer("transB") ? 0 : 1;
  call.requireEqual(result.back(), call.dim(1, 1 - columnAxis));
  result.back() = call.dim(1, columnAxis);
  if (const std::optional<Dims> addend = call.shape(2);
      addend && proveBroadcastsInto(*addend, result) == Truth::False)
    call.contradict(concat(toString(*addend), " does not broadcast to ", toString(result)));
  call.set(0, result);
}

bool foldGemm(Evaluation& call) {
  const StaticDims a = call.dims(), b = call.input(1).dims();
  if (a.size() != 2 || b.size() != 2) return false;
  const int64_t flipA = call.integer("transA") != 0 ? 1 : 0, flipB = call.integer("transB") != 0 ? 1 : 0;
  const Ints dims{a[flipA], b[1 - flipB]};
  if (a[1 - flipA] != b[flipB] || !areReasonable(dims)) return false;
  Product product{1,
                  dims[0],
                  b[flipB],
                  dims[1],
                  View::permuted(a, Ints{flipA, 1 - flipA}),
                  View::permuted(b, Ints{flipB, 1 - flipB})};
  product.alpha = call.real("alpha");
  product.beta = call.real("beta");
  if (!isFloat(call.type()) && (product.alpha != 1 || product.beta != 1)) return false;
  if (const Tensor& addend = call.input(2)) {
    if (!broadcastsTo(addend.dims(), dims)) return false;
    if (product.beta != 0) product.addend = View::broadcast(addend.dims(), dims);
  }
  return multiply(call, dims, product);
}

void mapGemm(AxisMapper& mapper) {
  if (mapper.rank() == 0) return;
  Labels result = mapper.label(0);
  if (mapper.integer("transA") && result.size() > 1) std::swap(result.back(), result[result.size() - 2]);
  const Label columns = mapper.newLabel(), depth = std::exchange(result.back(), columns);
  mapper.label(1, mapper.integer("transB") ? Labels{columns, depth} : Labels{depth, columns});
  mapper.broadcast(2, result);
  mapper.setResults(result);
}

void inferGroupedMatMul(Inference& call) {
  call.set(0, {call.dim(0, 0), call.dim(2, 1), call.dim(1, call.integer("transB") ? 1 : 2)});
}

void inferEinsum(Inference& call) {
  const std::optional<Equation> equation = Equation::of(call);
  if (!equation) return;
  // Runtimes let a letter broadcast, as NumPy does.
  DimVector ellipsis;
  std::map<Label, Dim> sizes;
  for (const auto [position, labels] : llvm::enumerate(equation->operands)) {
    DimVector unnamed;
    for (const auto [label, size] : llvm::zip(labels, call.input(position).dims)) {
      if (label < equation->ellipsisRank) {
        unnamed.push_back(size);
      } else if (const auto [known, isNew] = sizes.try_emplace(label, size); !isNew) {
        // ONNX's inference keeps the first size that it meets.
        known->second = known->second == 1 && size != 1 ? call.dispute() : broadcastOf(known->second, size);
      }
    }
    call.broadcast(ellipsis, unnamed);
  }
  const auto sizeOf = [&](Label label) {
    return label < equation->ellipsisRank ? ellipsis[label] : sizes[label];
  };
  call.set(0, DimVector(llvm::map_range(equation->result, sizeOf)));
}

void mapEinsum(AxisMapper& mapper) {
  const std::optional<Equation> equation = Equation::of(mapper);
  if (!equation) return;
  mapper.newLabels(equation->labelCount);
  for (const auto [position, labels] : llvm::enumerate(equation->operands))
    mapper.label(position, labels, labels.size());
  mapper.setResults(equation->result);
}

} // namespace

Records productsRecords() {
  static constexpr Record records[] = {
      {Op::Einsum, {Contraction}, inferEinsum, nullptr, mapEinsum},
      {Op::Gemm, {Contraction}, inferGemm, foldGemm, mapGemm},
      {Op::GroupedMatMul, {}, inferGroupedMatMul},
      {Op::MatMul, {Contraction}, inferMatMul, foldMatMul, mapMatMul},
      {Op::MatMulInteger, {Contraction}, inferMatMul, nullptr, mapMatMul},
      {Op::QLinearMatMul, {}, inferMatMul},
  };
  return records;
}

} // namespace graft::ops
