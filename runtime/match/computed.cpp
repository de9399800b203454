// `computed(dims)`: nodes that work out symbolic dims at run time. For `[n * c, h]` of an x: [n, c, h],
//
//   s = Shape(x)
//   Concat(Mul(Gather(s, [0]), Gather(s, [1])), Gather(s, [2]))
#include "graft/shapes.h"
#include "runtime/match/attempt.h"
#include "runtime/shape/dim/expression.h"
#include "runtime/support/text.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>

namespace graft::match {
namespace {

using shape::Atom;
using Values = llvm::SmallSetVector<Value*, 16>;

/// How far above the match a symbol's origin is looked for.
constexpr size_t maxAncestors = 256;
/// The opset in whose signatures the nodes are written.
constexpr int writtenOpset = 13;

class DimBuilder {
public:
  DimBuilder(Attempt& attempt, bool isScalar) : attempt_(attempt), isScalar_(isScalar) {}

  /// Lets dims be read from these tensors. For each dim, the first that has it is used.
  void addSources(const Values& tensors) {
    for (Value* tensor : tensors)
      if (const Facts& facts = attempt_.facts(*tensor); facts.isTensor())
        for (const auto& [axis, dim] : llvm::enumerate(facts.dims))
          if (!dim.isStatic())
            sources_.try_emplace(dim.sum(), Source{tensor, static_cast<int64_t>(axis), dim});
    built_.clear();
  }

  /// The dims side by side. Unknown if one cannot be had from the sources.
  Datum listOf(Dims dims) {
    llvm::SmallVector<Datum> pieces;
    for (size_t length = 0; !dims.empty(); dims = dims.subspan(length)) {
      const auto joinsFirst = [&](Dim dim) {
        return dims[0].isStatic() ? dim.isStatic() : holderOf(dim) && holderOf(dim) == holderOf(dims[0]);
      };
      length = std::ranges::find_if_not(dims.subspan(1), joinsFirst) - dims.begin();
      pieces.push_back(length == 1 ? valueOf(dims[0]) : runOf(dims.first(length)));
    }
    if (pieces.size() == 1) return pieces[0];
    return attempt_.build({Op::Concat, writtenOpset}, {{"inputs", attempt_.listOf(pieces)}, {"axis", 0}});
  }

  Datum valueOf(Dim dim) {
    if (dim.isUnknown()) return Datum::unknown();
    if (dim.isStatic()) return runOf({&dim, 1});
    return shape::remembered(built_, {dim.sum(), dim.offset()}, [&] { return compute(dim); });
  }

private:
  struct Source {
    Value* tensor;
    int64_t axis;
    Dim dim;
  };

  /// The source whose shape has exactly this dim, or null.
  Value* holderOf(Dim dim) const {
    const auto* found = sources_.find(dim.sum());
    return found != sources_.end() && found->second.dim == dim ? found->second.tensor : nullptr;
  }

  /// Of numbers, or of dims with one holder.
  Datum runOf(Dims dims) {
    const Datum list = attempt_.makeList(dims.size(), [&](size_t index) {
      return dims[index].isStatic() ? dims[index].value() : sources_.lookup(dims[index].sum()).axis;
    });
    const Datum numbers = builtin::tensor(attempt_, {isScalar_ ? list[0] : list, ElementType::Int64});
    if (dims[0].isStatic()) return numbers;
    Value* holder = holderOf(dims[0]);
    const Datum whole = shape::remembered(
        shapes_, holder, [&] { return attempt_.build({Op::Shape, writtenOpset}, {{"data", holder}}); });
    if (!isScalar_ && std::ranges::equal(dims, attempt_.facts(*holder).dims)) return whole;
    return attempt_.build({Op::Gather, writtenOpset}, {{"data", whole}, {"indices", numbers}});
  }

  Datum apply(Op op, Datum a, Datum b) {
    if (op == Op::Min || op == Op::Max)
      return attempt_.build({op, writtenOpset}, {{"data_0", builtin::list(attempt_, {a, b})}});
    return attempt_.build({op, writtenOpset}, {{"A", a}, {"B", b}});
  }

  Datum combine(Op op, Dim a, Dim b) {
    const Datum left = valueOf(a);
    return left.isUnknown() ? left : apply(op, left, valueOf(b));
  }

  Datum compute(Dim dim) {
    if (holderOf(dim)) return runOf({&dim, 1});
    if (const auto* near = sources_.find(dim.sum()); near != sources_.end())
      return combine(Op::Add, near->second.dim, dim - near->second.dim);
    // A product of dims has been multiplied out, and is cheaper from its factors.
    for (const Source& source : llvm::make_second_range(sources_))
      if (const Dim rest = floorDiv(dim, source.dim);
          !rest.isUnknown() && shape::sizeOf(rest) < shape::sizeOf(dim) && rest * source.dim == dim)
        return combine(Op::Mul, source.dim, rest);

    shape::DimPool& pool = shape::poolOf(dim);
    const shape::Term& term = shape::termsOf(dim).back();
    if (dim.offset() != 0) return combine(Op::Add, dim - dim.offset(), dim.offset());
    if (const Dim last = pool.dimOf(term); last != dim) return combine(Op::Add, dim - last, last);
    if (term.coefficient != 1) return combine(Op::Mul, pool.dimOf({1, term.monomial}), term.coefficient);
    const Atom& atom = *term.factors().back();
    if (term.loneFactor()) return compute(atom);
    return combine(Op::Mul, pool.dimOf({1, pool.monomial(term.factors().first(term.factors().size() - 1))}),
                   pool.dimOf(atom));
  }

