#include "optimizer/driver/multiply_adds.h"

#include "graft/clone.h"
#include "graft/passes.h"
#include "runtime/ops/multiply_adds.h"
#include "runtime/shape/tracker.h"
#include "runtime/support/text.h"

#include <llvm/ADT/MapVector.h>

namespace graft::driver {
namespace {

using shape::Atom;

class Counter {
public:
  Counter(const Model& model, shape::Solver& solver) : model_(model), solver_(solver) {
    for (const Value* input : model.graph().inputs())
      for (const auto [axis, dim] : llvm::enumerate(solver.require(*input).dims))
        if (const Atom* symbol = shape::symbolOf(dim); symbol && !symbol->isResolved)
          unnamed_[symbol] = pool_.symbol(concat(input->name(), ".shape[", axis, ']'));
  }

  MultiplyAdds run() {
    const Dim total = count(model_.graph());
    return {total.str(), total.asStatic(), uncountedNodes_};
  }

private:
  Dim count(const Graph& graph) {
    // The layers of a model repeat a few sizes.
    llvm::MapVector<std::pair<const shape::Sum*, int64_t>, int64_t> repeats;
    for (const Node& node : graph.nodes())
      if (const Dim own = node.hasSubgraphs() && node.schema() ? countBodies(node) : countOperator(node);
          own != 0)
        ++repeats[{own.sum(), own.offset()}];
    Dim total = 0;
    for (const auto& [own, times] : repeats) {
      const Dim sum = total + Dim(own.first, own.second) * times;
      if (sum.isUnknown())
        uncountedNodes_ += times;
      else
        total = sum;
    }
    return total;
  }

  Dim countOperator(const Node& node) {
    const Dim own =
        ops::multiplyAddsOf(node, [&](const Value& value) -> const Facts& { return solver_.require(value); });
    if (own.isStatic()) return own;
    const auto [entry, isNew] = translated_.try_emplace({own.sum(), own.offset()});
    if (isNew) entry->second = overInputs(own);
    return entry->second;
  }

  Dim countBodies(const Node& node) {
    const auto factsOf = [&](size_t position) -> const Facts& {
      return node.input(position) ? solver_.require(*node.input(position)) : shape::FactStore::omitted;
    };
    const shape::NodeFacts operands(node, factsOf);
    if (!node.is(Op::If)) {
      const Dim once = count(*node.subgraphs().front());
      return once == 0 ? once : once * overInputs(iterationsOf(operands));
    }
    const auto branch = [&](std::string_view name) { return count(**node.attribute(name)->get<Graph*>()); };
    const Dim condition = operands.scalar(0);
    if (condition.isStatic()) return branch(condition == 0 ? "else_branch" : "then_branch");
    return maxOf(branch("then_branch"), branch("else_branch"));
  }

  static Dim iterationsOf(const shape::NodeFacts& operands) {
    if (operands.op() == Op::Loop) {
      // Exporters give a `while` the largest integer for its limit.
      const Dim limit = operands.scalar(0);
      return limit.lowerBound() >= INT32_MAX ? Dim::unknown() : maxOf(limit, 0);
    }
    if (operands.op() != Op::Scan || operands.version() < 9) return Dim::unknown();
    const std::span<const int64_t> axes = operands.integers("scan_input_axes");
    return operands.dim(operands.inputCount() - 1, axes.empty() ? 0 : axes.back());
  }

  /// The same size in `pool_`, without the cases for empty tensors. Unknown if it depends on data.
  Dim overInputs(Dim size) {
    if (size.isStatic()) return size;
    return shape::substitute(size, [&](const Atom& atom) -> std::optional<Dim> {
      if (atom.kind == Atom::Kind::Symbol)
        return atom.isResolved ? pool_.symbol(atom.name) : unnamed_.lookup_or(&atom, Dim::unknown());
      if (atom.kind == Atom::Kind::IfZero) return overInputs(atom.operands[0]);
      if (atom.kind != Atom::Kind::Broadcast) return std::nullopt;
      Dim largest = 0;
      for (const Dim operand : atom.operands)
        largest = maxOf(largest, overInputs(operand));
      return largest;
    });
  }

  const Model& model_;
  shape::Solver& solver_;
  shape::DimPool pool_;
  llvm::DenseMap<const Atom*, Dim> unnamed_;
  /// overInputs() of each count so far, since layers repeat.
  llvm::DenseMap<std::pair<const shape::Sum*, int64_t>, Dim> translated_;
  size_t uncountedNodes_ = 0;
};

MultiplyAdds countWithNewFacts(const Model& model) {
  shape::Solver solver(model);
  return Counter(model, solver).run();
}

} // namespace

MultiplyAdds countMultiplyAdds(const Model& model, bool sharesFacts) {
  // A function's body has other sizes in each call.
  if (!model.functions().empty())
    if (const auto flat = clone(model); flat && inlineFunctions(**flat, {.bestEffort = true}))
      return countWithNewFacts(**flat);
  Shapes* shapes = sharesFacts ? model.extension<Shapes>() : nullptr;
  return shapes ? Counter(model, shapes->tracker().solver()).run() : countWithNewFacts(model);
}

} // namespace graft::driver
