#include "tools/graft/draw/model_picture.h"

#include "graft/shapes.h"
#include "graft/traversal.h"
#include "runtime/support/text.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>

#include <cstdio>

namespace graft::draw {
namespace {

using Style = Picture::Style;

constexpr int64_t mostElementsShown = 6;

std::string briefly(double number) {
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.5g", number);
  return digits;
}

std::string describe(const Tensor& tensor) {
  const bool isSmall = tensor.rank() <= 1 && tensor.elementCount() <= mostElementsShown;
  const auto numbers = isSmall ? tensor.toDoubles() : std::nullopt;
  if (!numbers) return concat(nameOf(tensor.elementType()), '[', join(tensor.dims(), ","), ']');
  return tensor.rank() == 0 ? briefly(numbers->front()) : concat('[', join(*numbers, ", ", briefly), ']');
}

std::string describe(const Attribute& attribute) {
  std::string text = concat('(', nameOf(attribute.kind()), ')');
  if (const auto* number = attribute.get<int64_t>()) text = concat(*number);
  if (const auto* number = attribute.get<float>()) text = briefly(*number);
  if (const auto* string = attribute.get<std::string>()) text = concat('"', *string, '"');
  if (const auto* list = attribute.get<std::vector<int64_t>>()) text = concat('[', join(*list), ']');
  if (const auto* tensor = attribute.get<Tensor>()) text = describe(*tensor);
  if (const auto* reference = attribute.get<AttributeReference>()) text = '@' + reference->parameter;
  return concat(attribute.name, " = ", text);
}

class Painter {
public:
  explicit Painter(const Piece& piece) : piece_(piece) {}

  Picture paint() {
    for (const Node* node : piece_.nodes)
      if (!node->is(Op::Constant)) addNode(*node);
    for (const Node* node : piece_.nodes) {
      if (!nodeBoxes_.contains(node)) continue;
      const auto connect = [&](const Value& operand) {
        picture_.connect(sourceOf(operand), nodeBoxes_[node], shapeOf(operand));
      };
      forEachOperand(*node, connect);
    }
    for (const Value* result : piece_.results) {
      const Picture::Box source = sourceOf(*result);
      picture_.connect(source, addValue(*result));
    }
    return std::move(picture_);
  }

private:
  void addNode(const Node& node) {
    std::vector<std::string> lines{node.operatorName().str()};
    for (const Attribute& attribute : node.attributes())
      lines.push_back(describe(attribute));
    if (piece_.focus && node.output()) lines.emplace_back(concat("→ ", node.output()->name()));
    const bool isFocus = piece_.focus && piece_.focus->producer() == &node;
    nodeBoxes_[&node] = picture_.add(isFocus ? Style::Focus : piece_.style, std::move(lines));
  }

  Picture::Box addValue(const Value& value) {
    const Value& shown = piece_.labelled ? piece_.labelled(value) : value;
    const Facts& facts = Shapes::of(value.graph().model()).facts(shown);
    return picture_.add(&value == piece_.focus ? Style::Focus : Style::Value,
                        {std::string(shown.name()), facts.toType().str()});
  }

  /// Each use of a constant gets a box of its own, which keeps the arrows short.
  Picture::Box sourceOf(const Value& value) {
    if (value.constant())
      return picture_.add(&value == piece_.focus ? Style::Focus : Style::Constant,
                          {describe(*value.constant())});
    if (const auto producer = nodeBoxes_.find(value.producer()); producer != nodeBoxes_.end())
      return producer->second;
    const auto [entry, isNew] = valueBoxes_.try_emplace(&value);
    if (isNew) entry->second = addValue(value);
    return entry->second;
  }

  std::string shapeOf(const Value& value) const {
    if (!piece_.focus || !nodeBoxes_.contains(value.producer())) return "";
    const auto shape = Shapes::of(value.graph().model()).shape(value);
    return shape ? ' ' + toString(*shape) : "";
  }

  const Piece& piece_;
  Picture picture_;
  llvm::DenseMap<const Node*, Picture::Box> nodeBoxes_;
  llvm::DenseMap<const Value*, Picture::Box> valueBoxes_;
};

using Nodes = llvm::SetVector<const Node*>;

/// Adds what `step` reaches from `start`, and from what it reaches, `depth` times over.
void spread(Nodes& nodes, const Value& start, unsigned depth, FunctionRef<void(const Value&, Nodes&)> step,
            bool upstream) {
  std::vector<const Value*> frontier{&start};
  for (; depth > 0 && !frontier.empty(); --depth) {
    const size_t known = nodes.size();
    for (const Value* value : std::exchange(frontier, {}))
      step(*value, nodes);
    for (const Node* node : nodes.getArrayRef().drop_front(known))
      for (const Value* value : upstream ? node->inputs() : node->outputs())
        if (value) frontier.push_back(value);
  }
}

} // namespace

Picture drawPiece(const Piece& piece) { return Painter(piece).paint(); }

Picture drawAround(const Value& value, unsigned depth) {
  constexpr size_t mostUsers = 8;
  const auto toProducer = [](const Value& from, Nodes& nodes) {
    if (from.producer()) nodes.insert(from.producer());
  };
  const auto toUsers = [](const Value& from, Nodes& nodes) {
    size_t users = 0;
    for (const Use& use : from.uses())
      if (use.user() && ++users <= mostUsers) nodes.insert(use.user());
  };
  Nodes nodes;
  spread(nodes, value, depth, toProducer, /*upstream=*/true);
  spread(nodes, value, depth, toUsers, /*upstream=*/false);

  std::vector<const Value*> results;
  for (const Node* node : nodes)
    for (const Value* output : node->outputs())
      if (output && output->isGraphOutput()) results.push_back(output);
  if (nodes.empty()) results.push_back(&value);
  return drawPiece({.nodes = nodes.getArrayRef(), .results = results, .focus = &value});
}

} // namespace graft::draw
