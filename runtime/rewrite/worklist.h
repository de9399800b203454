#pragma once

#include "graft/pass.h"
#include "runtime/ir/passive_extension.h"
#include "runtime/rewrite/watch.h"

#include <llvm/ADT/DenseMap.h>

#include <array>

namespace graft::shape {
class Tracker;
} // namespace graft::shape

namespace graft::rewrite {

class Rewriter;
struct DriverOptions;

/// The nodes at which a match may be possible and has not been tried. It works in rounds: the first holds
/// every node, and each later one those whose last try has read something that changed since.
class Worklist final : private Listener {
public:
  Worklist(Model& model, const Rewriter& rewriter, const DriverOptions& options);
  Worklist(const Worklist&) = delete;
  ~Worklist() override;

  /// Begins a try. New nodes come first, so that a chain of rewrites runs to its end; then the sources, and
  /// then the other nodes in graph order. Empty once there is nothing left to try.
  Root next();
  /// After other passes have run.
  void resume();

  Watch watch;

private:
  void nodeInserted(Node& node) override;
  void nodeErased(Node& node) override;
  void nodeChanged(Node& node) override;
  void useChanged(Use& use, Value* previous) override;
  void sourceChanged(Value& value) override;

  bool canStartAt(const Node& node) const;
  void gainedUser(Value* value);
  void lostUser(Value* value);
  void factsChanged(Value& value);
  void enqueue(Root root);
  bool startRound();

  Model& model_;
  shape::Tracker& tracker_;
  const Scope scope_;
  /// Of the nodes that are not tried.
  const size_t firstNewId_;
  const bool startsAtValues_;
  std::array<bool, opCount> startsAt_;

  /// All three are taken from the back.
  std::vector<Node*> round_, fresh_;
  std::vector<Value*> sources_;
  size_t freshInOrder_ = 0;
  /// The values whose facts have changed, as the tracker lists them.
  std::vector<const Value*> refined_;
};

/// While a model has this, a rewriter that runs again goes on with the worklist of its last run. Whoever
/// attaches it keeps the settings, the opsets and the target as they are meanwhile.
struct KeptWorklists final : PassiveExtension {
  /// By DriverOptions::identity.
  llvm::DenseMap<const void*, std::unique_ptr<Worklist>> worklists;
};

} // namespace graft::rewrite
