// What the pattern, the guards and the replacement of one rule share on one path.
#pragma once

#include "compiler/check/prove/item.h"
#include "compiler/check/prove/prove.h"
#include "compiler/plan/expressions.h"
#include "compiler/sema/program.h"
#include "runtime/match/params.h"

#include <map>

namespace graft::check::prove {

/// What stays the same from path to path.
struct Setting {
  sema::OpsetSet opsets;
  const match::ParamValues& params;
  const Reshapers& reshapers;
  plan::ResultTargets targets = plan::ResultTargets();
  /// For each expression, whether it reads what proofs know nothing of.
  llvm::DenseMap<const sema::Expr*, bool> readsUnmodelled{0};
};

/// A node of the original.
struct Step {
  const OpSchema* schema;
  std::vector<Argument> arguments;
  std::vector<Array*> results;
};

struct Scene {
  World& world;
  Setting& setting;
  std::vector<Step> original;
  /// The results that the rule replaces.
  std::vector<Array*> replaced;
  /// Values whose elements a guard or the replacement has read.
  std::vector<const Array*> read;

  /// Functions are pure, so a call with the very same lists and values is made once.
  std::map<std::vector<const void*>, std::pair<Items, Item>> calls;
  std::map<const Array*, Item> shapes;
};

/// The results of a node. Nothing if a rewrite would refuse to make it.
std::optional<std::vector<Array*>> applyOperator(Scene& scene, const sema::Operator& op, Call::Side side,
                                                 std::vector<Argument> arguments, size_t outputCount);

/// Numbers as a constant of rank 0 or 1, or the value itself. Null if the type cannot hold them.
Array* constantOf(World& world, const Item& item, const OpenType& type);

/// The types in which a written number stands for itself, up to rounding.
TypeSet typesHolding(Term number);

} // namespace graft::check::prove
