// What `graft info` says of a model.
#pragma once

#include "optimizer/driver/driver.h"
#include "optimizer/driver/multiply_adds.h"

namespace graft::driver {

/// Nodes in every scope, by operator.
using OperatorCounts = std::map<std::string, int64_t>;

OperatorCounts countOperators(const Model& model);

struct ModelInfo {
  /// An input or an output.
  struct Port {
    std::string name;
    Type declared;
    /// Of an output, if that says more.
    std::optional<Type> inferred;
    bool hasDefault = false;
  };
  /// One constant, or the sum of several.
  struct Weights {
    uint64_t tensors = 0, parameters = 0, bytes = 0;
  };
  struct Tensor {
    std::string name;
    Type type;
    uint64_t bytes = 0;
  };
  struct IllegalNodes {
    std::string cause;
    /// The target's line that they break, if any, as "file:line: text".
    std::string line;
    std::vector<std::string> places;
  };
  struct Legality {
    std::string target;
    /// The one nearest to the model's that the target takes.
    int64_t opset = 0;
    std::vector<IllegalNodes> illegal;
  };

  /// With its external data. Nothing for a model that passes have made.
  std::optional<uint64_t> fileBytes;
  int64_t irVersion = 0;
  std::string producer;
  std::vector<OpsetImport> opsets;
  std::vector<Port> inputs, outputs;
  OperatorCounts operators;
  int64_t nodes = 0;
  std::map<std::string_view, Weights> weightsByType;
  Weights weights;
  /// Largest first.
  std::vector<Tensor> largestTensors;
  MultiplyAdds multiplyAdds;
  /// If the options name a target, or leave out operators.
  std::optional<Legality> legality;
};

/// For the sizes and the target in the options of `driver`, which has been loaded. No weight is read.
Result<ModelInfo> describe(const Model& model, const Driver& driver, const Settings& settings);

std::string toJson(const ModelInfo& info);

} // namespace graft::driver
