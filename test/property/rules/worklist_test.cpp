// A worklist repeats only some tries. A new one, which makes them all, must then find nothing.
#include "compiler/interpret/load.h"
#include "graft/edit.h"
#include "graft/pass_context.h"
#include "graft/traversal.h"
#include "random.rules.h"
#include "runtime/rewrite/worklist.h"
#include "test/property/rules/random_graph.h"
#include "test/property/rules/random_rules.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

#include <random>

namespace graft::test {
namespace {

/// What the random rules lack: guards on shapes and on users, several roots, and groups that must be small.
constexpr std::string_view guardedRules = R"(
ruleset guarded
op test::Mark(*xs) -> (y)

rule scalar_far_above {
  match Relu(shared (Neg(x) | Sub(x, _) | Add(x, _)))
  where rank(x) == 0
  replace test::Mark(x)
}
rule sole_user {
  match Sub(x, shared Mul(y, _))
  where uses(y) == 1
  replace test::Mark(x)
}
rule before_scalar {
  match y = Max(x, _)
  where any([rank(user) == 1 and producer(far) == "Neg" for user in users(y) for far in users(user)])
  replace test::Mark(x)
}
rule two_roots {
  match a = Neg(x)
  match b = Relu(shared Add(x, _))
  replace a with test::Mark(x), b with test::Mark(x)
}
rule exactly_two {
  match *ys = Sub(x, shared (Relu(_) | Neg(_) | Mul(_, _) | Add(_, _)))
  where len(ys) == 2
  replace ys with [test::Mark(x) for _ in ys]
}
)";

/// Gives some node another operand, of those that the main graph has before it.
void editAtRandom(Model& model, std::mt19937& random) {
  Graph& graph = model.graph();
  std::vector<Value*> values = graph.initializers();
  values.insert(values.end(), graph.inputs().begin(), graph.inputs().end() - 1);
  std::vector<std::pair<Node*, size_t>> nodes;
  walk(model, [&](Node& node) {
    if (node.op() != Op::Unknown && !node.is(Op::If)) nodes.emplace_back(&node, values.size());
    if (&node.graph() == &graph && !node.is(Op::If)) values.push_back(node.output());
  });
  if (nodes.empty()) return;
  const auto [node, visible] = nodes[random() % nodes.size()];
  const size_t position = random() % node->inputs().size();
  Value& old = *node->input(position);
  node->setInput(
      position,
      values[visible - 1 - random() % (random() % 4 == 0 ? visible : std::min<size_t>(visible, 3))]);
  if (random() % 2 == 0) eraseIfDead(old);
}

/// Returns the number of rewrites after the first run.
size_t runBetweenEdits(const RuleSet& set, unsigned seed) {
  const std::unique_ptr<Model> model = randomGraph(seed);
  std::mt19937 random(seed);
  const auto run = [&] {
    PassContext context;
    return valueOf(set.run(*model, context)).changes;
  };
  size_t rewrites = 0;
  for (int turn = 0; turn < 12; ++turn) {
    Extension& worklists = model->attach(std::make_unique<rewrite::KeptWorklists>());
    EXPECT_TRUE(run() == 0 || turn == 0) << set.info().name << ", graph " << seed << ", turn " << turn;
    for (int edit = 0; edit < 4; ++edit) {
      editAtRandom(*model, random);
      rewrites += run();
    }
    model->detach(worklists);
  }
  return rewrites;
}

RuleSetPtr load(const std::string& text) {
  const auto loaded = interpret::loadRulesFromText("random.rules", text);
  if (!loaded.ok) throw std::runtime_error(loaded.diagnostics.back().str());
  return loaded.sets.back();
}

TEST(Worklist, MissesNoRewriteOfRandomRules) {
  size_t rewrites = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    const RuleSetPtr patterns = load(textOfRandomSets(seed, seed + 1));
    const RuleSetPtr groups = load(textOfRandomSets(0, 0) + textOfRootSets(seed, seed + 1));
    for (const RuleSetPtr& set : {patterns, groups, random_rules::ruleSets().at(seed % compiledSeeds)})
      for (unsigned graph = 4 * seed; graph < 4 * seed + 4; ++graph)
        rewrites += runBetweenEdits(*set, graph);
  }
  EXPECT_GT(rewrites, 250U);
}

TEST(Worklist, MissesNoRewriteOfGuardedRules) {
  const RuleSetPtr set = load(std::string(guardedRules));
  size_t rewrites = 0;
  for (unsigned graph = 0; graph < 1500; ++graph)
    rewrites += runBetweenEdits(*set, graph);
  EXPECT_GT(rewrites, 500U);
}

} // namespace
} // namespace graft::test
