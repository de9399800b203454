// Replaces calls by copies of their functions' bodies, from the outside in: a copy's own calls are met next,
// with their attributes already known. A call stays if no copy could say what it says.
#include "graft/builder.h"
#include "graft/clone.h"
#include "graft/edit.h"
#include "graft/traversal.h"
#include "runtime/ir/identity.h"
#include "runtime/pass/call_graph.h"
#include "runtime/structural/inline_plan.h"
#include "runtime/structural/name_pool.h"

#include <llvm/ADT/MapVector.h>

#include <algorithm>

namespace graft {
namespace passes {
namespace {

const Attribute* defaultOf(const Function& function, std::string_view name) {
  const auto found = std::ranges::find(function.parameters, name, &Attribute::name);
  return found == function.parameters.end() || found->get<std::monostate>() ? nullptr : &*found;
}

bool mayBeOmitted(const Use& use, const Node& call) {
  if (use.isGraphOutput()) {
    const Value* result = call.output(use.index());
    return !use.graph().parent() && !(result && result->isUsed());
  }
  const OpSchema* schema = use.user()->schema();
  const OperandSchema* operand = schema ? schema->inputAt(use.index()) : nullptr;
  return !operand || operand->arity == OperandSchema::Arity::Optional;
}

/// Why the body of `callee` cannot stand in for `call`, or "" if it can.
std::string obstacleTo(const Node& call, const Function& callee) {
  const Graph& body = callee.body();
  if (call.inputs().size() > body.inputs().size() || call.outputs().size() > body.outputs().size())
    return "it has more inputs or outputs than its function";
  for (size_t i = 0; i < body.inputs().size(); ++i)
    if (!call.input(i))
      for (const Use& use : body.inputs()[i]->uses())
        if (!mayBeOmitted(use, call))
          return concat("it omits the input ", quote(body.inputs()[i]->name()), ", which is needed");
  for (const Value* result : call.outputs()) {
    if (!result || !result->isGraphOutput() || identityAccepts(*result)) continue;
    const Value* source = body.outputs()[result->outputIndex()];
    if (source->isGraphInput() || std::ranges::count(body.outputs(), source) > 1)
      return concat(quote(result->name()), " would need an Identity, which does not take its type");
  }
  // Where the reference finds nothing, the callee's default applies; in a copy it would be the operator's.
  for (const Attribute& attribute : call.attributes())
    if (const auto* reference = attribute.get<AttributeReference>();
        reference && defaultOf(callee, attribute.name))
      if (const Function* host = call.graph().function(); !host || !defaultOf(*host, reference->parameter))
        return concat("whether ", quote(attribute.name), " takes its default is not known here");
  return "";
}

/// Where its own graph lists `value` as an output, or null.
const Use* listingOf(const Value& value) {
  if (value.isGraphOutput())
    for (const Use& use : value.uses())
      if (use.isGraphOutput() && &use.graph() == &value.graph()) return &use;
  return nullptr;
}

class Inliner {
public:
  Inliner(Model& model, const InlinePlan& plan, const InlineOptions& options)
      : model_(model), plan_(plan), options_(options), firstNewNode_(model.nodeIdLimit()) {}

  Result<std::vector<InlinedFunction>> run() {
    if (!plan_.inlined.empty()) {
      walk(model_, [&](Node& node) {
        if (!node.name().empty()) nodeNames_.claim(node.name());
      });
      GRAFT_TRY(expandIn(model_.graph()));
    }
    for (Function* host : plan_.hosts) {
      adoptCommonVersions(*host);
      GRAFT_TRY(expandIn(host->body()));
    }
    std::vector<InlinedFunction> counts;
    for (const auto& [function, calls] : callCounts_)
      counts.push_back({function->name().str(), calls});
    removeUncalledFunctions();
    return counts;
  }

private:
  void adoptCommonVersions(Function& host) const {
    std::vector<OpsetImport> opsets(host.opsets().begin(), host.opsets().end());
    for (OpsetImport& opset : opsets)
      opset.version = plan_.versions.lookup(opset.domain);
    if (!std::ranges::equal(opsets, host.opsets())) host.setOpsets(std::move(opsets));
  }

