// Holds Graft's field numbers against those that protoc generated from onnx.proto.
#pragma once

#include "runtime/io/fields.h"

#include <onnx/onnx_pb.h>

namespace graft::io::fields {

static_assert(model::irVersion >> 3 == onnx::ModelProto::kIrVersionFieldNumber);
static_assert(model::producerName >> 3 == onnx::ModelProto::kProducerNameFieldNumber);
static_assert(model::producerVersion >> 3 == onnx::ModelProto::kProducerVersionFieldNumber);
static_assert(model::domain >> 3 == onnx::ModelProto::kDomainFieldNumber);
static_assert(model::modelVersion >> 3 == onnx::ModelProto::kModelVersionFieldNumber);
static_assert(model::docString >> 3 == onnx::ModelProto::kDocStringFieldNumber);
static_assert(model::graph >> 3 == onnx::ModelProto::kGraphFieldNumber);
static_assert(model::opsetImport >> 3 == onnx::ModelProto::kOpsetImportFieldNumber);
static_assert(model::metadataProps >> 3 == onnx::ModelProto::kMetadataPropsFieldNumber);
static_assert(model::trainingInfo >> 3 == onnx::ModelProto::kTrainingInfoFieldNumber);
static_assert(model::functions >> 3 == onnx::ModelProto::kFunctionsFieldNumber);
static_assert(opset::domain >> 3 == onnx::OperatorSetIdProto::kDomainFieldNumber);
static_assert(opset::version >> 3 == onnx::OperatorSetIdProto::kVersionFieldNumber);
static_assert(entry::key >> 3 == onnx::StringStringEntryProto::kKeyFieldNumber);
static_assert(entry::value >> 3 == onnx::StringStringEntryProto::kValueFieldNumber);
static_assert(training::initialization >> 3 == onnx::TrainingInfoProto::kInitializationFieldNumber);
static_assert(training::algorithm >> 3 == onnx::TrainingInfoProto::kAlgorithmFieldNumber);
static_assert(function::name >> 3 == onnx::FunctionProto::kNameFieldNumber);
static_assert(function::input >> 3 == onnx::FunctionProto::kInputFieldNumber);
static_assert(function::output >> 3 == onnx::FunctionProto::kOutputFieldNumber);
static_assert(function::attribute >> 3 == onnx::FunctionProto::kAttributeFieldNumber);
static_assert(function::node >> 3 == onnx::FunctionProto::kNodeFieldNumber);
static_assert(function::docString >> 3 == onnx::FunctionProto::kDocStringFieldNumber);
static_assert(function::opsetImport >> 3 == onnx::FunctionProto::kOpsetImportFieldNumber);
static_assert(function::domain >> 3 == onnx::FunctionProto::kDomainFieldNumber);
static_assert(function::attributeProto >> 3 == onnx::FunctionProto::kAttributeProtoFieldNumber);
static_assert(function::valueInfo >> 3 == onnx::FunctionProto::kValueInfoFieldNumber);
static_assert(function::overload >> 3 == onnx::FunctionProto::kOverloadFieldNumber);
static_assert(function::metadataProps >> 3 == onnx::FunctionProto::kMetadataPropsFieldNumber);
static_assert(graph::node >> 3 == onnx::GraphProto::kNodeFieldNumber);
static_assert(graph::name >> 3 == onnx::GraphProto::kNameFieldNumber);
static_assert(graph::initializer >> 3 == onnx::GraphProto::kInitializerFieldNumber);
static_assert(graph::docString >> 3 == onnx::GraphProto::kDocStringFieldNumber);
static_assert(graph::input >> 3 == onnx::GraphProto::kInputFieldNumber);
static_assert(graph::output >> 3 == onnx::GraphProto::kOutputFieldNumber);
static_assert(graph::valueInfo >> 3 == onnx::GraphProto::kValueInfoFieldNumber);
static_assert(graph::quantizationAnnotation >> 3 == onnx::GraphProto::kQuantizationAnnotationFieldNumber);
static_assert(graph::sparseInitializer >> 3 == onnx::GraphProto::kSparseInitializerFieldNumber);
static_assert(graph::metadataProps >> 3 == onnx::GraphProto::kMetadataPropsFieldNumber);
static_assert(annotation::tensorName >> 3 == onnx::TensorAnnotation::kTensorNameFieldNumber);
static_assert(annotation::quantParameterTensorNames >> 3 ==
              onnx::TensorAnnotation::kQuantParameterTensorNamesFieldNumber);
static_assert(node::input >> 3 == onnx::NodeProto::kInputFieldNumber);
static_assert(node::output >> 3 == onnx::NodeProto::kOutputFieldNumber);
static_assert(node::name >> 3 == onnx::NodeProto::kNameFieldNumber);
static_assert(node::opType >> 3 == onnx::NodeProto::kOpTypeFieldNumber);
static_assert(node::attribute >> 3 == onnx::NodeProto::kAttributeFieldNumber);
static_assert(node::docString >> 3 == onnx::NodeProto::kDocStringFieldNumber);
static_assert(node::domain >> 3 == onnx::NodeProto::kDomainFieldNumber);
static_assert(node::overload >> 3 == onnx::NodeProto::kOverloadFieldNumber);
static_assert(node::metadataProps >> 3 == onnx::NodeProto::kMetadataPropsFieldNumber);
static_assert(node::deviceConfigurations >> 3 == onnx::NodeProto::kDeviceConfigurationsFieldNumber);
static_assert(device::shardingSpec >> 3 == onnx::NodeDeviceConfigurationProto::kShardingSpecFieldNumber);
static_assert(sharding::tensorName >> 3 == onnx::ShardingSpecProto::kTensorNameFieldNumber);
static_assert(attribute::name >> 3 == onnx::AttributeProto::kNameFieldNumber);
static_assert(attribute::f >> 3 == onnx::AttributeProto::kFFieldNumber);
static_assert(attribute::i >> 3 == onnx::AttributeProto::kIFieldNumber);
static_assert(attribute::s >> 3 == onnx::AttributeProto::kSFieldNumber);
static_assert(attribute::t >> 3 == onnx::AttributeProto::kTFieldNumber);
static_assert(attribute::g >> 3 == onnx::AttributeProto::kGFieldNumber);
static_assert(attribute::floats >> 3 == onnx::AttributeProto::kFloatsFieldNumber);
static_assert(attribute::ints >> 3 == onnx::AttributeProto::kIntsFieldNumber);
static_assert(attribute::strings >> 3 == onnx::AttributeProto::kStringsFieldNumber);
static_assert(attribute::tensors >> 3 == onnx::AttributeProto::kTensorsFieldNumber);
static_assert(attribute::graphs >> 3 == onnx::AttributeProto::kGraphsFieldNumber);
static_assert(attribute::docString >> 3 == onnx::AttributeProto::kDocStringFieldNumber);
static_assert(attribute::tp >> 3 == onnx::AttributeProto::kTpFieldNumber);
static_assert(attribute::typeProtos >> 3 == onnx::AttributeProto::kTypeProtosFieldNumber);
static_assert(attribute::type >> 3 == onnx::AttributeProto::kTypeFieldNumber);
static_assert(attribute::refAttrName >> 3 == onnx::AttributeProto::kRefAttrNameFieldNumber);
static_assert(attribute::sparseTensor >> 3 == onnx::AttributeProto::kSparseTensorFieldNumber);
static_assert(attribute::sparseTensors >> 3 == onnx::AttributeProto::kSparseTensorsFieldNumber);
static_assert(declaration::name >> 3 == onnx::ValueInfoProto::kNameFieldNumber);
static_assert(declaration::type >> 3 == onnx::ValueInfoProto::kTypeFieldNumber);
static_assert(declaration::docString >> 3 == onnx::ValueInfoProto::kDocStringFieldNumber);
static_assert(declaration::metadataProps >> 3 == onnx::ValueInfoProto::kMetadataPropsFieldNumber);
static_assert(tensor::dims >> 3 == onnx::TensorProto::kDimsFieldNumber);
static_assert(tensor::dataType >> 3 == onnx::TensorProto::kDataTypeFieldNumber);
static_assert(tensor::floatData >> 3 == onnx::TensorProto::kFloatDataFieldNumber);
static_assert(tensor::int32Data >> 3 == onnx::TensorProto::kInt32DataFieldNumber);
static_assert(tensor::stringData >> 3 == onnx::TensorProto::kStringDataFieldNumber);
static_assert(tensor::int64Data >> 3 == onnx::TensorProto::kInt64DataFieldNumber);
static_assert(tensor::name >> 3 == onnx::TensorProto::kNameFieldNumber);
static_assert(tensor::rawData >> 3 == onnx::TensorProto::kRawDataFieldNumber);
static_assert(tensor::doubleData >> 3 == onnx::TensorProto::kDoubleDataFieldNumber);
static_assert(tensor::uint64Data >> 3 == onnx::TensorProto::kUint64DataFieldNumber);
static_assert(tensor::docString >> 3 == onnx::TensorProto::kDocStringFieldNumber);
static_assert(tensor::externalData >> 3 == onnx::TensorProto::kExternalDataFieldNumber);
static_assert(tensor::dataLocation >> 3 == onnx::TensorProto::kDataLocationFieldNumber);
static_assert(tensor::metadataProps >> 3 == onnx::TensorProto::kMetadataPropsFieldNumber);
static_assert(sparse::values >> 3 == onnx::SparseTensorProto::kValuesFieldNumber);
static_assert(sparse::indices >> 3 == onnx::SparseTensorProto::kIndicesFieldNumber);
static_assert(sparse::dims >> 3 == onnx::SparseTensorProto::kDimsFieldNumber);
static_assert(type::tensorType >> 3 == onnx::TypeProto::kTensorTypeFieldNumber);
static_assert(type::sequenceType >> 3 == onnx::TypeProto::kSequenceTypeFieldNumber);
static_assert(type::mapType >> 3 == onnx::TypeProto::kMapTypeFieldNumber);
static_assert(type::denotation >> 3 == onnx::TypeProto::kDenotationFieldNumber);
static_assert(type::opaqueType >> 3 == onnx::TypeProto::kOpaqueTypeFieldNumber);
static_assert(type::sparseTensorType >> 3 == onnx::TypeProto::kSparseTensorTypeFieldNumber);
static_assert(type::optionalType >> 3 == onnx::TypeProto::kOptionalTypeFieldNumber);
static_assert(shaped::elemType >> 3 == onnx::TypeProto::Tensor::kElemTypeFieldNumber);
static_assert(shaped::shape >> 3 == onnx::TypeProto::Tensor::kShapeFieldNumber);
static_assert(shaped::elemType >> 3 == onnx::TypeProto::SparseTensor::kElemTypeFieldNumber);
static_assert(shaped::shape >> 3 == onnx::TypeProto::SparseTensor::kShapeFieldNumber);
static_assert(container::elemType >> 3 == onnx::TypeProto::Sequence::kElemTypeFieldNumber);
static_assert(container::elemType >> 3 == onnx::TypeProto::Optional::kElemTypeFieldNumber);
static_assert(map::keyType >> 3 == onnx::TypeProto::Map::kKeyTypeFieldNumber);
static_assert(map::valueType >> 3 == onnx::TypeProto::Map::kValueTypeFieldNumber);
static_assert(shape::dim >> 3 == onnx::TensorShapeProto::kDimFieldNumber);
static_assert(dim::dimValue >> 3 == onnx::TensorShapeProto::Dimension::kDimValueFieldNumber);
static_assert(dim::dimParam >> 3 == onnx::TensorShapeProto::Dimension::kDimParamFieldNumber);
static_assert(dim::denotation >> 3 == onnx::TensorShapeProto::Dimension::kDenotationFieldNumber);
static_assert(tensor::external == onnx::TensorProto::EXTERNAL);
static_assert(elementTypeCount >= onnx::TensorProto::DataType_ARRAYSIZE);

} // namespace graft::io::fields
