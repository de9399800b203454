#include "graft/builder.h"
#include "graft/clone.h"
#include "graft/edit.h"
#include "graft/extract.h"
#include "graft/merge_types.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

namespace graft::test {
namespace {

constexpr std::string_view branching =
    R"(<ir_version: 10, opset_import: ["" : 21, "local" : 1], doc_string: "kept">
g (float[N] x, bool c, float k) => (float[N] y)
<float k = {2}, float w = {3}, float[N] t>
{
  [first] t, "" = Dropout(x, "")
  y = If(c) <then_branch = a () => (float[N] p) <float own = {4}> { p = Sum(t, k, w, own) },
             else_branch = b () => (float[N] q) { q = local.F(t) }>
}
<domain: "local", opset_import: ["" : 21]>
F <slope: float = 0.5> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) })";

TEST(Clone, AModelsCloneIsEqualAndApart) {
  const auto model = modelFrom(branching);
  const std::string before = textOf(*model);
  const auto copy = valueOf(clone(*model));
  EXPECT_TRUE(verify(*copy));
  EXPECT_EQ(textOf(*copy), before);
  valueNamed(*copy, "t").setName("u");
  EXPECT_EQ(textOf(*model), before);
}

TEST(Clone, ExtensionsFollowTheirValues) {
  struct Mark : Extension {
    explicit Mark(Value* value) : value(value) {}
    std::unique_ptr<Extension> cloneFor(Model&,
                                        FunctionRef<Value*(const Value&)> counterpart) const override {
      return std::make_unique<Mark>(counterpart(*value));
    }
    Value* value;
  };
  const auto model = modelFrom(branching);
  model->attach(std::make_unique<Mark>(&valueNamed(*model, "p")));
  const auto copy = valueOf(clone(*model));
  EXPECT_EQ(copy->extension<Mark>()->value, &valueNamed(*copy, "p"));
}

TEST(Clone, OuterValuesAreRefusedUnlessAllowedAndVisible) {
  const auto model = modelFrom(branching);
  const Graph& branch = valueNamed(*model, "p").graph();
  EXPECT_EQ(Cloner().cloneGraph(branch, model->graph().createSubgraph()).error().message,
            "it reads 't', which is defined outside what is copied");
  const Model other;
  EXPECT_FALSE(Cloner({.allowOuterValues = true}).cloneGraph(branch, other.graph()));

  Cloner cloner({.allowOuterValues = true, .namePrefix = "copy/"});
  ASSERT_TRUE(cloner.cloneBody(branch, model->graph()));
  const Value& copy = *cloner.counterpart(valueNamed(*model, "p"));
  EXPECT_EQ(copy.name(), "copy/p");
  EXPECT_EQ(copy.producer()->input(0), &valueNamed(*model, "t"));
  EXPECT_TRUE(verify(*model));
}

TEST(Clone, InAFunctionAnInitializerBecomesAConstant) {
  const auto model = modelFrom(branching);
  const Value& copy = Cloner().cloneInitializer(valueNamed(*model, "w"), model->functions()[0]->body());
  EXPECT_TRUE(copy.producer()->is(Op::Constant));
  EXPECT_TRUE(verify(*model));
}

TEST(Builder, InsertsInOrderAtItsPlace) {
  const auto model = modelFrom("g (float[2] x) => (float[2] y) { y = Neg(x) }");
  Node& neg = *model->graph().firstNode();
  const Builder builder = Builder::before(neg);
  Value* scaled = builder.value(Op::Mul, {neg.input(0), builder.scalar(2.0F)});
  neg.setInput(0, builder.value(Op::Reshape, {scaled, builder.list({-1})}, {{"allowzero", int64_t{0}}}));
  EXPECT_TRUE(verify(*model));
  EXPECT_TRUE(model->graph().firstNode()->is(Op::Mul));
  EXPECT_EQ(model->graph().initializers().size(), 2U);
}

TEST(MergeTypes, KeepsAllThatEitherSays) {
  const auto model =
      modelFrom(R"(g (float[N,?,3,A] a, float[2,M,K,B] b, float[] any, float[2] flat, float[N,?,4,A] wider,
    int64[] ints, seq(float[?,2]) s, seq(float[1,?]) t) => (float[] y) { y = Neg(a) })");
  const auto merged = [&](std::string_view a, std::string_view b) -> std::string {
    const Result<Type> type = mergeTypes(*valueNamed(*model, a).type(), *valueNamed(*model, b).type());
    return type ? type->str() : "contradiction";
  };
  EXPECT_EQ(merged("a", "b"), "float[2,M,3,A]");
  EXPECT_EQ(merged("any", "flat"), "float[2]");
  EXPECT_EQ(merged("s", "t"), "seq(float[1,2])");
  for (const char* other : {"flat", "wider", "ints", "s"})
    EXPECT_EQ(merged("a", other), "contradiction") << other;

  Value& y = valueNamed(*model, "y");
  EXPECT_FALSE(mergeDeclaredType(y, valueNamed(*model, "ints")));
  EXPECT_TRUE(mergeDeclaredType(y, valueNamed(*model, "flat")));
  EXPECT_EQ(y.type()->str(), "float[2]");
}

TEST(Extract, KeepsDefaultsAndNeedsTypes) {
  const auto model = modelFrom(branching);
  const auto piece = valueOf(extract(*model, {.from = {"t", "c"}}));
  EXPECT_TRUE(verify(*piece));
  const Value& k = valueNamed(*piece, "k");
  EXPECT_TRUE(k.isGraphInput() && k.isInitializer());
  EXPECT_EQ(piece->graph().nodeCount(), 1U);

  valueNamed(*model, "t").setType(std::nullopt);
  EXPECT_EQ(extract(*model, {.to = {"t"}}).error().message, "the type of 't' is not known");
}

} // namespace
} // namespace graft::test
