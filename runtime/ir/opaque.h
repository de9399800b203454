// An attribute that Graft does not know may change what a node computes in any way. Such a node is opaque:
// it has no shape, is not folded and matches no pattern.
#pragma once

#include "graft/ir.h"

namespace graft {

/// Of the nodes that stand for what is no operator in a host's graph.
inline constexpr std::string_view hostDomain = "graft.host";
/// Its Gradient operator names values in strings.
inline constexpr std::string_view trainingDomain = "ai.onnx.preview.training";

inline bool isForeign(const Node& node) { return !node.schema() && node.operatorName().domain == hostDomain; }

/// The first attribute of `node` that `schema` lacks, or null. ONNX leaves names that start with two
/// underscores to tools, so they do not count.
inline const Attribute* foreignAttribute(const Node& node, const OpSchema& schema) {
  for (const Attribute& attribute : node.attributes())
    if (!schema.attribute(attribute.name) && !attribute.name.starts_with("__")) return &attribute;
  return nullptr;
}

/// The attribute that makes a node of one of ONNX's operators opaque, or null.
inline const Attribute* foreignAttribute(const Node& node) {
  const OperatorName& name = node.operatorName();
  if (node.schema() || !name.overload.empty()) return nullptr;
  const OpSchema* schema = findSchema(name.domain, name.type, node.graph().opset(name.domain));
  return schema ? foreignAttribute(node, *schema) : nullptr;
}

} // namespace graft
