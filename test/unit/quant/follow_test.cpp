// Encodings and the trace under changes to the model.
#include "graft/builder.h"
#include "graft/clone.h"
#include "graft/edit.h"
#include "runtime/fold/fold.h"
#include "runtime/support/text.h"
#include "test/unit/quant/fixtures.h"

namespace graft::test {
namespace {

/// A 2.0.0 file with one scale for each named tensor.
std::string withScales(std::initializer_list<std::pair<const char*, int>> scales) {
  const auto entry = [](const auto& named) {
    return concat(R"({"name": ")", named.first, R"(", "output_dtype": "int8", "y_scale": )", named.second,
                  '}');
  };
  return concat(R"({"encodings": [)", join(scales, ", ", entry), "]}");
}

/// Folds the producer of a value as the passes do, if the model allows it.
bool foldProducerOf(Model& model, std::string_view name) {
  Value& result = valueNamed(model, name);
  Node& node = *result.producer();
  std::vector<Tensor> inputs;
  for (const Value* input : node.inputs())
    inputs.push_back(*input->constant());
  const auto tensors = fold::evaluateAll(node.op(), inputs, node.attributes(), 1);
  if (!tensors) throw std::runtime_error("no kernel");
  const std::vector<Value*> constants{&model.graph().constant(tensors->front())};
  if (!model.allowsFolding(node, constants)) return false;
  model.markFolded(node, constants);
  replaceAllUses(result, *constants[0]);
  constants[0]->takeName(result);
  eraseIfDead(node);
  return true;
}

constexpr std::string_view twins = R"(
  g (float[2] x) => (float[2] y) {
    a = Relu(x)
    b = Relu(x)
    c = Identity(a)
    d = Identity(b)
    y = Sum(c, d, b)
  })";

bool mayReplace(const std::string& json, std::string_view old, std::string_view replacement) {
  const auto model = encodedModel(twins, json);
  return model->allowsReplacing(valueNamed(*model, old), valueNamed(*model, replacement));
}

TEST(Replacing, MergesTwinsOnlyIfTheyAreEncodedAlike) {
  EXPECT_TRUE(mayReplace(withScales({{"x", 1}}), "b", "a"));
  EXPECT_TRUE(mayReplace(withScales({{"a", 1}, {"b", 1}}), "b", "a"));
  EXPECT_FALSE(mayReplace(withScales({{"a", 1}, {"b", 2}}), "b", "a"));
  EXPECT_FALSE(mayReplace(withScales({{"a", 1}}), "b", "a"));
  EXPECT_FALSE(mayReplace(withScales({{"b", 1}}), "b", "a"));
}

TEST(Replacing, SkipsACopyIfNobodySeesOtherNumbers) {
  EXPECT_TRUE(mayReplace(withScales({{"b", 1}}), "d", "b"));
  EXPECT_TRUE(mayReplace(withScales({{"c", 1}}), "c", "a"));
  EXPECT_FALSE(mayReplace(withScales({{"d", 1}}), "d", "b"));
}

TEST(Replacing, HandsTheEncodingAndTheOriginOn) {
  const auto model = encodedModel(twins, withScales({{"y", 3}}));
  startTrace(*model);
  Value& y = valueNamed(*model, "y");
  EXPECT_FALSE(model->allowsAbsorbing(y));
  const Builder builder = Builder::before(*y.producer());
  Value* half = builder.value(Op::Add, y.producer()->inputs().first(2));
  half->setName("half");
  Value* sum = builder.value(Op::Add, {half, y.producer()->input(2)});
  ASSERT_TRUE(model->allowsReplacing(y, *sum));
  replaceAllUses(y, *sum);
  eraseIfDead(y);

  const auto copy = valueOf(clone(*model));
  EXPECT_CONTAINS(encodingsOf(*copy), R"({"name": "y", "output_dtype": "int8", "y_scale": 3})");
  EXPECT_FALSE(isEncoded(*half));
  EXPECT_EQ(serializeTrace(*copy), "{\n"
                                   R"(  "half": [{"from": "y", "steps": [{"kind": "intermediate"}]}])"
                                   "\n}\n");
}

TEST(Replacing, WithoutAskingCannotBeSaved) {
  const auto model = encodedModel(twins, withScales({{"a", 1}, {"b", 2}}));
  replaceAllUses(valueNamed(*model, "b"), valueNamed(*model, "a"));
  EXPECT_EQ(errorOf(serializeEncodings(*model).status()),
            "e: tensor 'a' stands for tensors whose encodings differ");
}

constexpr std::string_view weights = R"(
  g (float[1,2] x) => (float[1,2] y, float[3,2] doubled, float[2,3] mixed)
  <float[3,2] w = {1, 2, 3, 4, 5, 6}, int64[1] one = {1}, int64[1] three = {3}, int64[2] shape = {2, 3}> {
    t = Transpose(w)
    s = Slice(t, one, three, one)
    y = MatMul(x, s)
    all = MatMul(x, t)
    doubled = Add(w, w)
    mixed = Reshape(w, shape)
  })";

