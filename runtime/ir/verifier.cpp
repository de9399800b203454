#include "runtime/ir/verifier.h"

#include "graft/edit.h"
#include "graft/model.h"
#include "runtime/ir/side_table.h"
#include "runtime/support/text.h"

#include <llvm/ADT/DenseSet.h>

#include <algorithm>

namespace graft {
namespace {

Status checkOperands(const Node& node, std::span<Value* const> operands,
                     std::span<const OperandSchema> schemas, int least, int most, std::string_view noun) {
  const auto count = static_cast<int64_t>(operands.size());
  if (count < least || count > most)
    return failure(node.place(),
                   concat("has ", counted(count, noun), ", but needs ",
                          count < least ? concat("at least ", least) : concat("at most ", most)));
  for (size_t position = 0; position < std::min(operands.size(), schemas.size()); ++position)
    if (!operands[position] && schemas[position].arity == OperandSchema::Arity::Single)
      return failure(node.place(), concat("lacks its ", noun, ' ', quote(schemas[position].name)));
  return {};
}

Status checkAgainstSchema(const Node& node, const OpSchema& schema) {
  GRAFT_TRY(checkOperands(node, node.inputs(), schema.inputs, schema.minInputs, schema.maxInputs, "input"));
  GRAFT_TRY(
      checkOperands(node, node.outputs(), schema.outputs, schema.minOutputs, schema.maxOutputs, "output"));
  for (const Attribute& attribute : node.attributes()) {
    const AttributeSchema* declared = schema.attribute(attribute.name);
    if (declared && attribute.kind() != declared->kind &&
        !(attribute.isReference() && attribute.kind() == AttributeKind::Undefined))
      return failure(node.place(),
                     concat("attribute ", quote(attribute.name), " is of type ", nameOf(attribute.kind()),
                            ", but must be ", nameOf(declared->kind)));
  }
  for (const AttributeSchema& declared : schema.attributes)
    if (declared.required && !node.attribute(declared.name))
      return failure(node.place(), concat("lacks its attribute ", quote(declared.name)));
  return {};
}

class Verifier {
public:
  /// The nodes of `checked` have passed verifyNode().
  Verifier(const Model& model, const Graph* checked) : names_(model.graph().nodeCount()), checked_(checked) {}

  Status check(const Graph& graph) {
    const size_t outerCount = defined_.size();
    for (Value* input : graph.inputs())
      GRAFT_TRY(define(*input, graph));
    for (Value* initializer : graph.initializers()) {
      if (graph.function() && !graph.parent())
        return failure(graph.place(),
                       concat("a function cannot hold the initializer ", quote(initializer->name())));
      if (!initializer->isGraphInput()) GRAFT_TRY(define(*initializer, graph));
    }
    const Node* previous = nullptr;
    for (const Node& node : graph.nodes()) {
      if (!node.isLive() || &node.graph() != &graph || (previous && !previous->isBefore(node)))
        return failure(node.place(), "is not linked into its graph");
      GRAFT_TRY(check(node));
      previous = &node;
    }
    for (Value* output : graph.outputs())
      if (!use(*output))
        return failure(graph.place(), concat("the output ", quote(output->name()), " is not defined"));
    return leaveScope(outerCount);
  }

private:
  struct Record {
    bool isVisible = false;
    size_t uses = 0;
  };

  Status check(const Node& node) {
    for (Value* input : node.inputs())
      if (input && !use(*input))
        return failure(node.place(),
                       concat("uses ", quote(input->name()), ", which is not defined before it"));
    if (&node.graph() != checked_) GRAFT_TRY(verifyNode(node));
    for (const Attribute& attribute : node.attributes()) {
      for (const Graph* subgraph : attribute.graphs()) {
        if (subgraph->owner() != &node || subgraph->parent() != &node.graph())
          return failure(node.place(), concat("does not own its graph ", quote(attribute.name)));
        GRAFT_TRY(check(*subgraph));
      }
    }
    for (Value* output : node.outputs())
      if (output) GRAFT_TRY(define(*output, node.graph()));
    return {};
  }

  Status define(const Value& value, const Graph& graph) {
    const auto place = [&] { return value.producer() ? value.producer()->place() : graph.place(); };
    if (!value.isLive() || &value.graph() != &graph || value.name().empty())
      return failure(place(), concat("the value ", quote(value.name()), " is not part of its graph"));
    const bool isNewName = names_.insert(value.name().data()).second;
    // A subgraph's inputs and initializers may hide outer names.
    if (!isNewName && (value.producer() || !graph.parent()))
      return failure(place(), concat("the name ", quote(value.name()), " is defined twice"));
    records_[value].isVisible = true;
    defined_.emplace_back(&value, isNewName);
    return {};
  }

  bool use(const Value& value) {
    Record& record = records_[value];
    ++record.uses;
    return record.isVisible;
  }

  Status leaveScope(size_t outerCount) {
    for (; defined_.size() > outerCount; defined_.pop_back()) {
      const auto [value, ownsName] = defined_.back();
      size_t listed = 0;
      for (const Use& use : value->uses())
        listed += use.value() == value ? 1 : 0;
      Record& record = records_[*value];
      if (listed != record.uses || listed != value->useCount())
        return failure(value->graph().place(),
                       concat(quote(value->name()), " is used ", counted(record.uses, "time"),
                              ", but its list holds ", counted(listed, "use")));
      record.isVisible = false;
      if (ownsName) names_.erase(value->name().data());
    }
    return {};
  }

  ValueTable<Record> records_;
  /// Names are interned, so their addresses tell them apart.
  llvm::DenseSet<const char*> names_;
  /// The visible values, each with whether it put its name into `names_`.
  std::vector<std::pair<const Value*, bool>> defined_;
  const Graph* checked_;
};

} // namespace

Status verifyNode(const Node& node) {
  if (node.schema()) GRAFT_TRY(checkAgainstSchema(node, *node.schema()));
  for (const Attribute& attribute : node.attributes()) {
    if (node.attribute(attribute.name) != &attribute)
      return failure(node.place(), concat("has the attribute ", quote(attribute.name), " twice"));
    if (attribute.isReference() && !node.graph().function())
      return failure(node.place(),
                     concat("attribute ", quote(attribute.name), " is a reference outside any function"));
  }
  return {};
}

Status verify(const Model& model) { return verifyAllBut(model, nullptr); }

Status verifyAllBut(const Model& model, const Graph* checked) {
  Verifier verifier(model, checked);
  GRAFT_TRY(verifier.check(model.graph()));
  for (const Function* function : model.functions())
    GRAFT_TRY(verifier.check(function->body()));
  return {};
}

} // namespace graft
