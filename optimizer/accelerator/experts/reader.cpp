#include "optimizer/accelerator/experts/reader.h"

#include "graft/encodings.h"
#include "runtime/schema/traits.h"

namespace graft::llm::experts {
namespace {

/// No expert has nearly so many nodes. It bounds the recursion.
constexpr size_t maxVisits = 1000;

class Reader {
public:
  Reader(Router& router, const Weighting& weighting, const Value* base)
      : router_(router), shapes_(router.shapes), weighting_(weighting), base_(base) {}

  Result<Reading> run(const View& root) {
    for (const Value* value = weighting_.mul->output(); value != root.value;) {
      value = onlyReader(*value)->output();
      afterProduct_.insert(value);
    }
    const Result<int> last = read(root, false);
    if (!last && !reading_.branches) return last.status();
    return std::move(reading_);
  }

private:
  Status refusal(const Value& value, const std::string& reason) const {
    return failure((value.producer() ? value.producer() : weighting_.mul)->place(), reason);
  }

  Status notRowByRow(const Value& value) const {
    return refusal(value, "it is part of an expert, but is not known to work on each token by itself");
  }

  int add(Step step) {
    reading_.program.push_back(std::move(step));
    return static_cast<int>(reading_.program.size()) - 1;
  }

  int addLeaf(Step step, const View& view) {
    step.source = view.value;
    reading_.leaves.emplace_back(reading_.program.size(), view.rows);
    return add(std::move(step));
  }

  Result<int> read(const std::optional<View>& view, bool isGate, const Value& reader) {
    return view ? read(*view, isGate) : notRowByRow(reader);
  }

  Result<int> read(const View& view, bool isGate) {
    for (const auto& [seen, step] : done_)
      if (seen.value == view.value && seen.rows == view.rows && seen.features == view.features) return step;
    if (++visits_ > maxVisits) return refusal(*view.value, "the expert that it is part of is too large");
    GRAFT_ASSIGN(const int step, isGate ? readGate(view) : readData(view));
    done_.emplace_back(view, step);
    return step;
  }

  /// Rows that only moved need a step only to be rounded.
  Result<int> readMoved(const View& view, const View& source, bool isGate) {
    GRAFT_ASSIGN(const int step, read(source, isGate));
    return isEncoded(*view.value) ? add({.source = view.value, .op = Op::Identity, .operands = {step}})
                                  : step;
  }

  /// The gate is the first value of fixed size that is more than moved from the router's.
  Result<int> readGate(const View& view) {
    const bool isFixed = shapes_.facts(*view.value).staticShape().has_value();
    if (const std::optional<View> source =
            router_.isRouted(*view.value) ? lookThrough(router_, view) : std::nullopt;
        source && (!isFixed || router_.isRouted(*source->value)))
      return readMoved(view, *source, true);
    if (isFixed) return addLeaf({.kind = Step::Kind::Gate}, view);
    if (!keepsZero(*view.value->producer())) return notRowByRow(*view.value);
    return readPointwise(view,
                         [&](size_t position) { return !isBaked(*view.value->producer()->input(position)); });
  }

  static bool keepsZero(const Node& node) {
    return node.is(Op::Cast) || (node.is(Op::Div) && isBaked(*node.input(1))) ||
           (node.is(Op::Mul) && (isBaked(*node.input(0)) || isBaked(*node.input(1))));
  }

  Result<int> readData(const View& view) {
    const Node* node = view.value->producer();
    if (isBaked(*view.value)) return readParameter(view);
    if (node == weighting_.mul) {
      if (view.features != llvm::ArrayRef(weighting_.feature)) return notRowByRow(*view.value);
      return readPointwise(view, [&](size_t position) { return position == weighting_.gatePosition; });
    }
    const bool followsProduct = afterProduct_.contains(view.value);
    const bool isOwn = followsProduct || weighting_.body.contains(node) || router_.isRouted(*view.value);
    if (!isOwn && productOf(rowShape(shapes_, view)) == router_.tokenCount()) return readInput(view);
    if (const std::optional<View> source = lookThrough(router_, view)) return readMoved(view, *source, false);
    if (!isOwn) return notRowByRow(*view.value);
    if (followsProduct && node->is(Op::Add)) return readAccumulation(view);
    if (followsProduct && !keepsZero(*node)) return notRowByRow(*view.value);
    return readOperation(view, *node);
  }

