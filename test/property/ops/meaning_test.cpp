// The meanings that proofs rest on, evaluated on numbers and held against ONNX Runtime.
#include "graft/pass_context.h"
#include "runtime/fold/fold.h"
#include "runtime/ops/meanings/meaning.h"
#include "runtime/ops/record.h"
#include "runtime/ort/session.h"
#include "runtime/schema/traits.h"
#include "test/property/fold/random_nodes.h"
#include "test/property/ops/layers.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>
#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <map>
#include <numbers>
#include <set>

namespace graft::test {
namespace {

using symbolic::Array;
using symbolic::Call;
using symbolic::Term;
using symbolic::Terms;
using symbolic::Unsupported;
using symbolic::World;

double valueOfFunction(const std::string& name, const std::vector<double>& x) {
  static const std::map<std::string, double (*)(double)> unary{
      {"acos", std::acos}, {"acosh", std::acosh}, {"asin", std::asin}, {"asinh", std::asinh},
      {"atan", std::atan}, {"atanh", std::atanh}, {"cos", std::cos},   {"cosh", std::cosh},
      {"erf", std::erf},   {"exp", std::exp},     {"log", std::log},   {"sin", std::sin},
      {"sinh", std::sinh}, {"sqrt", std::sqrt},   {"tan", std::tan},   {"tanh", std::tanh}};
  if (const auto found = unary.find(name); found != unary.end()) return found->second(x[0]);
  if (name == "pi") return std::numbers::pi;
  if (name == "sigmoid") return 1 / (1 + std::exp(-x[0]));
  if (name == "pow") return std::pow(x[0], x[1]);
  // Of any other, a proof takes only that equal operands give equal results.
  return NAN;
}

/// NaN where the meaning leaves the number open. True is 1.
double numberOf(Term term) {
  using enum Term::Kind;
  if (term.is(Choice)) {
    const double condition = numberOf(term[0]);
    return std::isnan(condition) ? NAN : numberOf(term[condition != 0 ? 1 : 2]);
  }
  if (term.is(Fold) || term.is(Symbol) || term.is(Wrap)) return NAN;
  std::vector<double> x;
  for (const Term operand : term->operands)
    if (!std::isfinite(x.emplace_back(numberOf(operand)))) return NAN;
  double result = term.is(Product) || term.is(And) ? 1 : term->number.toDouble();
  switch (term->kind) {
  case Infinity: return result * HUGE_VAL;
  case Function: return valueOfFunction(term->name, x);
  case Quotient: return std::floor(x[0] / x[1]);
  case Inverse: return 1 / x[0];
  case Floor: return std::floor(x[0]);
  case Not:
  case IsZero: return x[0] == 0;
  case IsAtMostZero: return x[0] <= 0;
  default:
    for (const auto& [at, each] : llvm::enumerate(x))
      result = term.is(Sum) ? result + term->coefficients[at].toDouble() * each : result * each;
    return result;
  }
}

Array& arrayOf(World& world, const Tensor& tensor) {
  const std::optional<std::vector<double>> numbers = tensor.toDoubles();
  if (!numbers || !llvm::all_of(*numbers, [](double x) { return std::isfinite(x); }))
    throw Unsupported{"it is not made of real numbers"};
  Terms elements;
  for (const double number : *numbers)
    elements.push_back(symbolic::real(number));
  return world.reshaped(world.list(tensor.elementType(), elements),
                        {tensor.dims().begin(), tensor.dims().end()});
}

Array& arrayOf(World& world, const Attribute& attribute, const AttributeSchema& schema) {
  if (const auto* integer = attribute.get<int64_t>())
    return holdsElementType(schema) ? world.scalar(ElementType{static_cast<int32_t>(*integer)}, 0)
                                    : world.scalar(ElementType::Int64, *integer);
  if (const auto* number = attribute.get<float>())
    return world.scalar(ElementType::Float, symbolic::real(*number));
  if (const auto* word = attribute.get<std::string>())
    return world.scalar(ElementType::Int64, symbolic::text(*word));
  if (const auto* list = attribute.get<std::vector<int64_t>>())
    return world.list(ElementType::Int64, {list->begin(), list->end()});
  if (const auto* tensor = attribute.get<Tensor>()) return arrayOf(world, *tensor);
  throw Unsupported{"no meaning reads such an attribute"};
}

/// On numbers there is nothing to ask.
struct NoOracle final : symbolic::Oracle {
  bool excludes(std::span<const Term>) override { return false; }
};

/// A model's nodes, by their meanings.
class Evaluation {
public:
  /// False if a node does not run.
  bool run(const Model& model, Call::Side side) {
    world_.assume(World::followsRuntime());
    try {
      for (const Node& node : model.graph().nodes())
        if (!apply(node, side)) return false;
      return true;
    } catch (const symbolic::IllFormed&) {
      return false;
    } catch (const symbolic::DeadEnd&) {
      return false;
    }
  }

