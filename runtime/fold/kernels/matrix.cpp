// MatMul and Gemm. Floats are summed in double, and integers wrap.
#include "runtime/fold/blocks.h"
#include "runtime/fold/kernels/kernels.h"
#include "runtime/fold/parallel.h"

namespace graft::fold {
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
  Multiplier(Call& call, const Product& product, std::byte* target)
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

bool multiply(Call& call, Dims dims, const Product& product) {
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

bool matMul(Call& call) {
  Ints a = toInts(call.dims()), b = toInts(call.input(1).dims());
  if (a.empty() || b.empty()) return false;
  const bool hasRows = a.size() > 1, hasColumns = b.size() > 1;
  if (!hasRows) a.insert(a.begin(), 1);
  if (!hasColumns) b.push_back(1);
  const int64_t rows = a[a.size() - 2], depth = a.back(), columns = b.back();
  Ints batch(a.begin(), a.end() - 2);
  if (b[b.size() - 2] != depth || !broadcastWith(batch, Dims(b).first(b.size() - 2))) return false;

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

bool gemm(Call& call) {
  const Dims a = call.dims(), b = call.input(1).dims();
  if (a.size() != 2 || b.size() != 2) return false;
  const int64_t flipA = call.intAttribute("transA") != 0 ? 1 : 0,
                flipB = call.intAttribute("transB") != 0 ? 1 : 0;
  const Ints dims{a[flipA], b[1 - flipB]};
  if (a[1 - flipA] != b[flipB] || !areReasonable(dims)) return false;
  Product product{1,
                  dims[0],
                  b[flipB],
                  dims[1],
                  View::permuted(a, Ints{flipA, 1 - flipA}),
                  View::permuted(b, Ints{flipB, 1 - flipB})};
  product.alpha = call.floatAttribute("alpha");
  product.beta = call.floatAttribute("beta");
  if (!isFloat(call.type()) && (product.alpha != 1 || product.beta != 1)) return false;
  if (const Tensor& addend = call.input(2)) {
    if (!broadcastsTo(addend.dims(), dims)) return false;
    if (product.beta != 0) product.addend = View::broadcast(addend.dims(), dims);
  }
  return multiply(call, dims, product);
}

} // namespace

Kernel matrixKernel(Op op) {
  switch (op) {
  case Op::MatMul: return matMul;
  case Op::Gemm: return gemm;
  default: return nullptr;
  }
}

} // namespace graft::fold
