#include "runtime/io/data_references.h"

#include "runtime/io/fields.h"
#include "runtime/io/limits.h"

#include <array>
#include <optional>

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

/// The same, by message and tag.
constexpr auto innerMessages = [] {
  std::array<std::array<std::optional<Message>, 256>, static_cast<size_t>(Message::Entry) + 1> table{};
  for (const auto& path : paths)
    table[static_cast<size_t>(path.from)][path.tag] = path.to;
  return table;
}();

void collect(std::string_view bytes, Message message, int depth, std::set<std::string>& locations) {
  if (message == Message::Entry && findField(bytes, fields::entry::key) == locationKey)
    locations.emplace(findField(bytes, fields::entry::value));
  if (message == Message::Graph && depth++ > maxNesting) return;
  const auto& inner = innerMessages[static_cast<size_t>(message)];
  for (FieldReader field(bytes); field.next();)
    if (field.tag() < inner.size() && inner[field.tag()])
      collect(field.bytes(), *inner[field.tag()], depth, locations);
}

std::set<std::string> locationsOf(std::string_view bytes, Message message) {
  std::set<std::string> locations;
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
