#include "runtime/io/model_writer.h"

#include "runtime/io/fields.h"
#include "runtime/io/kept_fields.h"
#include "runtime/io/limits.h"
#include "runtime/io/messages.h"
#include "runtime/io/saved_names.h"
#include "runtime/support/text.h"

namespace graft::io {
namespace {

/// Shape inference cannot read external data, so what may be a shape or a list of sizes stays inside.
bool mayLeave(const Tensor& tensor) {
  const bool mayGiveShape = tensor.elementType() == ElementType::Int64 && tensor.rank() <= 1;
  return tensor.byteSize() > (mayGiveShape ? 64 * smallTensorBytes : smallTensorBytes);
}

/// Each method adds the fields of one message.
class Writer {
public:
  explicit Writer(WrittenModel& written, Placer placer = {})
      : out_(written.message), droppedCount_(written.droppedCount), placer_(placer) {}

  void model(const Model& model) {
    namespace tags = fields::model;
    names_ = SavedNames(model);
    origin_ = model.extension<Origin>();
    out_.integer(tags::irVersion, model.irVersion);
    out_.stringUnlessEmpty(tags::producerName, model.producerName);
    out_.stringUnlessEmpty(tags::producerVersion, model.producerVersion);
    out_.stringUnlessEmpty(tags::domain, model.domain);
    if (model.modelVersion != 0) out_.integer(tags::modelVersion, model.modelVersion);
    for (const Function* each : model.functions())
      out_.message(tags::functions, [&] { function(*each); });
    for (const std::string& training : model.trainingInfo)
      out_.string(tags::trainingInfo, training);
    writeDocumentation(out_, {tags::docString, tags::metadataProps}, model.notes);
    out_.fields(model.notes->otherFields);
    opsets(tags::opsetImport, statedOpsets(model));
    // Last, so that no prefix of the file passes for a model.
    out_.message(tags::graph, [&] { graph(model.graph()); });
  }

  void node(const Node& node) {
    namespace tags = fields::node;
    for (const Value* input : node.inputs())
      out_.string(tags::input, names_(input));
    for (const Value* output : node.outputs())
      out_.string(tags::output, names_(output));
    out_.stringUnlessEmpty(tags::name, node.name());
    out_.string(tags::opType, node.operatorName().type);
    const bool isConstant = node.operatorName().op == Op::Constant;
    for (const Attribute& each : node.attributes())
      out_.message(tags::attribute, [&] { attribute(each, isConstant); });
    out_.stringUnlessEmpty(tags::domain, node.operatorName().domain);
    out_.stringUnlessEmpty(tags::overload, node.operatorName().overload);
    if (node.notes.empty()) return;
    writeDocumentation(out_, {tags::docString, tags::metadataProps}, node.notes);
    keep(keptFieldsOf(node));
  }

  /// Without a `name`, it has the one among its notes. Only a weight may become external data.
  void tensor(const Tensor& tensor, std::string_view name = {}, bool isWeight = false) {
    namespace tags = fields::tensor;
    for (const int64_t dim : tensor.dims())
      out_.integer(tags::dims, dim);
    out_.integer(tags::dataType, static_cast<int64_t>(tensor.elementType()));
    out_.stringUnlessEmpty(tags::name, name);
    if (tensor.elementType() == ElementType::String) {
      for (const std::string& text : tensor.strings())
        out_.string(tags::stringData, text);
    } else if (placer_ && isWeight && mayLeave(tensor)) {
      const ExternalPlace place = placer_(tensor);
      writeEntry(out_, tags::externalData, "location", place.location);
      writeEntry(out_, tags::externalData, "offset", concat(place.offset));
      writeEntry(out_, tags::externalData, "length", concat(tensor.byteSize()));
      out_.integer(tags::dataLocation, tags::external);
    } else {
      out_.tensorData(tags::rawData, tensor);
    }
    if (tensor.notes().empty()) return;
    writeDocumentation(out_, {tags::docString, tags::metadataProps}, tensor.notes());
    for (FieldReader field(tensor.notes()->otherFields); field.next();)
      if (field.tag() != tags::name || name.empty()) out_.fields(field.whole());
  }

private:
  void keep(const KeptFields& kept) {
    out_.fields(kept.fields);
    droppedCount_ += kept.droppedCount;
  }

