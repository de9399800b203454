// Each claim of each axis map is tried in ONNX Runtime: cutting the operands along a shared axis must give
// that cut of the results, and so on for the other roles.
#include "graft/pass_context.h"
#include "runtime/fold/fold.h"
#include "runtime/ir/numbers.h"
#include "runtime/ops/axis_map.h"
#include "runtime/ops/record.h"
#include "runtime/ort/session.h"
#include "runtime/verify/difference.h"
#include "test/property/fold/random_nodes.h"
#include "test/property/ops/layers.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <map>
#include <numeric>
#include <set>

namespace graft::test {
namespace {

using fold::Tensors;
using ops::AxisMap;
using ops::Label;
using ops::Role;
using Ints = std::vector<int64_t>;

/// A node over constants, which can be changed and run.
struct Variant {
  const Node& node;
  Tensors inputs;
  std::vector<Attribute> attributes;

  explicit Variant(const Node& original)
      : node(original), attributes(original.attributes().begin(), original.attributes().end()) {
    for (const Value* input : node.inputs())
      inputs.push_back(input ? *input->constant() : Tensor());
  }

  void setAttribute(Attribute attribute) {
    std::erase_if(attributes, [&](const Attribute& each) { return each.name == attribute.name; });
    attributes.push_back(std::move(attribute));
  }

  /// False if this version of the operator has no such list.
  bool setList(std::string_view name, const Ints& list) {
    if (node.schema()->attribute(name)) return setAttribute({name, list}), true;
    const auto operands = node.schema()->inputs;
    const size_t position = std::ranges::find(operands, name, &OperandSchema::name) - operands.begin();
    if (position == operands.size()) return false;
    inputs.resize(std::max(inputs.size(), position + 1));
    const ElementType type = node.is(Op::Slice) ? inputs[1].elementType() : ElementType::Int64;
    inputs[position] = tensorOfLiterals(type, Ints{std::ssize(list)}, list);
    return true;
  }

  /// A sequence gives its first item. Nothing if the node does not run.
  Tensors run() const {
    Model model;
    model.setOpsets({{"", node.graph().opset()}, {"com.microsoft", 1}});
    Graph& graph = model.graph();
    graph.name = "variant";
    std::vector<Value*> operands;
    for (const Tensor& input : inputs)
      operands.push_back(input ? &graph.constant(input) : nullptr);
    Node& copy = graph.createNode(node.operatorName(), operands, attributes, node.outputs().size());
    graph.append(copy);
    for (Value* output : copy.outputs())
      graph.addOutput(*output);
    Tensors results;
    const ort::Run run = ort::Session(model).run();
    // The pinned release lacks the newest operators, so Graft's own kernels stand in.
    if (run.outcome == ort::Run::Outcome::Unsupported && node.graph().opset() >= 24)
      return fold::evaluateAll(node.op(), inputs, attributes, node.outputs().size(), node.graph().opset())
          .value_or(Tensors());
    for (const Datum& output : run.outputs)
      results.push_back(output.kind == Datum::Kind::Tensor ? output.tensor() : output.tensors.front());
    return results;
  }
};

class Trial {
public:
  Trial(const Node& node, const AxisMap& map, std::mt19937_64& random)
      : node_(node), map_(map), random_(random), results_(Variant(node).run()) {}

  /// False if ONNX Runtime does not run the node.
  bool check() {
    if (results_.empty()) return false;
    for (const auto [label, role] : llvm::enumerate(map_.roles)) {
      SCOPED_TRACE("label " + std::to_string(label));
      if (role == Role::Shared || role == Role::Grouped) checkCut(static_cast<Label>(label));
      if (role == Role::Shared || role == Role::Mixed || role == Role::Indexed)
        checkSizes(static_cast<Label>(label));
      if (role == Role::Regrouped) expectSame(results_[0], input(0).reshaped(results_[0].dims()));
    }
    for (const AxisMap::Window& window : map_.windows)
      checkWindow(window);
    if (map_.takesAnyLayout) checkOtherLayout();
    return true;
  }

private:
  const Tensor& input(size_t position) const { return *node_.input(position)->constant(); }
  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }

  static void expectSame(const Tensor& wanted, const Tensor& actual) {
    EXPECT_EQ(verification::differenceOf(wanted, actual, {.absolute = 1e-4}).mismatch, "");
  }

