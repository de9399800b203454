#include "optimizer/accelerator/heads/split_heads.h"

#include "graft/pipeline.h"
#include "llm.rules.h"
#include "optimizer/accelerator/heads/attention.h"
#include "optimizer/accelerator/heads/cache.h"
#include "optimizer/accelerator/heads/slicer.h"
#include "optimizer/accelerator/layout/optimize_layout.h"
#include "optimizer/accelerator/passes.h"
#include "runtime/support/text.h"
#include "runtime/verify/alignment.h"
#include "standard.rules.h"

#include <llvm/ADT/StringExtras.h>

namespace graft::llm {
namespace {

constexpr int64_t anyCount = -1;

PassInfo splitHeadsInfo() {
  return {.name = "split-heads",
          .summary = "Computes attention one head at a time, from the projections on.",
          .scope = {.functions = false}};
}

/// The failure says why the block stays as it is.
Status split(const AttentionBlock& block, const HeadMap& headMap, Slicer& slicer) {
  const auto leave = [&](const auto&... reason) {
    return failure(block.core->place(), concat("this attention is not split: ", reason...));
  };
  const int64_t count = block.headCount;
  if (count == 0) return leave("its number of heads is not known");
  if (count == 1) return leave("it has one head");
  const std::optional<int64_t> size = headMap.headsPerPiece(count);
  if (!size) return leave("the head map has no entry for ", count, " heads");
  if (*size >= count) return leave("the head map puts all its ", count, " heads in one piece");
  if (!block.result->isUsed()) return leave("it shares its result with another");

  Values pieces;
  for (int64_t head = 0; head < count; head += *size) {
    const int64_t end = std::min(head + *size, count);
    const Cut cut{block.axis, count * block.headSize, head * block.headSize, end * block.headSize};
    pieces.push_back(slicer.partOf(*block.result, cut));
    if (!slicer.isComputedApart(*block.result, cut)) pieces.back() = nullptr;
  }
  if (!slicer.isTakenApart(*block.core->output()) ||
      !slicer.replaceByParts(*block.result, pieces, block.axis))
    return leave("its heads cannot be followed back from ", quote(block.result->name()));
  return {};
}

Result<size_t> splitAll(Model& model, PassContext& context, const HeadMap& headMap) {
  size_t splitCount = 0;
  std::vector<Diagnostic> left;
  for (Graph* graph : graphsIn(model, splitHeadsInfo().scope)) {
    Slicer slicer(*graph, context);
    for (const AttentionBlock& block : findAttention(*graph)) {
      if (const Status status = split(block, headMap, slicer))
        ++splitCount;
      else
        left.push_back(status.error());
    }
    slicer.finish();
  }
  GRAFT_TRY(reportLeft(splitCount, std::move(left), "there is no attention to split",
                       "no Softmax lies between two MatMuls, and no node is an Attention", context));
  return splitCount;
}

Status permuteOriginal(Model& original) {
  PassContext context;
  GRAFT_TRY(exposeAttention(original, context));
  return permuteCaches(original).status();
}

Result<size_t> splitHeads(Model& model, PassContext& context, const SplitHeadsOptions& options) {
  GRAFT_TRY(exposeAttention(model, context));
  if (options.permutesCaches) {
    GRAFT_TRY(permuteCaches(model));
    verification::recordAlignment(model, {.adaptOriginal = permuteOriginal});
  }
  GRAFT_ASSIGN(const size_t splitCount, splitAll(model, context, options.headMap));
  GRAFT_TRY(canonicalize(model, context));
  if (options.optimizesLayout) GRAFT_TRY(runPass(*createOptimizeLayoutPass(), model, context));
  return splitCount;
}

} // namespace

Status exposeAttention(Model& model, PassContext& context) {
  // A CastLike would keep a tensor with all its heads alive, and a sequence would hide packed projections.
  // Regrouped queries have no axis for their heads.
  const std::vector<RuleSetPtr> rules{standard::castsRules(), standard::sequencesRules(),
                                      standard::slicesRules(), ungroupRules()};
  return runPass(*repeat({createCanonicalizePass(), RuleSet::merge("exposing-rules", rules)}), model, context)
      .status();
}

Result<HeadMap> HeadMap::parse(std::span<const std::string> entries) {
  HeadMap map;
  for (const std::string& entry : entries) {
    const auto [left, right] = llvm::StringRef(entry).split(':');
    int64_t count = 0, size = 0;
    if (!llvm::to_integer(left, count, 10) || !llvm::to_integer(right, size, 10) ||
        (count < 1 && count != anyCount) || size < 1)
      return failure(
          "", concat("the head map needs entries HEADS:PER_PIECE, such as 32:8 or -1:1, not ", quote(entry)));
    if (!map.sizes_.emplace(count, size).second)
      return failure("", concat("the head map has two entries for ", count));
  }
  if (entries.empty()) map.sizes_[anyCount] = 1;
  return map;
}

std::optional<int64_t> HeadMap::headsPerPiece(int64_t headCount) const {
  for (const int64_t key : {headCount, anyCount})
    if (const auto entry = sizes_.find(key); entry != sizes_.end()) return entry->second;
  return std::nullopt;
}

PassPtr createSplitHeadsPass(SplitHeadsOptions options) {
  return makePass(splitHeadsInfo(), [options = std::move(options)](Model& model, PassContext& context) {
    return splitHeads(model, context, options);
  });
}

PassRegistration splitHeadsRegistration() {
  using Kind = OptionInfo::Kind;
  return {
      .info = splitHeadsInfo(),
      .options = {{"head-split", Kind::List, "-1:1",
                   "The heads in each piece, by head count; -1 is any count."},
                  {"permute-kv-cache", Kind::Flag, "", "Make cache inputs and outputs [heads, batch, ...]."},
                  {"no-layout", Kind::Flag, "", "Do not run optimize-layout afterwards."}},
      .create = [](const PassOptions& options) -> Result<PassPtr> {
        GRAFT_ASSIGN(HeadMap headMap, HeadMap::parse(options.list("head-split")));
        return createSplitHeadsPass(
            {std::move(headMap), options.flag("permute-kv-cache"), !options.flag("no-layout")});
      }};
}

} // namespace graft::llm
