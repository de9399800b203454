#include "runtime/io/data_references.h"

#include "runtime/io/fields.h"
#include "runtime/io/limits.h"

#include <cstring>

namespace graft::io {
namespace {

constexpr std::string_view locationKey = "location";

enum class Message : uint8_t { Model, Training, Function, Graph, Node, Attribute, Sparse, Tensor, Entry };

/// Every field on the way from a model to a tensor's external data.
constexpr struct {
  Message from;
  Tag tag;
  Message to;
} paths[] = {
    {Message::Model, fields::model::graph, Message::Graph},
    {Message::Model, fields::model::functions, Message::Function},
    {Message::Model, fields::model::trainingInfo, Message::Training},
    {Message::Training, fields::training::initialization, Message::Graph},
    {Message::Training, fields::training::algorithm, Message::Graph},
    {Message::Function, fields::function::node, Message::Node},
    {Message::Function, fields::function::attributeProto, Message::Attribute},
    {Message::Graph, fields::graph::node, Message::Node},
    {Message::Graph, fields::graph::initializer, Message::Tensor},
    {Message::Graph, fields::graph::sparseInitializer, Message::Sparse},
    {Message::Node, fields::node::attribute, Message::Attribute},
    {Message::Attribute, fields::attribute::t, Message::Tensor},
    {Message::Attribute, fields::attribute::tensors, Message::Tensor},
    {Message::Attribute, fields::attribute::g, Message::Graph},
    {Message::Attribute, fields::attribute::graphs, Message::Graph},
    {Message::Attribute, fields::attribute::sparseTensor, Message::Sparse},
    {Message::Attribute, fields::attribute::sparseTensors, Message::Sparse},
    {Message::Sparse, fields::sparse::values, Message::Tensor},
    {Message::Sparse, fields::sparse::indices, Message::Tensor},
    {Message::Tensor, fields::tensor::externalData, Message::Entry},
};

void collect(std::string_view bytes, Message message, int depth, std::set<std::string>& locations) {
  if (message == Message::Entry && findField(bytes, fields::entry::key) == locationKey)
    locations.emplace(findField(bytes, fields::entry::value));
  if (message == Message::Graph && depth++ > maxNesting) return;
  for (FieldReader field(bytes); field.next();)
    for (const auto& path : paths)
      if (path.tag == field.tag() && path.from == message) collect(field.bytes(), path.to, depth, locations);
}

std::set<std::string> locationsOf(std::string_view bytes, Message message) {
  std::set<std::string> locations;
  // Searching a small model is quicker than parsing it. Of a large one, parsing skips the weights.
  constexpr size_t largestSearched = size_t{16} << 20;
  if (bytes.size() <= largestSearched &&
      !memmem(bytes.data(), bytes.size(), locationKey.data(), locationKey.size()))
    return locations;
  collect(bytes, message, 0, locations);
  return locations;
}

} // namespace

std::set<std::string> dataLocationsOfModel(std::string_view message) {
  return locationsOf(message, Message::Model);
}

std::set<std::string> dataLocationsOfTraining(std::string_view message) {
  return locationsOf(message, Message::Training);
}

} // namespace graft::io