  void opsets(Tag tag, std::span<const OpsetImport> imports) {
    for (const OpsetImport& opset : imports) {
      out_.message(tag, [&] {
        out_.string(fields::opset::domain, opset.domain);
        out_.integer(fields::opset::version, opset.version);
      });
    }
  }

  void graph(const Graph& graph) {
    namespace tags = fields::graph;
    for (const Node& each : graph.nodes())
      out_.message(tags::node, [&] { node(each); });
    out_.stringUnlessEmpty(tags::name, graph.name);
    for (const Value* value : graph.initializers()) {
      if (const SparseTensor* data = value->sparseInitializer())
        out_.message(tags::sparseInitializer, [&] { sparse(*data, names_(value)); });
      else
        out_.message(tags::initializer,
                     [&] { tensor(*value->initializer(), names_(value), /*isWeight=*/true); });
    }
    for (const Value* input : graph.inputs())
      writeDeclaration(out_, tags::input, names_(input), input->type(), input->notes);
    for (const Value* output : graph.outputs()) {
      const auto [type, notes] = outputDeclarationOf(graph, *output, origin_);
      writeDeclaration(out_, tags::output, names_(output), type, *notes);
    }
    valueInfos(graph);
    writeDocumentation(out_, {tags::docString, tags::metadataProps}, graph.notes);
    keep(keptFieldsOf(graph));
  }

  void function(const Function& function) {
    namespace tags = fields::function;
    const Graph& body = function.body();
    out_.string(tags::name, function.name().type);
    for (const Value* input : body.inputs())
      out_.string(tags::input, names_(input));
    for (const Value* output : body.outputs())
      out_.string(tags::output, names_(output));
    for (const Attribute& parameter : function.parameters) {
      if (parameter.get<std::monostate>())
        out_.string(tags::attribute, parameter.name);
      else
        out_.message(tags::attributeProto, [&] { attribute(parameter); });
    }
    for (const Node& each : body.nodes())
      out_.message(tags::node, [&] { node(each); });
    opsets(tags::opsetImport, function.opsets());
    out_.string(tags::domain, function.name().domain);
    out_.stringUnlessEmpty(tags::overload, function.name().overload);
    valueInfos(body);
    writeDocumentation(out_, {tags::docString, tags::metadataProps}, function.notes);
    keep(keptFieldsOf(body));
  }

  void valueInfos(const Graph& graph) {
    const Tag tag = valueInfoTagOf(graph);
    const bool declaresInterface = !isFunctionBody(graph);
    forEachDefinition(graph, [&](const Value& value) {
      if (value.type() && !(declaresInterface && isInInterface(value)))
        writeDeclaration(out_, tag, names_(&value), value.type(), value.notes);
    });
  }

  /// With a `name`, it is an initializer.
  void sparse(const SparseTensor& sparse, std::string_view name = {}) {
    out_.message(fields::sparse::values, [&] { tensor(sparse.values, name, /*isWeight=*/!name.empty()); });
    // ONNX's checker reads the indices, and cannot where they are external.
    out_.message(fields::sparse::indices, [&] { tensor(sparse.indices); });
    for (const int64_t dim : sparse.dims)
      out_.integer(fields::sparse::dims, dim);
  }

