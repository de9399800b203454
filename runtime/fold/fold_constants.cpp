// A sweep goes through the model once, in order. A fold that pays for itself is made at once. Any other
// becomes a candidate: later nodes are computed from its results, which are deferred and so cost little, and
// only at the end is it known which candidates together leave the file small.
#include "runtime/fold/fold_constants.h"

#include "graft/edit.h"
#include "graft/pipeline.h"
#include "graft/shapes.h"
#include "graft/traversal.h"
#include "runtime/fold/control_flow.h"
#include "runtime/fold/deferred.h"
#include "runtime/fold/evaluation.h"
#include "runtime/fold/growth.h"
#include "runtime/fold/inline_branch.h"
#include "runtime/ir/name_table.h"
#include "runtime/schema/traits.h"
#include "runtime/shape/load_failures.h"
#include "runtime/shape/slice_range.h"

#include <llvm/ADT/DenseSet.h>

namespace graft::fold {
namespace {

/// A result may pass the margin by this much, since what is computed from it may be small again.
constexpr uint64_t intermediateBytes = uint64_t{16} << 20;

/// The memory, beyond the margin and the weights that they come from, that candidates' large results may
/// take.
constexpr uint64_t heldBytesLimit = uint64_t{64} << 20;

bool takesMuchMemory(const Tensor& tensor) {
  return tensor && tensor.byteSize() >= leastDeferredBytes && !tensor.isDeferred() && !tensor.fileRange();
}

/// The result of a Shape or Size, if the dims that it reads are static.
Tensor readStaticDims(const Node& node, const Facts& input) {
  if (!input.isTensor() || !input.hasRank) return {};
  const shape::NodeFacts reader(node, [&](size_t) -> const Facts& { return input; });
  Ints sizes;
  for (const Dim dim : shape::dimsRead(reader, input.dims)) {
    if (!dim.isStatic()) return {};
    sizes.push_back(dim.value());
  }
  if (!areReasonable(sizes)) return {};
  return node.is(Op::Shape) ? Tensor::list(sizes) : Tensor::scalar(product(sizes));
}

class Folder {
public:
  Folder(Model& model, const Settings& settings) : model_(model), settings_(settings) {}

  size_t run() {
    while (sweep()) {
    }
    return changes_;
  }

private:
  using Constants = llvm::SmallVector<Value*, 2>;

  /// Returns whether another might find more.
  bool sweep() {
    loadFailures_ = {};
    heldBack_ = inlined_ = false;
    walk(model_, [&](Node& node) { visit(node); });
    // What was held back for the sake of a branch is free once that branch is gone.
    return foldCandidates() || (heldBack_ && inlined_);
  }

  const Tensor* known(const Value& value) const {
    if (const Tensor* constant = value.constant()) return constant;
    const auto found = remembered_.find(&value);
    return found == remembered_.end() ? nullptr : &found->second;
  }

  void visit(Node& node) {
    if (node.is(Op::Constant) || !node.schema()) return;
    if (!std::ranges::all_of(node.inputs(), [&](const Value* input) { return !input || known(*input); })) {
      if (hasTrait(node.op(), Trait::ShapeReader)) foldShapeReader(node);
    } else if (node.is(Op::If)) {
      Graph* branch = node.input(0) ? takenBranch(node, *known(*node.input(0))) : nullptr;
      if (!branch || !inliner_.inlineBranch(node, *branch)) return;
      inlined_ = true;
      ++changes_;
    } else if (!(node.is(Op::Identity) && forward(node))) {
      compute(node);
    }
  }

  void foldShapeReader(Node& node) {
    if (node.inputs().size() != 1 || node.outputs().size() != 1 || node.hasReferenceAttribute()) return;
    if (!shapes_) shapes_ = &Shapes::of(model_);
    if (Tensor dims = readStaticDims(node, shapes_->facts(*node.input(0))))
      settle(node, {std::move(dims)}, /*isFree=*/true);
  }

  /// Exporters share a weight through Identity nodes; a constant for each would undo that.
  bool forward(Node& identity) {
    Value *input = identity.input(0), *output = identity.output();
    if (!input || !output || replacingNeedsIdentity(*output, *input) ||
        !model_.allowsReplacing(*output, *input) || loadFailures_.wouldExpose(*output, *known(*input)))
      return false;
    replaceAllUses(*output, *input);
    eraseIfDead(identity);
    ++changes_;
    return true;
  }

  void compute(Node& node) {
    llvm::SmallVector<Tensor, 5> inputs;
    uint64_t byteLimit = growthMargin(settings_) + intermediateBytes + candidateOperandBytes_;
    for (const Value* input : node.inputs()) {
      inputs.push_back(input ? *known(*input) : Tensor());
      if (input && input->constant()) byteLimit += input->constant()->byteSize();
    }
    auto results = foldNode(node, inputs, settings_, byteLimit);
    if (!results) return;
    const bool isFree = paysForItself(node, *results);
    settle(node, *std::move(results), isFree);
  }

