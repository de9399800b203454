// Shape inference as a service: for a whole model, node by node, and as passes.
#pragma once

#include "graft/pass.h"
#include "graft/pass_context.h"
#include "graft/shapes.h"

namespace graft {

namespace shape {
class Solver;
} // namespace shape

struct ShapeEvent {
  enum class Kind : uint8_t {
    /// A value without a declared type got one.
    Add,
    /// A value's declared type gave way to another.
    Replace,
    /// The contents of a small tensor were worked out.
    Compute,
    /// A node demands that two dims be equal.
    Equality,
    /// A dim that depends on data got a symbol with an upper bound.
    Bound,
  };
  Kind kind;
  /// The node's name, or else its first output's; its operator; and Graph::place() of its graph.
  std::string node, op, scope;
  /// Empty for an equality.
  std::string value;
  /// "float[N,3]", "[N,3]", "a == b", "n <= 3*N".
  std::string detail;
};

/// "add", "replace", "compute", "equality", "bound".
std::string_view nameOf(ShapeEvent::Kind kind);

struct InferenceOptions {
  /// Lets value_info name the dims that cannot be derived, as declared outputs always do.
  bool useValueInfo = false;
  std::function<void(const ShapeEvent&)> onEvent;
  /// Hears of declared types that contradict the graph, and of nodes that fail in every run.
  std::function<void(const Diagnostic&)> onWarning;
};

/// Infers the whole model and declares the type of each node's result. Returns the number of types that
/// changed.
size_t inferShapes(Model& model, const InferenceOptions& options = {});

/// Inference that the caller drives. It does not follow changes to the model.
class ShapeStepper {
public:
  /// Without `readsInitializers`, only the types and shapes of initializers count.
  explicit ShapeStepper(const Model& model, bool readsInitializers = true);
  ~ShapeStepper();

  /// Equal names stand for equal dims, across all seeds.
  void seed(const Value& value, const Type& type);
  void seed(const Value& value, const Tensor& tensor);
  /// Fails if an operand is neither a constant, seeded nor computed, or if the operands contradict each
  /// other.
  Status step(const Node& node);
  /// Null if the value has been neither seeded nor computed.
  const Facts* facts(const Value& value) const;

private:
  std::unique_ptr<shape::Solver> solver_;
};

/// Changes the declared shapes of the main graph's inputs, and brings the other declared types into line.
/// `inputShapes` are like "x=1,3,h,w" and `dims` like "batch=1". Fails, with the model's types untouched, if
/// a node cannot run on them. `settings` receive the warnings, and say whether dims' names are trusted.
Status specializeInputs(Model& model, std::span<const std::string> inputShapes,
                        std::span<const std::string> dims, const Settings& settings = {});

/// `infer-shapes`: inferShapes(). It makes the file larger, so it is for those who ask.
PassPtr createInferShapesPass();
/// `repair-value-info`: replaces only those declared types that the graph does not bear out.
PassPtr createRepairValueInfoPass();
/// `simplify-shapes`: removes shape arithmetic.
PassPtr createSimplifyShapesPass();

} // namespace graft
