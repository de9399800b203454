#pragma once

#include "graft/model.h"
#include "tools/graft/draw/picture.h"

namespace graft::draw {

/// A piece of a graph.
struct Piece {
  std::span<const Node* const> nodes;
  Picture::Style style = Picture::Style::Operator;
  /// Drawn below the nodes, whether or not they compute them.
  std::span<const Value* const> results;
  /// The value whose name and shape are shown for another. Without it, each stands for itself.
  FunctionRef<const Value&(const Value&)> labelled;
  const Value* focus = nullptr;
};

/// Operands that the piece does not compute are drawn above it.
Picture drawPiece(const Piece& piece);

/// The nodes at most `depth` steps before or after `value`; of many users, the first few.
Picture drawAround(const Value& value, unsigned depth);

} // namespace graft::draw
