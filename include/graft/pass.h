// What a pass is, and what it is given.
#pragma once

#include "graft/model.h"

namespace graft {

/// Where the default pipeline runs a pass.
enum class Stage : uint8_t { BeforeShapes, AfterShapes, AfterFusion, Final };

/// As written in .rules files: "before_shapes".
std::string_view nameOf(Stage stage);

/// The graphs that a pass works on. A subgraph in a function takes both `subgraphs` and `functions`.
struct Scope {
  bool mainGraph = true;
  bool subgraphs = true;
  bool functions = true;

  bool includes(const Graph& graph) const;
};

struct PassInfo {
  std::string name;
  /// One line, for `graft list`.
  std::string summary;
  Scope scope;
  bool experimental = false;
  /// A second run straight after the first would change nothing, so a repetition may save it.
  bool idempotent = false;
  /// It only inspects the model.
  bool readOnly = false;
};

class PassContext;

struct PassResult {
  /// How often the pass changed the model; 0 promises that it is as it was.
  size_t changes = 0;
  /// From a functional pass, the model that takes the place of the one given. Null from an in-place pass.
  std::unique_ptr<Model> replacement;
};

/// A pass keeps nothing between runs, so one object may serve several models and threads.
class Pass {
public:
  explicit Pass(PassInfo info) : info_(std::move(info)) {}
  virtual ~Pass() = default;

  const PassInfo& info() const { return info_; }

  /// Whether it only runs other passes, each through runPass().
  virtual bool isComposite() const { return false; }

  virtual Status checkPreconditions(const Model& /*model*/) const { return {}; }
  virtual Result<PassResult> run(Model& model, PassContext& context) const = 0;
  virtual Status checkPostconditions(const Model& /*model*/) const { return {}; }

private:
  PassInfo info_;
};

using PassPtr = std::shared_ptr<const Pass>;

/// The graphs of `model` in `scope`, each before those nested in it.
std::vector<Graph*> graphsIn(const Model& model, const Scope& scope);

} // namespace graft
