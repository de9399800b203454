// The wire reader and writer, the libonnx module and the ModelProto adapter, against protobuf's own classes.
#include "graft/edit.h"
#include "graft/model_proto.h"
#include "runtime/io/messages.h"
#include "runtime/io/wire.h"
#include "runtime/onnx/libonnx.h"
#include "test/unit/io/field_numbers.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>
#include <onnx/onnx_pb.h>

namespace graft {
namespace {

using namespace test;
using namespace onnx;

/// Field 99, which no message has.
const std::string unknownField = "\x9a\x06\x03new";

ModelProto protoOf(const Model& model) {
  ModelProto proto;
  EXPECT_TRUE(proto.ParseFromString(valueOf(encodeModel(model))));
  return proto;
}

ModelProto protoFrom(std::string_view text) { return protoOf(*modelFrom(text)); }

Result<std::unique_ptr<Model>> decoded(const std::string& bytes) {
  return decodeModel(Bytes::copyOf(io::asBytes(bytes)));
}
std::unique_ptr<Model> modelOf(const ModelProto& proto) {
  return valueOf(decoded(proto.SerializeAsString()));
}

std::string errorOf(const ModelProto& proto) {
  const auto model = decoded(proto.SerializeAsString());
  return model ? "no error" : model.error().place + ": " + model.error().message;
}

void expectKept(const ModelProto& proto) {
  EXPECT_EQ(protoOf(*modelOf(proto)).SerializeAsString(), proto.SerializeAsString());
}

template <class Message>
void annotate(Message& message) {
  message.set_doc_string("doc");
  if constexpr (requires { message.add_metadata_props(); }) {
    StringStringEntryProto& entry = *message.add_metadata_props();
    entry.set_key("key");
    entry.set_value("value");
  }
  EXPECT_TRUE(message.MergeFromString(unknownField));
}

void fill(TensorProto& tensor, int64_t count, char byte) {
  tensor.clear_dims();
  tensor.add_dims(count);
  tensor.set_data_type(TensorProto::FLOAT);
  tensor.set_raw_data(std::string(4 * count, byte));
}

void fill(SparseTensorProto& sparse) {
  fill(*sparse.mutable_values(), 1, 1);
  sparse.mutable_indices()->add_dims(1);
  sparse.mutable_indices()->set_data_type(TensorProto::INT64);
  sparse.mutable_indices()->set_raw_data(std::string(8, 0));
  sparse.add_dims(5);
}

AttributeProto& addAttribute(NodeProto& node, AttributeProto::AttributeType type) {
  AttributeProto& attribute = *node.add_attribute();
  attribute.set_name("a" + std::to_string(type));
  attribute.set_type(type);
  return attribute;
}

constexpr std::string_view custom = R"(<ir_version: 10, opset_import: ["" : 21, "acme" : 1]>
  g (float[N] x) => (float[N] y) <float[1] w = {1}, float[N] t> { t = acme.Op(x, w) y = Relu(t) }
  <domain: "acme", overload: "v", opset_import: ["" : 21]> f <p, q = 2> (a) => (b) { b = Elu<alpha: float = @p>(a) })";

TEST(Wire, KeepsNotesAndUnknownFieldsEverywhere) {
  ModelProto proto = protoFrom(custom);
  GraphProto& graph = *proto.mutable_graph();
  annotate(proto);
  annotate(graph);
  annotate(*graph.mutable_node(0));
  annotate(*graph.mutable_input(0));
  annotate(*graph.mutable_output(0));
  annotate(*graph.mutable_value_info(0));
  annotate(*graph.mutable_initializer(0));
  annotate(*proto.mutable_functions(0));
  annotate(*proto.mutable_functions(0)->mutable_node(0)->mutable_attribute(0));
  proto.set_model_version(-3);
  proto.add_training_info()->mutable_algorithm()->set_name("step");
  proto.add_configuration()->set_name("two devices");
  TypeProto& type = *graph.mutable_input(0)->mutable_type();
  type.set_denotation("IMAGE");
  type.mutable_tensor_type()->mutable_shape()->mutable_dim(0)->set_denotation("DATA_BATCH");
  graph.mutable_value_info(0)->mutable_type()->mutable_opaque_type()->set_name("handle");
  graph.add_value_info()->set_name("stale");
  expectKept(proto);
}

TEST(Wire, KeepsEveryKindOfAttribute) {
  ModelProto proto = protoFrom(custom);
  NodeProto& node = *proto.mutable_graph()->mutable_node(0);
  const GraphProto body = protoFrom("body (float a) => (float b) { b = Neg(a) }").graph();
  const TypeProto type = body.input(0).type();
  addAttribute(node, AttributeProto::FLOAT).set_f(-0.0F);
  addAttribute(node, AttributeProto::INT).set_i(INT64_MIN);
  addAttribute(node, AttributeProto::STRING).set_s(std::string("\0\xff", 2));
  TensorProto& named = *addAttribute(node, AttributeProto::TENSOR).mutable_t();
  fill(named, 5000, 7);
  named.set_name("named");
  *addAttribute(node, AttributeProto::GRAPH).mutable_g() = body;
  fill(*addAttribute(node, AttributeProto::SPARSE_TENSOR).mutable_sparse_tensor());
  *addAttribute(node, AttributeProto::TYPE_PROTO).mutable_tp() = type;
  addAttribute(node, AttributeProto::FLOATS).add_floats(1.5F);
  addAttribute(node, AttributeProto::INTS).add_ints(-1);
  addAttribute(node, AttributeProto::STRINGS).add_strings("");
  fill(*addAttribute(node, AttributeProto::TENSORS).add_tensors(), 0, 0);
  *addAttribute(node, AttributeProto::GRAPHS).add_graphs() = body;
  fill(*addAttribute(node, AttributeProto::SPARSE_TENSORS).add_sparse_tensors());
  *addAttribute(node, AttributeProto::TYPE_PROTOS).add_type_protos() = type;
  SparseTensorProto& sparse = *proto.mutable_graph()->add_sparse_initializer();
  fill(sparse);
  sparse.mutable_values()->set_name("sparse");
  expectKept(proto);
}

TEST(Wire, KeepsBothDeclarationsOfAnInputThatIsAnOutput) {
  const ModelProto proto = protoFrom("g (float[N] x) => (float[M] x) {}");
  EXPECT_EQ(proto.graph().output(0).type().tensor_type().shape().dim(0).dim_param(), "M");
  expectKept(proto);
}

TEST(Wire, PassesRawDataOfANewerTypeThrough) {
  ModelProto proto = protoFrom(custom);
  proto.mutable_graph()->mutable_initializer(0)->set_data_type(77);
  expectKept(proto);
}

TEST(Wire, ReadsListsOfElementsAsRawData) {
  const auto rawOf = [](TensorProto tensor, TensorProto::DataType type, int64_t count) {
    tensor.set_data_type(type);
    tensor.add_dims(count);
    const auto read = io::decodeTensor(Bytes::copyOf(io::asBytes(tensor.SerializeAsString())));
    return read ? std::string(io::asText(valueOf(read->tensor.read()))) : read.error().message;
  };
  TensorProto ints, longs;
  ints.add_int32_data(-2);
  ints.add_int32_data(0x21);
  longs.add_uint64_data(0x04030201);
  EXPECT_EQ(rawOf(ints, TensorProto::INT8, 2), "\xfe\x21");
  EXPECT_EQ(rawOf(ints, TensorProto::INT4, 3), "\xfe\x21");
  EXPECT_EQ(rawOf(ints, TensorProto::FLOAT16, 2), std::string("\xfe\xff\x21\0", 4));
  EXPECT_EQ(rawOf(longs, TensorProto::UINT32, 1), "\1\2\3\4");
  EXPECT_EQ(rawOf(ints, TensorProto::INT32, 3), "int32[3] takes 12 bytes, but its data has 8");
  EXPECT_EQ(rawOf(ints, TensorProto::FLOAT, 2), "float[2] takes 8 bytes, but its data has 0");
  ints.add_int32_data(256);
  EXPECT_EQ(rawOf(ints, TensorProto::UINT8, 3), "256 does not fit uint8");
}

std::string fieldOf(io::Tag tag, std::string_view payload) {
  io::FieldWriter out;
  out.string(tag, payload);
  return std::string(out.bytes());
}

/// The message, with each field that holds one message sent as a piece for each of that message's fields.
std::string inPieces(std::string_view message, const google::protobuf::Descriptor& descriptor) {
  std::string result;
  for (io::FieldReader field(message); field.next();) {
    const auto* declared = descriptor.FindFieldByNumber(static_cast<int>(field.tag() >> 3));
    if (!declared->message_type()) {
      result += field.whole();
      continue;
    }
    const std::string inner = inPieces(field.bytes(), *declared->message_type());
    result += fieldOf(field.tag(), declared->is_repeated() ? inner : "");
    for (io::FieldReader part(inner); !declared->is_repeated() && part.next();)
      result += fieldOf(field.tag(), part.whole());
  }
  return result;
}

TEST(Wire, MergesMessagesThatComeInPieces) {
  ModelProto proto = protoFrom(custom);
  NodeProto& node = *proto.mutable_graph()->mutable_node(0);
  const GraphProto body =
      protoFrom("body (map(int64, seq(float[2,N])) a, optional(float[3,1]) o) => (float b) { b = Neg(o) }")
          .graph();
  *addAttribute(node, AttributeProto::GRAPH).mutable_g() = body;
  *addAttribute(node, AttributeProto::TYPE_PROTO).mutable_tp() = body.input(0).type();
  fill(*addAttribute(node, AttributeProto::TENSOR).mutable_t(), 1000, 7);
  fill(*addAttribute(node, AttributeProto::SPARSE_TENSOR).mutable_sparse_tensor());
  SparseTensorProto& sparse = *proto.mutable_graph()->add_sparse_initializer();
  fill(sparse);
  sparse.mutable_values()->set_name("sparse");

  const std::string pieces = inPieces(proto.SerializeAsString(), *proto.GetDescriptor());
  ModelProto merged;
  ASSERT_TRUE(merged.ParseFromString(pieces));
  EXPECT_GT(pieces.size(), merged.ByteSizeLong());
  EXPECT_EQ(protoOf(*valueOf(decoded(pieces))).SerializeAsString(), merged.SerializeAsString());
}

TEST(Wire, TheLastKindOfATypeCounts) {
  const GraphProto graph =
      protoFrom("g (float[2] a, seq(int8) b, sparse_tensor(int32[3]) c) => () {}").graph();
  TypeProto opaque;
  opaque.mutable_opaque_type()->set_name("handle");
  const TypeProto types[] = {graph.input(0).type(), graph.input(1).type(), graph.input(2).type(), opaque};
  for (const TypeProto& first : types) {
    for (const TypeProto& second : types) {
      const std::string both = first.SerializeAsString() + second.SerializeAsString();
      TypeProto expected, actual;
      ASSERT_TRUE(expected.ParseFromString(both));
      ASSERT_TRUE(actual.ParseFromString(io::encodeType(valueOf(io::decodeType(both)))));
      EXPECT_EQ(actual.SerializeAsString(), expected.SerializeAsString());
    }
  }
}

TEST(Wire, KeepsUnknownGroups) {
  // Group 99 holds a number and group 1, which holds a string that looks like its end.
  const std::string start = "\x9b\x06", inside = "\x08\x01\x0b\x12\x01\x0c\x0c", end = "\x9c\x06";
  ModelProto proto = protoFrom(custom);
  const std::string plain = proto.SerializeAsString();
  GraphProto& graph = *proto.mutable_graph();
  const std::string group = start + inside + end;
  for (google::protobuf::Message* message : std::initializer_list<google::protobuf::Message*>{
           &proto, &graph, graph.mutable_node(0), graph.mutable_initializer(0), graph.mutable_input(0)})
    ASSERT_TRUE(message->MergeFromString(group));
  expectKept(proto);

  EXPECT_FALSE(decoded(plain + start + inside));
  EXPECT_FALSE(decoded(plain + start + "\x0c"));
  EXPECT_FALSE(decoded(plain + end));
  EXPECT_FALSE(decoded(plain + std::string(1000, '\x0b') + std::string(1000, '\x0c')));
}

TEST(Wire, ChecksANodeThatRepeatsAnEarlierOne) {
  const ModelProto proto = protoFrom("g (float[2] x) => (float[2] y) { a = Add(x, x) y = Add(a, x) }");
  const auto errorAfter = [&](const auto& edit) {
    ModelProto edited = proto;
    edit(*edited.mutable_graph()->mutable_node(1));
    return errorOf(edited);
  };
  EXPECT_EQ(errorAfter([](NodeProto& node) { node.set_input(1, ""); }),
            "node 'y' = Add: lacks its input 'B'");
  EXPECT_EQ(errorAfter([](NodeProto& node) { node.add_input("x"); }),
            "node 'y' = Add: has 3 inputs, but needs at most 2");
  EXPECT_EQ(errorAfter([](NodeProto& node) { node.add_output("z"); }),
            "node 'y' = Add: has 2 outputs, but needs at most 1");
}

TEST(Wire, TellsApartNodesThatDifferOnlyInNotesOrDomain) {
  ModelProto proto =
      protoFrom("g (float[2] x) => (float[2] y) { a = Neg(x) b = Neg(a) c = Neg(b) y = Neg(c) }");
  auto& nodes = *proto.mutable_graph()->mutable_node();
  // The doc string lies between the operator and its domain.
  for (const int position : {0, 2, 3})
    nodes[position].set_doc_string(std::to_string(position));
  nodes[2].set_domain("acme");
  nodes[3].set_domain("other");
  expectKept(proto);
}

TEST(Wire, ReadsARepeatedNodeAtTheOpsetOfItsFunction) {
  const auto model = modelFrom(R"(<ir_version: 10, opset_import: ["" : 13, "local" : 1]>
    g (float[2] x) => (float[2] y) { a = Softmax(x) y = local.f(a) }
    <domain: "local", opset_import: ["" : 11]> f (p) => (q) { q = Softmax(p) })");
  EXPECT_EQ(model->graph().firstNode()->schema()->sinceVersion, 13);
  EXPECT_EQ(model->functions().front()->body().firstNode()->schema()->sinceVersion, 11);
}

TEST(Wire, RefusesEveryPrefixOfAModel) {
  const std::string bytes = valueOf(encodeModel(*modelFrom(custom)));
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(decoded(bytes.substr(0, size))) << size;
}

TEST(Wire, WritesWhatProtobufReadsWhateverByteIsDamaged) {
  const std::string bytes = valueOf(encodeModel(*modelFrom(custom)));
  for (size_t position = 0; position < bytes.size(); ++position) {
    for (const int flip : {0x01, 0x08, 0x80, 0xff}) {
      std::string damaged = bytes;
      damaged[position] = static_cast<char>(damaged[position] ^ flip);
      const auto model = decoded(damaged);
      if (!model || !ModelProto().ParseFromString(damaged)) continue;
      EXPECT_TRUE(ModelProto().ParseFromString(valueOf(encodeModel(**model)))) << position;
    }
  }
}

TEST(Wire, RefusesDimsThatCannotBe) {
  ModelProto proto = protoFrom(custom);
  TensorProto& tensor = *proto.mutable_graph()->mutable_initializer(0);
  tensor.set_dims(0, -1);
  EXPECT_EQ(errorOf(proto), "tensor 'w': its dims [-1] are negative or too large");
  tensor.set_dims(0, int64_t{1} << 40);
  EXPECT_EQ(errorOf(proto), "tensor 'w': float[1099511627776] takes 4398046511104 bytes, but its data has 4");
  tensor.add_dims(int64_t{1} << 40);
  EXPECT_EQ(errorOf(proto), "tensor 'w': its dims [1099511627776,1099511627776] are negative or too large");
  while (tensor.dims_size() <= 64)
    tensor.add_dims(1);
  EXPECT_EQ(errorOf(proto), "tensor 'w': its rank is over the limit of 64");
}

TEST(Wire, LimitsNesting) {
  const auto nested = [](int depth) {
    ModelProto proto = protoFrom(custom);
    NodeProto* node = proto.mutable_graph()->mutable_node(0);
    for (int level = 0; level < depth; ++level) {
      node = addAttribute(*node, AttributeProto::GRAPH).mutable_g()->add_node();
      node->set_op_type("Op");
      node->set_domain("acme");
    }
    return errorOf(proto);
  };
  EXPECT_EQ(nested(100), "no error");
  EXPECT_EQ(nested(101), "node 't' = Op: attribute 'a5': ...: subgraphs are nested more than 100 deep");

  ModelProto proto = protoFrom(custom);
  TypeProto* type = proto.mutable_graph()->mutable_input(0)->mutable_type();
  for (int level = 0; level <= 100; ++level)
    type = type->mutable_sequence_type()->mutable_elem_type();
  EXPECT_EQ(errorOf(proto), "value 'x': a type is nested more than 100 deep");
}

TEST(KeptFields, LastAsLongAsTheValuesThatTheyName) {
  ModelProto proto = protoFrom("g (float x) => (float y) <float s = {2}> { t = Identity(x) y = Mul(t, s) }");
  GraphProto& graph = *proto.mutable_graph();
  NodeDeviceConfigurationProto& configuration = *graph.mutable_node(1)->add_device_configurations();
  for (const char* name : {"t", "y"}) {
    configuration.add_sharding_spec()->set_tensor_name(name);
    TensorAnnotation& annotation = *graph.add_quantization_annotation();
    annotation.set_tensor_name(name);
    annotation.add_quant_parameter_tensor_names()->set_value("s");
  }
  graph.add_value_info()->set_name("stale");
  expectKept(proto);

  const auto model = modelOf(proto);
  Value& copy = valueNamed(*model, "t");
  replaceAllUses(copy, valueNamed(*model, "x"));
  eraseIfDead(copy);
  const GraphProto after = protoOf(*model).graph();
  ASSERT_EQ(after.quantization_annotation_size(), 1);
  EXPECT_EQ(after.quantization_annotation(0).tensor_name(), "y");
  ASSERT_EQ(after.node(0).device_configurations(0).sharding_spec_size(), 1);
  EXPECT_EQ(after.node(0).device_configurations(0).sharding_spec(0).tensor_name(), "y");
  EXPECT_EQ(after.value_info_size(), 0);
}

TEST(KeptFields, AConstantsOwnNameYieldsToTheInitializers) {
  const auto model = modelFrom("g () => (float y) { y = Constant<value = float inner = {1}>() }");
  model->graph().addInitializer("outer", *valueNamed(*model, "y").constant());
  EXPECT_EQ(protoOf(*model).graph().initializer(0).name(), "outer");
  EXPECT_EQ(protoOf(*model).graph().node(0).attribute(0).t().name(), "inner");
}

TEST(Libonnx, ChecksAModelWithoutReadingItsWeights) {
  struct Unreadable : DeferredBytes {
    Result<Bytes> compute() const override { return failure("", "read"); }
  };
  const auto model = modelFrom("g (float[1] x) => (float[1000000000] y) <float w = {0}> { y = Add(x, w) }");
  const auto setWeight = [&](ElementType type) {
    model->graph().setInitializer(valueNamed(*model, "w"), Tensor(type, std::array<int64_t, 1>{1'000'000'000},
                                                                  std::make_shared<Unreadable>()));
  };
  setWeight(ElementType::Float);
  EXPECT_TRUE(checkWithOnnx(*model, true));
  setWeight(ElementType::Double);
  EXPECT_TRUE(checkWithOnnx(*model));
  EXPECT_FALSE(checkWithOnnx(*model, true));
}

TEST(Libonnx, InfersOneNode) {
  const auto model = modelFrom("g (float[2,6] x) => (y) <int64[2] s = {3, -1}> { y = Reshape(x, s) }");
  const std::string node = valueOf(io::encodeNode(*model->graph().firstNode()));
  std::vector<libonnx::InferenceInput> inputs{
      {"x", io::encodeType(*valueNamed(*model, "x").type())},
      {"s", io::encodeType(Type::tensor(ElementType::Int64)),
       valueOf(io::encodeTensor(*valueNamed(*model, "s").constant()))}};
  EXPECT_EQ(valueOf(io::decodeType(valueOf(libonnx::inferNode(node, 21, inputs)).at(0))).str(), "float[3,4]");
  inputs[1].data = valueOf(io::encodeTensor(Tensor::list(std::array<int64_t, 2>{5, -1})));
  EXPECT_FALSE(libonnx::inferNode(node, 21, inputs));
  EXPECT_FALSE(libonnx::inferNode(node, 21, {}));
}

TEST(Adapter, BorrowsWeightsAndHandsThemBack) {
  google::protobuf::Arena arena;
  ModelProto onHeap;
  for (ModelProto* proto : {&onHeap, google::protobuf::Arena::Create<ModelProto>(&arena)}) {
    *proto = protoFrom("g (float[1] x) => (float[] y) <float v = {0}, float w = {0}> { y = Sum(x, v, w) }");
    fill(*proto->mutable_graph()->mutable_initializer(0), 1000, 1);
    fill(*proto->mutable_graph()->mutable_initializer(1), 1000, 2);
    const std::string before = proto->SerializeAsString();
    const void* buffer = proto->graph().initializer(1).raw_data().data();

    std::unique_ptr<Model> model = valueOf(borrowModel(*proto));
    EXPECT_EQ(proto->SerializeAsString(), before);
    const Tensor weight = *valueNamed(*model, "w").constant();
    EXPECT_EQ(valueOf(weight.read()).data(), buffer);

    model->graph().addInitializer("twin", weight);
    model->graph().setInitializer(valueNamed(*model, "v"), Tensor::scalar(1.0F));
    ASSERT_TRUE(storeModel(std::move(model), *proto));
    const GraphProto& graph = proto->graph();
    ASSERT_EQ(graph.initializer_size(), 3);
    EXPECT_EQ(graph.initializer(0).raw_data().size(), 4U);
    EXPECT_EQ(graph.initializer(1).raw_data().data(), buffer);
    EXPECT_EQ(graph.initializer(1).raw_data(), std::string(4000, 2));
    EXPECT_EQ(graph.initializer(2).raw_data(), std::string(4000, 2));
    EXPECT_FALSE(graph.initializer(2).has_data_location());
  }
}

TEST(Adapter, LeavesABadModelAsItWas) {
  ModelProto proto = protoFrom(custom);
  fill(*proto.mutable_graph()->mutable_initializer(0), 1000, 1);
  proto.mutable_graph()->mutable_node(1)->set_input(0, "missing");
  const std::string before = proto.SerializeAsString();
  EXPECT_FALSE(borrowModel(proto));
  EXPECT_EQ(proto.SerializeAsString(), before);
}

} // namespace
} // namespace graft