  void settle(Node& node, Tensors results, bool isFree) {
    const auto mustStay = [&](const Value* output) {
      return output && loadFailures_.wouldExpose(*output, results[output->outputIndex()]);
    };
    if (std::ranges::any_of(node.outputs(), mustStay)) {
      heldBack_ = true;
      remember(node, results);
    } else if (isFree) {
      replace(node, results);
    } else if (draftsFor(node, results)) {
      addCandidate(node, std::move(results));
    }
  }

  /// Lets later nodes be computed from the results of one that is still there.
  void remember(const Node& node, const Tensors& results) {
    const auto mayVanish = [&](const Value* value) { return !value || model_.allowsAbsorbing(*value); };
    if (!std::ranges::all_of(node.inputs(), mayVanish) || !std::ranges::all_of(node.outputs(), mayVanish))
      return;
    for (size_t position = 0; position < results.size(); ++position) {
      if (takesMuchMemory(results[position])) {
        heldBytes_ += results[position].byteSize();
        if (heldBytes_ > heldBytesLimit + growthMargin(settings_) + candidateOperandBytes_) return;
      }
      if (node.output(position)) remembered_[node.output(position)] = results[position];
    }
  }

  void addCandidate(Node& node, Tensors results) {
    for (const Value* input : node.inputs())
      if (input && input->constant() && candidateOperands_.insert(input).second)
        candidateOperandBytes_ += input->constant()->byteSize();
    remember(node, results);
    candidates_.push_back({&node, std::move(results)});
  }

  /// Returns whether any was folded.
  bool foldCandidates() {
    std::erase_if(candidates_, [](const Candidate& candidate) { return !candidate.node->isLive(); });
    const std::vector<bool> chosen = chooseCandidates(candidates_, growthMargin(settings_), growth_);
    const size_t before = changes_;
    for (size_t index = 0; index < candidates_.size(); ++index)
      if (chosen[index]) replace(*candidates_[index].node, candidates_[index].results);
    candidates_.clear();
    remembered_.clear();
    candidateOperands_.clear();
    candidateOperandBytes_ = heldBytes_ = 0;
    return changes_ != before;
  }

  /// Constants for the results, unless they may not take the node's place.
  std::optional<Constants> draftsFor(Node& node, const Tensors& results) const {
    Constants constants;
    for (size_t position = 0; position < results.size(); ++position)
      constants.push_back(node.output(position) ? &node.graph().constant(results[position]) : nullptr);
    // Where a constant cannot be a graph's output, the Identity would only give way to another.
    if (node.is(Op::Identity) && node.output() && replacingNeedsIdentity(*node.output(), *constants[0]))
      return std::nullopt;
    return model_.allowsFolding(node, constants) ? std::optional(std::move(constants)) : std::nullopt;
  }

  void replace(Node& node, const Tensors& results) {
    const auto constants = node.isLive() ? draftsFor(node, results) : std::nullopt;
    if (!constants) return;
    model_.markFolded(node, *constants);
    // Before IR version 4, a subgraph's constants go to the main graph, where their names may be taken.
    const bool keepsNames = model_.irVersion >= 4 || !node.graph().parent();
    for (size_t position = 0; position < results.size(); ++position) {
      Value* output = node.output(position);
      if (!output || !output->isUsed()) continue;
      if (keepsNames && !output->isGraphOutput()) NameTable::moveName(*output, *(*constants)[position]);
      replaceAllUses(*output, *(*constants)[position]);
    }
    eraseIfDead(node);
    for (Value* output : node.outputs())
      if (output) NameTable::renameIfAlive(*output);
    ++changes_;
  }

  Model& model_;
  const Settings& settings_;
  uint64_t growth_ = 0;
  size_t changes_ = 0;
  Shapes* shapes_ = nullptr;
  BranchInliner inliner_;

  // Of the current sweep.
  shape::LoadFailures loadFailures_;
  bool heldBack_ = false, inlined_ = false;
  std::vector<Candidate> candidates_;
  llvm::DenseMap<const Value*, Tensor> remembered_;
  /// The constants that candidates read. What is computed from candidates may be as large as these together.
  llvm::DenseSet<const Value*> candidateOperands_;
  uint64_t candidateOperandBytes_ = 0;
  uint64_t heldBytes_ = 0;
};

} // namespace

PassPtr createFoldConstantsPass() {
  return makePass(
      {.name = "fold-constants",
       .summary = "Computes what depends only on constants, and inlines an If whose condition is known",
       .idempotent = true},
      [](Model& model, PassContext& context) -> Result<size_t> {
        return Folder(model, context.settings).run();
      });
}

} // namespace graft::fold
