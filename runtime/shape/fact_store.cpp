#include "runtime/shape/fact_store.h"

namespace graft::shape {
namespace {

using Kind = Type::Kind;

uint64_t hashOf(const Facts& facts) {
  uint64_t hash =
      static_cast<uint64_t>(facts.elementType) << 16 | static_cast<uint64_t>(facts.kind) << 8 | facts.hasRank;
  hash = mix(mix(hash, facts.contained), facts.positiveSymbols);
  for (const Dims list : {facts.dims, facts.elements})
    for (const Dim dim : list)
      hash = mix(hash, dim.hash());
  if (facts.items)
    for (const Facts* item : *facts.items)
      hash = mix(hash, item);
  return hash;
}

bool areAlike(const Facts& a, const Facts& b) {
  return a.kind == b.kind && a.hasRank == b.hasRank && a.elementType == b.elementType &&
         a.contained == b.contained && a.positiveSymbols == b.positiveSymbols &&
         std::ranges::equal(a.dims, b.dims) && std::ranges::equal(a.elements, b.elements) &&
         a.items.has_value() == b.items.has_value() && (!a.items || std::ranges::equal(*a.items, *b.items));
}

DimVector pairwise(Dims a, Dims b, FunctionRef<Dim(Dim, Dim)> combine) {
  DimVector result;
  for (size_t i = 0; i < a.size(); ++i)
    result.push_back(combine(a[i], b[i]));
  return result;
}

DimVector elementsOf(const Tensor& tensor) {
  DimVector elements;
  const auto count = static_cast<uint64_t>(tensor.elementCount());
  if (isFloat(tensor.elementType())) {
    if (count > maxInferredReals || tensor.rank() > 1) return elements;
    for (const double real : tensor.toDoubles().value_or(std::vector<double>()))
      elements.push_back(elementOf(real));
  } else if (count <= maxInferredElements) {
    if (const auto numbers = tensor.toInts()) elements.append(numbers->begin(), numbers->end());
  }
  return elements;
}

bool isEmptySequence(const Facts& facts) { return facts.items && facts.items->empty(); }

} // namespace

bool isPlaceholder(std::string_view name) {
  return name.empty() || name == "?" || name == "None" || name == "-1";
}

Dim simplerOf(Dim a, Dim b) {
  const auto cost = [](Dim dim) { return std::tuple(dim.isUnknown(), !dim.isResolved(), sizeOf(dim)); };
  return a == b || cost(a) <= cost(b) ? a : b;
}

const Facts& FactStore::intern(Facts facts) {
  if (facts.kind == Kind::Unspecified) return nothing;
  if (facts.dims.size() > maxInferredRank) facts.hasRank = false;
  if (!facts.hasRank) facts.dims = facts.elements = {};
  // Whoever reads elements relies on a static shape that fits them.
  if (!facts.elements.empty() &&
      (facts.elements.size() > maxInferredElements || std::ranges::all_of(facts.elements, &Dim::isUnknown) ||
       productOf(facts.dims) != static_cast<int64_t>(facts.elements.size())))
    facts.elements = {};
  if (facts.items && facts.items->size() > maxInferredElements) facts.items.reset();
  return *facts_.intern(
      hashOf(facts), [&](const Facts& other) { return areAlike(facts, other); },
      [&] {
        facts.dims = pool.copy(facts.dims);
        facts.elements = pool.copy(facts.elements);
        if (facts.items) facts.items = pool.copy(*facts.items);
        return new (arena_) Facts(facts);
      });
}

const Facts& FactStore::tensor(ElementType type, std::optional<Dims> shape, Dims elements) {
  return intern({Kind::Tensor, shape.has_value(), type, shape.value_or(Dims()), elements});
}

const Facts& FactStore::constant(const Tensor& value, bool readsElements) {
  const auto describe = [&] {
    const DimVector dims(value.dims().begin(), value.dims().end());
    return &tensor(value.elementType(), dims, readsElements ? elementsOf(value) : DimVector());
  };
  return *(readsElements ? constants_.answerFor(value, describe) : describe());
}

const Facts& FactStore::sequence(const Facts& contained) {
  return intern({.kind = Kind::Sequence, .contained = &either(contained, contained)});
}

const Facts& FactStore::sequence(ElementType type, Items items) {
  const Facts* common = items.empty() ? &tensor(type) : items[0];
  for (const Facts* item : items)
    common = &either(*common, *item);
  return intern({.kind = Kind::Sequence, .contained = common, .items = items});
}

const Facts& FactStore::optional(const Facts& contained) {
  return intern({.kind = Kind::Optional, .contained = &contained});
}

const Facts& FactStore::declared(const Type& type, FunctionRef<Dim(const DeclaredDim&)> dimOf) {
  Facts facts{.kind = type.kind, .hasRank = type.shape.has_value(), .elementType = type.elementType};
  DimVector dims;
  if (type.shape)
    for (const DeclaredDim& dim : *type.shape)
      dims.push_back(dim.size.value_or(-1) >= 0 ? Dim(*dim.size) : dimOf ? dimOf(dim) : Dim::unknown());
  facts.dims = dims;
  if (type.contained) facts.contained = &declared(*type.contained, {});
  return intern(facts);
}

Dim FactStore::dimNamed(const std::string& name, bool readsFormulas) {
  if (isPlaceholder(name)) return Dim::unknown();
  if (!readsFormulas) return pool.symbol(name);
  const std::optional<Dim> parsed = parseDim(name, [&](std::string_view part) { return pool.symbol(part); });
  return parsed && !parsed->isStatic() ? *parsed : pool.symbol(name);
}

const Facts& FactStore::input(const Type& type, bool readsFormulas) {
  return nameUnknowns(
      declared(type, [&](const DeclaredDim& dim) { return dimNamed(dim.name, readsFormulas); }));
}

const Facts& FactStore::typeOf(const Facts& facts) {
  return intern({.kind = facts.kind,
                 .elementType = facts.elementType,
                 .contained = facts.contained ? &typeOf(*facts.contained) : nullptr});
}

const Facts& FactStore::nameUnknowns(const Facts& facts) {
  if (!facts.items && !llvm::is_contained(facts.dims, Dim::unknown())) return facts;
  Facts named = facts;
  DimVector dims(facts.dims.begin(), facts.dims.end());
  for (Dim& dim : dims)
    if (dim.isUnknown()) dim = pool.freshSymbol();
  named.dims = dims;
  llvm::SmallVector<const Facts*> items;
  if (facts.items) {
    for (const Facts* item : *facts.items)
      items.push_back(&nameUnknowns(*item));
    named.items = items;
  }
  return intern(named);
}

const Facts& FactStore::either(const Facts& a, const Facts& b) {
  if (a.kind != b.kind) return nothing;
  const auto common = [](Dim x, Dim y) { return proveEqual(x, y) == Truth::True ? x : Dim::unknown(); };
  Facts facts{.kind = a.kind,
              .hasRank = a.hasRank && a.rank() == b.rank(),
              .elementType = isKnown(a.elementType) ? a.elementType : b.elementType};
  DimVector dims, elements;
  if (facts.hasRank) dims = pairwise(a.dims, b.dims, common);
  if (a.elements.size() == b.elements.size()) elements = pairwise(a.elements, b.elements, common);
  facts.dims = dims;
  facts.elements = elements;

  if (isEmptySequence(a) != isEmptySequence(b))
    facts.contained = isEmptySequence(a) ? b.contained : a.contained;
  else if (a.contained && b.contained)
    facts.contained = &either(*a.contained, *b.contained);
  llvm::SmallVector<const Facts*> items;
  if (a.items && b.items && a.items->size() == b.items->size()) {
    for (size_t i = 0; i < a.items->size(); ++i)
      items.push_back(&either(*(*a.items)[i], *(*b.items)[i]));
    facts.items = items;
  }
  return intern(facts);
}

const Facts& FactStore::both(const Facts& a, const Facts& b, uint32_t firstNewAtom) {
  if (a.kind == Kind::Unspecified) return b;
  if (&a == &b || a.kind != b.kind || (a.hasRank && b.hasRank && a.rank() != b.rank())) return a;
  const auto better = [&](Dim x, Dim y) {
    const bool isNew = !x.isResolved() && x.sum()->newestAtom >= firstNewAtom;
    return isNew && !y.isUnknown() ? y : simplerOf(x, y);
  };
  Facts facts = a.hasRank || !b.hasRank ? a : b;
  if (!isKnown(facts.elementType)) facts.elementType = isKnown(a.elementType) ? a.elementType : b.elementType;
  facts.positiveSymbols = a.positiveSymbols | b.positiveSymbols;
  DimVector dims, elements;
  if (a.hasRank && b.hasRank) {
    facts.dims = dims = pairwise(a.dims, b.dims, better);
    if (a.elements.empty())
      facts.elements = b.elements;
    else if (a.elements.size() == b.elements.size())
      facts.elements = elements = pairwise(a.elements, b.elements, better);
  }

  if (!a.contained) facts.contained = b.contained;
  llvm::SmallVector<const Facts*> items;
  if (a.items && b.items && a.items->size() == b.items->size()) {
    for (size_t i = 0; i < a.items->size(); ++i)
      items.push_back(&both(*(*a.items)[i], *(*b.items)[i], firstNewAtom));
    facts.items = items;
  }
  return intern(facts);
}

} // namespace graft::shape
