// Facts while the model changes.
#include "graft/builder.h"
#include "graft/edit.h"
#include "runtime/shape/tracker.h"
#include "test/unit/shape/facts.h"

namespace graft::test {
namespace {

TEST(Upkeep, TellsTheThreeVerdictsApart) {
  const auto model = modelFrom("g (float[3] a, float[4] b, float[] open, int64[3] i) => (a) {}");
  const auto verdict = [&](std::string_view other) {
    Value* operands[] = {&valueNamed(*model, "a"), &valueNamed(*model, other)};
    return Shapes::of(*model).infer(model->graph().createNode(Op::Add, operands));
  };
  EXPECT_EQ(verdict("a").kind, Verdict::Kind::Inferred);
  EXPECT_EQ(verdict("open").kind, Verdict::Kind::Incomplete);
  EXPECT_EQ(verdict("b").reason, "dims 3 and 4 do not broadcast");
  EXPECT_EQ(verdict("i").reason, "element types float and int64 differ");
}

TEST(Upkeep, FollowsAnEditThatChangesResults) {
  const auto model = modelFrom("g (float[m,2] a, float[n] b) => (y) { r = Relu(a) s = Neg(r) y = Shape(s) }");
  EXPECT_EQ(factsOf(*model, "y"), "int64[2] = [m,2]");
  valueNamed(*model, "r").producer()->setInput(0, &valueNamed(*model, "b"));
  EXPECT_EQ(factsOf(*model, "y"), "int64[1] = [n]");
  valueNamed(*model, "b").setType(Type::tensor(ElementType::Float, DeclaredShape{{.size = 7}}));
  EXPECT_EQ(factsOf(*model, "y"), "int64[1] = [7]");
}

TEST(Upkeep, FollowsAnEditInsideALoop) {
  const auto model = modelFrom(R"(g (int64 n, float[k] x) => (y) {
    y = Loop(n, , x) <body = b (int64 i, bool go, s) => (on, t) { on = Identity(go) t = Concat<axis = 0>(s) }> })");
  EXPECT_EQ(factsOf(*model, "y"), "float[k]");
  Node& concat = *valueNamed(*model, "t").producer();
  concat.resizeInputs(2);
  concat.setInput(1, concat.input(0));
  EXPECT_FALSE(Shapes::of(*model).facts(valueNamed(*model, "s")).dims[0].isResolved());
  EXPECT_FALSE(Shapes::of(*model).facts(valueNamed(*model, "y")).dims[0].isResolved());
}

TEST(Upkeep, ReportsWhatAReplacementRefines) {
  const auto model = modelFrom("g (float[6] x, int64[2] t) => (y) { r = Reshape(x, t) y = Relu(r) }");
  Shapes& shapes = Shapes::of(*model);
  EXPECT_EQ(factsOf(*model, "y"), "float[unk0,unk1]");
  shapes.takeRefined();
  replaceAllUses(valueNamed(*model, "t"), *Builder::atEnd(model->graph()).list({2, 3}));
  EXPECT_EQ(shapes.takeRefined(), (std::vector{&valueNamed(*model, "r"), &valueNamed(*model, "y")}));
  EXPECT_EQ(factsOf(*model, "y"), "float[2,3]");
}

TEST(Upkeep, AnOpaqueReplacementInheritsFacts) {
  const auto model = modelFrom("g (float[n] x) => (y) { r = Relu(x) y = Neg(r) }");
  EXPECT_EQ(factsOf(*model, "y"), "float[n]");
  Value& old = valueNamed(*model, "r");
  Value& fused = *Builder::before(*old.producer()).value({"acme", "Fused"}, {&valueNamed(*model, "x")});
  replaceAllUses(old, fused);
  EXPECT_EQ(Shapes::of(*model).facts(fused).str(), "float[n]");
}

TEST(Upkeep, DropsInheritedFactsWithAllThatFollowsFromThem) {
  const auto model = modelFrom("g (float[n] x) => (y, z) { r = Relu(x) y = Neg(r) z = NonZero(x) }");
  EXPECT_EQ(factsOf(*model, "y"), "float[n]");
  EXPECT_EQ(factsOf(*model, "z"), "int64[1,unk0]");
  shape::Tracker& tracker = Shapes::of(*model).tracker();
  EXPECT_FALSE(tracker.dropInheritedFacts());

  Value& old = valueNamed(*model, "r");
  replaceAllUses(old, *Builder::before(*old.producer()).value({"acme", "Fused"}, {&valueNamed(*model, "x")}));
  EXPECT_EQ(factsOf(*model, "y"), "float[n]");
  EXPECT_TRUE(tracker.dropInheritedFacts());
  EXPECT_FALSE(Shapes::of(*model).rank(valueNamed(*model, "y")));
  EXPECT_EQ(factsOf(*model, "z"), "int64[1,unk0]");
  EXPECT_FALSE(tracker.dropInheritedFacts());
}

TEST(Upkeep, NeedsNoStackForALongChain) {
  const auto model = modelFrom("g (float[m] a, float[n] b) => () {}");
  const Builder builder = Builder::atEnd(model->graph());
  Value* last = &valueNamed(*model, "a");
  for (int i = 0; i < 200'000; ++i)
    last = builder.value(Op::Relu, {last});
  EXPECT_EQ(Shapes::of(*model).facts(*last).str(), "float[m]");
  model->graph().firstNode()->setInput(0, model->graph().inputs()[1]);
  EXPECT_EQ(Shapes::of(*model).facts(*last).str(), "float[n]");
}

TEST(Upkeep, SurvivesACycleInTheMiddleOfAnEdit) {
  const auto model = modelFrom("g (float[2] x) => (y) { c = Concat<axis = 0>(x, x) y = Relu(c) }");
  EXPECT_EQ(factsOf(*model, "y"), "float[4]");
  Node& concat = *model->graph().firstNode();
  concat.setInput(0, &valueNamed(*model, "y"));
  EXPECT_EQ(Shapes::of(*model).elementType(valueNamed(*model, "y")), ElementType::Float);
  concat.setInput(0, concat.input(1));
  EXPECT_EQ(factsOf(*model, "y"), "float[4]");
}

} // namespace
} // namespace graft::test
