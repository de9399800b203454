#include "optimizer/precision/demands.h"

#include "graft/traversal.h"
#include "optimizer/precision/constants.h"
#include "runtime/support/text.h"
#include "runtime/target/enforcement.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>

#include <set>

namespace graft::precision {
namespace {

llvm::SmallVector<std::string> namesOf(const Node& node) {
  llvm::SmallVector<std::string> names{node.operatorName().str(), std::string(node.operatorName().type)};
  if (!node.name().empty()) names.emplace_back(node.name());
  for (const Value* result : node.outputs())
    if (result) names.emplace_back(result->name());
  return names;
}

Status unknownName(const Model& model, const std::string& name, const llvm::StringSet<>& known) {
  std::vector<std::string_view> candidates(known.keys().begin(), known.keys().end());
  llvm::sort(candidates);
  std::set<std::string> operators;
  std::vector<std::string> examples;
  walk(model, [&](const Node& node) {
    if (node.is(Op::Constant)) return;
    operators.insert(node.operatorName().str());
    if (examples.size() < 3 && node.output())
      examples.push_back(quote(node.name().empty() ? node.output()->name() : node.name()));
  });
  return failure("", concat("there is no operator or node ", quote(name), " to keep in float",
                            didYouMean(name, candidates)))
      .withNote("", concat("the model's operators are now ", join(operators)))
      .withNote("", concat("a node goes by its name or by that of a result, such as ", join(examples)));
}

bool isBetweenQuantizers(const Unit& unit) {
  const auto isDequantized = [](const Operand& operand) {
    return operand.value->producer() && operand.value->producer()->is(Op::DequantizeLinear);
  };
  const auto isQuantized = [](const Value* result) {
    for (const Use& use : result->uses())
      if (use.user() && use.user()->is(Op::QuantizeLinear)) return true;
    return false;
  };
  return llvm::any_of(unit.operands, isDequantized) && llvm::any_of(unit.results, isQuantized);
}

/// Drafts of nodes as they would be in the new type.
class Drafter {
public:
  explicit Drafter(ElementType to) : to_(to) {}

  const Node& draftOf(const Unit& unit) {
    const Node& node = *unit.node;
    std::vector<Value*> inputs(node.inputs().begin(), node.inputs().end());
    std::vector<Attribute> attributes(node.attributes().begin(), node.attributes().end());
    const auto setAttribute = [&](Attribute attribute) {
      std::erase_if(attributes, [&](const Attribute& each) { return each.name == attribute.name; });
      attributes.push_back(std::move(attribute));
    };
    for (const Operand& operand : unit.operands) {
      Value& standIn = standInFor(*operand.value);
      if (operand.index != Operand::fill)
        inputs[operand.index] = &standIn;
      else if (standIn.constant())
        setAttribute({"value", *standIn.constant()});
    }
    if (node.is(Op::Cast)) setAttribute({"to", static_cast<int64_t>(to_)});
    return node.graph().createNode(node.operatorName(), inputs, std::move(attributes), node.outputs().size());
  }

private:
  Value& standInFor(Value& value) {
    Value*& standIn = standIns_[&value];
    if (standIn) return *standIn;
    Graph& graph = value.graph();
    if (value.constant())
      if (const Result<Tensor> tensor = converted(*value.constant(), to_))
        return *(standIn = &graph.constant(*tensor));
    Value* const operand = &value;
    return *(standIn =
                 graph.createNode(Op::Cast, {&operand, 1}, {{"to", static_cast<int64_t>(to_)}}).output());
  }

  ElementType to_;
  llvm::DenseMap<const Value*, Value*> standIns_;
};

} // namespace

Status checkNames(const Model& model, std::span<const std::string> names) {
  if (names.empty()) return {};
  llvm::StringSet<> known;
  walk(model, [&](const Node& node) { known.insert_range(namesOf(node)); });
  for (const std::string& name : names)
    if (!known.contains(name) && opNamed(name) == Op::Unknown) return unknownName(model, name, known);
  return {};
}

void keepNamed(Flow& flow, std::span<const std::string> names) {
  if (names.empty()) return;
  llvm::StringSet<> wanted;
  wanted.insert_range(names);
  llvm::DenseSet<const Node*> named;
  std::vector<const Node*> pending;
  const auto add = [&](const Node& node) {
    if (named.insert(&node).second) pending.push_back(&node);
  };
  walk(flow.model, [&](const Node& node) {
    if (llvm::any_of(namesOf(node), [&](const std::string& name) { return wanted.contains(name); }))
      add(node);
  });
  while (!pending.empty()) {
    const Node& node = *pending.back();
    pending.pop_back();
    std::vector<Graph*> bodies = node.subgraphs();
    if (const Function* callee = node.callee()) bodies.push_back(&callee->body());
    for (const Graph* body : bodies)
      for (const Node& inner : body->nodes())
        add(inner);
  }
  for (Unit& unit : flow.units)
    if (named.contains(unit.node)) unit.keep(Reason::Named);
}

void keepQuantized(Flow& flow) {
  const auto isPinned = [&](const Value* value) { return !flow.model.allowsAbsorbing(*value); };
  for (Unit& unit : flow.units)
    if (isBetweenQuantizers(unit) || llvm::any_of(unit.results, isPinned) ||
        llvm::any_of(unit.operands, [&](const Operand& operand) { return isPinned(operand.value); }))
      unit.keep(Reason::Quantized);
}

void applyTarget(Flow& flow) {
  const auto* enforcement = flow.model.extension<target::Enforcement>();
  if (!enforcement) return;
  target::Judge& judge = enforcement->judge();
  const auto isAvoided = [&](const Node& node) {
    const target::Line line = judge.avoidanceOf(node);
    // The default target is ONNX Runtime on a CPU, which is not where a model in bfloat16 is going to run.
    return line && !(flow.to == ElementType::BFloat16 && line.table->name == "default");
  };
  Drafter drafter(flow.to);
  for (Unit& unit : flow.units) {
    if (!unit.converts() || !unit.hasChoice() || unit.kind == Unit::Kind::Port) continue;
    if (!enforcement->isRestrictive() && judge.target().linesAt(unit.node->op()).empty()) continue;
    const Node& draft = drafter.draftOf(unit);
    const bool isLegal = !judge.violationOf(*unit.node), willBeLegal = !judge.violationOf(draft);
    unit.isForced = !isLegal && willBeLegal;
    if (isLegal && (!willBeLegal || (isAvoided(draft) && !isAvoided(*unit.node)))) unit.keep(Reason::Target);
  }
}

} // namespace graft::precision
