// The printer and the parser.
#include "graft/edit.h"
#include "runtime/io/wire.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

#include <random>

namespace graft {
namespace {

using namespace test;

const std::string header = "<ir_version: 10, opset_import: [\"\" : 21]>\n";

std::string errorIn(const std::string& text) {
  const auto model = parseModel(text, {.name = "m"});
  return model ? "no error" : model.error().str();
}

void expectSameAfterText(const Model& model) {
  EXPECT_EQ(valueOf(encodeModel(*modelFrom(textOf(model)))), valueOf(encodeModel(model)));
}

TEST(Printer, PrintsWhatItReads) {
  const std::string text =
      R"(<ir_version: 10, opset_import: ["" : 21, "com.acme" : 1], producer_name: "me", metadata_props: ["k" : "v"]>
"main graph" (float[seq,"a+b",?,-1] x, bool c = {1}, float[?] d, seq(float[]) s, "map") => (float[] y, map(int64, optional(string)) m)
<
  float[2] d = {1, 2.5},
  string[2] "a/b" = {"", "\"\\"},
  int8[0] none = {},
  sparse_tensor(float[3]) t,
  float stale
>
{
  ["/n"] t, "", m = com.acme.Op<f = 1.0, fs = [-inf, nan], is: ints = [], t = int64[1] {-1}, tp = float[2]>(x, "", "a/b")
  y = If<then_branch = yes () => (float[] a)
  {
    a = com.acme.f:fast<p = 0.1>(x)
  }, else_branch = no () => (float[] b)
  <
    float16 h = {15360}
  >
  {
    b = Cast<to = 1>(h)
  }>(c)
}

<domain: "com.acme", overload: "fast", opset_import: ["" : 21]>
f <p, q: int = 2> (float[] a) => (b)
{
  b = Elu<alpha: float = @p>(a)
}
)";
  EXPECT_EQ(textOf(*modelFrom(text)), text);
}

TEST(Printer, KeepsTheBitsOfEveryElementType) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the test is repeatable.
  const auto model = modelFrom("g () => () {}");
  const std::array<int64_t, 2> dims{31, 33};
  for (int number = 1; number < elementTypeCount; ++number) {
    const auto type = static_cast<ElementType>(number);
    // The text syntax has no form for 6-bit floats.
    if (type == ElementType::String || bitWidth(type) == 6) continue;
    const Bytes data = Bytes::make(*Tensor::byteSizeOf(type, dims), [&](std::span<std::byte> bytes) {
      // Without one bit of the exponent, no wide float is a NaN.
      for (size_t i = 0; i < bytes.size(); ++i)
        bytes[i] = static_cast<std::byte>(random() & (bitWidth(type) >= 32 && i % 4 == 3 ? 0xfe : 0xff));
    });
    model->graph().addInitializer(nameOf(type), Tensor(type, dims, data));
  }
  expectSameAfterText(*model);
}

template <class Real>
Tensor edgesOf() {
  using Limits = std::numeric_limits<Real>;
  const std::array<Real, 9> edges{
      -Real{0},           Limits::denorm_min(), Limits::min() - Limits::denorm_min(),
      Limits::min(),      Limits::max(),        Limits::lowest(),
      Limits::infinity(), Limits::quiet_NaN(),  -Limits::quiet_NaN()};
  return Tensor::of<Real>(std::array<int64_t, 1>{edges.size()}, edges);
}

TEST(Printer, KeepsTheEdgesOfFloats) {
  const auto model = modelFrom("g () => () {}");
  model->graph().addInitializer("floats", edgesOf<float>());
  model->graph().addInitializer("doubles", edgesOf<double>());
  expectSameAfterText(*model);
}

TEST(Printer, KeepsAnyName) {
  for (const char* name :
       {"a\"b", "a\\", "a\nb", "a\r\nb", "\xff\xfe", "# x", "\u201cq\u201d", "1", "float", "inf", "\") }"}) {
    const auto model = modelFrom("g (float[N] x) => (y) { y = Relu(x) }");
    valueNamed(*model, "y").setName(name);
    valueNamed(*model, "x").setType(Type::tensor(ElementType::Float, DeclaredShape{{.name = name}}));
    model->graph().firstNode()->setName(name);
    model->graph().name = name;
    expectSameAfterText(*model);
  }
}

