#include "block_host.h"

#include <llvm/ADT/StringExtras.h>

#include <mlir/IR/Diagnostics.h>
#include <mlir/Interfaces/FunctionInterfaces.h>

namespace graft::mlir_host {
namespace {

using HandleList = llvm::SmallVector<host::Handle, 8>;

mlir::Block& blockOf(host::Handle graph) { return *static_cast<mlir::Block*>(graph); }

/// Its own operands, and those in its regions that come from outside.
void collectUses(mlir::Operation& op, llvm::SmallVectorImpl<mlir::OpOperand*>& uses) {
  op.walk([&](mlir::Operation* inner) {
    for (mlir::OpOperand& use : inner->getOpOperands())
      if (inner == &op || !op.isAncestor(use.get().getParentBlock()->getParentOp())) uses.push_back(&use);
  });
}

/// From onnx-mlir's `onnx.dim_params = "0:batch,1:sequence"`.
void nameDims(mlir::BlockArgument argument, DeclaredShape& shape) {
  auto function = mlir::dyn_cast<mlir::FunctionOpInterface>(argument.getOwner()->getParentOp());
  if (!function || !argument.getOwner()->isEntryBlock()) return;
  const auto names = function.getArgAttrOfType<mlir::StringAttr>(argument.getArgNumber(), "onnx.dim_params");
  for (const llvm::StringRef entry : llvm::split(names ? names.getValue() : "", ',')) {
    const auto [index, name] = entry.split(':');
    if (size_t axis = 0; llvm::to_integer(index.trim(), axis) && axis < shape.size() && !shape[axis].size)
      shape[axis].name = name.trim();
  }
}

/// "file:line:column" is a location of its own.
std::optional<mlir::Location> locationOf(llvm::StringRef place, mlir::MLIRContext* context) {
  const auto [rest, columnText] = place.rsplit(':');
  const auto [file, lineText] = rest.rsplit(':');
  unsigned line = 0, column = 0;
  if (!llvm::to_integer(lineText, line) || !llvm::to_integer(columnText, column)) return std::nullopt;
  return mlir::FileLineColLoc::get(context, file, line, column);
}

} // namespace

void emit(const Diagnostic& diagnostic, mlir::Location location) {
  const auto parts = [&](const Diagnostic& each) {
    const std::optional<mlir::Location> own = locationOf(each.place, location.getContext());
    return std::pair(own.value_or(location),
                     own || each.place.empty() ? each.message : each.place + ": " + each.message);
  };
  const auto [where, text] = parts(diagnostic);
  mlir::InFlightDiagnostic emitted = diagnostic.severity == Severity::Error ? mlir::emitError(where, text)
                                     : diagnostic.severity == Severity::Warning
                                         ? mlir::emitWarning(where, text)
                                         : mlir::emitRemark(where, text);
  for (const Diagnostic& note : diagnostic.notes) {
    const auto [noteWhere, noteText] = parts(note);
    emitted.attachNote(noteWhere) << llvm::Twine(noteText);
  }
}

void BlockHost::describe(host::Handle graph, host::Description& description) {
  mlir::Block& block = blockOf(graph);
  if (&block == &root_) description.expect(block.getOperations().size());
  for (const mlir::Value argument : block.getArguments())
    description.input(handleOf(argument));
  for (mlir::Operation& op : block) {
    if (operators_.isNone(&op)) continue;
    if (std::optional<Operator> read = operators_.read(&op))
      describeOperator(op, *std::move(read), description);
    else if (&op != &block.back() || op.getNumResults() != 0)
      describeForeign(op, description);
    else if (&block == &root_)
      foreign_.push_back(terminator_ = &op);
  }
  if (&block == &root_) return describeOutputs(description);
  for (const mlir::Value result : block.back().getOperands())
    description.output(handleOf(result));
}

void BlockHost::describeOperator(mlir::Operation& op, Operator read, host::Description& description) {
  const auto handlesOf = [&](mlir::ValueRange values) {
    HandleList handles;
    for (const mlir::Value value : values)
      handles.push_back(types_.isNone(value.getType()) ? nullptr : handleOf(value));
    // onnx-mlir spells out the optional ones, which Graft would take off as a change.
    while (!handles.empty() && !handles.back())
      handles.pop_back();
    return handles;
  };
  const HandleList inputs = handlesOf(op.getOperands()), outputs = handlesOf(op.getResults());
  if (read.name.op == Op::Constant && read.attributes.size() == 1 && outputs.size() == 1)
    if (const auto* tensor = read.attributes[0].get<Tensor>())
      return description.constant(&op, outputs[0], *tensor);
  for (mlir::Region& region : op.getRegions())
    read.attributes.push_back(description.subgraph(operators_.nameOf(region), &region.front()));
  description.node(&op, read.name, inputs, outputs, std::move(read.attributes));
}

void BlockHost::describeForeign(mlir::Operation& op, host::Description& description) {
  foreign_.push_back(&op);
  Uses& uses = foreignUses_[&op];
  collectUses(op, uses);
  HandleList inputs, outputs;
  for (const mlir::OpOperand* use : uses)
    inputs.push_back(handleOf(use->get()));
  for (const mlir::Value result : op.getResults())
    outputs.push_back(handleOf(result));
  description.foreign(&op, inputs, outputs);
}

void BlockHost::describeOutputs(host::Description& description) {
  if (terminator_) collectUses(*terminator_, outputs_);
  if (!root_.getParent()->hasOneBlock())
    for (mlir::Operation& op : root_)
      for (mlir::OpOperand& use : op.getUses())
        if (!root_.findAncestorOpInBlock(*use.getOwner())) outputs_.push_back(&use);
  for (const mlir::OpOperand* use : outputs_)
    description.output(handleOf(use->get()));
}

Type BlockHost::typeOf(host::Handle value) {
  if (types_.isNone(valueOf(value).getType())) return {};
  Type type = types_.read(valueOf(value).getType());
  if (const auto argument = mlir::dyn_cast<mlir::BlockArgument>(valueOf(value)); argument && type.shape)
    nameDims(argument, *type.shape);
  return type;
}

void BlockHost::report(const Diagnostic& diagnostic, host::Handle node) {
  emit(diagnostic, (node ? operationOf(node) : root_.getParentOp())->getLoc());
}

mlir::OpBuilder BlockHost::builderAt(host::Place place) const {
  mlir::Block& block = blockOf(place.graph);
  mlir::Operation* next = place.next         ? operationOf(place.next)
                          : &block == &root_ ? terminator_
                                             : &block.back();
  return next ? mlir::OpBuilder(next) : mlir::OpBuilder::atBlockEnd(&block);
}

Result<host::Added> BlockHost::addNode(const host::NewNode& node) {
  mlir::OpBuilder builder = builderAt(node.place);
  GRAFT_ASSIGN(mlir::Operation* const op, operators_.create(builder, node));
  host::Added added{op};
  for (const mlir::Value result : op->getResults().take_front(node.outputs.size()))
    added.values.push_back(handleOf(result));
  return added;
}

Result<host::Added> BlockHost::addSubgraph(host::Handle owner, std::string_view attribute,
                                           std::span<const host::NewValue> inputs) {
  for (mlir::Region& region : operationOf(owner)->getRegions()) {
    if (operators_.nameOf(region) != attribute) continue;
    GRAFT_ASSIGN(mlir::Block* const block, operators_.createBody(region, inputs));
    host::Added added{block};
    for (const mlir::Value argument : block->getArguments())
      added.values.push_back(handleOf(argument));
    return added;
  }
  return failure("", "MLIR has no region for the attribute '" + std::string(attribute) + "'");
}

void BlockHost::move(host::Handle node, host::Place place) {
  mlir::Operation* op = operationOf(node);
  const mlir::OpBuilder destination = builderAt(place);
  op->moveBefore(destination.getBlock(), destination.getInsertionPoint());
  // Graft knows nothing of the operations that stand for omitted inputs.
  op->walk([&](mlir::Operation* inner) {
    for (mlir::OpOperand& use : inner->getOpOperands())
      if (operators_.isNone(use.get().getDefiningOp())) setInput(inner, use.getOperandNumber(), nullptr);
  });
}

void BlockHost::setKeepingType(mlir::OpOperand& use, mlir::Value value) {
  mlir::OpBuilder builder(use.getOwner());
  const mlir::Type type = use.get().getType();
  use.set(value.getType() == type ? value : operators_.createCast(builder, value, type));
}

void BlockHost::setInput(host::Handle node, size_t position, host::Handle value) {
  mlir::Operation* op = operationOf(node);
  if (const auto uses = foreignUses_.find(op); value && uses != foreignUses_.end())
    return setKeepingType(*uses->second[position], valueOf(value));
  mlir::Operation* previous = op->getOperand(position).getDefiningOp();
  mlir::OpBuilder builder(op);
  op->setOperand(position, value ? valueOf(value) : operators_.createNone(builder, op->getLoc()));
  eraseIfUnusedNone(previous);
}

void BlockHost::setOutput(host::Handle graph, size_t position, host::Handle value) {
  if (graph == &root_) return setKeepingType(*outputs_[position], valueOf(value));
  mlir::Operation& yield = blockOf(graph).back();
  if (position < yield.getNumOperands()) return setKeepingType(yield.getOpOperand(position), valueOf(value));
  yield.insertOperands(position, valueOf(value));
}

void BlockHost::eraseIfUnusedNone(mlir::Operation* op) const {
  if (operators_.isNone(op) && op->use_empty()) op->erase();
}

void BlockHost::erase(host::Handle node) {
  llvm::SmallSetVector<mlir::Operation*, 4> producers;
  for (const mlir::Value operand : operationOf(node)->getOperands())
    if (operators_.isNone(operand.getDefiningOp())) producers.insert(operand.getDefiningOp());
  operationOf(node)->erase();
  for (mlir::Operation* producer : producers)
    eraseIfUnusedNone(producer);
}

} // namespace graft::mlir_host
