#include "optimizer/accelerator/resize/resize.h"

#include "graft/passes.h"
#include "graft/pipeline.h"
#include "graft/shape_inference.h"
#include "optimizer/accelerator/resize/overlap.h"
#include "optimizer/accelerator/resize/plan.h"
#include "runtime/quant/encodings.h"
#include "runtime/support/text.h"
#include "runtime/verify/alignment.h"

namespace graft::llm::resize {
namespace {

/// Keeps products of lengths far from overflow.
constexpr int64_t maxLength = int64_t{1} << 24;

PassInfo passInfo() {
  return {.name = "resize",
          .summary = "Gives a decoder another sequence or context length.",
          .scope = {.subgraphs = false, .functions = false}};
}

Status checkOrder(Lengths lengths) {
  if (lengths.seq < lengths.context) return {};
  return failure("", concat("a sequence of ", lengths.seq, " needs a context of at least ", lengths.seq + 1,
                            ", not ", lengths.context));
}

Result<Lengths> targetLengths(const Options& options, Lengths before) {
  Lengths after{options.seq.value_or(before.seq), options.context.value_or(before.context)};
  if (before.past() != 0)
    GRAFT_TRY(checkOrder(after));
  else if (options.context)
    return failure("", "the model has no cache, so it has no context apart from its sequence");
  else
    after.context = after.seq;
  if (after == before)
    return failure("", concat("the model has a sequence of ", after.seq, " and a context of ", after.context,
                              " already"));
  return after;
}

/// A model that takes any length needs only its inputs fixed.
Result<size_t> fixLengths(Model& model, const Options& options, std::span<const SeededValue> seeded) {
  if (!options.seq || !options.context)
    return failure("",
                   "the model's lengths are not fixed, so both the sequence and the context must be given");
  const Lengths lengths{*options.seq, *options.context};
  std::vector<std::string> shapes;
  for (const auto& [value, roles] : seeded) {
    std::vector<std::string> dims;
    for (const auto [role, dim] : llvm::zip(roles, *value->type()->shape))
      dims.push_back(dim.size                ? concat(*dim.size)
                     : role == Role::Seq     ? concat(lengths.seq)
                     : role == Role::Context ? concat(lengths.context)
                     : role == Role::Past    ? concat(lengths.past())
                     : dim.name.empty()      ? "?"
                                             : dim.name);
    if (value->isGraphInput()) shapes.push_back(concat(value->name(), '=', join(dims, ",")));
  }
  GRAFT_TRY(specializeInputs(model, shapes, {}));
  return shapes.size();
}

class Resizer {
public:
  Resizer(Graph& graph, Lengths before, Lengths after) : symbols_(before, after), plan_(graph, symbols_) {}

  Result<size_t> run(std::span<const SeededValue> seeded, const PassContext& context, Findings& findings) {
    GRAFT_TRY(seed(seeded));
    for (Node& node : plan_.graph.nodes())
      relateAxes(plan_, node);
    const Status solved = plan_.solver.solve();
    recordRoles(findings);
    GRAFT_TRY(checkSingleToken(findings));
    GRAFT_TRY(solved);
    GRAFT_TRY(plan_.runSteps());
    GRAFT_TRY(planConstants(plan_, context));

    for (Value* input : plan_.graph.inputs())
      GRAFT_TRY(expect(*input));
    for (const Node& node : plan_.graph.nodes())
      for (Value* output : node.outputs())
        if (output) GRAFT_TRY(expect(*output));
    const size_t edits = plan_.apply();
    redeclare();
    GRAFT_TRY(checkShapes());
    return edits + seeded.size();
  }

private:
  Status seed(std::span<const SeededValue> seeded) {
    for (const Value* input : plan_.graph.inputs()) {
      if (input->constant()) continue;
      if (const Facts& facts = plan_.shapes.facts(*input); facts.isTensor() && !facts.staticShape())
        return failure(concat("input ", quote(input->name())),
                       concat("it is ", facts.str(), "; fix its other dims first, with graft opt --dim"));
      for (const Axis axis : plan_.axes(*input))
        plan_.solver.leaveOpen(axis);
    }
    for (const auto& [value, roles] : seeded)
      for (const auto [role, axis] : llvm::zip(roles, plan_.axes(*value)))
        plan_.solver.seed(axis, symbols_.of(role, plan_.solver.size(axis)));
    return {};
  }

  void recordRoles(Findings& findings) {
    for (const auto values : {plan_.graph.inputs(), plan_.graph.outputs()})
      for (const Value* value : values) {
        const Axes axes = plan_.axes(*value);
        std::vector<Role> roles;
        for (const Axis axis : axes)
          if (const std::optional<Role> role = symbols_.roleOf(plan_.solver.meaning(axis)))
            roles.push_back(*role);
        if (roles.size() == axes.size()) findings.roles.emplace(value->name(), std::move(roles));
      }
    findings.takesPositions = llvm::any_of(plan_.graph.inputs(), [](const Value* input) {
      return !input->isInitializer() && holdsPositions(*input);
    });
  }

  /// An export for one token needs no causal mask, and its position is a number like any other.
  Status checkSingleToken(const Findings& findings) const {
    if (findings.before->seq != 1) return {};
    const bool takesMask = llvm::any_of(plan_.graph.inputs(), [&](const Value* input) {
      const auto found = findings.roles.find(input->name());
      return found != findings.roles.end() && llvm::is_contained(found->second, Role::Seq) &&
             llvm::is_contained(found->second, Role::Context);
    });
    if (findings.takesPositions && (takesMask || !symbols_.growsFromOne())) return {};
    return failure(
        "", concat("the model was made for one token, and takes no ",
                   findings.takesPositions ? "mask with a row for each token" : "positions",
                   ", so what it would do at another size is lost; resize an export with more tokens"));
  }

