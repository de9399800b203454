// The inside of a Dim: a polynomial over atoms, which are symbols and the operations that do not multiply
// out. Every part is interned, so two expressions are written alike just when their addresses are the same.
#pragma once

#include "graft/dim.h"
#include "graft/function_ref.h"
#include "runtime/shape/dim/interval.h"
#include "runtime/shape/intern_table.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Allocator.h>

namespace graft::shape {

class DimPool;
using DimVector = llvm::SmallVector<Dim, 6>;

/// The most symbols and operations in one expression. A larger one is Dim::unknown().
inline constexpr size_t maxExpressionSize = 256;

struct Atom {
  enum class Kind : uint8_t {
    Symbol,
    FloorDiv,
    /// By a divisor that is not a number; `x%4` is kept as `x-4*(x//4)`.
    Mod,
    Min,
    Max,
    /// The operand that is not 1, or 1.
    Broadcast,
    /// The first operand, or the second where that is 0: an entry of Reshape's target.
    IfZero,
  };

  Kind kind = Kind::Symbol;
  /// Whether it holds only symbols that an input names.
  bool isResolved = false;
  /// In order of creation.
  uint32_t id = 0;
  uint32_t size = 1;
  Interval range;
  Dims operands;

  /// Of a symbol. One that no input names may be renamed.
  mutable std::string_view name;
  /// A symbol is no larger than this.
  Dim bound = Dim::unknown();
  /// Its place in Facts::positiveSymbols, or 0.
  mutable uint64_t bit = 0;
};

/// A product of atoms, in order of their ids.
struct Monomial {
  std::span<const Atom* const> factors;
};

struct Term {
  int64_t coefficient;
  const Monomial* monomial;

  std::span<const Atom* const> factors() const { return monomial->factors; }
  /// The atom that the term is a multiple of, or null if it is a product of several.
  const Atom* loneFactor() const { return factors().size() == 1 ? factors()[0] : nullptr; }
  friend bool operator==(const Term&, const Term&) = default;
};

struct Sum {
  DimPool* pool = nullptr;
  /// Highest degree first, then by the atoms' ids. No coefficient is 0.
  std::span<const Term> terms;
  Interval range;
  uint32_t size = 0;
  /// The highest id of an atom in it.
  uint32_t newestAtom = 0;
  bool isResolved = false;
};

inline std::span<const Term> termsOf(Dim dim) {
  return dim.sum() ? dim.sum()->terms : std::span<const Term>();
}
inline size_t sizeOf(Dim dim) { return dim.sum() ? dim.sum()->size : 0; }
Interval rangeOf(Dim dim);
/// The atom, if `dim` is just that plus its offset.
const Atom* atomOf(Dim dim);
/// The symbol, if `dim` is nothing more.
const Atom* symbolOf(Dim dim);
/// One of the two is symbolic.
inline DimPool& poolOf(Dim a, Dim b = 0) { return *(a.sum() ? a : b).sum()->pool; }
/// An order that depends on no address. Numbers come last.
bool isWrittenBefore(Dim a, Dim b);

/// Owns expressions.
class DimPool {
public:
  /// The size that inputs call `name`.
  Dim symbol(std::string_view name);
  /// A new size, which equals no other.
  Dim freshSymbol(Dim bound = Dim::unknown());
  /// Keeps fresh symbols from taking `name`.
  void reserveName(std::string_view name) { names_.try_emplace(name); }
  /// Whether symbol() has been asked for `name`.
  bool hasSymbol(std::string_view name) const;
  void rename(const Atom& symbol, std::string_view name);
  /// dim.str(), in as many parentheses as set it apart from the inputs' names and from earlier dims. The
  /// symbol `past+1` and the sum past+1 print alike, and a runtime takes equal names for equal sizes.
  std::string distinctName(Dim dim);
  /// Gives the atom a place in Facts::positiveSymbols, until they run out.
  uint64_t bitOf(const Atom& atom) {
    return atom.bit ? atom.bit : atom.bit = std::exchange(nextBit_, nextBit_ << 1);
  }
  /// The id that the next atom will get.
  uint32_t atomCount() const { return atomCount_; }

  /// These intern what they are given, and simplify next to nothing.
  Dim operation(Atom::Kind kind, Dims operands, Interval range);
  Dim dimOf(const Atom& atom);
  Dim dimOf(Term term) { return sum({term}, 0); }
  Dim sum(llvm::SmallVector<Term, 8> terms, int64_t offset);
  const Monomial* monomial(std::span<const Atom* const> sortedFactors);

  template <class T>
  std::span<const T> copy(std::span<const T> elements) {
    if (elements.empty()) return {};
    T* stored = arena_.Allocate<T>(elements.size());
    std::uninitialized_copy(elements.begin(), elements.end(), stored);
    return {stored, elements.size()};
  }

  // A model asks the same of its few sums at every layer, so the answers are kept.
  llvm::DenseMap<std::pair<const Sum*, int64_t>, bool> provenNonNegative;
  llvm::DenseMap<std::tuple<const Sum*, int64_t, const Sum*, int64_t>, Truth> provenEqual;
  llvm::DenseMap<std::pair<const Sum*, const Sum*>, Dim> products;
  llvm::DenseMap<std::pair<const Sum*, int64_t>, Dim> multiples;

private:
  Atom& newAtom();

  llvm::BumpPtrAllocator arena_;
  InternTable<Atom> operations_;
  InternTable<Monomial> monomials_;
  InternTable<Sum> sums_;
  /// Null for a name that is only taken.
  llvm::StringMap<const Atom*> names_;
  llvm::StringMap<Dim> distinctNames_;
  uint32_t atomCount_ = 0;
  uint32_t freshCount_ = 0;
  uint64_t nextBit_ = 1;
};

/// The answer that `table` holds for `key`, or else that of `find`, which may itself add to the table.
template <class Table, class Find>
auto remembered(Table& table, const typename Table::key_type& key, const Find& find) {
  if (const auto entry = table.find(key); entry != table.end()) return entry->second;
  auto answer = find();
  table.try_emplace(key, answer);
  return answer;
}

/// Adding many dims one by one would take quadratic time.
Dim sumOf(Dims dims);
/// Division as ONNX's Div does it, toward zero.
Dim truncDiv(Dim a, Dim b);
/// `dim`, or `otherwise` where `dim` is 0.
Dim ifZero(Dim dim, Dim otherwise);
/// `dim` with each atom for which `replacement` has an answer replaced, and simplified anew.
Dim substitute(Dim dim, FunctionRef<std::optional<Dim>(const Atom&)> replacement);
bool mentions(Dim dim, const Atom& symbol);

bool isNonNegative(Dim dim);
/// Whether `dim` is at least 1, given that these symbols are.
bool isPositive(Dim dim, uint64_t positiveSymbols);
/// The symbols that must be at least 1 for `dim`, a size, to be.
uint64_t symbolsPositiveWith(Dim dim);

/// Reads an expression as Python or SymPy writes it. Nothing if it is not one.
std::optional<Dim> parseDim(std::string_view text, FunctionRef<Dim(std::string_view)> symbolNamed);
bool isIdentifier(std::string_view text);

} // namespace graft::shape
