// Between a host's own onnx::ModelProto and a Model, without copying weights. The host compiles all of this
// with its own protobuf and ONNX, 1.12 or later; only bytes reach the library.
//
//   auto model = graft::borrowModel(proto);
//   … run passes on **model …
//   graft::Status status = graft::storeModel(*std::move(model), proto);
#pragma once

#include "graft/run.h"

#include <unordered_map>

namespace graft {
namespace detail {

inline constexpr size_t largestCopiedTensor = 1024;

/// Calls `visit` on each TensorProto in a GraphProto, NodeProto and so on.
template <class Visit>
struct TensorProtoWalker {
  const Visit& visit;

  template <class ModelProto>
  void model(ModelProto& proto) const {
    if (proto.has_graph()) graph(*proto.mutable_graph());
    for (auto& function : *proto.mutable_functions()) {
      nodes(function);
      if constexpr (requires { function.mutable_attribute_proto(); })
        for (auto& each : *function.mutable_attribute_proto())
          attribute(each);
    }
  }

  template <class GraphProto>
  void graph(GraphProto& proto) const {
    for (auto& tensor : *proto.mutable_initializer())
      visit(tensor);
    for (auto& each : *proto.mutable_sparse_initializer())
      sparse(each);
    nodes(proto);
  }

  template <class Owner>
  void nodes(Owner& owner) const {
    for (auto& node : *owner.mutable_node())
      for (auto& each : *node.mutable_attribute())
        attribute(each);
  }

  template <class AttributeProto>
  void attribute(AttributeProto& proto) const {
    if (proto.has_t()) visit(*proto.mutable_t());
    if (proto.has_g()) graph(*proto.mutable_g());
    if (proto.has_sparse_tensor()) sparse(*proto.mutable_sparse_tensor());
    for (auto& each : *proto.mutable_tensors())
      visit(each);
    for (auto& each : *proto.mutable_graphs())
      graph(each);
    for (auto& each : *proto.mutable_sparse_tensors())
      sparse(each);
  }

  template <class SparseTensorProto>
  void sparse(SparseTensorProto& proto) const {
    if (proto.has_values()) visit(*proto.mutable_values());
  }
};

template <class ModelProto>
auto tensorProtosOf(ModelProto& proto) {
  using TensorProto = std::remove_pointer_t<decltype(proto.mutable_graph()->add_initializer())>;
  std::vector<TensorProto*> tensors;
  const auto collect = [&](TensorProto& tensor) { tensors.push_back(&tensor); };
  TensorProtoWalker<decltype(collect)>{collect}.model(proto);
  return tensors;
}

template <class TensorProto>
void makeEmbedded(TensorProto& tensor, std::string& data) {
  tensor.clear_external_data();
  tensor.clear_data_location();
  tensor.mutable_raw_data()->swap(data);
}

/// The bytes of each weight. Those that are a tensor's raw data in `lender` are taken from it, but only once
/// nothing can fail, and nothing that is computed from them is still to be read.
template <class ModelProto>
Result<std::vector<std::string>> takeWeights(const std::vector<Tensor>& weights, ModelProto& lender) {
  std::unordered_map<const void*, std::string*> lent;
  for (auto* tensor : tensorProtosOf(lender))
    if (!tensor->raw_data().empty()) lent.emplace(tensor->raw_data().data(), tensor->mutable_raw_data());

  std::vector<std::string> data(weights.size());
  std::vector<std::pair<std::string*, std::string*>> moves;
  for (size_t i = 0; i < weights.size(); ++i) {
    GRAFT_ASSIGN(const Bytes bytes, weights[i].read());
    if (const auto found = lent.find(bytes.data());
        found != lent.end() && found->second->size() == bytes.size()) {
      moves.emplace_back(found->second, &data[i]);
      lent.erase(found);
    } else {
      data[i].assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    }
  }
  for (const auto& [from, to] : moves)
    to->swap(*from);
  return data;
}

} // namespace detail

/// A model that borrows the raw data of the large tensors of `proto`, which must outlive it and its clones
/// and not change. `proto` is altered during the call, and is as it was afterwards.
template <class ModelProto>
Result<std::unique_ptr<Model>> borrowModel(ModelProto& proto, LoadOptions options = {}) {
  auto tensors = detail::tensorProtosOf(proto);
  std::erase_if(tensors, [](const auto* tensor) {
    return tensor->raw_data().size() <= detail::largestCopiedTensor || tensor->external_data_size() != 0;
  });

  // The weights step aside while the rest is serialized. Swapping strings leaves their buffers where they
  // are.
  std::vector<std::string> aside(tensors.size());
  std::vector<bool> statesLocation;
  options.weights.clear();
  for (size_t i = 0; i < tensors.size(); ++i) {
    auto& tensor = *tensors[i];
    statesLocation.push_back(tensor.has_data_location());
    aside[i].swap(*tensor.mutable_raw_data());
    options.weights.emplace_back(std::as_bytes(std::span(aside[i])));
    auto& entry = *tensor.add_external_data();
    entry.set_key("location");
    entry.set_value('#' + std::to_string(i));
    tensor.set_data_location(tensor.EXTERNAL);
  }
  const auto outline = std::make_shared<std::string>();
  const bool isSerialized = proto.SerializeToString(outline.get());
  for (size_t i = 0; i < tensors.size(); ++i) {
    detail::makeEmbedded(*tensors[i], aside[i]);
    if (statesLocation[i]) tensors[i]->set_data_location(tensors[i]->DEFAULT);
  }

  if (!isSerialized) return failure(options.name, "the model is over 2 GB even without its raw data");
  return decodeModel(Bytes(std::as_bytes(std::span(*outline)), outline), options);
}

/// Replaces `proto` with the model, all data embedded. Weights that were borrowed from `proto` and are
/// unchanged keep their buffers; whatever else borrowed from it must be gone. A failure leaves `proto` as it
/// was.
template <class ModelProto>
Status storeModel(std::unique_ptr<Model> model, ModelProto& proto) {
  GRAFT_ASSIGN(const ModelOutline outline, encodeOutline(*model));
  model.reset();
  ModelProto result;
  if (!result.ParseFromString(outline.bytes)) return failure("", "the host's protobuf cannot read the model");
  const auto placeholdersOf = [](ModelProto& owner) {
    auto tensors = detail::tensorProtosOf(owner);
    std::erase_if(tensors, [](const auto* tensor) { return tensor->external_data_size() == 0; });
    return tensors;
  };
  if (placeholdersOf(result).size() != outline.weights.size())
    return failure("", "the model has a weight in a field that the host's ONNX does not know");

  GRAFT_ASSIGN(std::vector<std::string> data, detail::takeWeights(outline.weights, proto));
  // A message in an arena is copied here, so the weights join it afterwards.
  proto = std::move(result);
  for (auto* tensor : placeholdersOf(proto))
    detail::makeEmbedded(*tensor, data[std::stoul(tensor->external_data(0).value().substr(1))]);
  return {};
}

/// Runs a pass or a pipeline on `proto` in place. A failure leaves it as it was.
template <class ModelProto>
Result<Statistics> runOnProto(const Pass& pass, ModelProto& proto, const RunOptions& options = {}) {
  LoadOptions loading;
  loading.warn = options.settings.onDiagnostic;
  GRAFT_ASSIGN(std::unique_ptr<Model> model, borrowModel(proto, std::move(loading)));
  GRAFT_ASSIGN(Statistics statistics, run(pass, model, options));
  GRAFT_TRY(storeModel(std::move(model), proto));
  return statistics;
}

} // namespace graft