  void checkSizes(Label label) const {
    std::set<int64_t> sizes;
    const auto note = [&](const std::optional<AxisMap::Tensor>& tensor, const Tensor& values) {
      for (size_t axis = 0; tensor && axis < values.rank(); ++axis)
        if (tensor->labels[axis] == label && (axis >= tensor->broadcastRank || values.dims()[axis] != 1))
          sizes.insert(values.dims()[axis]);
    };
    for (const auto [operand, values] : llvm::zip(map_.inputs, Variant(node_).inputs))
      note(operand, values);
    for (const auto [result, values] : llvm::zip(map_.outputs, results_))
      note(result, values);
    EXPECT_LE(sizes.size(), 1U);
  }

  /// Keeps the parts from `begin` to `end`, of `count` equal ones.
  static Tensor cut(Tensor values, const AxisMap::Tensor& tensor, Label label, int64_t begin, int64_t end,
                    int64_t count) {
    for (int64_t axis = 0; axis < std::ssize(tensor.labels); ++axis) {
      const int64_t size = values.dims()[axis];
      if (tensor.labels[axis] == label && (std::cmp_greater_equal(axis, tensor.broadcastRank) || size != 1))
        values = fold::slice(values, axis, begin * size / count, end * size / count);
    }
    return values;
  }

  void checkCut(Label label) {
    const size_t axis = *map_.outputs[0]->axisOf(label);
    int64_t count = results_[0].dims()[axis];
    for (const auto& operand : map_.inputs)
      if (operand && map_.roles[label] == Role::Grouped) count = std::gcd(count, operand->groups);
    if (count < 2) return;
    const int64_t width = 1 + below(count - 1), begin = below(count - width + 1), end = begin + width;

    Variant part(node_);
    bool isGiven = false;
    for (const auto [operand, values] : llvm::zip(map_.inputs, part.inputs)) {
      if (!operand) continue;
      const int64_t before = values.elementCount();
      values = cut(values, *operand, label, begin, end, count);
      isGiven |= values.elementCount() != before;
      if (map_.roles[label] == Role::Grouped && node_.attribute(operand->groupsAttribute))
        part.setAttribute({operand->groupsAttribute, operand->groups * width / count});
    }
    if (!map_.sizesParameter.empty()) {
      Ints sizes = *part.inputs.back().toInts();
      if (const size_t fromEnd = results_[0].rank() - axis; fromEnd <= sizes.size())
        sizes[sizes.size() - fromEnd] = isGiven ? 1 : width;
      part.setList(map_.sizesParameter, sizes);
    }
    const Tensors actual = part.run();
    ASSERT_EQ(actual.size(), results_.size());
    for (const auto [result, whole, values] : llvm::zip(map_.outputs, results_, actual))
      expectSame(cut(whole, *result, label, begin, end, count), values);
  }

  /// One index of the result stays the same when all that lies outside its window is zeroed.
  void checkWindow(const AxisMap::Window& window) {
    if (!window.offset.isStatic() || window.count == 0) return;
    for (const auto [position, result] : llvm::enumerate(map_.outputs)) {
      const std::optional<size_t> to = result->axisOf(window.result);
      if (!to) continue;
      const int64_t i = below(window.count.asStatic().value_or(results_[position].dims()[*to]));
      const int64_t from = (window.offset + window.stride * i).value(), at = window.first.value() + i;
      Variant masked(node_);
      for (const auto [operand, values] : llvm::zip(map_.inputs, masked.inputs))
        if (const auto axis = operand ? operand->axisOf(window.operand) : std::nullopt)
          values = zeroedOutside(values, static_cast<int64_t>(*axis), from, from + window.extent.value());
      const Tensors actual = masked.run();
      ASSERT_EQ(actual.size(), results_.size());
      const auto axis = static_cast<int64_t>(*to);
      expectSame(fold::slice(results_[position], axis, at, at + 1),
                 fold::slice(actual[position], axis, at, at + 1));
    }
  }

  static Tensor zeroedOutside(const Tensor& values, int64_t axis, int64_t begin, int64_t end) {
    const int64_t size = values.dims()[axis];
    begin = std::clamp<int64_t>(begin, 0, size);
    end = std::clamp<int64_t>(end, begin, size);
    return fold::evaluate(Op::Pad,
                          {fold::slice(values, axis, begin, end), Tensor::list(Ints{begin, size - end}),
                           Tensor(), Tensor::list(Ints{axis})});
  }

