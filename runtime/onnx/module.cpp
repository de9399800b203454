// The only code in the product that sees libonnx and protobuf. It reads libonnx's registry and never adds to
// it.
#include "runtime/onnx/module_interface.h"
#include "runtime/schema/history.h"

#include <onnx/checker.h>
#include <onnx/defs/parser.h>
#include <onnx/shape_inference/implementation.h>

#include <algorithm>
#include <clocale>
#include <miniz.h>

namespace graft::libonnx {
namespace {

/// The parser reads numbers with strtod, and a host's locale may have a decimal comma.
class PlainLocale {
public:
  PlainLocale() : plain_(newlocale(LC_ALL_MASK, "C", nullptr)), previous_(uselocale(plain_)) {}
  PlainLocale(const PlainLocale&) = delete;
  ~PlainLocale() {
    uselocale(previous_);
    freelocale(plain_);
  }

private:
  locale_t plain_;
  locale_t previous_;
};

class Parser : public onnx::OnnxParser {
public:
  using OnnxParser::OnnxParser;
  size_t offset() const { return next_ - start_; }
};

template <class Message>
Message decoded(std::string_view bytes) {
  Message message;
  if (bytes.size() > INT_MAX || !message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    throw std::runtime_error("protobuf cannot read it: it is too large or too deeply nested");
  return message;
}

size_t parseText(const char* text, Receiver result, Receiver error) {
  const PlainLocale locale;
  Parser parser(text);
  try {
    onnx::ModelProto model;
    const onnx::Common::Status status = parser.Parse(model);
    // The cause is the last line, after libonnx's own rendering of the place.
    if (const std::string& message = status.ErrorMessage(); !status.IsOK())
      error(std::string_view(message).substr(message.rfind('\n') + 1));
    else if (model.ByteSizeLong() > INT_MAX)
      error("the text holds more than 2 GB of data");
    else
      result(model.SerializeAsString());
  } catch (const std::out_of_range&) {
    error("the number before this is out of range");
  } catch (const std::invalid_argument&) {
    error("expected a number");
  } catch (const std::exception& exception) {
    error(exception.what());
  }
  return parser.offset();
}

/// Whether Graft's table has a version of the operator that libonnx does not.
bool isNewerThanLibonnx(const onnx::NodeProto& node, int opset) {
  const OpSchema* ours = findSchema(node.domain(), node.op_type(), opset);
  const onnx::OpSchema* theirs = onnx::OpSchemaRegistry::Schema(node.op_type(), opset, node.domain());
  return ours && (!theirs || theirs->SinceVersion() < ours->sinceVersion);
}

/// The checker would judge such nodes by an older version. In this domain they are custom operators to it.
constexpr const char* newerDomain = "graft.newer";

template <class Body>
void moveNewerNodes(Body& body, int opset) {
  for (onnx::NodeProto& node : *body.mutable_node()) {
    if (node.domain().empty() && isNewerThanLibonnx(node, opset)) node.set_domain(newerDomain);
    for (onnx::AttributeProto& attribute : *node.mutable_attribute())
      if (attribute.has_g()) moveNewerNodes(*attribute.mutable_g(), opset);
  }
}

/// `importer` is a model or a function.
template <class Importer, class Body>
void hideNewerNodes(Importer& importer, Body& body) {
  for (const onnx::OperatorSetIdProto& opset : importer.opset_import())
    if (opset.domain().empty()) moveNewerNodes(body, static_cast<int>(opset.version()));
  onnx::OperatorSetIdProto& added = *importer.add_opset_import();
  added.set_domain(newerDomain);
  added.set_version(1);
}

void checkModel(std::string_view bytes, bool full, Receiver error) {
  try {
    auto model = decoded<onnx::ModelProto>(bytes);
    if (model.ir_version() <= leastIrVersionFor(latestOpset))
      model.set_ir_version(std::min<int64_t>(model.ir_version(), onnx::IR_VERSION));
    if (model.opset_import_size() > 0) hideNewerNodes(model, *model.mutable_graph());
    for (onnx::FunctionProto& function : *model.mutable_functions())
      hideNewerNodes(function, function);
    onnx::checker::check_model(model, full);
  } catch (const std::exception& exception) {
    error(exception.what());
  }
}

void inferOrThrow(onnx::NodeProto node, int opset, std::span<const InputView> inputs, Receiver result) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op_type(), opset, node.domain());
  if (!schema) throw std::runtime_error("ONNX does not know the operator");
  schema->Verify(node);

  std::vector<onnx::TypeProto> types(inputs.size());
  std::vector<onnx::TensorProto> tensors(inputs.size());
  std::unordered_map<std::string, onnx::TypeProto*> typesByName;
  std::unordered_map<std::string, const onnx::TensorProto*> tensorsByName;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string name(inputs[i].name);
    if (!inputs[i].type.empty()) typesByName[name] = &(types[i] = decoded<onnx::TypeProto>(inputs[i].type));
    if (!inputs[i].data.empty())
      tensorsByName[name] = &(tensors[i] = decoded<onnx::TensorProto>(inputs[i].data));
  }
  // Some inference functions follow an input's type without asking whether there is one.
  for (const std::string& name : node.input())
    if (!name.empty() && !typesByName.contains(name))
      throw std::runtime_error("an input's type is not known");

