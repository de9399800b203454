// Where a fact holds, and where it must not be used.
#include "graft/edit.h"
#include "test/unit/shape/facts.h"

namespace graft::test {
namespace {

Dim firstDim(Model& model, std::string_view name) {
  return Shapes::of(model).facts(valueNamed(model, name)).dims[0];
}

TEST(Scope, DimsThatBroadcastAreNotEqual) {
  const auto model = modelFrom("g (float[m] a, float[n] b) => (y) { y = Add(a, b) }");
  const Dim sum = firstDim(*model, "y");
  EXPECT_EQ(proveEqual(firstDim(*model, "a"), firstDim(*model, "b")), Truth::Unknown);
  EXPECT_EQ(proveEqual(sum, firstDim(*model, "a")), Truth::Unknown);
  EXPECT_EQ(proveEqual(sum, firstDim(*model, "b")), Truth::Unknown);
}

TEST(Scope, ANodesDemandDoesNotMakeItANoOp) {
  const auto model = modelFrom("g (float[n] x) => (y) <int64[1] four = {4}> { y = Reshape(x, four) }");
  EXPECT_EQ(factsOf(*model, "y"), "float[4]");
  EXPECT_EQ(factsOf(*model, "x"), "float[n]");
}

TEST(Scope, WhatABranchLearnsStaysThere) {
  const auto model = modelFrom(R"(g (bool c, float[n,2] x, float[4,2] w) => (y, z) {
    y = If(c) <then_branch = t () => (p) { p = Concat<axis = 1>(x, w) inside = Relu(x) },
               else_branch = e () => (q) { q = Concat<axis = 1>(x, x) }>
    z = Relu(x) })");
  EXPECT_EQ(factsOf(*model, "p"), "float[4,4]");
  EXPECT_EQ(factsOf(*model, "y"), "float[unk0,4]");
  inferShapes(*model);
  EXPECT_EQ(valueNamed(*model, "inside").type()->str(), "float[4,2]");
  EXPECT_EQ(valueNamed(*model, "z").type()->str(), "float[n,2]");
}

TEST(Scope, ALoopKeepsOnlyWhatHoldsInEveryIteration) {
  const auto model = modelFrom(R"(g (float[n,3] x, float[k,4] w) => (same, grown, all, z) {
    steps = Size(w)
    same, grown, all = Loop(steps, , x, x) <body = b (int64 i, bool go, s, t) => (on, s2, t2, each) {
      on = Identity(go) s2 = Relu(s) t2 = Concat<axis = 0>(t, x) u = Concat<axis = 1>(x, w) each = ReduceSum(u) }>
    z = Relu(w) })");
  // Asking inside first must give the same.
  EXPECT_EQ(factsOf(*model, "s2"), "float[n,3]");
  EXPECT_FALSE(firstDim(*model, "t").isResolved());
  EXPECT_EQ(factsOf(*model, "same"), "float[n,3]");
  EXPECT_EQ(proveEqual(firstDim(*model, "grown"), firstDim(*model, "t")), Truth::Unknown);
  EXPECT_EQ(factsOf(*model, "all"), "float[4*k,1,1]");
  inferShapes(*model);
  EXPECT_EQ(valueNamed(*model, "z").type()->str(), "float[k,4]");
}

TEST(Scope, ScansAlongTheGivenAxes) {
  EXPECT_EQ(inferred("float[b] h, float[b,t] x", R"(
    last, y = Scan(h, x) <num_scan_inputs = 1, scan_input_axes = [1], scan_output_axes = [-1],
                          body = step (s, e) => (s2, o) { s2 = Add(s, e) o = Shape(e) }>)"),
            "int64[1,t]");
}

TEST(Scope, AFunctionsBodyLearnsNothingFromACaller) {
  const auto model = modelFrom(R"(<ir_version: 10, opset_import: ["" : 21, "f" : 1]>
    g (float[2,3] a, float[n,5] b) => (y, z) { y = f.Twice(a) z = f.Twice<along = 1>(b) }
    <domain: "f", opset_import: ["" : 21]>
    Twice <along: int = 0> (v) => (r) { r = Concat<axis: int = @along>(v, v) })");
  EXPECT_EQ(factsOf(*model, "y"), "float[4,3]");
  EXPECT_EQ(factsOf(*model, "z"), "float[n,10]");
  EXPECT_EQ(factsOf(*model, "r"), "?[...]");

  Node& concat = *valueNamed(*model, "r").producer();
  concat.resizeInputs(1);
  EXPECT_EQ(factsOf(*model, "y"), "float[2,3]");
}

TEST(Scope, ADroppedDraftTeachesNothing) {
  const auto model = modelFrom("g (float[n,2] x, float[4,2] w) => (y) { y = Relu(x) }");
  Shapes& shapes = Shapes::of(*model);
  shapes.takeRefined();
  const Node& draft = model->graph().createNode(Op::Concat, model->graph().inputs(), {{"axis", int64_t{1}}});
  EXPECT_EQ(shapes.infer(draft).kind, Verdict::Kind::Inferred);
  EXPECT_EQ(shapes.facts(*draft.output()).str(), "float[4,4]");
  EXPECT_EQ(factsOf(*model, "y"), "float[n,2]");
  EXPECT_TRUE(shapes.takeRefined().empty());
}

TEST(Scope, AValueLearnsNothingFromWhatItReplaces) {
  const auto model = modelFrom(
      R"(g (float[n] x) => (y) <int64[1] four = {4}> { a = Relu(x) r = Reshape(a, four) y = Neg(r) })");
  EXPECT_EQ(factsOf(*model, "y"), "float[4]");
  replaceAllUses(valueNamed(*model, "r"), valueNamed(*model, "a"));
  EXPECT_EQ(factsOf(*model, "a"), "float[n]");
}

} // namespace
} // namespace graft::test