  Datum compute(const Atom& atom) {
    if (atom.kind == Atom::Kind::Symbol) return Datum::unknown();
    if (atom.kind == Atom::Kind::FloorDiv || atom.kind == Atom::Kind::Mod)
      return divide(atom.operands[0], atom.operands[1], atom.kind == Atom::Kind::Mod);
    Datum result = valueOf(atom.operands[0]);
    for (const Dim operand : atom.operands.subspan(1)) {
      const Datum next = valueOf(operand);
      if (atom.kind == Atom::Kind::Min || atom.kind == Atom::Kind::Max)
        result = apply(atom.kind == Atom::Kind::Min ? Op::Min : Op::Max, result, next);
      else
        result = unless(result, atom.kind == Atom::Kind::Broadcast ? 1 : 0, next);
    }
    return result;
  }

  /// `value`, or `otherwise` where that is `number`.
  Datum unless(Datum value, int64_t number, Datum otherwise) {
    const Datum isIt = apply(Op::Equal, value, number);
    return attempt_.build({Op::Where, writtenOpset}, {{"condition", isIt}, {"X", otherwise}, {"Y", value}});
  }

  Datum divide(Dim a, Dim b, bool wantsRemainder) {
    const Datum dividend = valueOf(a);
    // A size of 0 must not crash a model that never divided by it.
    const Datum divisor = b.lowerBound() > 0 || b.upperBound() < 0 ? valueOf(b) : unless(valueOf(b), 0, 1);
    if (wantsRemainder) return apply(Op::Mod, dividend, divisor);
    if (shape::isNonNegative(a) && shape::isNonNegative(b)) return apply(Op::Div, dividend, divisor);
    // Div rounds toward zero, so the remainder is taken off first.
    return apply(Op::Div, apply(Op::Sub, dividend, apply(Op::Mod, dividend, divisor)), divisor);
  }

  Attempt& attempt_;
  bool isScalar_;
  llvm::MapVector<const shape::Sum*, Source> sources_;
  llvm::DenseMap<std::pair<const shape::Sum*, int64_t>, Datum> built_;
  llvm::DenseMap<Value*, Datum> shapes_;
};

/// The tensors whose shapes may be read, in groups from the best to the worst: the operands of the match;
/// what lies above them; results inside the match or the replacement, which reading keeps alive; and the
/// results of the roots, which only a rule that keeps them can read.
std::array<Values, 4> findSources(const Attempt& attempt) {
  std::array<Values, 4> groups;
  auto& [operands, above, inner, roots] = groups;
  for (const Claim& claim : attempt.claims)
    if (claim.role == Claim::Role::Root) roots.insert_range(claim.node->outputs());
  for (const Claim& claim : attempt.claims)
    inner.insert_range(claim.node->outputs());
  for (const Claim& claim : attempt.claims)
    operands.insert_range(claim.node->inputs());
  for (const Binding& binding : attempt.trail)
    operands.insert(binding.variable->value());
  operands.remove_if([&](Value* value) { return !value || inner.contains(value); });
  inner.remove_if([&](Value* value) { return roots.contains(value); });
  for (const Node* draft : attempt.transaction().drafts())
    inner.insert_range(draft->outputs());

  above = operands;
  for (size_t next = 0; next < above.size() && above.size() < maxAncestors; ++next)
    if (above[next] && above[next]->producer()) above.insert_range(above[next]->producer()->inputs());
  for (const Graph* scope = &attempt.graph(); scope; scope = scope->parent())
    above.insert_range(scope->inputs());
  for (Values& group : groups)
    group.remove(nullptr);
  return groups;
}

} // namespace

Datum builtin::computed(Match& match, Datums operands) {
  if (isStatic(match, operands).isTrue()) return tensor(match, {operands[0], ElementType::Int64});
  const bool isScalar = !operands[0].is(Datum::Kind::List);
  shape::DimVector wanted;
  for (const Datum item : isScalar ? operands.first(1) : operands[0].items())
    wanted.push_back(item.dim());
  if (llvm::any_of(wanted, [](Dim dim) { return dim.isUnknown(); })) return Datum::unknown();

  Attempt& attempt = Attempt::of(match);
  DimBuilder builder(attempt, isScalar);
  for (const Values& sources : findSources(attempt)) {
    builder.addSources(sources);
    if (const Datum result = builder.listOf(wanted); !result.isUnknown()) return result;
  }
  attempt.transaction().refuse(graft::concat("no nodes of opset ", attempt.graph().opset(), " can compute ",
                                             toString(wanted), " from the shapes around the match"));
  attempt.noteRefusal();
  return Datum::unknown();
}

} // namespace graft::match