  Result<int> readOperation(const View& view, const Node& node) {
    const Op op = node.op();
    if (hasTrait(op, Trait::Broadcasting) || (hasTrait(op, Trait::Unary) && op != Op::CastLike) ||
        op == Op::PRelu ||
        ((op == Op::QuantizeLinear || op == Op::DequantizeLinear) && shapes_.rank(*node.input(1)) == 0))
      return readPointwise(view, [](size_t /*position*/) { return false; });
    if (auto traced = traceConcat(router_, view))
      return readBranch(view, traced->first, std::move(traced->second));
    if (hasTrait(op, Trait::Reduction)) return readReduction(view, node);
    if (view.features.size() > 1) return notRowByRow(*view.value);
    const std::optional<AxisMap> map = ops::axisMapOf(node, shapes_);
    if (map && hasTrait(op, Trait::Contraction) && op != Op::MatMulInteger)
      return readProduct(view, node, *map);
    if (view.features.empty() || view.value != node.output(op == Op::Split ? view.value->outputIndex() : 0))
      return notRowByRow(*view.value);
    if (op == Op::Slice || op == Op::Split) return readPart(view, node);

    const size_t rank = *shapes_.rank(*view.value);
    const bool spansLaterAxes = op != Op::Concat && (op != Op::Softmax || node.graph().opset() < 13);
    if (!llvm::is_contained({Op::Concat, Op::LayerNormalization, Op::RMSNormalization, Op::Softmax}, op) ||
        axisOf(node, rank) != static_cast<int64_t>(view.features[0]) ||
        (spansLaterAxes && view.features[0] + 1 != rank))
      return notRowByRow(*view.value);
    return readPointwise(view, [](size_t /*position*/) { return false; });
  }

  /// For a node whose operands all line up with its result.
  Result<int> readPointwise(const View& view, FunctionRef<bool(size_t)> isGate) {
    const Node& node = *view.value->producer();
    Step step{.source = view.value, .op = node.op(), .node = &node};
    for (const auto [position, operand] : llvm::enumerate(node.inputs())) {
      int& index = step.operands.emplace_back(Step::omitted);
      if (!operand) continue;
      GRAFT_ASSIGN(index, read(broadcastRows(router_, view, *operand), isGate(position), *view.value));
    }
    return add(std::move(step));
  }

  bool hasFeaturesLast(const View& view) const {
    const auto rows = rowShape(shapes_, view);
    return view.features.empty() || productOf(Dims(rows).subspan(*llvm::min_element(view.features))) == 1;
  }

  std::optional<Ints> featureSizes(const View& view) const {
    Ints sizes;
    for (const auto [axis, dim] : llvm::enumerate(shapes_.facts(*view.value).dims)) {
      if (!dim.isStatic()) return std::nullopt;
      if (llvm::is_contained(view.features, axis)) sizes.push_back(dim.value());
    }
    return hasFeaturesLast(view) ? std::optional(sizes) : std::nullopt;
  }

  Result<int> readInput(const View& view) {
    const std::optional<Ints> sizes = featureSizes(view);
    if (!sizes || sizes->size() > 1)
      return refusal(*view.value, "an expert reads it, but not as a vector for each token");
    return addLeaf({.kind = Step::Kind::Input, .numbers = *sizes}, view);
  }

  Result<int> readParameter(const View& view) {
    const Dim rowCount = productOf(rowShape(shapes_, view));
    const std::optional<Ints> sizes = featureSizes(view);
    if (!sizes || (rowCount != 1 && rowCount != router_.expertCount())) {
      if (const std::optional<View> source = lookThrough(router_, view))
        return readMoved(view, *source, false);
      return refusal(*view.value,
                     "an expert has weights that are neither its own nor a part of a stack of all");
    }
    return addLeaf({.kind = Step::Kind::Parameter,
                    .numbers = *sizes,
                    .isStacked = rowCount != 1,
                    .isTransposed = !llvm::is_sorted(view.features)},
                   view);
  }

  /// The operand that has the result's features is the matrix.
  Result<int> readProduct(const View& view, const Node& node, const AxisMap& map) {
    if ((node.inputs().size() != 2 && !node.is(Op::Gemm)) || view.features.empty())
      return notRowByRow(*view.value);
    const Label outputs = map.result()[view.features[0]];
    const size_t matrix = llvm::is_contained(map.inputs[1]->labels, outputs) ? 1 : 0, vector = 1 - matrix;
    const auto* const inputs = llvm::find_if(
        map.inputs[vector]->labels, [&](Label label) { return !llvm::is_contained(map.result(), label); });
    if (inputs == map.inputs[vector]->labels.end() || llvm::is_contained(map.inputs[vector]->labels, outputs))
      return notRowByRow(*view.value);

    Step product{.op = Op::MatMul};
    for (const size_t position : {vector, matrix}) {
      const Labels& own = map.inputs[position]->labels;
      View operand{node.input(position)};
      for (const Label label : {*inputs, outputs}) {
        if (label == outputs && position == vector) continue;
        if (llvm::count(own, label) != 1) return notRowByRow(*view.value);
        operand.features.push_back(llvm::find(own, label) - own.begin());
      }
      GRAFT_ASSIGN(product.operands.emplace_back(),
                   read(alignRows(router_, view, map.result(), operand, own), false, *view.value));
    }
    const bool hasBias = node.is(Op::Gemm) && node.input(2);
    if (node.is(Op::Gemm) &&
        (node.floatAttribute("alpha") != 1 || (hasBias && node.floatAttribute("beta") != 1)))
      return refusal(*view.value,
                     "it is part of an expert, and scales its product; run canonicalize-gemm first");
    if (!hasBias) {
      product.source = view.value;
      return add(std::move(product));
    }
    const int unbiased = add(std::move(product));
    GRAFT_ASSIGN(const int bias, read(broadcastRows(router_, view, *node.input(2)), false, *view.value));
    return add({.source = view.value, .op = Op::Add, .operands = {unbiased, bias}});
  }

