#include "runtime/target/refusal.h"

#include "graft/shapes.h"
#include "graft/traversal.h"
#include "runtime/support/text.h"
#include "runtime/target/values.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include <map>

namespace graft::target {
namespace {

using Kind = Violation::Kind;

constexpr size_t maxNamesShown = 5;

std::string causeOf(const Node& node, const Violation& violation, const Target& target) {
  const std::string op = node.operatorName().str();
  switch (violation.kind) {
  case Kind::Excluded: return op + " is left out by --without";
  case Kind::NotAllowed: return op + (violation.line ? " is not allowed in this form" : " is not allowed");
  case Kind::Forbidden: return op + " is forbidden";
  case Kind::Obstacle: return concat(op, ": ", target.obstacle(node));
  default: return "a value does not meet a requirement";
  }
}

std::string listOf(std::span<Node* const> nodes, size_t limit) {
  const size_t shown = std::min(nodes.size(), limit);
  return concat(join(nodes.first(shown), ", ", [](const Node* node) { return node->place(); }),
                shown < nodes.size() ? concat(" and ", nodes.size() - shown, " more") : "");
}

/// The flags that would fix the sizes of the model's inputs.
std::string flagsForOpenSizes(const Model& model, Shapes& shapes) {
  std::vector<std::string> flags;
  const auto add = [&](std::string flag) {
    if (!llvm::is_contained(flags, flag)) flags.push_back(std::move(flag));
  };
  for (const Value* input : model.graph().inputs()) {
    const Facts& facts = shapes.facts(*input);
    if (!facts.isTensor() || facts.staticShape()) continue;
    const auto isNamed = [](const DeclaredDim& dim) { return dim.size || !dim.name.empty(); };
    if (!input->type() || !input->type()->shape || !llvm::all_of(*input->type()->shape, isNamed)) {
      add(concat("--input-shape ", printable(input->name()), "=DIMS"));
      continue;
    }
    for (const DeclaredDim& dim : *input->type()->shape)
      if (!dim.size) add(concat("--dim ", printable(dim.name), "=1"));
  }
  return join(flags, " ");
}

class Advisor {
public:
  Advisor(Model& model, Enforcement& enforcement, const Settings& settings)
      : model_(model), shapes_(Shapes::of(model)), enforcement_(enforcement), settings_(settings) {}

  /// What would help the first node of a group.
  std::string adviceFor(Node& node, const Violation& violation) {
    if (violation.value && violation.value->isGraphInput() && isStatic(violation.value))
      return "it is an input of the graph, whose type no lowering changes";
    if (enforcement_.search().find(node))
      return "it has a lowering, which --skip, --max-rewrites, --keep-qdq or an encoding keeps from it";
    if (lowersWithFastMath(node)) return "--fast-math would lower it, by an approximation";
    if (llvm::all_of(node.inputs(), [](const Value* input) { return !input || input->constant(); }) &&
        !node.hasSubgraphs() && !node.is(Op::DequantizeLinear))
      return "its operands are constants: --max-fold-growth unlimited or --fold-with-ort may fold it";
    if (llvm::any_of(node.inputs(), isOverridable))
      return "a weight is listed as an input, so it is no constant: --passes "
             "remove-initializers-from-inputs,default";
    const bool hasLowerings = enforcement_.search().hasLowerings(node.op());
    if (!hasLowerings && !violation.line)
      return concat("there is no lowering of ", node.operatorName().str(),
                    "; write one in a `ruleset (lowering)`");
    const auto isFixed = [&](const Value* value) { return isStatic(value); };
    if (!llvm::all_of(node.inputs(), isFixed) || !llvm::all_of(node.outputs(), isFixed))
      if (const std::string flags = flagsForOpenSizes(model_, shapes_); !flags.empty())
        return "fixing the sizes of the inputs may help, as with " + flags;
    return hasLowerings ? concat("no lowering of ", node.operatorName().str(),
                                 " leads from there to legal nodes; --explain RULE says why one does not")
                        : "";
  }

private:
  static bool isOverridable(const Value* value) {
    return value && value->initializer() && !value->constant();
  }
  bool isStatic(const Value* value) { return !value || shapes_.facts(*value).staticShape(); }

  bool lowersWithFastMath(Node& node) {
    if (settings_.fastMath) return false;
    PassContext context(settings_);
    context.settings.fastMath = true;
    return Search(enforcement_.judge(), enforcement_.goal().lowerings(), model_, context).find(node) !=
           nullptr;
  }

  Model& model_;
  Shapes& shapes_;
  Enforcement& enforcement_;
  const Settings& settings_;
};

/// Of a value that illegalValues() gives.
std::string faultOf(const Value& value) {
  if (value.constant()) return concat("the constant ", quote(value.name()), " does not meet a requirement");
  if (!value.isUsed())
    return concat("the unread input ", quote(value.name()), " does not meet a requirement");
  return concat("the initializer ", quote(value.name()),
                " is also an input; --passes remove-initializers-from-inputs,default makes it a constant");
}

} // namespace

std::vector<Group> groupIllegalNodes(const Model& model, Judge& judge) {
  std::vector<Group> groups;
  std::map<std::pair<std::string, const match::Rule*>, size_t> positions;
  walk(model, [&](Node& node) {
    const Violation violation = judge.violationOf(node);
    if (!violation) return;
    std::string cause = causeOf(node, violation, judge.target());
    const auto [position, isNew] =
        positions.try_emplace({cause, violation.line ? &violation.line.rule() : nullptr}, groups.size());
    if (isNew) groups.push_back({violation, std::move(cause)});
    groups[position->second].nodes.push_back(&node);
  });
  return groups;
}

std::optional<Diagnostic> describeIllegalNodes(Model& model, Enforcement& enforcement,
                                               const Settings& settings, bool listsAll) {
  Judge& judge = enforcement.judge();
  const std::vector<Group> groups = groupIllegalNodes(model, judge);
  const std::vector<std::pair<Value*, Line>> values = illegalValues(model, judge);
  if (groups.empty() && values.empty()) return std::nullopt;

  Advisor advisor(model, enforcement, settings);
  Diagnostic error;
  size_t count = 0;
  for (const auto& [violation, cause, nodes] : groups) {
    count += nodes.size();
    const size_t limit = listsAll ? SIZE_MAX : maxNamesShown;
    error.notes.push_back({Severity::Note, "", concat(cause, ": ", listOf(nodes, limit))});
    if (violation.line) {
      Diagnostic& note = error.notes.emplace_back(judge.explain(*nodes.front(), violation));
      if (violation.value)
        note.message = concat(quote(violation.value->name()), " is ",
                              Shapes::of(model).facts(*violation.value).toType().str(), ": ", note.message);
    }
    if (std::string advice = advisor.adviceFor(*nodes.front(), violation); !advice.empty())
      error.notes.push_back({Severity::Note, "", std::move(advice)});
  }
  for (const auto& [value, line] : llvm::ArrayRef(values).take_front(listsAll ? SIZE_MAX : maxNamesShown)) {
    error.notes.push_back({Severity::Note, "", faultOf(*value)});
    error.notes.push_back(judge.explain(line, value));
  }
  error.message = concat("target ", quote(judge.target().name), " does not take ",
                         count > 0 ? counted(count, "node") : counted(values.size(), "value"));
  return error;
}

} // namespace graft::target
