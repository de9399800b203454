// Matrix products and their like.
#include "runtime/shape/ops/functions.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>

#include <map>

namespace graft::shape {
namespace {

void inferMatMul(Call& call) {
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

void inferGemm(Call& call) {
  // From opset 29 on, A may be a vector or a stack of matrices.
  const bool isMatrix = call.node().schema()->sinceVersion < 29;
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

void inferGroupedMatMul(Call& call) {
  call.set(0, {call.dim(0, 0), call.dim(2, 1), call.dim(1, call.integer("transB") ? 1 : 2)});
}

class Einsum {
public:
  explicit Einsum(Call& call) : call_(call) {}

  void infer() {
    std::string equation(call_.text("equation"));
    std::erase(equation, ' ');
    const auto [operands, result] = llvm::StringRef(equation).split("->");
    llvm::SmallVector<llvm::StringRef> terms;
    operands.split(terms, ',');
    if (terms.size() != call_.inputCount()) return;
    for (size_t i = 0; i < terms.size(); ++i)
      if (!call_.input(i).hasRank || !read(terms[i], call_.input(i).dims)) return;
    write(operands.size() == equation.size() ? implicitResult() : result.str());
  }

private:
  struct Label {
    Dim size = 1;
    int uses = 0;
  };

  bool read(llvm::StringRef term, Dims dims) {
    const auto [before, after] = term.split("...");
    const size_t labelCount = before.size() + after.size();
    if (labelCount > dims.size() || (labelCount == term.size() && labelCount != dims.size())) return false;
    call_.broadcast(ellipsis_, dims.subspan(before.size(), dims.size() - labelCount));
    return readLabels(before, dims) && readLabels(after, dims.last(after.size()));
  }

  bool readLabels(llvm::StringRef labels, Dims dims) {
    // Runtimes let a label broadcast, as NumPy does.
    for (size_t i = 0; i < labels.size(); ++i) {
      Label& label = labels_[labels[i]];
      // ONNX's inference keeps the first size that it meets.
      const bool grows = label.uses != 0 && label.size == 1 && dims[i] != 1;
      label = {grows ? call_.dispute() : broadcastOf(label.size, dims[i]), label.uses + 1};
    }
    return llvm::all_of(labels, llvm::isAlpha);
  }

  std::string implicitResult() const {
    std::string term = "...";
    for (const auto& [letter, label] : labels_)
      if (label.uses == 1) term += letter;
    return term;
  }

  void write(llvm::StringRef term) {
    DimVector result;
    while (!term.empty()) {
      if (term.consume_front("...")) {
        result.append(ellipsis_);
        continue;
      }
      const auto label = labels_.find(term.front());
      if (label == labels_.end()) return;
      result.push_back(label->second.size);
      term = term.drop_front();
    }
    call_.set(0, result);
  }

  Call& call_;
  std::map<char, Label> labels_;
  DimVector ellipsis_;
};

} // namespace

void addProducts(FunctionTable& table) {
  table.add({Op::MatMul, Op::MatMulInteger, Op::QLinearMatMul}, inferMatMul);
  table.add(Op::Gemm, inferGemm);
  table.add(Op::GroupedMatMul, inferGroupedMatMul);
  table.add(Op::Einsum, [](Call& call) { Einsum(call).infer(); });
}

} // namespace graft::shape
