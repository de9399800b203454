#include "graft/builder.h"

namespace graft {

Node& Builder::node(const OperatorName& name, Inputs inputs, std::vector<Attribute> attributes,
                    size_t outputCount) const {
  Node& created = graph_->createNode(name, inputs, std::move(attributes), outputCount);
  graph_->insertBefore(position_, created);
  return created;
}

} // namespace graft
