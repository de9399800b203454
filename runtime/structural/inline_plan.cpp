#include "runtime/structural/inline_plan.h"

#include "runtime/io/limits.h"
#include "runtime/pass/call_graph.h"
#include "runtime/support/text.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace graft::passes {
namespace {

/// The result must be one that can be read again.
constexpr uint64_t maxNesting = io::maxNesting;

/// An upper bound on what a graph becomes once its calls are inlined. The calls count too, as they cost time.
struct Extent {
  uint64_t nodes = 0;
  /// References that each stand for a copy of a graph that the caller gives.
  uint64_t graphReferences = 0;
  uint64_t nesting = 0;

  void add(const Extent& other, uint64_t copies = 1) {
    nodes = llvm::SaturatingMultiplyAdd(other.nodes, copies, nodes);
    graphReferences = llvm::SaturatingMultiplyAdd(other.graphReferences, copies, graphReferences);
    nesting = std::max(nesting, other.nesting);
  }
};

/// Below this, a model may grow by any factor. Real ones grow by about their number of layers.
constexpr uint64_t smallModel = 200'000, maxGrowth = 1000;

/// A node with long lists counts as several, since each copy has its own.
uint64_t weightOf(const Node& node) {
  uint64_t bytes = 32 * (node.inputs().size() + node.outputs().size());
  const auto add = [&]<class T>(const T& payload) {
    if constexpr (requires { payload.size(); }) bytes += std::span(payload).size_bytes();
  };
  for (const Attribute& attribute : node.attributes())
    std::visit(add, attribute.payload);
  return 1 + bytes / 1024;
}

class Planner {
public:
  Planner(const Model& model, const InlineOptions& options) : model_(model), options_(options) {}

  Result<InlinePlan> run() {
    calls_.addCallsIn(model_.graph());
    llvm::DenseSet<const Function*> selected;
    for (Function* function : model_.functions()) {
      if (!options_.filter || options_.filter(*function)) {
        selected.insert(function);
      } else {
        plan_.kept.push_back(function);
        calls_.add(*function);
      }
    }
    GRAFT_TRY(calls_.acyclic());

    for (const OpsetImport& opset : model_.opsets())
      plan_.versions.try_emplace(opset.domain, opset.version);
    for (Function* function : calls_.calleesFirst())
      if (selected.contains(function) || callsInlined(*function))
        GRAFT_TRY(admit(*function, selected.contains(function)));
    GRAFT_TRY(checkGrowth());
    return std::move(plan_);
  }

private:
  bool callsInlined(const Function& function) const {
    bool found = false;
    walkFunction(function, [&](Node& node) { found |= plan_.inlined.contains(node.callee()); });
    return found;
  }

  Status admit(Function& function, bool isSelected) {
    if (Status agrees = checkOpsets(function); !agrees) {
      if (!options_.bestEffort) return agrees;
      if (options_.onCallsLeft) options_.onCallsLeft(agrees.error());
      return {};
    }
    for (const OpsetImport& opset : function.opsets())
      plan_.versions.try_emplace(opset.domain, opset.version);
    if (isSelected) {
      extents_[&function] = extentOf(function);
      plan_.inlined.insert(&function);
    } else {
      plan_.hosts.push_back(&function);
    }
    return {};
  }

  /// Versions may differ as long as no operator that the function uses does.
  Status checkOpsets(const Function& function) const {
    Status conflict;
    walkFunction(function, [&](Node& node) {
      const OperatorName& name = node.operatorName();
      const int64_t own = node.graph().opset(name.domain);
      const int64_t common = plan_.versions.lookup(name.domain);
      if (!conflict || common == 0 || own == common || node.callee()) return;
      if (node.schema() && node.schema() == findSchema(name.domain, name.type, common)) return;
      conflict = failure(function.body().place(), concat("its ", printable(name.str()), " is of opset ", own,
                                                         ", but the model has opset ", common, " (called as ",
                                                         calls_.chainTo(function), ")"));
    });
    return conflict;
  }

  Extent extentOf(std::span<const Attribute> attributes) const {
    Extent extent;
    for (const Attribute& attribute : attributes) {
      const AttributeKind kind = attribute.kind();
      if (attribute.isReference() &&
          (kind == AttributeKind::Graph || kind == AttributeKind::Graphs || kind == AttributeKind::Undefined))
        extent.add({.graphReferences = 1});
      for (const Graph* graph : attribute.graphs()) {
        Extent inner = extentOf(*graph);
        ++inner.nesting;
        extent.add(inner);
      }
    }
    return extent;
  }

  Extent extentOf(const Graph& graph) const {
    Extent extent;
    for (const Node& node : graph.nodes()) {
      const Extent arguments = extentOf(node.attributes());
      const Extent callee = extents_.lookup(node.callee());
      extent.add({.nodes = weightOf(node)});
      extent.add(arguments, llvm::SaturatingAdd(callee.graphReferences, uint64_t{1}));
      extent.add({.nodes = callee.nodes, .nesting = llvm::SaturatingAdd(callee.nesting, arguments.nesting)});
    }
    return extent;
  }

  Extent extentOf(const Function& function) const {
    Extent extent = extentOf(function.body());
    const Extent defaults = extentOf(function.parameters);
    extent.add({.nodes = defaults.nodes, .nesting = llvm::SaturatingAdd(extent.nesting, defaults.nesting)},
               extent.graphReferences);
    return extent;
  }

  Status checkGrowth() const {
    if (plan_.inlined.empty()) return {};
    Extent total = extentOf(model_.graph());
    for (const Function* host : plan_.hosts)
      total.add(extentOf(host->body()));
    // Whoever raises the limit means it.
    const uint64_t limit =
        options_.maxNodes > InlineOptions().maxNodes
            ? options_.maxNodes
            : std::min(options_.maxNodes, std::max(smallModel, maxGrowth * model_.nodeIdLimit()));
    if (total.nodes > limit)
      return failure(
          "", concat("inlining would give more than ", counted(limit, "node"), ", which is the limit"));
    if (total.nesting > maxNesting)
      return failure(
          "", concat("inlining would nest subgraphs more than ", maxNesting, " deep, which is the limit"));
    return {};
  }

  const Model& model_;
  const InlineOptions& options_;
  CallGraph calls_;
  InlinePlan plan_;
  llvm::DenseMap<const Function*, Extent> extents_;
};

} // namespace

Result<InlinePlan> planInlining(const Model& model, const InlineOptions& options) {
  return Planner(model, options).run();
}

} // namespace graft::passes