  void checkOtherLayout() {
    const size_t rank = results_[0].rank();
    if (rank < 2 || rank != (map_.namedAxes.empty() ? rank : input(0).rank())) return;
    Ints order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random_);
    Variant moved(node_);
    for (const auto [operand, values] : llvm::zip(map_.inputs, moved.inputs)) {
      if (!operand) continue;
      Ints dims(rank, 1);
      std::ranges::copy_backward(values.dims(), dims.end());
      values = fold::transpose(values.reshaped(dims), order);
    }
    Ints axes;
    for (const int64_t axis : map_.namedAxes)
      axes.push_back(std::ranges::find(order, axis) - order.begin());
    if (map_.axesParameter == "axis")
      moved.setAttribute({"axis", axes[0]});
    else if (!axes.empty() && !moved.setList(map_.axesParameter, axes))
      return;
    const Tensors actual = moved.run();
    ASSERT_EQ(actual.size(), results_.size());
    for (const auto [whole, values] : llvm::zip(results_, actual))
      expectSame(fold::transpose(whole, order), values);
  }

  const Node& node_;
  const AxisMap& map_;
  std::mt19937_64& random_;
  const Tensors results_;
};

class AxisMaps : public testing::Test {
protected:
  /// Whether the model's one node has a map, and ran.
  bool check(Model& model) {
    const Node& node = *model.graph().firstNode();
    const std::optional<AxisMap> map = ops::axisMapOf(node, Shapes::of(model));
    SCOPED_TRACE(textOf(model));
    const bool ran = map && Trial(node, *map, random_).check();
    if (ran && node.schema()) tried_.insert(node.op());
    return ran;
  }

  void checkRandomNodes(const OpSchema& schema) {
    constexpr int wanted = 3, maxAttempts = 300;
    const auto isUnusual = [](const Tensor& tensor) {
      const std::vector<double> numbers = tensor.toDoubles().value_or(std::vector<double>());
      // ONNX Runtime's kernels for half floats round otherwise at other sizes.
      return numbers.empty() || tensor.elementType() == ElementType::Float16 ||
             !llvm::all_of(numbers, [](double x) { return std::isfinite(x); });
    };
    for (int attempt = 0, checked = 0; attempt < maxAttempts && checked < wanted; ++attempt) {
      Model model;
      model.graph().name = "random";
      model.setOpsets({{"", std::max(schema.sinceVersion, 7)}});
      const Node& node = nodes_.add(model.graph(), schema);
      const std::optional<Tensors> results = fold::foldNode(node, Settings());
      if (results && results->front().elementCount() > 1 && !isUnusual(*node.input(0)->constant()) &&
          check(model))
        ++checked;
    }
  }

  const uint64_t seed_ = testing::GTEST_FLAG(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
  std::mt19937_64 random_{seed_};
  RandomNodes nodes_{seed_};
  std::set<Op> tried_;
};

// For more cases: --gtest_shuffle --gtest_repeat=N, which gives each repetition its own seed.
TEST_F(AxisMaps, HoldInOnnxRuntime) {
  ASSERT_TRUE(ort::availability());
  for (int repeat = 0; repeat < 3; ++repeat)
    for (const std::unique_ptr<Model>& model : layerModels("layers.txt", random_))
      EXPECT_TRUE(check(*model)) << textOf(*model);
  for (const OpSchema& schema : allSchemas())
    if (const ops::Record& record = ops::recordOf(schema.op);
        record.mapAxes && record.fold && findSchema(schema.op, std::max(schema.sinceVersion, 7)) == &schema)
      checkRandomNodes(schema);

  // A variant cannot hold SequenceAt's sequence.
  const std::set<Op> untried{Op::SequenceAt};
  for (const OpSchema& schema : allSchemas())
    EXPECT_EQ(tried_.contains(schema.op), ops::recordOf(schema.op).mapAxes && !untried.contains(schema.op))
        << schema.name;
}

TEST(Records, StateTheTraitsOfTheCompilersTable) {
  for (const OpSchema& schema : allSchemas())
    for (auto bit = 0; bit < 32; ++bit)
      EXPECT_EQ(ops::recordOf(schema.op).traits.has(static_cast<Trait>(bit)),
                hasTrait(schema.op, static_cast<Trait>(bit)))
          << schema.name;
}

} // namespace
} // namespace graft::test
