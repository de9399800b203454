#include "test/unit/quant/fixtures.h"

namespace graft::test {
namespace {

constexpr std::string_view linear = R"(
  g (float[N,2] x) => (float[N,3] y) <float[2,3] weight = {1, 2, 3, 4, 5, 6}> {
    h = MatMul(x, weight)
    y = Relu(h)
  })";

std::string refusal(std::string_view json) {
  const std::unique_ptr<Model> model = modelFrom(linear);
  const Status status = attachEncodings(*model, json, "e");
  EXPECT_EQ(hasEncodings(*model), static_cast<bool>(status));
  return errorOf(status);
}

std::string flat(const std::string& members) {
  return R"({"version": "1.0.0", "param_encodings": [)"
         "\n"
         R"({"name": "weight", "dtype": "INT", "bw": 8, )" +
         members + "}]}";
}

std::string nested(const std::string& members) {
  return R"({"version": "2.0.0", "encodings": [)"
         "\n"
         R"({"output_dtype": "int8", )" +
         members + "}]}";
}

TEST(File, KeepsUnknownKeysTheirOrderAndTheirDigits) {
  const auto model =
      encodedModel(linear, "\xEF\xBB\xBF{\"z\": [1e-3, NaN, 123456789012345678901],\r\n"
                           R"("activation_encodings": {"\u0068": [{"scale": 0.10, "note": "é",)"
                           R"( "offset": -128.0, "bitwidth": 8}]}, "a": null})");
  EXPECT_EQ(encodingsOf(*model), R"({
  "z": [1e-3, NaN, 123456789012345678901],
  "activation_encodings": {
    "h": [{"scale": 0.10, "note": "é", "offset": -128.0, "bitwidth": 8}]
  },
  "a": null
}
)");
}

TEST(File, MayBeUtf16) {
  const std::string json = nested(R"("name": "h", "y_scale": 0.5)");
  std::string little = "\xff\xfe", big = "\xfe\xff";
  for (const char each : json) {
    little += {each, '\0'};
    big += {'\0', each};
  }
  for (const std::string& wide : {little, big})
    EXPECT_EQ(encodingsOf(*encodedModel(linear, wide)), encodingsOf(*encodedModel(linear, json)));
}

TEST(File, SaysWhereTheJsonIsBroken) {
  EXPECT_EQ(refusal(""), "e:1:1: invalid JSON: the document is empty");
  EXPECT_EQ(refusal("{\r\n \"a\": 1,\r\n}"), "e:3:1: invalid JSON: missing a name for object member");
  EXPECT_EQ(refusal("[1 2]"), "e:1:4: invalid JSON: missing a comma or ']' after an array element");
  EXPECT_EQ(refusal("{} {}"), "e:1:4: invalid JSON: the document root must not be followed by other values");
  EXPECT_EQ(refusal("[-true]"), "e:1:3: invalid JSON: invalid value");
  EXPECT_EQ(refusal(R"(["\x"])"), "e:1:3: invalid JSON: invalid escape character in string");
  EXPECT_EQ(refusal("\xFF\xFE{"), "e:1:1: this is not UTF-8 text; save the file as UTF-8");
  EXPECT_CONTAINS(refusal(std::string(100000, '[')), "nested too deeply");
}

TEST(File, RefusesOtherDocuments) {
  EXPECT_EQ(refusal({"{}\0{}", 5}), "e:1:3: invalid JSON: a zero byte");
  EXPECT_EQ(refusal("[]"), "e:1:1: expected an object with 'activation_encodings' or 'param_encodings'");
  EXPECT_CONTAINS(refusal(R"({"version": "3.0.0"})"), R"(e:1:13: version "3.0.0" is not one of)");
  EXPECT_CONTAINS(refusal(R"({"version": "1.0.0", "param_encodings": {}})"),
                  "must be a list in this version");
  EXPECT_CONTAINS(refusal(R"({"encodings": [], "encodings": []})"), "'encodings' comes twice");
  EXPECT_CONTAINS(refusal(R"({"version": "2.0.0", "encodings": [], "param_encodings": [{}]})"),
                  "'param_encodings' does not belong in this version");
}

TEST(File, NamesTheTensorThatIsMissingOrRepeated) {
  EXPECT_EQ(refusal(nested(R"("name": "wieght", "y_scale": 1)")),
            "e:2:1: the model has no tensor 'wieght'; did you mean 'weight'?");
  EXPECT_CONTAINS(refusal(nested(R"("name": "h", "y_scale": 1}, {"name": "h")")),
                  "tensor 'h' has a second encoding here");
}

TEST(File, NamesTheTensorThatACountDoesNotFit) {
  EXPECT_EQ(refusal(flat(R"("enc_type": "PER_CHANNEL", "scale": [1, 2], "offset": [0, 0])")),
            "e:2:1: tensor 'weight': cannot place 2 scales: its shape is [2,3], with the channels on axis 1");
  EXPECT_CONTAINS(
      refusal(flat(R"("enc_type": "PER_BLOCK", "block_size": 1, "scale": [1, 2, 3], "offset": [0])")),
      "cannot place 3 scales for blocks of 1");
  EXPECT_CONTAINS(refusal(flat(R"("enc_type": "PER_CHANNEL", "scale": [1, 2, 3], "offset": [0, 0])")),
                  "'offset' has 2 numbers, but 'scale' has 3");
  EXPECT_CONTAINS(refusal(nested(R"("name": "weight", "y_scale": [1, 2, 3], "axis": 0)")),
                  "tensor 'weight': 'y_scale' has shape [3], which does not fit axis 0 of [2,3]");
  EXPECT_CONTAINS(refusal(nested(R"("name": "h", "y_scale": [1, 2], "axis": -1)")), "axis -1 of [?,3]");
}

TEST(File, RefusesBadNumbers) {
  EXPECT_CONTAINS(refusal(nested(R"("name": "h", "y_scale": 0)")), "'y_scale' must be positive, but has 0");
  EXPECT_CONTAINS(refusal(nested(R"("name": "h", "y_scale": NaN)")), "must be a finite number");
  EXPECT_CONTAINS(refusal(nested(R"("name": "h", "y_scale": [[1], 2])")), "lists of them of one length");
  EXPECT_CONTAINS(refusal(nested(R"("name": "h", "y_scale": [1, 2, 3], "axis": 2)")),
                  "'axis' must be an integer from -2 to 1, not 2");
  EXPECT_CONTAINS(refusal(flat(R"("enc_type": "PER_TENSOR", "scale": [1])")), "'offset' is missing");
}

TEST(File, PlacesScalesOnAnActivationByItsInferredShape) {
  const auto model = encodedModel(linear, nested(R"("name": "h", "y_scale": [1, 2, 3], "axis": -1)"));
  EXPECT_EQ(encodingOf(*model, "h")->at(quant::Sizes{7, 2}).scale, 3);
}

TEST(File, LiesBesideTheModel) { EXPECT_EQ(encodingsPathFor("a.b/m.v2.onnx"), "a.b/m.v2.encodings"); }

} // namespace
} // namespace graft::test
