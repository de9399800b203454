#include "compiler/interpret/load.h"
#include "graft/edit.h"
#include "graft/pass_context.h"
#include "random.rules.h"
#include "runtime/match/run.h"
#include "test/property/rules/naive_matcher.h"
#include "test/property/rules/random_graph.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

#include <ranges>

namespace graft::test {
namespace {

/// Tries the set at each node, last first, and holds each outcome against the naive matcher's.
void compareAtEachNode(const RuleSet& set, unsigned ruleSeed, unsigned graphSeed, size_t& firings) {
  SCOPED_TRACE("rules " + std::to_string(ruleSeed) + ", graph " + std::to_string(graphSeed));
  const std::vector<RandomRule> rules = randomRules(ruleSeed);
  const std::unique_ptr<Model> model = randomGraph(graphSeed);
  PassContext context;
  rewrite::Transaction transaction(*model, context);
  const auto rewriter = match::makeRewriter(set, *model, context.settings);
  for (Node& node : model->graph().reversedNodes()) {
    if (node.op() == Op::Unknown) continue;
    const std::optional<Firing> expected = matchNaively(rules, *node.output());
    const Use& use = *node.output()->uses().begin();
    transaction.begin(model->graph());
    ASSERT_EQ(rewriter->rewriteAt(node, transaction),
              expected ? set.info().name + ".r" + std::to_string(expected->rule) : "");
    if (!expected) continue;
    const std::span<Value* const> marked = use.value()->producer()->inputs().subspan(1);
    ASSERT_EQ(std::vector(marked.begin(), marked.end()), expected->values);
    ++firings;
  }
}

/// Tries a set of insertions twice at each value, last first.
void compareInsertions(const RuleSet& set, unsigned ruleSeed, unsigned graphSeed, size_t& firings) {
  SCOPED_TRACE("rules " + std::to_string(ruleSeed) + ", graph " + std::to_string(graphSeed));
  const std::vector<RandomRule> rules = randomInsertions(ruleSeed);
  const std::unique_ptr<Model> model = randomGraph(graphSeed);
  PassContext context;
  rewrite::Transaction transaction(*model, context);
  const auto rewriter = match::makeRewriter(set, *model, context.settings);
  const auto tryAt = [&](Value& root) {
    transaction.begin(model->graph());
    return root.producer() ? rewriter->rewriteAt(*root.producer(), transaction)
                           : rewriter->rewriteAtSource(root, transaction);
  };
  std::vector<Value*> roots = rewrite::sourcesOf(model->graph());
  for (const Node& node : model->graph().nodes())
    roots.push_back(node.output());
  for (Value* root : roots | std::views::reverse) {
    const std::optional<Firing> expected = root->isUsed() ? matchNaively(rules, *root, true) : std::nullopt;
    const size_t readers = root->useCount();
    ASSERT_EQ(tryAt(*root), expected ? set.info().name + ".r" + std::to_string(expected->rule) : "");
    if (!expected) continue;
    const Node& mark = *(*root->uses().begin()).user();
    ASSERT_EQ(std::vector(mark.inputs().begin() + 1, mark.inputs().end()), expected->values);
    ASSERT_EQ(mark.output()->useCount(), readers);
    ASSERT_EQ(tryAt(*root), "");
    ++firings;
  }
  EXPECT_TRUE(verify(*model));
}

void compareGroups(const RuleSet& set, unsigned ruleSeed, unsigned graphSeed, size_t& firings) {
  SCOPED_TRACE("rules " + std::to_string(ruleSeed) + ", graph " + std::to_string(graphSeed));
  const std::unique_ptr<Model> model = randomGraph(graphSeed);
  std::vector<Node*> nodes;
  for (Node& node : model->graph().nodes()) {
    // Then only what is replaced dies.
    if (!node.output()->isGraphOutput()) model->graph().addOutput(*node.output());
    nodes.push_back(&node);
  }
  PassContext context;
  rewrite::Transaction transaction(*model, context);
  const auto rewriter = match::makeRewriter(set, *model, context.settings);
  for (Node* root : std::vector(nodes)) {
    if (root->isErased()) continue;
    const std::set<const Node*> expected = groupNaively(randomGrouping(ruleSeed), *root);
    transaction.begin(model->graph());
    firings += rewriter->rewriteAt(*root, transaction).empty() ? 0 : 1;
    std::set<const Node*> replaced;
    std::erase_if(nodes, [&](const Node* node) { return node->isErased() && replaced.insert(node).second; });
    ASSERT_EQ(replaced, expected);
  }
}

TEST(Matcher, InsertionsAndGroupsAgreeWithTheNaiveMatcher) {
  size_t insertions = 0, groups = 0;
  for (unsigned seed = 0; seed < 36; ++seed) {
    const auto loaded =
        interpret::loadRulesFromText("random.rules", textOfRandomSets(0, 0) + textOfRootSets(seed, seed + 1));
    ASSERT_TRUE(loaded.ok) << loaded.diagnostics.back().str();
    for (unsigned graph = seed * 6; graph < seed * 6 + 6; ++graph) {
      compareInsertions(*loaded.sets[0], seed, graph, insertions);
      compareGroups(*loaded.sets[1], seed, graph, groups);
      const unsigned compiled = seed % compiledSeeds, position = compiledSeeds + 2 * compiled;
      compareInsertions(*random_rules::ruleSets().at(position), compiled, graph, insertions);
      compareGroups(*random_rules::ruleSets().at(position + 1), compiled, graph, groups);
    }
  }
  EXPECT_GT(insertions, 1000U);
  EXPECT_GT(groups, 100U);
}

RuleSetPtr interpreted(unsigned seed) {
  const auto loaded = interpret::loadRulesFromText("random.rules", textOfRandomSets(seed, seed + 1));
  if (!loaded.ok) throw std::runtime_error(loaded.diagnostics.back().str());
  return loaded.sets.back();
}

TEST(Matcher, InterpretedRulesAgreeWithTheNaiveMatcher) {
  size_t firings = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    const RuleSetPtr set = interpreted(seed);
    for (unsigned graph = 0; graph < 4; ++graph)
      compareAtEachNode(*set, seed, seed * 4 + graph, firings);
  }
  EXPECT_GT(firings, 1000U);
}

TEST(Matcher, CompiledRulesAgreeWithTheNaiveMatcher) {
  size_t firings = 0;
  for (unsigned seed = 0; seed < compiledSeeds; ++seed)
    for (unsigned graph = 0; graph < 40; ++graph)
      compareAtEachNode(*random_rules::ruleSets().at(seed), seed, graph, firings);
  EXPECT_GT(firings, 500U);
}

TEST(Matcher, BothBackEndsReachTheSameBytes) {
  const auto optimized = [](const RuleSet& set, unsigned graph) {
    const std::unique_ptr<Model> model = randomGraph(graph);
    PassContext context;
    EXPECT_GT(valueOf(set.run(*model, context)).changes, 0U);
    return valueOf(encodeModel(*model));
  };
  for (unsigned seed = 0; seed < compiledSeeds; ++seed) {
    const RuleSetPtr set = interpreted(seed);
    for (unsigned graph = 0; graph < 40; ++graph)
      EXPECT_EQ(optimized(*set, graph), optimized(*random_rules::ruleSets().at(seed), graph))
          << seed << " " << graph;
  }
}

} // namespace
} // namespace graft::test
