// The orders of blocks in flat lists, and the scales of two levels that 2.1.0 has.
#include "graft/edit.h"
#include "runtime/support/text.h"
#include "test/unit/quant/fixtures.h"

namespace graft::test {
namespace {

constexpr std::string_view linear = R"(
  g (float[N,4] x) => (float[N,2] y) <float[4,2] w = {1, 2, 3, 4, 5, 6, 7, 8}> { y = MatMul(x, w) })";

const std::string flatBlocks = R"("version": "1.0.0", "param_encodings": [{"name": "w", "bw": 4,
  "enc_type": "PER_BLOCK", "block_size": 2, "scale": [1, 2, 3, 4], "offset": [-8]}])";
const std::string flatLpbq =
    R"("version": "1.0.0", "param_encodings": [{"name": "w", "bw": 8, "compressed_bw": 4,
  "enc_type": "LPBQ", "block_size": 2, "per_block_int_scale": [1, 2, 3, 4], "scale": [1, 1]}])";
const std::string objects =
    concat(R"("param_encodings": {"w": [)",
           join(std::array{1, 2, 3, 4}, ",",
                [](int scale) { return concat(R"({"bitwidth": 4, "offset": 0, "scale": )", scale, '}'); }),
           "]}");

std::string producer(std::string_view package) {
  return concat(R"("producer": {"package": ")", package, "\"}");
}

double scaleAt(const Model& model, int64_t row, int64_t column) {
  const quant::Cell& cell = encodingOf(model, "w")->at(quant::Sizes{row, column});
  return cell.scale * cell.multiplier;
}

/// The order in which the members were read, and whether that came with a warning.
std::string orderOf(const std::string& members, std::optional<BlockOrder> order = std::nullopt) {
  const auto model = modelFrom(linear);
  std::string warned;
  const EncodingOptions options{order, [&](const Diagnostic&) { warned += ", warned"; }};
  EXPECT_EQ(errorOf(attachEncodings(*model, '{' + members + '}', "e", options)), "");
  return (scaleAt(*model, 0, 1) == 2 ? "tensor" : "channel") + warned;
}

/// The file, once `w` has been replaced by a tensor that is derived from it.
std::string afterDeriving(Model& model, const quant::Sizes& dims, const Derivation& how) {
  Value& old = valueNamed(model, "w");
  Value& derived =
      model.graph().addInitializer("v", Tensor::of<float>(dims, std::vector<float>(dims[0] * dims[1])));
  model.markDerived(derived, old, how);
  valueNamed(model, "y").producer()->setInput(1, &derived);
  eraseIfDead(old);
  return encodingsOf(model);
}

TEST(BlockOrder, FollowsTheOptionOrElseTheProducer) {
  for (const std::string& entries : {flatBlocks, flatLpbq, objects}) {
    const std::string usual = entries == objects ? "tensor" : "channel";
    EXPECT_EQ(orderOf(entries + ',' + producer("aimet-onnx")), usual);
    EXPECT_EQ(orderOf(entries), usual + ", warned");
    EXPECT_EQ(orderOf(producer("aimet-torch") + ',' + entries), "tensor, warned");
    EXPECT_EQ(orderOf(entries + ',' + producer("aimet-torch")), "channel, warned");
    EXPECT_EQ(orderOf(entries, BlockOrder::Tensor), "tensor");
    EXPECT_EQ(orderOf(producer("aimet-torch") + ',' + entries, BlockOrder::Channel), "channel");
  }
}

TEST(BlockOrder, NeedsNoWarningWhereBothOrdersAgree) {
  const auto model = modelFrom("g (float[N,4] x) => (float[N,2] y) <float[2,4] w = {1, 2, 3, 4, 5, 6, 7, 8}>"
                               "{ y = Gemm<transB = 1>(x, w) }");
  const EncodingOptions options{.warn = [](const Diagnostic& warning) { ADD_FAILURE() << warning.str(); }};
  EXPECT_TRUE(attachEncodings(*model, '{' + flatBlocks + '}', "e", options));
}

TEST(BlockOrder, IsKeptWhenTheFileIsWritten) {
  // The middle rows of w hold both blocks, so the list stays as it was.
  for (const BlockOrder order : {BlockOrder::Channel, BlockOrder::Tensor}) {
    const auto model = modelFrom(linear);
    ASSERT_TRUE(attachEncodings(*model, '{' + flatBlocks + '}', "e", {order}));
    EXPECT_CONTAINS(afterDeriving(*model, {2, 2}, {Derivation::Kind::Slice, 0, 1, 3}),
                    R"("block_size": 1, "scale": [1.0, 2.0, 3.0, 4.0])");
  }
}

std::string withScales(std::string_view scales) {
  return concat(R"({"version": "2.1.0", "encodings": [{"name": "w", "output_dtype": "int4", "y_scale": )",
                scales, R"(, "axis": 0, "block_size": 2}]})");
}

TEST(QuantizedScales, AreDequantizedAndFollowATranspose) {
  const struct {
    const char* before;
    double lastOfFirstChannel;
    const char* after;
  } cases[] = {
      {R"({"x": [[1, 2], [3, 4]], "x_scale": [0.5, 0.25], "axis": 1})", 1.5,
       R"({"x": [[1, 3], [2, 4]], "x_scale": [0.5, 0.25], "axis": 0})"},
      {R"({"x": [[0.5, 1.0], [1.5, 2.0]], "x_scale": 0.5, "input_dtype": "float8e4m3fn"})", 0.75,
       R"({"x": [[0.5, 1.5], [1.0, 2.0]], "x_scale": 0.5, "input_dtype": "float8e4m3fn"})"},
      {R"({"x": [[0, 1], [2, 3]], "x_scale": [0.5, 2.0], "x_zero_point": [-1, -2], "axis": 0})", 8,
       R"({"x": [[0, 2], [1, 3]], "x_scale": [0.5, 2.0], "x_zero_point": [-1, -2], "axis": 1})"},
      {R"({"x": [[1, 2], [3, 4]], "x_scale": [[1, 2], [3, 4]], "axis": 1, "block_size": 1})", 9,
       R"({"x": [[1, 3], [2, 4]], "x_scale": [[1.0, 3.0], [2.0, 4.0]], "axis": 0, "block_size": 1})"},
  };
  for (const auto& [before, scale, after] : cases) {
    const auto model = encodedModel(linear, withScales(before));
    EXPECT_EQ(scaleAt(*model, 3, 0), scale);
    EXPECT_CONTAINS(encodingsOf(*model), before);
    EXPECT_CONTAINS(
        afterDeriving(*model, {2, 4}, {.kind = Derivation::Kind::Transpose, .permutation = {1, 0}}),
        concat(after, R"(, "axis": 1, "block_size": 2})"));
  }
}

TEST(QuantizedScales, MustFit) {
  const auto refusal = [](std::string_view scales) {
    return errorOf(attachEncodings(*modelFrom(linear), withScales(scales), "e"));
  };
  EXPECT_CONTAINS(refusal(R"({"x": [[1, 2], [3, 4]]})"), "'x_scale' is missing");
  EXPECT_CONTAINS(refusal(R"({"x": [[1, 2]], "x_scale": 1})"), "'x' has shape [1,2], which does not fit");
  EXPECT_CONTAINS(refusal(R"({"x": [[1, 2], [3, 4]], "x_scale": [1, 2, 3]})"), "'x_scale' has shape [3]");
  EXPECT_CONTAINS(refusal(R"({"x": [[1, 2], [3, 0]], "x_scale": 1})"), "must be positive, but has 0");
}

} // namespace
} // namespace graft::test
