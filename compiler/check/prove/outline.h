#pragma once

#include "compiler/check/prove/symbolic.h"

#include <map>

namespace graft::check::prove {

/// Conditions with their unknowns numbered in the order in which they appear. Two questions with one outline
/// have one answer, and most come again for each axis, rank and row under other names.
using Outline = std::vector<unsigned>;

class Outliner {
public:
  Outline outlineOf(std::span<const Term> conditions);

private:
  /// The same for two terms that differ only in their operands, or in the name of an unknown.
  unsigned labelOf(Term term);
  unsigned add(Term term);

  llvm::DenseMap<const TermNode*, unsigned> labels_;
  std::map<std::string, unsigned> labelsByText_;

  Outline outline_;
  llvm::DenseMap<const TermNode*, unsigned> positions_;
  std::vector<std::string_view> names_;
};

} // namespace graft::check::prove