  /// A Slice or Split of the features.
  Result<int> readPart(const View& view, const Node& node) {
    const auto feature = static_cast<int64_t>(view.features[0]);
    const size_t rank = *shapes_.rank(*view.value);
    const auto widthOf = [&](const Value* part) { return shapes_.facts(*part).dims[feature].value(); };
    Ints bounds;
    if (node.is(Op::Split) && axisOf(node, rank) == feature && !llvm::is_contained(node.outputs(), nullptr)) {
      int64_t begin = 0;
      for (const Value* earlier : node.outputs().first(view.value->outputIndex()))
        begin += widthOf(earlier);
      bounds = {begin, begin + widthOf(view.value), 1};
    } else if (node.is(Op::Slice) && axesOf(node, "axes", rank) == Ints{feature}) {
      for (const char* parameter : {"starts", "ends", "steps"})
        llvm::append_range(bounds, intsOf(node, parameter).value_or(Ints()));
    }
    if (bounds.size() != 3) return notRowByRow(*view.value);
    GRAFT_ASSIGN(const int whole, read({node.input(0), view.features, view.rows}, false));
    return add({.source = view.value, .op = Op::Slice, .operands = {whole}, .numbers = bounds});
  }

  Result<int> readReduction(const View& view, const Node& node) {
    const std::optional<size_t> rank = shapes_.rank(*node.input(0));
    const std::optional<Ints> axes = rank ? axesOf(node, "axes", *rank) : std::nullopt;
    if (!view.features.empty() || !axes || axes->size() != 1) return notRowByRow(*view.value);
    GRAFT_ASSIGN(const int vector,
                 read({node.input(0), {static_cast<size_t>(axes->front())}, view.rows}, false));
    return add({.source = view.value, .op = node.op(), .node = &node, .operands = {vector}});
  }

  /// The results of several experts, stacked.
  Result<int> readBranch(const View& view, const RowLists& operands, RowLists rows) {
    if (operands[0].empty()) return notRowByRow(*view.value);
    const int64_t first = operands[0][0];
    if (!llvm::all_of(operands,
                      [&](const Ints& list) { return llvm::count(list, first) == std::ssize(list); })) {
      reading_.branches = operands;
      return notRowByRow(*view.value);
    }
    return readMoved(
        view,
        {view.value->producer()->input(first), view.features, std::make_shared<RowLists>(std::move(rows))},
        false);
  }

  /// `base[rows] += product` reads the rows that it then writes.
  Result<int> readAccumulation(const View& view) {
    const Node& node = *view.value->producer();
    const bool comesFirst =
        afterProduct_.contains(node.input(0)) || node.input(0) == weighting_.mul->output();
    std::optional<View> old = broadcastRows(router_, view, *node.input(comesFirst ? 1 : 0));
    while (old && old->value != base_)
      old = lookThrough(router_, *old);
    if (!old || reading_.baseRows || old->features.size() != 1 || !hasFeaturesLast(*old))
      return refusal(*view.value,
                     "it adds something to an expert's weighted result before that is scattered");
    reading_.baseRows = old->rows;
    // Whatever comes between it and the scatter would apply to the base too.
    for (const Value* later = view.value; afterProduct_.contains(later = onlyReader(*later)->output());)
      if (keepsZero(*later->producer())) return notRowByRow(*later);
    return read(broadcastRows(router_, view, *node.input(comesFirst ? 0 : 1)), false, *view.value);
  }

  Router& router_;
  Shapes& shapes_;
  const Weighting& weighting_;
  const Value* base_;
  llvm::DenseSet<const Value*> afterProduct_;
  std::vector<std::pair<View, int>> done_;
  size_t visits_ = 0;
  Reading reading_;
};

} // namespace

Result<Reading> readExpert(Router& router, const Weighting& weighting, const View& root, const Value* base) {
  return Reader(router, weighting, base).run(root);
}

} // namespace graft::llm::experts
