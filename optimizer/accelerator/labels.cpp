#include "optimizer/accelerator/labels.h"

#include <llvm/ADT/StringExtras.h>

namespace graft::llm {
namespace {

std::optional<Labels> readTerm(llvm::StringRef term, size_t rank) {
  const auto [front, back] = term.split("...");
  const size_t letters = front.size() + back.size();
  if (letters > rank || (letters < rank && !term.contains("..."))) return std::nullopt;
  Labels labels(front.bytes());
  labels.append(trailingLabels(rank - letters));
  labels.append(back.bytes_begin(), back.bytes_end());
  return labels;
}

std::optional<Labelled> readEquation(std::string equation, llvm::ArrayRef<size_t> ranks, size_t resultRank) {
  std::erase(equation, ' ');
  const auto [left, right] = llvm::StringRef(equation).split("->");
  Labelled labelled;
  llvm::SmallVector<llvm::StringRef> terms;
  left.split(terms, ',');
  for (const auto [term, rank] : llvm::zip(terms, ranks)) {
    const std::optional<Labels> labels = readTerm(term, rank);
    if (!labels) return std::nullopt;
    labelled.operands.push_back(*labels);
  }
  std::string result = right.str();
  if (left.size() == equation.size()) {
    llvm::copy_if(left, std::back_inserter(result),
                  [&](char c) { return llvm::isAlpha(c) && left.count(c) == 1; });
    llvm::sort(result);
    result.insert(0, "...");
  }
  const std::optional<Labels> labels = readTerm(result, resultRank);
  if (!labels || labelled.operands.size() != ranks.size()) return std::nullopt;
  labelled.result = *labels;
  return labelled;
}

std::string equationOf(const Node& node, llvm::ArrayRef<size_t> ranks) {
  if (node.is(Op::Einsum)) return std::string(node.stringAttribute("equation").value_or(""));
  if (node.is(Op::Gemm)) {
    const std::string right = node.intAttribute("transB") == 0 ? "kj" : "jk";
    if (ranks[0] == 1) return "k," + right + "->j";
    const std::string stack = ranks[0] > 2 ? "..." : "";
    return stack + (node.intAttribute("transA") == 0 ? "ik," : "ki,") + right + "->" + stack + "ij";
  }
  if (ranks[0] == 1) return ranks[1] == 1 ? "k,k->" : "k,...kj->...j";
  return ranks[1] == 1 ? "...ik,k->...i" : "...ik,...kj->...ij";
}

} // namespace

Labels trailingLabels(size_t rank) {
  Labels labels;
  for (auto label = -static_cast<Label>(rank); label < 0; ++label)
    labels.push_back(label);
  return labels;
}

std::optional<Labelled> labelContraction(const Node& node, Shapes& shapes) {
  if (!llvm::is_contained({Op::Einsum, Op::Gemm, Op::MatMul, Op::MatMulInteger}, node.op()))
    return std::nullopt;
  llvm::SmallVector<size_t> ranks;
  for (const Value* operand : node.is(Op::Einsum) ? node.inputs() : node.inputs().first(2)) {
    if (!operand || !shapes.rank(*operand)) return std::nullopt;
    ranks.push_back(*shapes.rank(*operand));
  }
  const std::optional<size_t> resultRank = shapes.rank(*node.output());
  return resultRank ? readEquation(equationOf(node, ranks), ranks, *resultRank) : std::nullopt;
}

} // namespace graft::llm
