// Single operators, and contents flowing into shapes.
#include "graft/pipeline.h"
#include "test/unit/shape/facts.h"

namespace graft::test {
namespace {

TEST(Inference, ResolvesAWildcard) {
  EXPECT_EQ(inferred("float[batch,seq,8] x, float[batch,seq,8] w",
                     ints("t", "0,0,-1") + "s = Add(x, w) c = Concat<axis = 2>(s, x) y = Reshape(c, t)"),
            "float[batch,seq,16]");
}

TEST(Inference, AComputedZeroCopiesTheInputsDim) {
  const std::string target =
      ints("rest", "-1") + "s = Shape<start = 1, end = 2>(x) t = Concat<axis = 0>(s, rest) ";
  EXPECT_EQ(inferred("float[4,n] x", target + "y = Reshape(x, t)"), "float[n or 4,(4*n)//(n or 4)]");
  EXPECT_EQ(inferred("float[4,n] x", target + "y = Reshape<allowzero = 1>(x, t)"), "float[n,4]");
  // Here a 0 would make the node fail.
  EXPECT_EQ(inferred("float[4,n] x, float[n,4] like", "t = Shape(like) y = Reshape(x, t)"), "float[n,4]");
}

TEST(Inference, ContentsFlowThroughRankTwo) {
  EXPECT_EQ(inferred("float[a,b] x", ints("zeros", "0,0") + ints("square", "2,2") + ints("flat", "-1") + R"(
      s = Shape(x) c = Concat<axis = 0>(s, zeros) m = Reshape(c, square) t = Transpose(m) y = Reshape(t, flat))"),
            "int64[4] = [a,0,b,0]");
}

TEST(Inference, ContentsFlowThroughComparisons) {
  EXPECT_EQ(inferred("float[n] x, float[1,3] v", ints("open", "-1") + R"(
      s = Shape(x) t = Concat<axis = 0>(s, open) e = Equal(t, open) r = Shape(t)
      ones = ConstantOfShape<value = int64[1] {1}>(r) w = Where(e, ones, t) y = Expand(v, w))"),
            "float[n,3]");
}

TEST(Inference, ANarrowCastHidesContents) {
  EXPECT_EQ(inferred("float[n] x", "s = Size(x) y = Cast<to = 6>(s)"), "int32[] = n");
  EXPECT_EQ(inferred("float[n] x", "s = Size(x) y = Cast<to = 3>(s)"), "int8[]");
  EXPECT_EQ(inferred("float[n] x", "s = Size(x) f = Cast<to = 1>(s) y = Cast<to = 7>(f)"), "int64[]");
}

TEST(Inference, Slices) {
  const auto slice = [](const std::string& start, const std::string& end, const std::string& step) {
    return inferred("float[n] x", ints("s", start) + ints("e", end) + ints("a", "0") + ints("k", step) +
                                      "y = Slice(x, s, e, a, k)");
  };
  const std::string last = std::to_string(INT64_MAX);
  EXPECT_EQ(slice("0", last, "1"), "float[n]");
  EXPECT_EQ(slice("0", "64", "1"), "float[min(n,64)]");
  EXPECT_EQ(slice("1", last, "1"), slice("0", "-1", "1"));
  EXPECT_EQ(slice("-1", last, "1"), "float[min(n,1)]");
  EXPECT_EQ(slice("0", last, "2"), "float[(n+1)//2]");
  EXPECT_EQ(slice("-1", "-" + last, "-1"), "float[n]");
}

TEST(Inference, TilesPadsAndResizes) {
  EXPECT_EQ(inferred("float[a,b] x", "s = Shape(x) y = Tile(x, s)"), "float[a*a,b*b]");
  EXPECT_EQ(inferred("float[a,b] x", ints("p", "1,0,2,-1") + "y = Pad(x, p)"), "float[a+3,b-1]");
  EXPECT_EQ(inferred("float[a,h] x", "k = Constant<value_floats = [2.0, 0.5]>() y = Resize(x, , k)"),
            "float[2*a,h//2]");
}

TEST(Inference, APoolCountsAWindowThatJustFailsToFit) {
  EXPECT_EQ(inferred("float[1,1,h] x", "y = MaxPool<kernel_shape = [2], strides = [2]>(x)"),
            "float[1,1,max(h//2,1)]");
  const std::string padded = "y = MaxPool<kernel_shape = [3], strides = [2], pads = [1, 1]>(x)";
  EXPECT_EQ(inferred("float[1,1,h] x", padded), "float[1,1,(h+1)//2]");
  EXPECT_EQ(inferred("float[n,1,h] x", padded), "float[n,1,max((h+1)//2,1)]");
}

TEST(Inference, AnEmptyOperandDoesNotConstrainAConcat) {
  EXPECT_EQ(inferred("float[1,0] past, float[b,s] x", "y = Concat<axis = 1>(past, x)"), "float[b,s]");
}

TEST(Inference, ReadsEachVersionsForm) {
  EXPECT_EQ(inferred("float[n,1] x", "y = Squeeze<axes = [1]>(x)", 11), "float[n]");
  EXPECT_EQ(inferred("float[n,5] x", "y = Slice<starts = [1], ends = [3], axes = [1]>(x)", 9), "float[n,2]");
  EXPECT_EQ(inferred("float[n] x", "y = Pad<pads = [1, 1]>(x)", 10), "float[n+2]");
  EXPECT_EQ(inferred("float[n,5] x", "y, i = TopK<k = 2>(x)", 9), "float[n,2]");
  EXPECT_EQ(inferred("float[n] x", "y = Upsample<scales = [2.0]>(x)", 7), "float[2*n]");
  EXPECT_EQ(inferred("float[7] x", "a, y = Split<num_outputs = 2>(x)", 18), "float[3]");
  EXPECT_EQ(inferred("float[2,3] x, float[2] v", "y = Add<broadcast = 1, axis = 0>(x, v)", 6), "float[...]");
}

TEST(Inference, KnowsNothingRatherThanGuess) {
  EXPECT_EQ(inferred("float[n,1] x", "y = Squeeze(x)"), "float[...]");
  EXPECT_EQ(inferred("float[?,?] x", "y = Relu(x)"), "float[unk0,unk1]");
  EXPECT_EQ(
      factsOf(*modelFrom("g (float[n] x, int64[1] t) => (y) <int64[1] t = {4}> { y = Expand(x, t) }"), "t"),
      "int64[1]");
}

TEST(Inference, ReadsDimNamesAsFormulasOnlyInARunThatTrustsThem) {
  const auto model = modelFrom(R"(g (float[s] a, float["s + s"] b) => (y) { y = Concat<axis = 0>(a, b) })");
  const PassPtr nothing = makePass({.name = "nothing"}, [](Model&, PassContext&) { return size_t{0}; });
  for (const bool trusts : {false, true, false}) {
    PassContext context({.trustDimNames = trusts});
    ASSERT_TRUE(runPass(*nothing, *model, context));
    EXPECT_EQ(factsOf(*model, "y"), trusts ? "float[3*s]" : "float[(s + s)+s]");
  }
}

TEST(Inference, AnyDimNameIsASymbol) {
  EXPECT_EQ(inferred(R"(float["the batch"] a)", "y = Concat<axis = 0>(a, a)"), "float[2*(the batch)]");
}

TEST(Inference, ADataDependentDimHasABound) {
  const auto model = modelFrom("g (float[batch,seq] x) => (y) { y = NonZero(x) n = Size(x) }");
  Shapes& shapes = Shapes::of(*model);
  const Dim count = (*shapes.shape(valueNamed(*model, "y")))[1],
            size = (*shapes.contents(valueNamed(*model, "n")))[0];
  EXPECT_FALSE(count.isResolved());
  EXPECT_EQ(proveLessEqual(count, size), Truth::True);
  EXPECT_EQ(proveEqual(count, size), Truth::Unknown);
}

TEST(Inference, FollowsSequences) {
  const std::string pair = "s = SequenceConstruct(a, b) ";
  EXPECT_EQ(
      inferred("float[m,2] a, float[n,2] b", pair + "i = Constant<value_int = -1>() y = SequenceAt(s, i)"),
      "float[n,2]");
  EXPECT_EQ(inferred("float[m,2] a, float[n,2] b, int64 i", pair + "y = SequenceAt(s, i)"), "float[unk0,2]");
  EXPECT_EQ(inferred("float[m,2] a, float[n,2] b", pair + "y = ConcatFromSequence<axis = 0>(s)"),
            "float[m+n,2]");
}

TEST(Inference, CountsTheFramesOfAnStft) {
  EXPECT_EQ(inferred("float[b,128,1] x, float[16] w", "k = Constant<value_int = 8>() y = STFT(x, k, w)"),
            "float[b,15,9,2]");
}

TEST(Inference, AsksLibonnxAboutRareOperators) {
  EXPECT_EQ(inferred("float[n,c,8,8] x, float[r,5] rois", "y = MaxRoiPool<pooled_shape = [2, 2]>(x, rois)"),
            "float[r,c,2,2]");
}

TEST(Inference, UsesAHostsShapeFunction) {
  const auto model = modelFrom(R"(<ir_version: 10, opset_import: ["" : 21, "acme" : 1]>
      g (float[n] x) => (y) { t = acme.Repeat<times = 3>(x) y = Relu(t) })");
  EXPECT_EQ(factsOf(*model, "y"), "?[...]");
  ShapeRegistry registry;
  registry.add("acme", "Repeat", [](ShapeQuery& query) {
    const Dim length = query.input(0).elementCount() * *query.attribute("times")->get<int64_t>();
    query.setOutput(0, query.input(0).elementType, Dims(&length, 1));
  });
  Shapes::of(*model).setRegistry(registry);
  EXPECT_EQ(factsOf(*model, "y"), "float[3*n]");
}

TEST(Stepper, GoesNodeByNodeAndReportsAMissingInput) {
  const auto model =
      modelFrom("g (float[n,6] x) => (y) <int64[2] t = {-1, 2}> { r = Relu(x) y = Reshape(r, t) }");
  const Node &relu = *model->graph().firstNode(), &reshape = *model->graph().lastNode();
  for (const bool readsInitializers : {true, false}) {
    ShapeStepper stepper(*model, readsInitializers);
    const Status early = stepper.step(relu);
    ASSERT_FALSE(early);
    EXPECT_EQ(early.error().message, "its input 'x' has been neither seeded nor computed");
    stepper.seed(*relu.input(0), Type::tensor(ElementType::Float, DeclaredShape{{.name = "k"}, {.size = 4}}));
    ASSERT_TRUE(stepper.step(relu));
    EXPECT_EQ(stepper.facts(*reshape.output()), nullptr);
    ASSERT_TRUE(stepper.step(reshape));
    EXPECT_EQ(stepper.facts(*reshape.output())->str(),
              readsInitializers ? "float[2*k,2]" : "float[unk0,unk1]");
  }
}

} // namespace
} // namespace graft::test