  /// Notes the sizes that a value should have in the end.
  Status expect(Value& value) {
    if (value.constant() || !plan_.shapes.facts(value).hasRank) return {};
    const auto* encodings = plan_.graph.model().extension<quant::Encodings>();
    const quant::Encoding* encoding = encodings ? encodings->find(value) : nullptr;
    Ints& sizes = expected_[&value];
    for (const auto [position, axis] : llvm::enumerate(plan_.axes(value))) {
      sizes.push_back(plan_.solver.newSize(axis));
      if (!plan_.solver.changes(axis)) continue;
      const std::string place = concat("tensor ", quote(value.name()));
      if (value.isInitializer()) return failure(place, "its default value has the old size");
      if (encoding && position < encoding->grid.size() && encoding->grid[position].count() > 1)
        return failure(place, concat("its encoding has a scale for each part of axis ", position,
                                     ", which changes size"));
    }
    return {};
  }

  void redeclare() {
    for (const auto& [value, sizes] : expected_) {
      if (!value->isLive() || !value->type() || !value->type()->shape) continue;
      Type type = *value->type();
      for (const auto [dim, size] : llvm::zip(*type.shape, sizes))
        if (size != AxisSolver::dynamicSize) dim = {.size = size, .denotation = dim.denotation};
      value->setType(std::move(type));
    }
  }

  /// Shape inference knows nothing of the plan, so its agreement is evidence.
  Status checkShapes() const {
    ShapeStepper stepper(plan_.graph.model());
    for (const Value* input : plan_.graph.inputs())
      if (!input->constant()) stepper.seed(*input, input->type() ? *input->type() : Type());
    for (const Node& node : plan_.graph.nodes()) {
      if (const Status status = stepper.step(node); !status)
        return failure(node.place(), "it could not run at the new size: " + status.error().message);
      for (Value* output : node.outputs()) {
        const auto* const expected = expected_.find(output);
        if (expected == expected_.end()) continue;
        const Facts& facts = *stepper.facts(*output);
        const auto fits = [](int64_t size, Dim dim) {
          return size == AxisSolver::dynamicSize || dim == size;
        };
        if (!std::ranges::equal(expected->second, facts.dims, fits))
          return failure(node.place(),
                         concat("an axis cannot be followed through it: it would give ", facts.str(),
                                " where [", join(expected->second, ","), "] is expected"));
      }
    }
    return {};
  }

  Symbols symbols_;
  ResizePlan plan_;
  llvm::MapVector<Value*, Ints> expected_;
};

/// Gives another model the input types that `model` has now, which an earlier step may have fixed.
std::function<Status(Model&)> declaringInputsOf(const Model& model) {
  std::map<std::string, Type, std::less<>> types;
  for (const Value* input : model.graph().inputs())
    if (input->type()) types.emplace(input->name(), *input->type());
  return [types = std::move(types)](Model& other) {
    for (Value* input : other.graph().inputs())
      if (const auto found = types.find(input->name()); found != types.end()) input->setType(found->second);
    return Status();
  };
}

Result<size_t> resize(Model& model, const Options& options, const PassContext& context) {
  GRAFT_TRY(options.check());
  GRAFT_TRY(inlineFunctions(model, {.bestEffort = true}));
  GRAFT_ASSIGN(std::vector<SeededValue> seeded, applySeeds(model.graph(), options.seeds));
  GRAFT_ASSIGN(const std::optional<Lengths> before, readLengths(seeded));
  if (!before) return fixLengths(model, options, seeded);
  Findings findings{.before = before};
  verification::Alignment alignment{.adaptOriginal = declaringInputsOf(model)};
  GRAFT_ASSIGN(findings.after, targetLengths(options, *before));
  GRAFT_ASSIGN(const size_t changes,
               Resizer(model.graph(), *before, findings.after).run(seeded, context, findings));
  alignment.restrictBoth = [findings](Model& either) { return restrictToOverlap(either, findings); };
  verification::recordAlignment(model, std::move(alignment));
  return changes;
}

} // namespace

Status Options::check() const {
  if (!seq && !context) return failure("", "give a sequence length, a context length or both");
  for (const std::optional<int64_t>& length : {seq, context})
    if (length && (*length < 1 || *length > maxLength))
      return failure("", concat("a length is between 1 and ", maxLength, ", not ", *length));
  return seq && context ? checkOrder({*seq, *context}) : Status();
}

PassPtr createPass(Options options) {
  return functional(makePass(passInfo(), [options = std::move(options)](Model& model, PassContext& context) {
    return resize(model, options, context);
  }));
}

PassRegistration registration() {
  using enum OptionInfo::Kind;
  const auto create = [](const PassOptions& given) -> Result<PassPtr> {
    Options options;
    if (given.isGiven("seq")) options.seq = given.integer("seq");
    if (given.isGiven("context")) options.context = given.integer("context");
    // In a list of passes, `=` and `,` part the options.
    for (std::string text : given.list("axes")) {
      const size_t colon = text.rfind(':');
      if (colon != std::string::npos) {
        text[colon] = '=';
        std::replace(text.begin() + static_cast<ptrdiff_t>(colon), text.end(), '/', ',');
      }
      GRAFT_ASSIGN(options.seeds.emplace_back(), parseSeed(text));
    }
    return createPass(std::move(options));
  };
  return {.info = passInfo(),
          .options = {{"seq", Count, "", "The tokens in one call."},
                      {"context", Count, "", "The tokens in the cache and the call together."},
                      {"axes", List, "", "More seeds, each like `tokens:batch/seq`."}},
          .create = create};
}

} // namespace graft::llm::resize