  /// Runtimes load a Constant's tensor as they do an initializer, and read those of other attributes in
  /// place.
  void attribute(const Attribute& attribute, bool isOfConstant = false) {
    namespace tags = fields::attribute;
    out_.string(tags::name, attribute.name);
    if (const auto* reference = attribute.get<AttributeReference>())
      out_.string(tags::refAttrName, reference->parameter);
    else if (const auto* weight = isOfConstant ? attribute.get<Tensor>() : nullptr)
      out_.message(tags::t, [&] { tensor(*weight, {}, /*isWeight=*/true); });
    else
      payload(attribute);
    if (attribute.kind() != AttributeKind::Undefined)
      out_.integer(tags::type, static_cast<int64_t>(attribute.kind()));
    if (attribute.notes.empty()) return;
    writeDocumentation(out_, {tags::docString, 0}, attribute.notes);
    out_.fields(attribute.notes->otherFields);
  }

  void payload(const Attribute& attribute) {
    namespace tags = fields::attribute;
    using Kind = AttributeKind;
    switch (attribute.kind()) {
    case Kind::Undefined: return;
    case Kind::Float: return item(tags::f, *attribute.get<float>());
    case Kind::Int: return item(tags::i, *attribute.get<int64_t>());
    case Kind::String: return item(tags::s, *attribute.get<std::string>());
    case Kind::Tensor: return item(tags::t, *attribute.get<Tensor>());
    case Kind::Graph: return item(tags::g, *attribute.get<Graph*>());
    case Kind::SparseTensor:
      return item(tags::sparseTensor, **attribute.get<std::shared_ptr<const SparseTensor>>());
    case Kind::Type: return item(tags::tp, **attribute.get<std::shared_ptr<const Type>>());
    case Kind::Floats: return items<float>(tags::floats, attribute);
    case Kind::Ints: return items<int64_t>(tags::ints, attribute);
    case Kind::Strings: return items<std::string>(tags::strings, attribute);
    case Kind::Tensors: return items<Tensor>(tags::tensors, attribute);
    case Kind::Graphs: return items<Graph*>(tags::graphs, attribute);
    case Kind::SparseTensors: return items<SparseTensor>(tags::sparseTensors, attribute);
    case Kind::Types: return items<Type>(tags::typeProtos, attribute);
    }
  }

  void item(Tag tag, float number) { out_.real(tag, number); }
  void item(Tag tag, int64_t number) { out_.integer(tag, number); }
  void item(Tag tag, const std::string& text) { out_.string(tag, text); }
  void item(Tag tag, const Tensor& data) {
    out_.message(tag, [&] { tensor(data); });
  }
  void item(Tag tag, const Graph* subgraph) {
    out_.message(tag, [&] { graph(*subgraph); });
  }
  void item(Tag tag, const SparseTensor& data) {
    out_.message(tag, [&] { sparse(data); });
  }
  void item(Tag tag, const Type& type) {
    out_.message(tag, [&] { writeType(out_, type); });
  }

  template <class Item>
  void items(Tag tag, const Attribute& attribute) {
    for (const auto& each : *attribute.get<std::vector<Item>>())
      item(tag, each);
  }

  FieldWriter& out_;
  size_t& droppedCount_;
  Placer placer_;
  SavedNames names_;
  const Origin* origin_ = nullptr;
};

} // namespace

std::span<const OpsetImport> statedOpsets(const Model& model) {
  const bool isImplied = model.irVersion < 3 && model.opsets().size() == 1 && model.graph().opset() == 1;
  return isImplied ? std::span<const OpsetImport>() : model.opsets();
}

Result<WrittenModel> writeModel(const Model& model, Placer placer) {
  WrittenModel written;
  constexpr size_t bytesPerNode = 512, mostReserved = size_t{256} << 20;
  written.message.reserve(std::min(model.graph().nodeCount() * bytesPerNode, mostReserved));
  Writer(written, placer).model(model);
  GRAFT_TRY(written.message.status());
  return written;
}

Result<std::string> encodeTensor(const Tensor& tensor, std::string_view name) {
  WrittenModel written;
  Writer(written).tensor(tensor, name);
  return std::move(written.message).finish();
}

Result<std::string> encodeNode(const Node& node) {
  WrittenModel written;
  Writer(written).node(node);
  return std::move(written.message).finish();
}

} // namespace graft::io
