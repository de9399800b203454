// Random graphs that compute their shapes, over inputs whose dims are named a, b and c.
#pragma once

#include "graft/builder.h"
#include "graft/shapes.h"
#include "runtime/ort/session.h"
#include "test/property/shape/evaluate.h"

#include <random>

namespace graft::test {

class RandomGraph {
public:
  /// Each node is known to run for some sizes, though seldom for all.
  explicit RandomGraph(int seed);

  Model& model() { return *model_; }
  /// The inputs and results that are float tensors, oldest first.
  const std::vector<Value*>& tensors() const { return tensors_; }

  int64_t below(size_t limit) { return static_cast<int64_t>(random_() % limit); }
  /// Each from 0 to 5.
  Sizes sizes();
  Feed feed(const Sizes& sizes) const;

private:
  void grow();
  Value* operation(Value* x);
  Value* reshape(Value* x);
  Value* slice(Value* x, int64_t axis);
  Value* window(Value* x);
  Value* dimOf(Value* x, int64_t axis);
  Value* number();
  Value* listOf(size_t length, FunctionRef<Value*(int64_t)> element);
  Value* anyTensor() { return tensors_[below(tensors_.size())]; }
  int64_t rankOf(const Value* x) { return std::ssize(Shapes::of(*model_).facts(*x).dims); }
  int64_t axisOf(const Value* x) { return below(2 * rankOf(x)) - rankOf(x); }
  Value* integer(int64_t value) { return builder_.scalar(value); }

  std::mt19937 random_;
  std::unique_ptr<Model> model_;
  Builder builder_;
  std::vector<Value*> tensors_;
  Sizes workingSizes_;
};

} // namespace graft::test
