#pragma once

#include "runtime/ir/side_table.h"
#include "runtime/rewrite/user_watch.h"

#include <llvm/ADT/DenseSet.h>

#include <array>
#include <deque>

namespace graft {
class Shapes;
}

namespace graft::rewrite {

/// The nodes at which a match may be possible and has not been tried. It works in rounds: the first holds
/// every node, and each later one those that a change has reached since their last try. Gathering a round's
/// changes keeps a value with many users from being scanned once for each.
class Worklist final : private Listener {
public:
  Worklist(Model& model, const Rewriter& rewriter, const DriverOptions& options);
  Worklist(const Worklist&) = delete;
  ~Worklist() override;

  /// New nodes come first, so that a chain of rewrites runs to its end; then the sources, and then the other
  /// nodes in graph order. Empty once there is nothing left to try.
  Root next();
  /// The try at `root` that next() last asked for has read the users of these values.
  void watchUsers(Root root, std::span<const Value* const> values);

private:
  /// Counts the nodes handed out.
  using Time = uint32_t;

  struct Change {
    Value* value;
    Time time;
  };

  struct NodeState {
    Time lastTry = 0;
    /// The round for which the node is queued.
    uint32_t round = 0;
  };

  /// How far a search has gone from a value in the current round.
  struct Reach {
    uint32_t round = 0;
    uint16_t up = 0, down = 0, sideways = 0;
  };

  void nodeInserted(Node& node) override;
  void nodeErased(Node& node) override;
  void nodeChanged(Node& node) override;
  void useChanged(Use& use, Value* previous) override;

  bool canStartAt(const Node& node) const;
  void recordChange(Value* value);
  void startRound();
  Reach& reachOf(const Value& value);
  void enqueue(Node& node, Time changedAt, bool sideways);
  void enqueueSource(Value* value);
  void usersChanged(Value* value);
  void sweepUp();
  void searchUp(Value& value, unsigned depth, Time changedAt, bool sideways);
  void searchDown(Value& value, unsigned depth, Time changedAt);

  Model& model_;
  Shapes& shapes_;
  const Rewriter& rewriter_;
  const DriverOptions& options_;
  const size_t firstNewId_;
  const bool startsAtValues_;
  std::array<bool, opCount> startsAt_, mentions_, looksAtUsersFrom_;

  /// Both are taken from the back.
  std::vector<Node*> round_, fresh_;
  /// The nodes at which a match may start that goes on to the users of a value. Some may be gone.
  std::vector<Node*> sidewaysRoots_;
  size_t freshInOrder_ = 0;
  /// Of this round. Each is also in `queuedSources_`.
  std::deque<Value*> sources_;
  llvm::DenseSet<const Value*> queuedSources_;
  UserWatch watch_;
  std::vector<Change> changes_;
  NodeTable<NodeState> nodes_;
  ValueTable<Reach> reaches_;
  /// Of the main graph's nodes.
  size_t erasedInRound_ = 0;
  Time now_ = 0;
  uint32_t roundNumber_ = 0;
};

} // namespace graft::rewrite
