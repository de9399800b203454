// The tags of ONNX's messages, named as in onnx.proto. The tests hold each against protobuf's generated
// classes.
#pragma once

#include "runtime/io/wire.h"

namespace graft::io::fields {

namespace model {
inline constexpr Tag irVersion = varintTag(1), producerName = bytesTag(2), producerVersion = bytesTag(3),
                     domain = bytesTag(4), modelVersion = varintTag(5), docString = bytesTag(6),
                     graph = bytesTag(7), opsetImport = bytesTag(8), metadataProps = bytesTag(14),
                     trainingInfo = bytesTag(20), functions = bytesTag(25);
}
namespace opset {
inline constexpr Tag domain = bytesTag(1), version = varintTag(2);
}
namespace entry {
inline constexpr Tag key = bytesTag(1), value = bytesTag(2);
}
namespace training {
inline constexpr Tag initialization = bytesTag(1), algorithm = bytesTag(2);
}
namespace function {
inline constexpr Tag name = bytesTag(1), input = bytesTag(4), output = bytesTag(5), attribute = bytesTag(6),
                     node = bytesTag(7), docString = bytesTag(8), opsetImport = bytesTag(9),
                     domain = bytesTag(10), attributeProto = bytesTag(11), valueInfo = bytesTag(12),
                     overload = bytesTag(13), metadataProps = bytesTag(14);
}
namespace graph {
inline constexpr Tag node = bytesTag(1), name = bytesTag(2), initializer = bytesTag(5),
                     docString = bytesTag(10), input = bytesTag(11), output = bytesTag(12),
                     valueInfo = bytesTag(13), quantizationAnnotation = bytesTag(14),
                     sparseInitializer = bytesTag(15), metadataProps = bytesTag(16);
}
namespace annotation {
inline constexpr Tag tensorName = bytesTag(1), quantParameterTensorNames = bytesTag(2);
}
namespace node {
inline constexpr Tag input = bytesTag(1), output = bytesTag(2), name = bytesTag(3), opType = bytesTag(4),
                     attribute = bytesTag(5), docString = bytesTag(6), domain = bytesTag(7),
                     overload = bytesTag(8), metadataProps = bytesTag(9), deviceConfigurations = bytesTag(10);
}
namespace device {
inline constexpr Tag shardingSpec = bytesTag(2);
}
namespace sharding {
inline constexpr Tag tensorName = bytesTag(1);
}
namespace attribute {
inline constexpr Tag name = bytesTag(1), f = fixed32Tag(2), i = varintTag(3), s = bytesTag(4),
                     t = bytesTag(5), g = bytesTag(6), floats = fixed32Tag(7), ints = varintTag(8),
                     strings = bytesTag(9), tensors = bytesTag(10), graphs = bytesTag(11),
                     docString = bytesTag(13), tp = bytesTag(14), typeProtos = bytesTag(15),
                     type = varintTag(20), refAttrName = bytesTag(21), sparseTensor = bytesTag(22),
                     sparseTensors = bytesTag(23);
}
namespace declaration {
inline constexpr Tag name = bytesTag(1), type = bytesTag(2), docString = bytesTag(3),
                     metadataProps = bytesTag(4);
}
namespace sequence {
inline constexpr Tag name = bytesTag(1), elemType = varintTag(2), tensorValues = bytesTag(3);
}
namespace optional {
inline constexpr Tag tensorValue = bytesTag(3), sequenceValue = bytesTag(5);
}
namespace tensor {
inline constexpr Tag dims = varintTag(1), dataType = varintTag(2), floatData = fixed32Tag(4),
                     int32Data = varintTag(5), stringData = bytesTag(6), int64Data = varintTag(7),
                     name = bytesTag(8), rawData = bytesTag(9), doubleData = fixed64Tag(10),
                     uint64Data = varintTag(11), docString = bytesTag(12), externalData = bytesTag(13),
                     dataLocation = varintTag(14), metadataProps = bytesTag(16);
/// The value of dataLocation for external data.
inline constexpr uint64_t external = 1;
} // namespace tensor
namespace sparse {
inline constexpr Tag values = bytesTag(1), indices = bytesTag(2), dims = varintTag(3);
}
namespace type {
inline constexpr Tag tensorType = bytesTag(1), sequenceType = bytesTag(4), mapType = bytesTag(5),
                     denotation = bytesTag(6), opaqueType = bytesTag(7), sparseTensorType = bytesTag(8),
                     optionalType = bytesTag(9);
}
/// Dense and sparse tensor types.
namespace shaped {
inline constexpr Tag elemType = varintTag(1), shape = bytesTag(2);
}
/// Sequence and optional types.
namespace container {
inline constexpr Tag elemType = bytesTag(1);
}
namespace map {
inline constexpr Tag keyType = varintTag(1), valueType = bytesTag(2);
}
namespace shape {
inline constexpr Tag dim = bytesTag(1);
}
namespace dim {
inline constexpr Tag dimValue = varintTag(1), dimParam = bytesTag(2), denotation = bytesTag(3);
}

} // namespace graft::io::fields
