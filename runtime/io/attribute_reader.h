#pragma once

#include "graft/attribute.h"
#include "runtime/io/tensor_reader.h"

namespace graft::io {

/// Makes a subgraph of a GraphProto.
using SubgraphReader = FunctionRef<Result<Graph*>(Pieces message)>;

Result<Attribute> readAttribute(std::string_view message, Source& source, SubgraphReader readSubgraph);

} // namespace graft::io
