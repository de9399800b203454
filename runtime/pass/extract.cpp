#include "graft/extract.h"

#include "graft/clone.h"
#include "graft/traversal.h"
#include "runtime/ir/side_table.h"
#include "runtime/pass/call_graph.h"
#include "runtime/pass/values.h"
#include "runtime/support/text.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringRef.h>

namespace graft {
namespace {

class Extractor {
public:
  Extractor(const Model& model, const ExtractOptions& options)
      : model_(model), graph_(model.graph()), options_(options), piece_(cloneHeader(model)) {}

  Result<std::unique_ptr<Model>> run() {
    forEachValue(graph_, [&](Value& value) { valuesByName_[value.name()] = &value; });
    GRAFT_ASSIGN(const std::vector<Value*> inputs, valuesNamed(options_.from));
    GRAFT_ASSIGN(std::vector<Value*> outputs, valuesNamed(options_.to));
    if (outputs.empty()) outputs.assign(graph_.outputs().begin(), graph_.outputs().end());

    for (Value* input : inputs)
      roles_[*input] = Role::Given;
    markNeeded(outputs);

    Graph& target = piece_->graph();
    target.name = graph_.name;
    target.notes = graph_.notes;
    for (Value* input : inputs)
      GRAFT_TRY(addInput(*input));
    GRAFT_TRY(copySources());
    GRAFT_TRY(copyNodes());
    for (Value* output : outputs) {
      GRAFT_TRY(declare(*output));
      target.addOutput(*cloner_.counterpart(*output));
    }
    GRAFT_TRY(copyFunctions());
    cloner_.cloneExtensions(model_, *piece_);
    return std::move(piece_);
  }

private:
  enum class Role : uint8_t { Unneeded, Needed, Given };

  Result<std::vector<Value*>> valuesNamed(std::span<const std::string> names) const {
    std::vector<Value*> values;
    ValueTable<uint8_t> isListed;
    for (const std::string& name : names) {
      Value* value = valuesByName_.lookup(name);
      if (!value) return unknownName(name);
      if (std::exchange(isListed[*value], true)) return failure("", concat(quote(name), " is listed twice"));
      values.push_back(value);
    }
    return values;
  }

  Status unknownName(std::string_view name) const {
    std::vector<std::string_view> names;
    forEachValue(graph_, [&](Value& value) { names.push_back(value.name()); });
    return failure("", concat("the main graph has no value ", quote(name), didYouMean(name, names)));
  }

  void markNeeded(std::vector<Value*> pending) {
    while (!pending.empty()) {
      const Value& value = *pending.back();
      pending.pop_back();
      if (roles_[value] != Role::Unneeded) continue;
      roles_[value] = Role::Needed;
      if (const Node* producer = value.producer(); producer && !std::exchange(isNeeded_[*producer], true))
        forEachOperand(*producer, [&](Value& operand) { pending.push_back(&operand); });
    }
  }

  Status addInput(const Value& original) {
    Value& input = piece_->graph().addInput(original.name());
    input.notes = original.notes;
    cloner_.map(original, &input);
    return declare(original);
  }

  /// Gives the copy of `original` the type that an input or output must have.
  Status declare(const Value& original) {
    std::optional<Type> type;
    if (original.type()) type = *original.type();
    if (!type && original.constant()) type = typeOf(*original.constant());
    if (!(type && type->shape) && options_.typeOf)
      if (std::optional<Type> inferred = options_.typeOf(original)) type = std::move(inferred);
    if (!type) return failure("", concat("the type of ", quote(original.name()), " is not known"));
    cloner_.counterpart(original)->setType(std::move(type));
    return {};
  }

  Status copySources() {
    for (const Value* input : graph_.inputs()) {
      if (roles_[*input] != Role::Needed) continue;
      if (input->isInitializer())
        piece_->graph().addInput(cloner_.cloneInitializer(*input, piece_->graph()));
      else if (options_.from.empty())
        GRAFT_TRY(addInput(*input));
      else
        return failure(
            "", concat("the piece also needs the input ", quote(input->name()), ", which is not listed"));
    }
    for (const Value* initializer : graph_.initializers())
      if (roles_[*initializer] == Role::Needed && !initializer->isGraphInput())
        cloner_.cloneInitializer(*initializer, piece_->graph());
    return {};
  }

  Status copyNodes() {
    std::vector<Value*> shadowed;
    for (const Node& node : graph_.nodes()) {
      if (!isNeeded_[node]) continue;
      // A node may be needed for one output while another is given; users must go on reading the given one.
      std::vector<std::pair<const Value*, Value*>> given;
      for (const Value* output : node.outputs())
        if (output && roles_[*output] == Role::Given)
          given.emplace_back(output, cloner_.counterpart(*output));
      GRAFT_TRY(cloner_.cloneNode(node, piece_->graph()));
      for (const auto& [original, input] : given) {
        shadowed.push_back(cloner_.counterpart(*original));
        cloner_.map(*original, input);
      }
    }
    for (Value* value : shadowed)
      value->setName(piece_->uniqueName(value->name()));
    return {};
  }

  Status copyFunctions() {
    CallGraph calls;
    walk(piece_->graph(), [&](Node& node) {
      if (Function* callee = model_.findFunction(node.operatorName())) calls.add(*callee);
    });
    for (const Function* function : model_.functions())
      if (calls.contains(*function)) GRAFT_TRY(cloner_.cloneFunction(*function, *piece_));
    return {};
  }

  const Model& model_;
  const Graph& graph_;
  const ExtractOptions& options_;
  std::unique_ptr<Model> piece_;
  Cloner cloner_{{.freshNames = false}};
  llvm::DenseMap<llvm::StringRef, Value*> valuesByName_;
  ValueTable<Role> roles_;
  NodeTable<uint8_t> isNeeded_;
};

} // namespace

Result<std::unique_ptr<Model>> extract(const Model& model, const ExtractOptions& options) {
  return Extractor(model, options).run();
}

} // namespace graft
