#include "compiler/check/prove/witness.h"

#include "graft/model.h"
#include "runtime/ir/numbers.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <cmath>

namespace graft::check::prove {
namespace {

constexpr int64_t mostElements = 1 << 22;
/// Past this many, elements repeat.
constexpr int64_t mostSolvedElements = 4096;
/// Every supported ONNX Runtime knows it.
constexpr int64_t preferredOpset = 23;

Terms dimsOf(Array& array) { return array.hasRank() && !array.items ? array.dims() : Terms{}; }

/// Bounds on the sizes to try in turn: all small, then one long axis.
std::vector<Term> smallCases(Scene& scene) {
  Terms all = scene.world.sizes;
  for (const Step& step : scene.original)
    for (Array* result : step.results)
      all.append(dimsOf(*result));
  const auto within = [&](std::span<const Term> sizes, const Range& range) {
    Terms each;
    for (const Term size : sizes)
      each.push_back(isIn(size, range));
    return allOf(each);
  };
  Terms open;
  for (const Term size : scene.world.simplify(scene.world.sizes))
    if (size.is(Term::Kind::Symbol) && !llvm::is_contained(open, size)) open.push_back(size);
  std::vector<Term> cases{within(open, {2, 3}) && within(all, {0, 16}),
                          within(open, {0, 3}) && within(all, {0, 16}), within(all, {0, 32})};
  for (const Term size : open) {
    Terms others = open;
    llvm::erase(others, size);
    cases.push_back(within(others, {0, 2}) && within(all, {0, mostElements / 4}));
  }
  cases.push_back(truth(true));
  return cases;
}

class Writer {
public:
  Writer(Scene& scene, Solver& solver, const std::vector<Term>& conditions) : scene_(scene), solver_(solver) {
    for (const Term condition : conditions)
      mentioned_ |= condition->symbols;
  }

  Witness run() {
    Witness witness;
    bool isSmall = true;
    std::vector<const Array*> seen;
    for (const Step& step : scene_.original) {
      for (const auto& [name, array] : step.arguments) {
        isSmall = isSmall && fits(*array);
        if (step.schema->attribute(name) || llvm::is_contained(seen, array)) continue;
        seen.push_back(array);
        witness.sizes += concat(witness.sizes.empty() ? "" : ", ", nameOf(array->type.plainest()), '[',
                                join(shapeOf(*array)), ']');
      }
      isSmall = isSmall && llvm::all_of(step.results, [&](Array* result) { return fits(*result); });
      llvm::append_range(seen, step.results);
    }
    if (isSmall) witness.instance = write();
    return witness;
  }

private:
  int64_t integer(Term term) { return solver_.valueOf(term).toInteger().value_or(INT64_MAX); }

  Shape shapeOf(Array& array) {
    Shape shape;
    for (const Term size : dimsOf(array))
      shape.push_back(integer(size));
    return shape;
  }

  bool fits(Array& array) {
    double count = 1;
    for (const int64_t size : shapeOf(array))
      count *= static_cast<double>(std::max<int64_t>(size, 1));
    return count <= mostElements;
  }

  Term elementOf(Array& array, const Shape& shape, int64_t position) {
    const Terms index = unflatten(position, Terms(shape.begin(), shape.end()));
    return array.name.empty() ? array.elements(index) : array.unknownAt(index);
  }

  uint64_t bitsOf(ElementType type, Term element) {
    if (element.is(Term::Kind::Infinity)) return encodeFloat(type, element->number.toDouble() * HUGE_VAL);
    const Rational number = solver_.valueOf(element);
    if (isFloat(type)) return encodeFloat(type, number.toDouble());
    const Term bits = wrap(wrap(number, rangeOf(type)), rangeOf(ElementType::Int64));
    return static_cast<uint64_t>(bits.toInteger().value_or(0)) & (~uint64_t{0} >> (64 - bitWidth(type)));
  }

  Tensor tensorOf(Array& array) {
    const ElementType type = array.type.plainest();
    const Shape shape = shapeOf(array);
    int64_t count = 1;
    for (const int64_t size : shape)
      count *= size;
    if (bitWidth(type) == 0 || bitWidth(type) > 64) return {shape, std::vector<std::string>(count)};
    return {type, shape, Bytes::make(*Tensor::byteSizeOf(type, shape), [&](std::span<std::byte> data) {
              std::ranges::fill(data, std::byte{});
              for (int64_t at = 0; at < count; ++at)
                storeBits(type, data.data(), at,
                          at < mostSolvedElements ? bitsOf(type, elementOf(array, shape, at))
                                                  : loadBits(type, data.data(), at % mostSolvedElements));
            })};
  }

