// `split-heads`: attention, one head at a time. docs/split-heads.md describes it.
#pragma once

#include "graft/pass_registry.h"

#include <map>

namespace graft::llm {

/// How many heads go into each piece, by the number of heads in all.
class HeadMap {
public:
  /// From entries like "32:8" and "-1:1", where -1 stands for any other count.
  static Result<HeadMap> parse(std::span<const std::string> entries);

  std::optional<int64_t> headsPerPiece(int64_t headCount) const;

private:
  std::map<int64_t, int64_t> sizes_;
};

struct SplitHeadsOptions {
  HeadMap headMap;
  bool permutesCaches = false;
  bool optimizesLayout = true;
};

/// The pass's first step: canonicalize(), and the rules that remove what would stand in the way of a head.
Status exposeAttention(Model& model, PassContext& context);

/// The pass fails if it finds nothing to split, and warns of each attention that it leaves.
PassPtr createSplitHeadsPass(SplitHeadsOptions options);
PassRegistration splitHeadsRegistration();

} // namespace graft::llm
