#include "runtime/ops/equation.h"

#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringExtras.h>

namespace graft::ops {

std::optional<Equation> Equation::of(const shape::NodeFacts& einsum) {
  llvm::SmallVector<size_t> ranks;
  for (size_t position = 0; position < einsum.inputCount(); ++position) {
    if (!einsum.input(position).hasRank) return std::nullopt;
    ranks.push_back(einsum.input(position).dims.size());
  }
  return parse(einsum.text("equation"), ranks);
}

std::optional<Equation> Equation::parse(std::string_view written, std::span<const size_t> ranks) {
  std::string text(written);
  std::erase(text, ' ');
  const auto [left, right] = llvm::StringRef(text).split("->");
  llvm::SmallVector<llvm::StringRef> terms;
  left.split(terms, ',');
  if (terms.size() != ranks.size()) return std::nullopt;

  Equation equation;
  llvm::SmallVector<Label> unnamedRanks;
  for (const auto [term, rank] : llvm::zip(terms, ranks)) {
    const auto unnamed = static_cast<Label>(rank - llvm::count_if(term, llvm::isAlpha));
    if (unnamed < 0 || (unnamed > 0 && !term.contains("..."))) return std::nullopt;
    unnamedRanks.push_back(unnamed);
    equation.ellipsisRank = std::max(equation.ellipsisRank, unnamed);
  }

  std::string letters, implicitResult = "...";
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    if (!llvm::isAlpha(letter) || !left.contains(letter)) continue;
    letters += letter;
    if (left.count(letter) == 1) implicitResult += letter;
  }
  equation.labelCount = equation.ellipsisRank + static_cast<Label>(letters.size());

  const auto read = [&](llvm::StringRef term, Label unnamedRank, Labels& labels) {
    if (term.count("...") > 1) return false;
    while (!term.empty()) {
      if (term.consume_front("...")) {
        llvm::append_range(labels, llvm::seq(equation.ellipsisRank - unnamedRank, equation.ellipsisRank));
        continue;
      }
      const size_t index = letters.find(term.front());
      if (index == std::string::npos) return false;
      labels.push_back(equation.ellipsisRank + static_cast<Label>(index));
      term = term.drop_front();
    }
    return true;
  };
  for (const auto [term, unnamedRank] : llvm::zip(terms, unnamedRanks))
    if (!read(term, unnamedRank, equation.operands.emplace_back())) return std::nullopt;
  if (!read(left.size() == text.size() ? implicitResult : right, equation.ellipsisRank, equation.result))
    return std::nullopt;
  return equation;
}

} // namespace graft::ops
