#include "runtime/target/opset.h"

#include "graft/traversal.h"
#include "runtime/match/params.h"
#include "runtime/target/judge.h"

#include <algorithm>
#include <set>

namespace graft::target {
namespace {

constexpr int64_t oldestOpset = 7;

/// Each operator is tried as a draft without operands, so only the lines that name it in any form count.
std::ptrdiff_t countAvoided(const Target& target, const std::set<Op>& operators, int64_t opset,
                            PassContext& context) {
  Model probe;
  probe.setOpsets({{"", opset}});
  match::setParams(probe, context.settings.params);
  Judge judge(target, probe, context);
  return std::ranges::count_if(operators, [&](Op op) {
    // An opset is no better for lacking the operator.
    return !findSchema(op, opset) || judge.avoidanceOf(probe.graph().createNode(op, {}));
  });
}

} // namespace

int64_t chooseOpset(const Target& target, const Model& model, PassContext& context) {
  const int64_t current = model.graph().opset();
  const int64_t highest = target.nearestOpset(std::max(current, target.preferredOpset));
  if (target.preferredOpset == 0) return highest;
  std::set<Op> operators;
  walk(model, [&](const Node& node) {
    if (node.op() != Op::Unknown && !target.linesAt(node.op()).empty() && findSchema(node.op(), highest))
      operators.insert(node.op());
  });
  int64_t best = highest;
  std::ptrdiff_t fewest = countAvoided(target, operators, highest, context);
  for (int64_t opset = highest - 1; fewest > 0 && opset >= target.nearestOpset(oldestOpset); --opset) {
    const std::ptrdiff_t avoided = countAvoided(target, operators, opset, context);
    if (avoided < fewest) std::tie(best, fewest) = std::pair(opset, avoided);
  }
  return best;
}

} // namespace graft::target
