// What a pass is, and what it is given.
#pragma once

#include "graft/model.h"

namespace graft {

/// Where the default pipeline runs a pass.
enum class Stage : uint8_t { BeforeShapes, AfterShapes, AfterFusion, Final };

/// As written in .rules files: "before_shapes".
std::string_view nameOf(Stage stage);

/// The graphs that a pass works on.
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

  virtual Status checkPreconditions(const Model& /*model*/) const { return {}; }
  virtual Result<PassResult> run(Model& model, PassContext& context) const = 0;
  virtual Status checkPostconditions(const Model& /*model*/) const { return {}; }

private:
  PassInfo info_;
};

} // namespace graft