  const onnx::ShapeInferenceOptions options;
  const std::unordered_map<std::string, int> opsets{{node.domain(), opset}};
  const onnx::shape_inference::ModelLocalFunctionsMap functions;
  onnx::shape_inference::GraphInferenceContext scope(typesByName, opsets, nullptr, functions);
  onnx::shape_inference::InferenceContextImpl context(node, typesByName, tensorsByName, {}, options, nullptr,
                                                      &scope);
  schema->GetTypeAndShapeInferenceFunction()(context);
  schema->CheckInputOutputType(context);
  for (int i = 0; i < node.output_size(); ++i)
    result(context.getOutputType(i)->SerializeAsString());
}

void inferNode(std::string_view node, int64_t opset, std::span<const InputView> inputs, Receiver result,
               Receiver error) {
  try {
    inferOrThrow(decoded<onnx::NodeProto>(node), static_cast<int>(opset), inputs, result);
  } catch (const std::exception& exception) {
    error(exception.what());
  }
}

/// Of the bodies that the schema has for several opsets, the newest up to `opset`, or else the oldest.
onnx::FunctionProto bodyOf(const onnx::OpSchema& schema, const onnx::NodeProto& node, int opset,
                           const std::vector<onnx::TypeProto>& types) {
  const bool dependsOnCall = schema.HasContextDependentFunction();
  std::vector<int> opsets =
      dependsOnCall ? schema.context_dependent_function_opset_versions() : schema.function_opset_versions();
  if (opsets.empty()) throw std::runtime_error("the operator has no function body");
  std::ranges::sort(opsets);
  const auto newer = std::ranges::upper_bound(opsets, opset);
  const int chosen = newer == opsets.begin() ? *newer : newer[-1];
  if (!dependsOnCall) return *schema.GetFunction(chosen);
  onnx::FunctionProto function;
  if (!schema.BuildContextDependentFunction(onnx::FunctionBodyBuildContextImpl(node, types), function,
                                            chosen))
    throw std::runtime_error("the operator has no function body for these types");
  return function;
}

/// Puts the attributes of `call`, or their defaults, in the place of the references in `step`.
void bindAttributes(onnx::NodeProto& step, const onnx::NodeProto& call, const onnx::OpSchema& schema) {
  const auto written = step.attribute();
  step.clear_attribute();
  for (const onnx::AttributeProto& attribute : written) {
    const onnx::AttributeProto* actual = &attribute;
    if (const std::string& name = attribute.ref_attr_name(); !name.empty()) {
      actual = &schema.attributes().at(name).default_value;
      for (const onnx::AttributeProto& given : call.attribute())
        if (given.name() == name) actual = &given;
    }
    if (actual->type() == onnx::AttributeProto::UNDEFINED) continue;
    onnx::AttributeProto& bound = *step.add_attribute() = *actual;
    bound.set_name(attribute.name());
  }
}

onnx::ModelProto expand(onnx::NodeProto call, int opset, int version, std::span<const std::string_view> types,
                        int outputCount) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(call.op_type(), opset, call.domain());
  if (!schema || schema->SinceVersion() != version)
    throw std::runtime_error("ONNX does not know the operator");
  // The values of a draft have no names, which would read as omitted.
  call.clear_input();
  call.clear_output();
  std::vector<onnx::TypeProto> inputTypes;
  for (const std::string_view type : types) {
    call.add_input(type.empty() ? "" : "given");
    inputTypes.push_back(decoded<onnx::TypeProto>(type));
  }
  for (int position = 0; position < outputCount; ++position)
    call.add_output("wanted");
  const onnx::FunctionProto function = bodyOf(*schema, call, opset, inputTypes);
  if (function.input_size() < call.input_size() || function.output_size() < outputCount)
    throw std::runtime_error("the function body is not variadic");

  onnx::ModelProto model;
  model.set_ir_version(onnx::IR_VERSION);
  *model.mutable_opset_import() = function.opset_import();
  onnx::GraphProto& graph = *model.mutable_graph();
  for (const std::string& input : function.input())
    graph.add_input()->set_name(input);
  for (int position = 0; position < outputCount; ++position)
    graph.add_output()->set_name(function.output(position));
  for (const onnx::NodeProto& step : function.node())
    bindAttributes(*graph.add_node() = step, call, *schema);
  return model;
}

void functionBody(std::string_view node, int64_t opset, int64_t version,
                  std::span<const std::string_view> types, size_t outputCount, Receiver result,
                  Receiver error) {
  try {
    const PlainLocale locale;
    result(expand(decoded<onnx::NodeProto>(node), static_cast<int>(opset), static_cast<int>(version), types,
                  static_cast<int>(outputCount))
               .SerializeAsString());
  } catch (const std::exception& exception) {
    error(exception.what());
  }
}

bool unzip(std::string_view archive, MemberReceiver member) {
  mz_zip_archive zip{};
  if (!mz_zip_reader_init_mem(&zip, archive.data(), archive.size(), 0)) return false;
  for (mz_uint index = 0; index < mz_zip_reader_get_num_files(&zip); ++index) {
    std::vector<char> name(mz_zip_reader_get_filename(&zip, index, nullptr, 0) + 1);
    mz_zip_reader_get_filename(&zip, index, name.data(), name.size());
    size_t size = 0;
    void* bytes = mz_zip_reader_extract_to_heap(&zip, index, &size, 0);
    member(name.data(), {static_cast<const char*>(bytes), size},
           bytes ? nullptr : mz_zip_get_error_string(mz_zip_get_last_error(&zip)));
    mz_free(bytes);
  }
  mz_zip_reader_end(&zip);
  return true;
}

} // namespace
} // namespace graft::libonnx

const graft::libonnx::Module graftLibonnxModule = {graft::libonnx::parseText, graft::libonnx::checkModel,
                                                   graft::libonnx::inferNode, graft::libonnx::functionBody,
                                                   graft::libonnx::unzip};
