// Copies of nodes, graphs and models. Weights are shared, never copied.
#pragma once

#include "graft/model.h"

#include <functional>

namespace graft {

struct CloneOptions {
  /// Lets a copy read a value that was neither copied nor mapped, if it can see that value. Otherwise such a
  /// value is an error.
  bool allowOuterValues = false;
  /// Gives each copied value a fresh name, as a copy within one model needs.
  bool freshNames = true;
  /// Goes in front of fresh names.
  std::string namePrefix;
  /// The name of a named node's copy. Without it the name stays, though some runtimes refuse two nodes of one
  /// name.
  std::function<std::string(std::string_view)> renameNode;
  /// Whether copied values keep their declared types. Otherwise only a subgraph's inputs and outputs do,
  /// and without the names of dims, which would claim that all copies have the same sizes.
  bool keepTypes = true;
  /// What a copy holds in place of a reference attribute; null leaves it out. Without it, references are
  /// copied.
  std::function<const Attribute*(const AttributeReference&)> resolveReference;
};

/// Copies IR, within a model or into another, and remembers what stands for what. After a failure the copies
/// made so far remain.
class Cloner {
public:
  explicit Cloner(CloneOptions options = {});
  ~Cloner();

  /// Copies will read `counterpart` where the originals read `original`. Null omits the input.
  void map(const Value& original, Value* counterpart);
  /// Null if `original` was neither copied nor mapped.
  Value* counterpart(const Value& original) const;

  /// Inserts a copy of `node`, with its subgraphs, in `target` before `position`, or at the end if that is
  /// null.
  Result<Node*> cloneNode(const Node& node, Graph& target, Node* position = nullptr);
  /// In a function, where there can be no initializers, the copy is a Constant node at the front.
  Value& cloneInitializer(const Value& initializer, Graph& target);
  /// Copies the initializers and nodes of `source` into `target`. The inputs of `source` must have been
  /// mapped.
  Status cloneBody(const Graph& source, Graph& target, Node* position = nullptr);
  /// Fills the empty `target` with the inputs, initializers, nodes and outputs of `source`.
  Status cloneGraph(const Graph& source, Graph& target);
  /// `target` must have no function of that name.
  Status cloneFunction(const Function& function, Model& target);
  /// Attaches to `target` the copies that the extensions of `source` offer. Call it last.
  void cloneExtensions(const Model& source, Model& target) const;

private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A model with the versions, opsets and metadata of `model`, and an empty graph.
std::unique_ptr<Model> cloneHeader(const Model& model);

/// A whole copy under the same names, with the extensions that offer one. Fails only if a value is used
/// before it is defined.
Result<std::unique_ptr<Model>> clone(const Model& model);

} // namespace graft
