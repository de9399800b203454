// Each step takes one type to one other: it finds the units of the old type (flow.h), keeps some of them for
// one reason after another, and converts the rest. Two narrow floats are bridged by way of float.
#include "optimizer/precision/convert_types.h"

#include "graft/pipeline.h"
#include "optimizer/precision/clamping.h"
#include "optimizer/precision/comparison.h"
#include "optimizer/precision/constants.h"
#include "optimizer/precision/demands.h"
#include "optimizer/precision/fewest_casts.h"
#include "optimizer/precision/interface.h"
#include "optimizer/precision/numerics.h"
#include "optimizer/precision/rewrite.h"
#include "optimizer/precision/summary.h"
#include "optimizer/targets.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSwitch.h>

namespace graft::precision {
namespace {

using enum ElementType;

constexpr ElementType floatTypes[] = {Double, Float, Float16, BFloat16};
constexpr int64_t firstOpsetWithBFloat16 = 13;
constexpr const char* choices = "float16 (or fp16), bfloat16 (or bf16), float (or fp32) and int32";

/// What the options ask for.
struct Goal {
  ElementType typeFor(ElementType type) const {
    if (type == Int64 && narrowsIntegers) return Int32;
    return floats != Undefined && llvm::is_contained(floatTypes, type) ? floats : type;
  }

  ElementType floats = Undefined;
  bool narrowsIntegers = false;
};

Result<Goal> goalOf(const Options& options) {
  Goal goal;
  for (const std::string& name : options.types) {
    const ElementType type = llvm::StringSwitch<ElementType>(name)
                                 .Cases({"float16", "fp16"}, Float16)
                                 .Cases({"bfloat16", "bf16"}, BFloat16)
                                 .Cases({"float", "float32", "fp32"}, Float)
                                 .Case("int32", Int32)
                                 .Default(Undefined);
    if (type == Undefined)
      return failure("", concat("cannot convert to ", quote(name), "; the types are ", choices));
    if (type != Int32 && goal.floats != Undefined && goal.floats != type)
      return failure("", concat("cannot convert to both ", nameOf(goal.floats), " and ", nameOf(type),
                                "; list one float type, with or without int32"));
    if (type == Int32)
      goal.narrowsIntegers = true;
    else
      goal.floats = type;
  }
  if (options.types.empty()) return failure("", concat("no type is given; the types are ", choices));
  if (!options.keepFloat.empty() && bitWidth(goal.floats) != 16)
    return failure("", "nodes can be kept in float only on the way to float16 or bfloat16");
  return goal;
}

class Converter {
public:
  Converter(Model& model, const Options& options, const PassContext& context)
      : model_(model), options_(options), context_(context) {}

  Result<size_t> run(const Goal& goal) {
    GRAFT_TRY(checkOpset(goal));
    if (bitWidth(goal.floats) == 16) clampedInputs_ = clampMaskInputs(model_, goal.floats);
    Interface original = options_.retypeIo ? interfaceOf(model_) : Interface(), wanted = original;
    for (auto& [name, type] : wanted)
      type = goal.typeFor(type);
    GRAFT_ASSIGN(changes_, setInterface(model_, wanted));
    for (const ElementType type : {Double, Float16, BFloat16})
      if (goal.typeFor(type) != type) GRAFT_TRY(convert(type, Float));
    for (const ElementType type : {Float, Int64})
      if (goal.typeFor(type) != type) GRAFT_TRY(convert(type, goal.typeFor(type)));
    if (changes_ == 0) return 0;
    removeIdleCasts(model_);
    recordConversion(model_, std::move(original), goal.floats, goal.narrowsIntegers);
    return changes_;
  }

private:
  Status checkOpset(const Goal& goal) const {
    const int64_t opset = model_.graph().opset();
    if (goal.floats != BFloat16 || opset == 0 || opset >= firstOpsetWithBFloat16) return {};
    return failure("", concat("opset ", opset, " has no bfloat16; it begins at --opset ",
                              firstOpsetWithBFloat16, ", and convolutions take it from --opset 22"));
  }

  Status convert(ElementType from, ElementType to) {
    Flow flow(model_, from, to);
    if (flow.units.empty()) return {};
    if (from == Float) keepNamed(flow, options_.keepFloat);
    keepQuantized(flow);
    applyTarget(flow);
    Findings findings;
    if (from == Int64) GRAFT_TRY(clampSliceBounds(flow));
    if (from == Float || from == Double) {
      GRAFT_ASSIGN(findings, keepWhatNeedsWidth(flow));
    }
    summarize(flow, findings, context_);
    GRAFT_ASSIGN(const size_t changes, convertUnits(flow));
    changes_ += changes;
    return {};
  }

  Result<Findings> keepWhatNeedsWidth(Flow& flow) {
    Findings findings;
    measureConstants(flow);
    GRAFT_ASSIGN(findings.clampedMasks, clampMasks(flow));
    if (flow.from == Float) llvm::append_range(findings.clampedMasks, clampedInputs_);
    changes_ += findings.clampedMasks.size();
    Peaks peaks;
    if (flow.from == Float) {
      GRAFT_ASSIGN(peaks, measure(flow));
      keepPositions(flow);
      keepStatistics(flow, peaks);
    }
    findings.large = keepOutOfRange(flow, peaks);
    minimizeCasts(flow);
    return findings;
  }

  Result<Peaks> measure(const Flow& flow) const {
    std::vector<Feed> feeds = options_.feeds;
    if (!options_.inputs.empty()) {
      GRAFT_ASSIGN(feeds, loadFeeds(options_.inputs, model_));
    }
    if (feeds.empty()) return Peaks();
    std::vector<Value*> values;
    for (const Unit& unit : flow.units)
      for (const Operand& operand : unit.operands)
        if (!operand.constant()) values.push_back(operand.value);
    return measureActivations(model_, values, std::move(feeds));
  }

  Model& model_;
  const Options& options_;
  const PassContext& context_;
  std::vector<std::string> clampedInputs_;
  size_t changes_ = 0;
};

PassInfo passInfo() {
  return {.name = "convert-types", .summary = "Converts tensors to float16, bfloat16, float or int32."};
}

} // namespace

Result<PassPtr> createPass(Options options, PassPtr simplify) {
  GRAFT_ASSIGN(const Goal goal, goalOf(options));
  PassPtr first = makePass(passInfo(), [=](Model& model, PassContext& context) -> Result<size_t> {
    GRAFT_TRY(checkNames(model, options.keepFloat));
    return Converter(model, options, context).run(goal);
  });
  if (!simplify) return first;
  // By now the interface is settled, a node that was named may be gone, and the summary has been given.
  options.retypeIo = false;
  const PassPtr again = makePass(passInfo(), [=](Model& model, PassContext& /*context*/) {
    return Converter(model, options, PassContext()).run(goal);
  });
  return sequence({first, standard::legalize(sequence({std::move(simplify), again}))}, {.name = "dtype"});
}

PassRegistration registration() {
  using enum OptionInfo::Kind;
  return {.info = passInfo(),
          .options = {{"to", List, "", "The types: float16, bfloat16 or float, and int32."},
                      {"keep-float", List, "", "Operators and nodes that stay in float."},
                      {"retype-io", Flag, "", "Converts the model's inputs and outputs too."},
                      {"inputs", Text, "",
                       "An .npz file or a folder of inputs, whose activations decide what fits."}},
          .create = [](const PassOptions& given) {
            return createPass({.types = given.list("to"),
                               .keepFloat = given.list("keep-float"),
                               .retypeIo = given.flag("retype-io"),
                               .inputs = given.text("inputs")});
          }};
}

} // namespace graft::precision
