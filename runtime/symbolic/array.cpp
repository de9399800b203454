#include "runtime/symbolic/array.h"

#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>

namespace graft::symbolic {
namespace {

constexpr int64_t mostListedElements = 4096;

Term innermostUnknown(Term term) {
  for (const Term operand : term->operands)
    if (operand->symbols.any() && !term.is(Term::Kind::Fold)) return innermostUnknown(operand);
  const bool isCounter = term->name.starts_with('#');
  if (!term.is(Term::Kind::Symbol) || term->sort == Sort::Real || isCounter)
    throw Unsupported{"a length depends on a float or a sum"};
  return term;
}

} // namespace

Terms Array::dims() {
  if (isIllFormed || items) throw Unsupported{"it needs the shape of something that is no tensor"};
  if (!dims_) takesRank(world_.choose(world_.limits.rank + 1));
  return world_.simplify(*dims_);
}

bool Array::takesRank(size_t rank) {
  if (dims_ || isIllFormed || items) return this->rank() == rank;
  dims_.emplace();
  for (size_t axis = 0; axis < rank; ++axis)
    dims_->push_back(symbol(concat(name, ".d", axis), Sort::Integer, {0, mostSize}));
  world_.sizes.append(*dims_);
  return true;
}

Term Array::at(const Terms& index) {
  const Term element = elements(index);
  for (const Predicate& fact : facts_)
    world_.assume(implies(isWithin(index, dims()), fact(element)));
  return world_.simplify(element);
}

Term Array::broadcastAt(const Terms& index) {
  if (broadcastElements && facts_.empty()) return world_.simplify(broadcastElements(index));
  Terms own = dims();
  for (auto [size, coordinate] : llvm::zip(llvm::reverse(own), llvm::reverse(index)))
    size = choice(equal(size, 1), 0, coordinate);
  return at(own);
}

Term Array::atFlat(Term position) {
  return flatElements && facts_.empty() ? flatElements(position) : at(unflatten(position, dims()));
}

Terms Array::flat() {
  for (const Term size : dims())
    world_.bounded(size);
  const int64_t length = count().toInteger().value_or(INT64_MAX);
  if (length > mostListedElements) throw Unsupported{"it reads too many elements one by one"};
  Terms all;
  for (int64_t position = 0; position < length; ++position)
    all.push_back(atFlat(position));
  return all;
}

void Array::keepsOrderOf(Array& source) {
  origin = &source;
  flatElements = [&source](Term position) { return source.atFlat(position); };
}

void Array::assumeOfEach(Predicate holds) {
  if (origin)
    origin->assumeOfEach([holds, isEmpty = equal(count(), 0)](Term each) { return isEmpty || holds(each); });
  facts_.push_back(std::move(holds));
}

// Every type embeds in the reals, so elements that are only moved need none.
Term Array::unknownAt(const Terms& index) const {
  const bool isWhole =
      std::has_single_bit(type.candidates()) && type.isSurely(integerTypes() | only(ElementType::Bool));
  return isWhole ? symbol(name, Sort::Integer, rangeOf(type.plainest()), index)
                 : symbol(name, Sort::Real, {}, index);
}

Array& World::leaf(OpenType type) {
  Array& made = arrays_.emplace_back(*this);
  made.type = std::move(type);
  made.name = concat('t', arrays_.size());
  made.isConstant = symbol(made.name + ".const", Sort::Bool);
  made.elements = [this, &made](const Terms& index) {
    if (made.type.isSurely(integerTypes() | only(ElementType::Bool))) made.type.decided(*this);
    return made.unknownAt(index);
  };
  return made;
}

Array& World::array(OpenType type, Terms dims, Elements elements) {
  Array& made = arrays_.emplace_back(*this);
  made.type = std::move(type);
  made.dims_ = std::move(dims);
  made.elements = std::move(elements);
  made.isConstant = symbol(concat('t', arrays_.size(), ".const"), Sort::Bool);
  return made;
}

Array& World::scalar(OpenType type, Term element) {
  return array(std::move(type), {}, [=](const Terms&) { return element; });
}

Array& World::list(OpenType type, const Terms& elements) {
  return array(std::move(type), {elements.size()},
               [=](const Terms& index) { return select(elements, index[0]); });
}

Array& World::sequence(OpenType type, std::vector<Array*> items) {
  Array& made = array(std::move(type), {}, {});
  made.items = std::move(items);
  return made;
}

Array& World::illFormed() {
  Array& made = array({}, {}, {});
  made.isIllFormed = true;
  made.runs = truth(false);
  return made;
}

Array& World::reshaped(Array& source, const Terms& dims) {
  Array& made = array(source.type, dims,
                      [&source, dims](const Terms& index) { return source.atFlat(flatten(index, dims)); });
  made.keepsOrderOf(source);
  return made;
}

Term World::freshSize() { return sizes.emplace_back(fresh(Sort::Integer, {0, mostSize})); }

Terms World::freshIndex(size_t rank) {
  Terms index;
  while (index.size() < rank)
    index.push_back(fresh(Sort::Integer, {.low = 0}));
  return index;
}

int64_t World::bounded(Term size) {
  size = simplify(size);
  if (!size.is(Term::Kind::Number) && proves(isIn(size, {0, limits.rank})))
    return valueIn(size, 0, limits.rank);
  for (; !size.toInteger(); size = simplify(size)) {
    const Term unknown = innermostUnknown(size);
    isBounded = true;
    if (unknown->sort == Sort::Bool)
      branch(unknown);
    else
      valueIn(unknown, unknown->range.low == 0 ? 0 : -limits.size, limits.size);
    if (simplify(size) == size) throw Unsupported{"a length cannot be counted out"};
  }
  return *size.toInteger();
}

Term flatten(std::span<const Term> index, std::span<const Term> dims) {
  Term position = 0;
  for (const auto& [coordinate, size] : llvm::zip_equal(index, dims))
    position = position * size + coordinate;
  return position;
}

Terms unflatten(Term position, std::span<const Term> dims) {
  Terms index(dims.size());
  for (size_t axis = dims.size(); axis-- > 1;) {
    index[axis] = remainder(position, dims[axis]);
    position = quotient(position, dims[axis]);
  }
  if (!index.empty()) index[0] = position;
  return index;
}

Term broadcastsInto(std::span<const Term> from, std::span<const Term> to) {
  if (from.size() > to.size()) return truth(false);
  Terms each;
  for (const auto& [small, large] : llvm::zip(from, to.last(from.size())))
    each.push_back(equal(small, 1) || equal(small, large));
  return allOf(each);
}

Term select(std::span<const Term> items, Term position) {
  if (items.empty()) return 0;
  if (const std::optional<int64_t> known = position.toInteger())
    return items[std::clamp<int64_t>(*known, 0, std::ssize(items) - 1)];
  Term item = items.back();
  for (size_t at = items.size() - 1; at-- > 0;)
    item = choice(equal(position, at), items[at], item);
  return item;
}

} // namespace graft::symbolic