  void expectSame(const Value& value, const Datum& wanted) {
    Array& result = *arrays_.at(&value);
    const std::vector<Array*> items = result.items.value_or(std::vector{&result});
    ASSERT_EQ(items.size(), wanted.tensors.size());
    for (const auto& [item, tensor] : llvm::zip(items, wanted.tensors))
      expectSame(*item, tensor);
  }

private:
  bool apply(const Node& node, Call::Side side) {
    const OpSchema& schema = *node.schema();
    std::vector<symbolic::Argument> arguments;
    for (const auto& [position, input] : llvm::enumerate(node.inputs()))
      if (input)
        arguments.push_back({schema.inputAt(position)->name,
                             input->constant() ? &arrayOf(world_, *input->constant()) : arrays_.at(input)});
    for (const Attribute& attribute : node.attributes()) {
      const AttributeSchema& declared = *schema.attribute(attribute.name);
      arguments.push_back({declared.name, &arrayOf(world_, attribute, declared)});
    }
    Call call(world_, schema, side, std::move(arguments), node.outputs().size());
    if (!call.checkInputTypes()) return false;
    ops::meaningOf(schema)(call);
    for (const auto& [output, result] : llvm::zip(node.outputs(), call.results))
      arrays_[output] = result;
    return world_.simplify(call.runs).isTrue();
  }

  void expectSame(Array& result, const Tensor& wanted) {
    EXPECT_EQ(result.type.candidates(), symbolic::only(wanted.elementType()));
    ASSERT_TRUE(result.dims() == Terms(wanted.dims().begin(), wanted.dims().end())) << "the shapes differ";
    const double error = wanted.elementType() == ElementType::Float16 ? 1e-2 : 1e-4;
    const std::vector<double> numbers = wanted.toDoubles().value_or(std::vector<double>());
    for (const auto& [position, number] : llvm::enumerate(numbers)) {
      const double meant = numberOf(result.atFlat(position));
      if (!std::isfinite(meant) || !std::isfinite(number)) continue;
      ASSERT_NEAR(meant, number, error * std::max(1.0, std::abs(number))) << "at " << position;
    }
  }

  symbolic::Trail trail_;
  NoOracle oracle_;
  World world_{trail_, oracle_, {.rank = 8}};
  std::map<const Value*, Array*> arrays_;
};

class Meanings : public testing::Test {
protected:
  /// A meaning that ran too often would let a proof build a node that fails. One that ran too seldom would
  /// leave originals out of a proof.
  void check(const Model& model, bool isValid) {
    SCOPED_TRACE(textOf(model));
    try {
      Evaluation asNew, asOriginal;
      const bool runsAsNew = asNew.run(model, Call::Side::New);
      const bool runsAsOriginal = asOriginal.run(model, Call::Side::Original);
      if (!runsAsNew && !isValid) return;
      const ort::Run run = ort::Session(model).run();
      // Without a kernel, ONNX Runtime tries the operator's function body.
      if (run.message.find("_inlfunc_") != std::string::npos) return;
      EXPECT_FALSE(runsAsNew && run.outcome == ort::Run::Outcome::Failed) << run.message;
      if (!run) return;
      ASSERT_TRUE(runsAsOriginal);
      asOriginal.expectSame(*model.graph().outputs()[0], run.outputs[0]);
      for (const Node& node : model.graph().nodes())
        ++compared_[node.op()];
    } catch (const Unsupported&) { // NOLINT(bugprone-empty-catch): nothing is proved of such a node.
    }
  }

  void checkRandomNodes(const OpSchema& schema) {
    constexpr int wanted = 8, maxAttempts = 600;
    const int enough = compared_[schema.op] + wanted;
    for (int attempt = 0; attempt < maxAttempts && compared_[schema.op] < enough; ++attempt) {
      Model model;
      model.graph().name = "random";
      model.setOpsets({{"", std::max(schema.sinceVersion, 7)}});
      const Node& node = nodes_.add(model.graph(), schema);
      check(model, fold::foldNode(node, Settings()).has_value());
    }
  }

  const uint64_t seed_ = testing::GTEST_FLAG(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
  std::mt19937_64 random_{seed_};
  RandomNodes nodes_{seed_};
  std::map<Op, int> compared_;
};

// For more cases: --gtest_shuffle --gtest_repeat=N, which gives each repetition its own seed.
TEST_F(Meanings, AgreeWithOnnxRuntime) {
  ASSERT_TRUE(ort::availability());
  for (const char* file : {"layers.txt", "meanings.txt"}) {
    for (const std::unique_ptr<Model>& model : layerModels(file, random_)) {
      const Node& last = *model->graph().lastNode();
      if (!last.schema() || !ops::meaningOf(*last.schema())) continue;
      model->graph().addOutput(*last.output(0));
      check(*model, /*isValid=*/true);
    }
  }
  // The pinned release lacks these.
  const std::set<Op> untried{Op::Expm1, Op::Log1p};
  for (const OpSchema& schema : allSchemas())
    if (ops::meaningOf(schema) && ops::recordOf(schema.op).fold && schema.sinceVersion <= 24 &&
        findSchema(schema.op, std::max(schema.sinceVersion, 7)) == &schema)
      checkRandomNodes(schema);
  for (const OpSchema& schema : allSchemas())
    EXPECT_TRUE(!ops::meaningOf(schema) || compared_[schema.op] > 0 || untried.contains(schema.op))
        << schema.name << " needs a row in meanings.txt";
}

} // namespace
} // namespace graft::test