  Status expandIn(Graph& graph) {
    for (Node* node = graph.firstNode(); node;) {
      if (const Function* callee = node->callee();
          plan_.inlined.contains(callee) && canExpand(*node, *callee)) {
        Node* previous = node->previous();
        GRAFT_TRY(expand(*node, *callee));
        node = previous ? previous->next() : graph.firstNode();
        continue;
      }
      if (node->hasSubgraphs())
        for (Graph* subgraph : node->subgraphs())
          GRAFT_TRY(expandIn(*subgraph));
      node = node->next();
    }
    return {};
  }

  bool canExpand(const Node& call, const Function& callee) const {
    std::string obstacle = obstacleTo(call, callee);
    if (obstacle.empty()) return true;
    if (options_.onCallsLeft) options_.onCallsLeft({.place = call.place(), .message = std::move(obstacle)});
    return false;
  }

  Status expand(Node& call, const Function& callee) {
    Graph& graph = call.graph();
    const Graph& body = callee.body();
    for (const OpsetImport& opset : callee.opsets())
      graph.importOpset(opset.domain, plan_.versions.lookup(opset.domain));
    // Only a call that the model came with lends its name, so names do not grow with the depth of calls.
    if (call.id() < firstNewNode_) prefix_ = call.name().empty() ? "" : concat(call.name(), '/');

    const size_t firstNewValue = model_.valueIdLimit();
    Cloner cloner(optionsFor(call, callee));
    for (size_t i = 0; i < body.inputs().size(); ++i)
      cloner.map(*body.inputs()[i], call.input(i));
    GRAFT_TRY(cloner.cloneBody(body, graph, &call));
    for (Value* result : call.outputs())
      if (result && result->isUsed())
        forward(*result, *cloner.counterpart(*body.outputs()[result->outputIndex()]), firstNewValue);
    graph.erase(call);
    ++callCounts_[&callee];
    return {};
  }

  CloneOptions optionsFor(const Node& call, const Function& callee) {
    // Graphs that the call gives as attributes read the caller's values. A function's declared types need not
    // hold for each of its calls.
    CloneOptions options{.allowOuterValues = true, .namePrefix = prefix_, .keepTypes = false};
    options.renameNode = [this](std::string_view name) {
      return nodeNames_.claimLike(concat(prefix_, name));
    };
    options.resolveReference = [&call, &callee](const AttributeReference& reference) {
      const Attribute* given = call.attribute(reference.parameter);
      return given ? given : defaultOf(callee, reference.parameter);
    };
    return options;
  }

  /// Moves the uses of a call's `result` to `copy`, which takes over its name and type if it is new.
  void forward(Value& result, Value& copy, size_t firstNewValue) {
    Value& replacement = model_.allowsReplacing(result, copy)
                             ? copy
                             : *Builder::before(*result.producer()).value(Op::Identity, {&copy});
    const bool isNew = replacement.id() >= firstNewValue && !replacement.isGraphOutput();
    const Use* listing = listingOf(result);
    // Only fresh names lie between the copy and the call, so replaceAllUses() need not search for a clash.
    const std::string_view name = result.name();
    result.setName(model_.uniqueName(name));
    replaceAllUses(result, replacement);
    if (listing) {
      listing->value()->setName(name);
    } else if (isNew) {
      replacement.setName(name);
      if (result.type()) replacement.setType(*result.type());
    }
  }

  void removeUncalledFunctions() {
    CallGraph calls;
    calls.addCallsIn(model_.graph());
    for (Function* function : plan_.kept)
      calls.add(*function);
    for (Function* function : model_.functions())
      if (!calls.contains(*function)) model_.removeFunction(*function);
  }

  Model& model_;
  const InlinePlan& plan_;
  const InlineOptions& options_;
  size_t firstNewNode_;
  NamePool nodeNames_;
  std::string prefix_;
  llvm::MapVector<const Function*, size_t> callCounts_;
};

} // namespace
} // namespace passes

Result<std::vector<InlinedFunction>> inlineFunctions(Model& model, const InlineOptions& options) {
  if (model.functions().empty()) return std::vector<InlinedFunction>{};
  const Result<passes::InlinePlan> plan = passes::planInlining(model, options);
  if (plan) return passes::Inliner(model, *plan, options).run();
  if (!options.bestEffort) return plan.status();
  if (options.onCallsLeft) options.onCallsLeft(plan.error());
  return std::vector<InlinedFunction>{};
}

} // namespace graft