TEST(Printer, RefusesWhatTheSyntaxCannotCarry) {
  const auto refusal = [](const std::function<void(Model&, Node&)>& change) {
    const auto model = modelFrom("g (float x) => (float y) { y = Relu(x) }");
    change(*model, *model->graph().firstNode());
    const Result<std::string> text = printModel(*model);
    return text ? *text : text.error().str();
  };
  const auto expected = [](const std::string& place, const std::string& what) {
    return place + ": error: ONNX's text syntax cannot carry " + what + "; save the model as .onnx\n";
  };
  EXPECT_EQ(refusal([](Model& model, Node&) {
              model.graph().addInitializer("w", Tensor::scalar(std::bit_cast<float>(0x7fc00001)));
            }),
            expected("initializer 'w'", "a NaN with a payload"));
  EXPECT_EQ(refusal([](Model&, Node& node) { node.setAttribute({"s", std::string(1, '\0')}); }),
            expected("node 'y' = Relu", "the zero byte in '\\x00'"));
  EXPECT_EQ(refusal([](Model&, Node& node) { node.setAttribute({"a-b", int64_t{1}}); }),
            expected("node 'y' = Relu", "the attribute name 'a-b', which is not an identifier"));
  EXPECT_EQ(refusal([](Model&, Node& node) { node.setAttribute({"ts", std::vector{Tensor::scalar(1.0F)}}); }),
            expected("node 'y' = Relu", "the attribute 'ts' of type tensors"));
  EXPECT_EQ(refusal([](Model& model, Node& node) {
              Graph& body = model.graph().createSubgraph();
              body.name = "inf_body";
              node.setAttribute({"body", &body});
            }),
            expected("body of node 'y' = Relu", "the name 'inf_body' for a subgraph"));
}

TEST(Printer, RenamesASubgraphInputThatHidesAValueInUse) {
  const auto model = modelFrom(R"(g (float x, int64 n) => (float y) {
    t = Identity(x)
    y = Loop<body = b (int64 i, bool c, float x) => (bool c, float z) { z = Add(x, t) }>(n, "", x) })");
  EXPECT_NE(textOf(*model).find("z = Add(x, t)"), std::string::npos);
  replaceAllUses(valueNamed(*model, "t"), valueNamed(*model, "x"));
  EXPECT_NE(textOf(*model).find("z = Add(x_1, x)"), std::string::npos);
  expectSameAfterText(*model);
}

TEST(Parser, ReadsTextAsEditorsSaveIt) {
  const std::string plain = textOf(*modelFrom("g (float x) => (float y) { y = Elu<alpha = -1.0>(x) }"));
  const std::string typed =
      "\ufeff<ir_version:\u00a010, opset_import: [\u201c\u201d : 21]>\r\n# it\u2019s \"odd\r"
      "g (float x) => (float y) { y = Elu<alpha = \u22121.0>(x) }";
  EXPECT_EQ(textOf(*valueOf(parseModel(typed))), plain);
  std::string wide = "\xff\xfe";
  for (const char each : plain)
    wide += {each, '\0'};
  EXPECT_EQ(textOf(*valueOf(parseModel(wide))), plain);
}

TEST(Parser, PointsAtTheError) {
  EXPECT_EQ(errorIn(header + "g (float x) => (float y) {\n\ty Relu(x)\n}"),
            "m:3:4: error: expected '='\n    y Relu(x)\n      ^\n");
  EXPECT_EQ(errorIn(header + "g (float \"\u00e9\" {\n\n"),
            "m:2:14: error: expected ')'\ng (float \"\u00e9\" {\n             ^\n");
  EXPECT_EQ(errorIn(header + "g () => ()\n\n"), "m:2:11: error: expected '{'\ng () => ()\n          ^\n");
  EXPECT_EQ(errorIn("<doc_string: \"a>"),
            "m:1:14: error: this string is never closed\n<doc_string: \"a>\n             ^\n");
  EXPECT_EQ(
      errorIn("g (float x = {1e99}"),
      "m:1:19: error: the number before this is out of range\ng (float x = {1e99}\n                  ^\n");
  EXPECT_EQ(errorIn("\x1b[1m"), "m:1:1: error: unexpected control character '\\x1b'\n\\x1b[1m\n^\n");
  EXPECT_EQ(errorIn(" \n"), "m: error: not an ONNX model: it is empty\n");
}

TEST(Parser, RefusesWhatLibonnxWouldMisread) {
  const std::string list = errorIn(header + "g () => () { y = Op<a: tensors = [float[1] {1}]>() }");
  EXPECT_TRUE(list.starts_with("m:2:44: error: a list in text cannot hold tensors or graphs")) << list;
  EXPECT_EQ(errorIn(header + "g () => () <uint32 w = {4294967296}> {}"),
            "m: tensor 'w': error: 4294967296 does not fit uint32\n");
}

TEST(Parser, LimitsNesting) {
  for (const char* level : {"y = If<a = g () => () {", "y = If<a = g () => () <float z> {"}) {
    std::string text = header + "g () => () {";
    for (int depth = 0; depth < 100'000; ++depth)
      text += level;
    EXPECT_NE(errorIn(text).find("nested more than 100 deep"), std::string::npos);
  }
}

} // namespace
} // namespace graft
