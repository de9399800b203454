// Sizes for the dims that a model's inputs leave open.
#pragma once

#include "graft/model.h"

#include <map>

namespace graft::verification {

/// By the dim's name. A dim without one goes by its input and axis.
using Sizes = std::map<std::string, int64_t, std::less<>>;

/// Sizes by what an axis usually means.
struct Extents {
  /// Of axis 0, of axis 1, and of a cache's length and all further axes.
  int64_t batch = 1, tokens = 1, rest = 1;
  /// Above 0, every size but the batch's is this one, or a little more.
  int64_t scale = 0;
};

/// The inputs that a feed gives data to.
class Signature {
public:
  /// Feeds must suit `partner` too: its fixed sizes and its names hold, and only defaults of both are
  /// overridden.
  Signature(const Model& model, const Model& partner, bool overridesDefaults);

  struct Input {
    const Value* value;
    /// Each dim has a size or a name. Nothing if the rank is unknown.
    std::optional<DeclaredShape> shape;
  };
  std::span<const Input> inputs() const { return inputs_; }
  bool hasCache() const;
  /// The names of the dims that may have any size.
  std::vector<std::string> freeDims() const;

  /// Each dim has a size of its own. With `obeysNames`, a dim named `a + 2*b` has that size.
  Sizes distinct(const Extents& extents, bool obeysNames) const;
  /// Exporters leave relations between dims unsaid, so a model may run on only some of these. In the first,
  /// dims at one axis are equal, and a mask is as long as the cache and the tokens together.
  std::vector<Sizes> related(const Extents& extents) const;
  /// The size that a dim's name says, if it is a formula. A part that `sizes` lacks counts as `other`.
  static std::optional<int64_t> sizeByName(const std::string& name, const Sizes& sizes, int64_t other);
  /// The next size to try for a dim of this size.
  static int64_t larger(int64_t size);

  /// From now on, a dim that a node demands to be some number, as MatMul does, has that size.
  void adoptDemandedSizes();

private:
  struct OpenDim {
    std::string name;
    size_t axis = 0, rank = 0;
    bool isCacheLength = false, isMaskLength = false;
  };

  void addOpenDims(const Input& input);
  int64_t sizeByAxis(const OpenDim& dim, const Extents& extents) const;
  Sizes assign(FunctionRef<int64_t(const OpenDim&)> sizeOf, bool obeysNames) const;
  int64_t totalLength(const Sizes& sizes, const Extents& extents) const;

  const Model& model_;
  std::vector<Input> inputs_;
  std::vector<OpenDim> dims_;
  /// What the partner, a default that is left in place or a node fixes.
  Sizes pinned_;
};

} // namespace graft::verification
