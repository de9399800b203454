#include "optimizer/accelerator/resize/overlap.h"

#include "graft/builder.h"
#include "graft/encodings.h"
#include "runtime/fold/fold.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include <numeric>

namespace graft::llm::resize {
namespace {

/// Low enough to vanish in a Softmax, and finite in float16.
constexpr double hiddenScore = -3e4;

/// The real past is the end of the cache and the real tokens are the start of the sequence, so that every
/// distance between two of them is the same in both models.
class Overlap {
public:
  Overlap(Graph& graph, const Findings& findings)
      : graph_(graph),
        findings_(findings),
        seq_(std::min(findings.before->seq, findings.after.seq)),
        past_(std::min(findings.before->past(), findings.after.past())) {}

  Status restrict() {
    GRAFT_TRY(roundAllButMasked());
    const std::vector<Value*> inputs(graph_.inputs().begin(), graph_.inputs().end());
    bool hasMask = false;
    for (Value* input : inputs) {
      if (input->isInitializer()) continue;
      const std::vector<Role>* roles = rolesOf(*input);
      if (!roles || input->isGraphOutput())
        return refusal(concat("input ", quote(input->name()), " cannot be padded"));
      if (isMask(*input) && std::exchange(hasMask, true))
        return refusal("it has several inputs that could be its mask");
      if (input->type()->shape) replaceInput(*input, *roles);
    }
    if (findings_.before->past() != findings_.after.past() && !findings_.takesPositions)
      return refusal("it takes no positions, so its tokens stand elsewhere at the new size");
    if (!hasMask) return refusal("it takes no mask that could hide padding");
    for (size_t position = graph_.outputs().size(); position-- > 0;)
      restrictOutput(position);
    return graph_.outputs().empty() ? refusal("none of its outputs has an entry for each token") : Status();
  }

private:
  struct Span {
    int64_t begin, size;
  };

  static Status refusal(const std::string& reason) {
    return failure("", "cannot verify the model: " + reason);
  }

  const std::vector<Role>* rolesOf(const Value& value) const {
    const auto found = findings_.roles.find(value.name());
    return found == findings_.roles.end() ? nullptr : &found->second;
  }

  bool isMask(const Value& input) const {
    const std::vector<Role>* roles = rolesOf(input);
    return roles && (llvm::is_contained(*roles, Role::Context) || input.name().ends_with("mask"));
  }

  /// Rounding would clamp the mask and the masked scores to their calibrated range, and let padding through.
  Status roundAllButMasked() {
    llvm::SetVector<Value*> masked;
    for (Value* input : graph_.inputs())
      if (isMask(*input)) masked.insert(input);
    std::vector<std::pair<Use*, Value*>> uses;
    for (size_t i = 0; i < masked.size(); ++i)
      for (Use& use : masked[i]->uses()) {
        const Node* user = use.user();
        if (!user) continue;
        uses.emplace_back(&use, masked[i]);
        const bool endsMasking =
            llvm::is_contained({Op::Attention, Op::CumSum, Op::MatMul, Op::Softmax}, user->op());
        if (!endsMasking && user->output()) masked.insert(user->output());
      }
    GRAFT_TRY(insertFakeQuantization(graph_.model()));
    for (const auto [use, value] : uses)
      use->set(value);
    return {};
  }

  /// The part of an axis that is no padding.
  Span realPart(Role role, int64_t size) const {
    const int64_t padding = pastOfThisModel_ - past_;
    switch (role) {
    case Role::Seq: return {0, seq_};
    case Role::Context: return {padding, past_ + seq_};
    case Role::Past: return {padding, past_};
    default: return {0, size};
    }
  }

