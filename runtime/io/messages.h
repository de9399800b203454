// Single ONNX messages in wire format, for talking to libonnx and ONNX Runtime.
#pragma once

#include "graft/io.h"

namespace graft::io {

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

/// A TensorProto, which may not have external data. A large tensor shares `bytes`.
Result<NamedTensor> decodeTensor(const Bytes& bytes);
/// A file that holds one TensorProto, as those in a test_data_set folder do.
Result<NamedTensor> loadTensor(const std::string& path);
Result<std::string> encodeTensor(const Tensor& tensor, std::string_view name = {});

/// A TypeProto.
Result<Type> decodeType(std::string_view bytes);
std::string encodeType(const Type& type);

/// A NodeProto with its attributes and subgraphs, under the names that its values have now.
Result<std::string> encodeNode(const Node& node);

} // namespace graft::io
