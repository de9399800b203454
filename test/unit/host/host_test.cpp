#include "graft/edit.h"
#include "graft/optimizer.h"
#include "graft/passes.h"
#include "graft/verify.h"
#include "runtime/support/text.h"
#include "test/property/support/random_model.h"
#include "test/unit/host/model_host.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

#include <cstdlib>

namespace graft::test {
namespace {

using Lines = std::vector<std::string>;

PassPtr passNamed(std::string_view passes, const TargetOptions& target = {}) {
  return valueOf(Optimizer().pipeline(target, passes));
}

Lines editsOf(const PassPtr& pass, std::string_view text) {
  const auto model = modelFrom(text);
  ModelHost host(*model);
  const Status status = host.run(*pass);
  const Status valid = verify(*model);
  EXPECT_TRUE(status) << status.error().str();
  EXPECT_TRUE(valid) << valid.error().str();
  return host.log;
}

std::map<std::string, int> operatorsOf(const Model& model) {
  std::map<std::string, int> counts;
  walk(model, [&](const Node& node) { ++counts[node.operatorName().str()]; });
  counts.erase("Constant");
  return counts;
}

constexpr std::string_view layer = R"(g (float[N,2] x, float[2,3] w, float[3] b) => (float[N,3] z)
  { r = Relu(x) p = MatMul(r, w) y = Add(p, b) z = Tanh(y) })";

TEST(Host, HearsOnlyWhatChanged) {
  EXPECT_EQ(editsOf(passNamed("default"), layer),
            (Lines{"add Gemm from y p", "set input 0 of z", "erase y", "erase p"}));
  EXPECT_EQ(editsOf(passNamed("cse"), layer), Lines());
}

TEST(Host, AFunctionalPassEditsTheSameNodes) {
  EXPECT_EQ(editsOf(functional(passNamed("default")), layer), editsOf(passNamed("default"), layer));
}

TEST(Host, ANewNodeComesFromAllThatEarlierRewritesReplaced) {
  const Lines edits = editsOf(passNamed("default"), R"(g (float[2,3,4,5] x) => (float[5,2,3,4] c) {
    a = Transpose<perm = [1, 2, 3, 0]>(x) b = Transpose<perm = [1, 2, 3, 0]>(a) c = Transpose<perm = [1, 2, 3, 0]>(b) })");
  EXPECT_EQ(edits.front(), "add Transpose from c b a");
}

TEST(Host, NodesOfAnInlinedBranchKeepTheirIdentity) {
  EXPECT_EQ(editsOf(passNamed("default"), R"(g (float[2] x) => (float[2] y) <bool yes = {1}> {
    i = If(yes) <then_branch = t() => (float[2] a) { a = Sin(x) }, else_branch = e() => (float[2] b) { b = Cos(x) }>
    y = Tanh(i) })"),
            (Lines{"move a", "set input 0 of y", "erase i", "erase yes"}));
}

TEST(Host, ForeignNodesStayAndSuitEveryTarget) {
  const std::string_view text = R"(<ir_version: 10, opset_import: ["" : 21, "effect" : 1]>
    g (float[2,3] x) => (float[2,3] y) <float[2,3] loaded, int64[2] same = {2, 3}>
    { n = Neg(x) m = Neg(n) unused = effect.Store(m) loaded = effect.Load() r = Reshape(loaded, same) y = Relu(r) })";
  EXPECT_EQ(
      editsOf(passNamed("default", {.name = "opencv4", .opset = 21}), text),
      (Lines{"set input 0 of unused", "set input 0 of y", "erase r", "erase m", "erase n", "erase same"}));
}

TEST(Host, AFailedPassTellsNothingButWhere) {
  const auto model =
      modelFrom("g (float[2] x) => (float[2] z) { a = Neg(x) b = Neg(a) y = Det(b) z = Relu(y) }");
  ModelHost host(*model);
  EXPECT_FALSE(host.run(*passNamed("default", {.without = {"Det"}})));
  EXPECT_EQ(host.log, Lines{"error at y"});
}

TEST(Host, WhatWasAddedIsTakenBackIfTheHostRefusesANode) {
  const auto model = modelFrom("g (float[2] x, float[2] w) => (float[2] y) { y = Sub(x, w) }");
  ModelHost host(*model);
  host.refused = "Add";
  const std::string before = textOf(*model);
  EXPECT_FALSE(host.run(*passNamed("default", {.without = {"Sub"}})));
  EXPECT_EQ(host.log.front(), "add Neg from y");
  EXPECT_EQ(textOf(*model), before);
}

TEST(Host, APassMayNotChangeTheInputs) {
  const auto model = modelFrom("g (float[2] x) => (float[2] y) <float[2] w = {1, 2}> { y = Add(x, w) }");
  ModelHost host(*model);
  const Status status = host.run(*passNamed("add-initializers-to-inputs"));
  ASSERT_FALSE(status);
  EXPECT_EQ(status.error().message,
            "the pass changed the graph's inputs or outputs, which a host cannot be told");
}

TEST(Host, RandomModelsEndAsTheyDoInAFile) {
  const char* requested = std::getenv("GRAFT_SEEDS");
  const PassPtr pipeline = passNamed("default");
  for (uint64_t seed = 0; seed < (requested ? std::strtoull(requested, nullptr, 10) : 40); ++seed) {
    const std::string text = randomModelText(seed, {.statements = 9, .functions = 0});
    SCOPED_TRACE(concat("seed ", seed, '\n', text));
    auto direct = modelFrom(text);
    valueOf(run(*pipeline, direct));
    const auto hosted = modelFrom(text);
    const Status status = ModelHost(*hosted).run(seed % 2 ? *pipeline : *functional(pipeline));
    ASSERT_TRUE(status) << status.error().str();
    const Status valid = verify(*hosted);
    ASSERT_TRUE(valid) << valid.error().str();
    EXPECT_EQ(operatorsOf(*hosted), operatorsOf(*direct));
    const Comparison comparison = compareModels(*modelFrom(text), *hosted, {.seed = seed});
    ASSERT_EQ(comparison.verdict, Comparison::Verdict::Same) << comparison.reason;
  }
}

} // namespace
} // namespace graft::test
