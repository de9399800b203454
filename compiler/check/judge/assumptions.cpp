#include "compiler/check/judge/assumptions.h"

#include "compiler/check/generate/data.h"
#include "compiler/check/judge/probe.h"
#include "compiler/interpret/machine.h"
#include "compiler/interpret/table.h"
#include "graft/pass_context.h"
#include "graft/shapes.h"
#include "runtime/match/attempt.h"
#include "runtime/match/index.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::check {
namespace {

constexpr unsigned clampsPerFeed = 4;

/// The rule's match in a model, on whose variables the assumptions can be evaluated for any feed.
class Assumptions {
public:
  Assumptions(const Subject& subject, Model& model)
      : subject_(subject), model_(model), probe_(model), transaction_(model, context_), attempt_(model) {
    const match::Index::Entry& entry = subject.alone.index().ranking.front();
    plan::RulePlan plan = interpret::InterpretedTable::from(*entry.table)->planOf(*entry.rule);
    llvm::erase_if(plan.steps, [](const plan::Step& step) { return step.kind == plan::Step::Kind::Commit; });
    // The order in which the driver tries the nodes does not matter: an instance is built around one match.
    for (Node& node : model.graph().reversedNodes()) {
      transaction_.begin(model.graph());
      attempt_.begin(transaction_, entry.table, entry.rule);
      interpret::Machine machine(attempt_, subject.linkage, plan);
      if (!machine.apply(match::firstResultOf(node))) continue;
      for (unsigned variable = 0; variable < subject.rule.variables.size(); ++variable)
        matched_.push_back(machine.registers()[variable]);
      return;
    }
  }

  bool holdOn(const Feed& feed) {
    if (matched_.empty() || !probe_.observe(feed)) return false;
    interpret::Evaluator evaluator(attempt_, subject_.linkage, subject_.rule.variables);
    for (const auto& [index, variable] : llvm::enumerate(subject_.rule.variables))
      if (variable.role == sema::Variable::Role::Matched) evaluator[index] = inThisRun(matched_[index]);
    return llvm::all_of(subject_.rule.assumptions, [&](const sema::Expr* assumption) {
      return evaluator.evaluate(*assumption).isTrue();
    });
  }

private:
  /// With a constant for each value, and a number for each dim.
  Binding inThisRun(Binding datum) {
    if (datum.is(Binding::Kind::List))
      return attempt_.makeList(datum.items().size(),
                               [&](size_t index) { return inThisRun(datum.items()[index]); });
    if (datum.is(Binding::Kind::Symbolic)) return sizeOf(datum.dim());
    const Tensor tensor = probe_.tensorOf(datum.value());
    return tensor ? Binding(&transaction_.constant(tensor)) : datum;
  }

  Binding sizeOf(Dim symbolic) {
    std::vector<Value*> values(model_.graph().inputs().begin(), model_.graph().inputs().end());
    for (const Node& node : model_.graph().nodes())
      llvm::append_range(values, node.outputs());
    for (const Value* value : values)
      if (const Tensor tensor = probe_.tensorOf(value))
        for (const auto [dim, size] : llvm::zip(attempt_.facts(*value).dims, tensor.dims()))
          if (dim == symbolic) return size;
    return Binding::unknown();
  }

  const Subject& subject_;
  Model& model_;
  Probe probe_;
  PassContext context_;
  rewrite::Transaction transaction_;
  match::Attempt attempt_;
  std::vector<Binding> matched_;
};

/// Each input that is free to vary is held between two bounds, or beside one.
Feed clamped(Feed feed, const Instance& instance, std::span<const double> landmarks, Random& random) {
  for (auto [given, input] : llvm::zip_equal(feed, instance.inputs)) {
    const std::optional<std::vector<double>> numbers = given.datum.tensor().toDoubles();
    if (input.fixed || !numbers) continue;
    const double a = random.pickFrom(landmarks);
    const double b = random.chance(0.5) ? random.pickFrom(landmarks) : random.pick({-HUGE_VAL, HUGE_VAL});
    std::vector<Binding> elements;
    for (const double number : *numbers)
      elements.emplace_back(std::isnan(number) ? a : std::clamp(number, std::min(a, b), std::max(a, b)));
    const Tensor::Dims dims = given.datum.tensor().dims();
    if (const Tensor tensor = tensorOf(input.type, Shape(dims.begin(), dims.end()), elements))
      given.datum = tensor;
  }
  return feed;
}

} // namespace

std::vector<Feed> withinAssumptions(const Subject& subject, const Instance& instance,
                                    std::vector<Feed> feeds) {
  if (subject.rule.assumptions.empty()) return feeds;
  Assumptions assumptions(subject, *instance.model);
  Random random(instance.dataSeed);
  std::vector<Feed> kept;
  for (const Feed& feed : feeds) {
    for (unsigned tries = 0; tries <= (subject.landmarks.empty() ? 0 : clampsPerFeed); ++tries) {
      Feed tried = tries == 0 ? feed : clamped(feed, instance, subject.landmarks, random);
      if (!assumptions.holdOn(tried)) continue;
      kept.push_back(std::move(tried));
      break;
    }
  }
  return kept;
}

} // namespace graft::check
