// Folds the drafts of a transaction whose operands are constant.
//
// A result that does not outweigh its operands becomes a constant at once. A larger one stays a draft, but
// its tensor is kept, mostly deferred, so that what is built on it can be folded too. Growth is then judged
// on the constants that the replacement ends up reading: int4 -> int32 -> arithmetic -> uint8 folds whole.
#pragma once

#include "runtime/rewrite/transaction.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <forward_list>
#include <unordered_map>

namespace graft {
struct Settings;
class Shapes;
} // namespace graft

namespace graft::rewrite {

class Folder {
public:
  using Constants = std::span<Value* const>;

  Folder(Model& model, Shapes& shapes, const Settings& settings)
      : model_(model), shapes_(shapes), settings_(settings) {}

  /// Starts an attempt.
  void clear();
  /// The constants that take the place of the draft's outputs, or none if it stays a node for now.
  Constants admit(Node& draft);
  /// The constant that `value` comes to, whatever its size. Null, with `reason` set, if there is none.
  Value* force(Value& value, std::string& reason);

  /// Whether a draft over constants has stayed a node.
  bool hasUnfolded() const { return hasUnfolded_; }
  /// Puts constants in the place of the large results that the replacements need, as far as the margin
  /// allows. Returns why one node over constants is left, or "" if none is.
  std::string settle(std::span<Replacement> replacements);

private:
  enum class Mode : uint8_t { Ordinary, Forced };
  struct Fold {
    /// Its inputs are constants.
    Node* node;
    std::vector<Value*> constants;
  };
  /// The large results that settle() has taken, and the constants that they are made from.
  struct Budget {
    llvm::DenseSet<const Value*> counted;
    int64_t growth = 0;
  };

  Value* constantFor(Value* value) const;
  bool isOverConstants(const Node& node) const;
  Constants evaluate(Node& node, Mode mode);
  Constants compute(Node& node, Mode mode);
  void remember(const Node& node, Constants constants);
  Value* staticShapeIn(const Value& value) const;
  bool spend(Budget& budget, const Value& constant) const;
  std::string whyNotFolded(const Node& node) const;

  Model& model_;
  Shapes& shapes_;
  const Settings& settings_;
  bool hasUnfolded_ = false;
  /// The constant for each output of a node that has been computed and yet is still a node.
  llvm::DenseMap<const Value*, Value*> standIns_;
  /// The node that each folded constant came from.
  llvm::DenseMap<const Value*, const Node*> origins_;
  std::forward_list<std::vector<Value*>> smallFolds_;
  /// The folds of weights, by a hash of their nodes. They outlive the attempt, so that equal folds are made
  /// once in a run, and a shared weight stays shared.
  std::unordered_multimap<size_t, Fold> largeFolds_;
};

} // namespace graft::rewrite