constexpr std::string_view perChannel =
    R"({"version": "1.0.0", "param_encodings": [{"name": "w", "dtype": "INT",
  "bw": 4, "enc_type": "PER_CHANNEL", "scale": [0.1, 0.2, 0.3], "offset": [-8, -7, -6], "mine": 1}]})";

TEST(Folding, CarriesTheEncodingAlongWithTheElements) {
  const auto model = encodedModel(weights, perChannel);
  startTrace(*model);
  ASSERT_TRUE(foldProducerOf(*model, "t"));
  ASSERT_TRUE(foldProducerOf(*model, "s"));
  EXPECT_CONTAINS(encodingsOf(*model), R"({"name": "s", "dtype": "INT", "bw": 4, "enc_type": "PER_CHANNEL", )"
                                       R"("scale": [0.2, 0.3], "offset": [-7.0, -6.0], "mine": 1})");
  EXPECT_CONTAINS(serializeTrace(*model), R"({"from": "w", "steps": [{"kind": "transpose", "perm": [1, 0]}, )"
                                          R"({"kind": "slice", "axis": 1, "begin": 1, "end": 3}]})");
}

TEST(Folding, LeavesWhatChangesNumbersOrInterleavesChannels) {
  const auto model = encodedModel(weights, perChannel);
  EXPECT_FALSE(foldProducerOf(*model, "doubled"));
  EXPECT_FALSE(foldProducerOf(*model, "mixed"));
}

TEST(Folding, LeavesAResultThatIsEncodedOtherwise) {
  EXPECT_FALSE(foldProducerOf(*encodedModel(weights, withScales({{"w", 1}, {"t", 2}})), "t"));
  EXPECT_TRUE(foldProducerOf(*encodedModel(weights, withScales({{"w", 1}, {"t", 1}})), "t"));
}

TEST(Deriving, GivesOneHeadItsPartOfAnActivation) {
  const auto model = encodedModel("g (float[N,4] x) => (float[N,2] a, float[N,2] b) { a, b = Split<axis = 1, "
                                  "num_outputs = 2>(x) }",
                                  R"({"encodings": [{"name": "x", "output_dtype": "uint8", "axis": 1,
                                      "y_scale": [1, 2, 3, 4], "y_zero_point": [5, 6, 7, 8]}]})");
  model->markDerived(valueNamed(*model, "b"), valueNamed(*model, "x"), {Derivation::Kind::Slice, 1, 2, 4});
  EXPECT_CONTAINS(encodingsOf(*model), R"({"name": "b", "output_dtype": "uint8", "axis": 1, )"
                                       R"("y_scale": [3.0, 4.0], "y_zero_point": [7, 8]})");
}

constexpr std::string_view experts = R"(
  g (float[1,2] x, int64[1] chosen) => (float[1,1,2] y)
  <float[2,2] a = {1, 2, 3, 4}, float[2,2] b = {5, 6, 7, 8}, float[2,2,2] both = {1, 2, 3, 4, 5, 6, 7, 8}> {
    w = Gather(both, chosen)
    y = MatMul(x, w)
  })";

Status stackExperts(const Model& model) {
  return quant::markStacked(valueNamed(model, "both"),
                            std::vector{&valueNamed(model, "a"), &valueNamed(model, "b")});
}

TEST(Stacking, KeepsEachExpertsScale) {
  const auto model = encodedModel(experts, withScales({{"a", 1}, {"b", 2}}));
  startTrace(*model);
  ASSERT_EQ(errorOf(stackExperts(*model)), "");
  EXPECT_CONTAINS(encodingsOf(*model),
                  R"("name": "both", "output_dtype": "int8", "y_scale": [1.0, 2.0], "axis": 0})");
  EXPECT_EQ(originsOf(valueNamed(*model, "both")), (std::vector<std::string>{"both", "a", "b"}));
}

TEST(Stacking, ListsTheChannelsOfEachMatrixWhereThereIsNoAxis) {
  const auto model =
      encodedModel(experts, R"({"param_encodings": {"a": [{"bitwidth": 8, "scale": 1, "offset": 0}],
                                                                   "b": [{"bitwidth": 8, "scale": 2, "offset": 0}]}})");
  ASSERT_EQ(errorOf(stackExperts(*model)), "");
  const auto reread = encodedModel(experts, encodingsOf(*model));
  EXPECT_EQ(encodingOf(*reread, "both")->at(quant::Sizes{0, 0, 1}).scale, 1);
  EXPECT_EQ(encodingOf(*reread, "both")->at(quant::Sizes{1, 0, 0}).scale, 2);
}

TEST(Stacking, RefusesExpertsOfWhichOnlySomeAreEncoded) {
  EXPECT_EQ(errorOf(stackExperts(*encodedModel(experts, withScales({{"a", 1}})))),
            "e: cannot join 'a', 'b': they are not all encoded with one type and width");
}

} // namespace
} // namespace graft::test