  /// A mask with a row for each token is added to the scores if it holds floats. Any other is 1 where
  /// visible.
  Tensor mask(const Type& type, std::span<const Role> roles) const {
    std::vector<int64_t> dims;
    for (const DeclaredDim& dim : *type.shape)
      dims.push_back(*dim.size);
    const bool isAdded = isFloat(type.elementType) && dims.size() > 2;
    const bool hasRows = dims.size() > 2 && roles[dims.size() - 2] == Role::Seq;
    const int64_t columns = dims.back(), rows = hasRows ? dims[dims.size() - 2] : 1;
    const Span real = realPart(Role::Context, columns);
    std::vector<double> entries(std::accumulate(dims.begin(), dims.end(), int64_t{1}, std::multiplies()));
    for (int64_t i = 0; i < std::ssize(entries); ++i) {
      const int64_t key = i % columns - real.begin;
      const bool isVisible = key >= 0 && key < real.size && (!hasRows || key <= past_ + i / columns % rows);
      entries[i] = isAdded ? (isVisible ? 0 : hiddenScore) : (isVisible ? 1 : 0);
    }
    return fold::evaluate(Op::Cast, {Tensor::of<double>(dims, entries)},
                          {{"to", static_cast<int64_t>(type.elementType)}});
  }

  void replaceInput(Value& input, std::span<const Role> roles) {
    const bool isFixed = isMask(input);
    Type type = *input.type();
    const std::string name(input.name());
    input.setName(graph_.model().uniqueName(name));
    Value* padded = isFixed ? &graph_.constant(mask(type, roles)) : &graph_.addInput(name);
    Value& smaller = *padded;
    const Builder builder = Builder::before(*graph_.firstNode());
    for (const auto [axis, role, dim] : llvm::enumerate(roles, *type.shape)) {
      const Span real = realPart(role, *dim.size);
      if (isFixed || real.size == *dim.size) continue;
      std::vector<int64_t> sources(*dim.size);
      for (int64_t i = 0; i < *dim.size; ++i)
        sources[i] = std::clamp<int64_t>(i - real.begin, 0, real.size - 1);
      padded =
          builder.value(Op::Gather, {padded, builder.list(sources)}, {{"axis", static_cast<int64_t>(axis)}});
      dim.size = real.size;
    }
    if (!isFixed) smaller.setType(std::move(type));
    for (Use& use : input.uses())
      use.set(padded);
    graph_.removeInput(input);
  }

  void restrictOutput(size_t position) {
    Value& output = *graph_.outputs()[position];
    const std::vector<Role>* roles = rolesOf(output);
    const bool isPadded = findings_.before->seq != findings_.after.seq;
    if (!roles ||
        (isPadded && !llvm::is_contained(*roles, Role::Seq) && !llvm::is_contained(*roles, Role::Context)) ||
        llvm::is_contained(*roles, Role::Past))
      return graph_.removeOutput(position);
    const Builder builder = Builder::atEnd(graph_);
    Value* part = builder.value(Op::Identity, {&output});
    for (const auto [axis, role] : llvm::enumerate(*roles)) {
      if (role == Role::Fixed) continue;
      const Span real = realPart(role, 0);
      std::vector<int64_t> sources(real.size);
      std::iota(sources.begin(), sources.end(), real.begin);
      part = builder.value(Op::Gather, {part, builder.list(sources)}, {{"axis", static_cast<int64_t>(axis)}});
    }
    part->takeName(output);
    if (output.type()) part->setType(Type::tensor(output.type()->elementType));
    graph_.setOutput(position, *part);
  }

  /// Tells the two models apart by their inputs.
  int64_t findPast() const {
    for (const Value* input : graph_.inputs())
      if (const std::vector<Role>* roles = rolesOf(*input); roles && input->type() && input->type()->shape)
        for (const auto [role, dim] : llvm::zip(*roles, *input->type()->shape))
          if ((role == Role::Seq && dim.size != findings_.before->seq) ||
              (role == Role::Context && dim.size != findings_.before->context) ||
              (role == Role::Past && dim.size != findings_.before->past()))
            return findings_.after.past();
    return findings_.before->past();
  }

  Graph& graph_;
  const Findings& findings_;
  const int64_t seq_, past_;
  const int64_t pastOfThisModel_ = findPast();
};

} // namespace

Status restrictToOverlap(Model& model, const Findings& findings) {
  // A model that takes any length can be run at the new size as it is.
  if (!findings.before) return {};
  return Overlap(model.graph(), findings).restrict();
}

} // namespace graft::llm::resize
