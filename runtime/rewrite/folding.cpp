#include "runtime/rewrite/folding.h"

#include "graft/edit.h"
#include "graft/shapes.h"
#include "runtime/fold/fold.h"
#include "runtime/ir/draft_body.h"
#include "runtime/rewrite/legality.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

namespace graft::rewrite {
namespace {

/// Smaller constants are compared by their contents, and cheaper to fold again than to look up.
constexpr uint64_t smallBytes = 1024;
/// An intermediate result may outweigh its operands as a double does an int4, and by a fixed amount beyond.
constexpr uint64_t widestFactor = 16, intermediateBytes = uint64_t{64} << 20, forcedBytes = uint64_t{4} << 30;

uint64_t bytesOf(std::span<Value* const> values) {
  uint64_t bytes = 0;
  for (const Value* value : values)
    bytes += value && value->constant() ? value->constant()->byteSize() : 0;
  return bytes;
}

bool isSmall(const Value* constant) { return constant && constant->constant()->byteSize() <= smallBytes; }

size_t hashOf(const Node& node) {
  llvm::hash_code code = llvm::hash_combine(&node.graph(), node.op(), node.outputs().size());
  for (const Value* input : node.inputs())
    code = isSmall(input) ? llvm::hash_combine(code, input->constant()->hash())
                          : llvm::hash_combine(code, input);
  return code;
}

bool areSameFold(const Node& a, const Node& b) {
  const Model& model = a.graph().model();
  const auto sameOperand = [&](const Value* x, const Value* y) {
    return x == y || (isSmall(x) && isSmall(y) && *x->constant() == *y->constant() &&
                      model.allowsAbsorbing(*x) && model.allowsAbsorbing(*y));
  };
  const auto sameAttribute = [](const Attribute& x, const Attribute& y) {
    return x.name == y.name && x.hasSamePayload(y);
  };
  return &a.graph() == &b.graph() && a.schema() == b.schema() && a.outputs().size() == b.outputs().size() &&
         std::ranges::equal(a.inputs(), b.inputs(), sameOperand) &&
         std::ranges::equal(a.attributes(), b.attributes(), sameAttribute);
}

/// One that has left the graph again may have lost its name, and one in it may have gained an encoding.
bool isReusable(const Value* constant) {
  return constant && (constant->isLive() ? constant->graph().model().allowsAbsorbing(*constant)
                                         : constant->name().empty());
}

} // namespace

void Folder::clear() {
  hasUnfolded_ = false;
  standIns_.clear();
  origins_.clear();
  smallFolds_.clear();
}

Value* Folder::constantFor(Value* value) const {
  return !value || value->constant() ? value : standIns_.lookup(value);
}

bool Folder::isOverConstants(const Node& node) const {
  return llvm::all_of(node.inputs(), [&](Value* input) { return !input || constantFor(input); });
}

void Folder::remember(const Node& node, Constants constants) {
  for (const auto [output, constant] : llvm::zip(node.outputs(), constants))
    if (output) standIns_[output] = constant;
}

Folder::Constants Folder::admit(Node& draft) {
  if (!isOverConstants(draft) || draft.hasSubgraphs()) return {};
  const Constants constants = evaluate(draft, Mode::Ordinary);
  if (!constants.empty() && (draft.is(Op::Constant) ||
                             bytesOf(constants) <= bytesOf(draft.inputs()) + fold::growthMargin(settings_)))
    return constants;
  remember(draft, constants);
  hasUnfolded_ = true;
  return {};
}

Folder::Constants Folder::evaluate(Node& node, Mode mode) {
  const auto dequantize = mode == Mode::Forced ? fold::Dequantize::Yes : fold::Dequantize::No;
  if (node.hasSubgraphs() || (!node.is(Op::Constant) && !fold::isFoldable(node, settings_, dequantize)))
    return {};
  llvm::SmallVector<Value*> inputs;
  for (Value* input : node.inputs())
    inputs.push_back(constantFor(input));
  // Listeners are shown a draft that reads the constants themselves.
  const bool suits = node.isDraft() && llvm::equal(inputs, node.inputs());
  Node* source = suits ? &node : &node.graph().createNodeLike(node, inputs);
  const Constants constants = compute(*source, mode);
  for (const Value* constant : constants)
    if (constant) origins_.try_emplace(constant, source);
  return constants;
}

Folder::Constants Folder::compute(Node& node, Mode mode) {
  const uint64_t operandBytes = bytesOf(node.inputs());
  if (!largeFolds_.empty())
    for (const auto& [hash, earlier] : llvm::make_range(largeFolds_.equal_range(hashOf(node))))
      if (areSameFold(*earlier.node, node) && llvm::all_of(earlier.constants, isReusable))
        return earlier.constants;

  const uint64_t limit = widestFactor * operandBytes + fold::growthMargin(settings_) +
                         (mode == Mode::Forced ? forcedBytes : intermediateBytes);
  std::optional<fold::Tensors> tensors;
  if (!node.is(Op::Constant))
    tensors = fold::foldNode(node, settings_, limit, fold::Dequantize::Yes);
  else if (node.output()->constant())
    tensors = {{*node.output()->constant()}};
  if (!tensors) return {};

  std::vector<Value*> constants;
  for (const Tensor& tensor : *tensors)
    constants.push_back(tensor ? &node.graph().constant(tensor) : nullptr);
  if (!model_.allowsFolding(node, constants)) return {};
  model_.markFolded(node, constants);
  if (node.is(Op::Constant) || std::max(operandBytes, bytesOf(constants)) <= smallBytes)
    return smallFolds_.emplace_front(std::move(constants));
  return largeFolds_.emplace(hashOf(node), Fold{&node, std::move(constants)})->second.constants;
}

/// The result of a Shape or Size, which is known if the dims are.
Value* Folder::staticShapeIn(const Value& value) const {
  if (!value.producer() || !hasTrait(value.producer()->op(), Trait::ShapeReader)) return nullptr;
  const Facts& facts = shapes_.facts(value);
  const std::optional<Dims> contents = facts.contents();
  if (!contents || !llvm::all_of(*contents, [](Dim dim) { return dim.isStatic(); })) return nullptr;
  const auto numbers = llvm::to_vector(llvm::map_range(*contents, [](Dim dim) { return dim.value(); }));
  return &value.graph().constant(Tensor::of<int64_t>(*facts.staticShape(), numbers));
}

Value* Folder::force(Value& value, std::string& reason) {
  llvm::SmallVector<Value*> stack{&value};
  while (!stack.empty()) {
    Value* top = stack.back();
    Node* node = top->producer();
    if (constantFor(top)) {
      stack.pop_back();
    } else if (Value* shape = staticShapeIn(*top)) {
      standIns_[top] = shape;
    } else if (!node || !model_.allowsAbsorbing(*top)) {
      reason = concat(quote(top->name()), node ? " would lose its encoding" : " is not a constant");
      return nullptr;
    } else if (!isOverConstants(*node)) {
      llvm::copy_if(llvm::reverse(node->inputs()), std::back_inserter(stack), std::identity());
    } else if (const Constants constants = evaluate(*node, Mode::Forced); !constants.empty()) {
      remember(*node, constants);
    } else {
      reason = whyNotFolded(*node);
      return nullptr;
    }
  }
  return constantFor(&value);
}

std::string Folder::whyNotFolded(const Node& node) const {
  const std::string name = node.operatorName().str();
  if (node.schema() && !node.hasSubgraphs() && !isDeterministic(node)) return name + " is random";
  if (node.hasSubgraphs()) return name + " holds subgraphs";
  if (!fold::isFoldable(node, settings_, fold::Dequantize::Yes))
    return concat("Graft has no kernel for this ", name,
                  node.schema() && !settings_.foldWithOrt ? "; --fold-with-ort may help" : "");
  if (!llvm::all_of(node.inputs(),
                    [&](Value* input) { return !input || model_.allowsAbsorbing(*constantFor(input)); }))
    return concat("an operand of ", name, " would lose its encoding");
  return concat("the result of ", name, " is undefined, differs between runtimes, or is too large");
}

/// Counts `constant` against what it is made from, unless that takes the growth past the margin.
bool Folder::spend(Budget& budget, const Value& constant) const {
  if (budget.counted.contains(&constant)) return true;
  int64_t growth = budget.growth + static_cast<int64_t>(constant.constant()->byteSize());
  llvm::SmallVector<const Value*> stack{&constant}, counted{&constant};
  for (llvm::DenseSet<const Value*> seen; !stack.empty();) {
    const Value* value = stack.pop_back_val();
    if (!value || !seen.insert(value).second) continue;
    if (const Node* origin = origins_.lookup(value)) {
      llvm::append_range(stack, origin->inputs());
    } else if (!budget.counted.contains(value)) {
      growth -= static_cast<int64_t>(value->constant()->byteSize());
      counted.push_back(value);
    }
  }
  if (std::cmp_greater(growth, fold::growthMargin(settings_))) return false;
  budget.growth = growth;
  budget.counted.insert_range(counted);
  return true;
}

std::string Folder::settle(std::span<Replacement> replacements) {
  Budget budget;
  std::string reason;
  llvm::SmallVector<Node*> stack;
  llvm::DenseSet<const Node*> seen;
  const auto settled = [&](Value* value) {
    Node* draft = value ? value->producer() : nullptr;
    if (!draft || !draft->isDraft()) return value;
    Value* constant = standIns_.lookup(value);
    if (constant && spend(budget, *constant)) return constant;
    if (!seen.insert(draft).second) return value;
    stack.push_back(draft);
    const bool isMeantToStay = !draft->schema() || draft->is(Op::DequantizeLinear) ||
                               draft->is(Op::Constant) || draft->hasSubgraphs() || !isDeterministic(*draft);
    if (!reason.empty() || isMeantToStay || !isOverConstants(*draft)) return value;
    reason = constant ? concat("the result of ", draft->operatorName().str(), " takes ",
                               constant->constant()->byteSize(),
                               " bytes, which is past --max-fold-growth; 'const' folds it all the same")
                      : whyNotFolded(*draft);
    return value;
  };
  for (Replacement& replacement : replacements)
    replacement.with = settled(replacement.with);
  while (!stack.empty()) {
    Node& draft = *stack.pop_back_val();
    for (const Graph* subgraph : draft.subgraphs())
      for (Node* inner : draftBodyOf(*subgraph).nodes)
        if (!standIns_.contains(inner->output()) && seen.insert(inner).second) stack.push_back(inner);
    for (size_t position = 0; position < draft.inputs().size(); ++position) {
      Value* input = draft.input(position);
      draft.setInput(position, settled(input));
      // A constant can make its user illegal, as a divisor that holds a zero does.
      if (draft.input(position) != input && draft.schema() &&
          validateDraft(draft, shapes_).kind != Refusal::Kind::None)
        draft.setInput(position, input);
    }
  }
  return reason;
}

} // namespace graft::rewrite