  Value* valueOf(Array& array, std::string_view name) {
    Value*& value = values_[&array];
    if (value) return value;
    Graph& graph = instance_.model->graph();
    const Tensor tensor = tensorOf(array);
    const std::string unique(instance_.model->uniqueName(name));
    if (integer(array.isConstant) == 1 || llvm::is_contained(scene_.read, &array))
      return value = &graph.addInitializer(unique, tensor);
    DeclaredShape dims;
    for (const int64_t size : tensor.dims())
      dims.push_back({.size = size});
    instance_.inputs.push_back(
        {.name = unique, .type = tensor.elementType(), .shape = shapeOf(array), .fixed = tensor});
    return value = &graph.addInput(unique, Type::tensor(tensor.elementType(), dims));
  }

  /// Nothing for what the solver had no reason to set.
  std::optional<Attribute::Payload> payloadOf(Array& array, const AttributeSchema& attribute) {
    if (holdsElementType(attribute)) return static_cast<int64_t>(array.type.plainest());
    if (attribute.kind == AttributeKind::Tensor) return tensorOf(array);
    const Term first = array.rank() == 0 ? elementOf(array, {}, 0) : truth(true);
    if (first.is(Term::Kind::Symbol) && (first->symbols & mentioned_).none() && !attribute.required)
      return std::nullopt;
    const Tensor tensor = tensorOf(array);
    const std::vector<double> reals = *tensor.toDoubles();
    switch (attribute.kind) {
    case AttributeKind::Int: return tensor.toInts()->front();
    case AttributeKind::Ints: return *tensor.toInts();
    case AttributeKind::Float: return static_cast<float>(reals.front());
    case AttributeKind::Floats: return std::vector<float>(reals.begin(), reals.end());
    default: {
      const std::string* string =
          attribute.kind == AttributeKind::String ? textOf(Term(integer(first))) : nullptr;
      return string ? std::optional<Attribute::Payload>(*string) : std::nullopt;
    }
    }
  }

  void append(const Step& step) {
    Graph& graph = instance_.model->graph();
    const OpSchema& written = *step.schema;
    const OpSchema* own = written.op == Op::Unknown ? nullptr : findSchema(written.op, graph.opset());
    const OpSchema& actual = own ? *own : written;
    if (written.op == Op::Unknown) graph.importOpset(written.domain, written.sinceVersion);
    std::vector<Value*> inputs;
    std::vector<Attribute> attributes;
    for (const auto& [name, array] : step.arguments) {
      const auto [kind, index] = locateParameter(written, *findParameter(written, name), actual);
      if (kind == ParameterSite::Kind::Attribute) {
        if (auto payload = payloadOf(*array, actual.attributes[index]))
          attributes.emplace_back(actual.attributes[index].name, *std::move(payload));
      } else if (kind == ParameterSite::Kind::Input) {
        const bool isVariadic = actual.inputs[index].arity == OperandSchema::Arity::Variadic;
        const size_t position = isVariadic ? std::max<size_t>(index, inputs.size()) : index;
        inputs.resize(std::max(inputs.size(), position + 1));
        inputs[position] = valueOf(*array, name);
      }
    }
    Node& node =
        graph.createNode({written.domain, written.name}, inputs, std::move(attributes), step.results.size());
    graph.append(node);
    for (const auto& [result, output] : llvm::zip(step.results, node.outputs())) {
      output->setName(instance_.model->uniqueName(written.name));
      values_[result] = output;
    }
  }

  int64_t opset() {
    const sema::OpsetSet opsets = scene_.setting.opsets;
    const Term asked = symbol("opset", Sort::Integer);
    if ((asked->symbols & mentioned_).any() && opsets.contains(integer(asked))) return integer(asked);
    const sema::OpsetSet known{opsets.bits & sema::OpsetSet::between(1, preferredOpset).bits};
    return known.empty() ? std::countr_zero(opsets.bits) : 63 - std::countl_zero(known.bits);
  }

  Instance write() {
    instance_.model = std::make_unique<Model>();
    instance_.model->setOpsets({{"", opset()}});
    Graph& graph = instance_.model->graph();
    graph.name = "instance";
    for (const Step& step : scene_.original)
      append(step);
    for (Array* target : scene_.replaced)
      graph.addOutput(*valueOf(*target, "x"));
    for (const Node& node : graph.nodes())
      if (llvm::none_of(node.outputs(), [](const Value* output) { return output->isUsed(); }))
        graph.addOutput(*node.output());
    return std::move(instance_);
  }

  Scene& scene_;
  Solver& solver_;
  SymbolSet mentioned_;
  Instance instance_;
  std::map<const Array*, Value*> values_;
};

} // namespace

std::optional<Witness> witnessOf(Scene& scene, Solver& solver, const std::vector<Term>& conditions) {
  for (const Term isSmall : smallCases(scene)) {
    std::vector<Term> narrower = conditions;
    narrower.push_back(isSmall);
    if (!solver.excludes(narrower) && solver.solve(narrower) == Solver::Answer::Possible)
      return Writer(scene, solver, conditions).run();
  }
  return std::nullopt;
}

} // namespace graft::check::prove
