#include "graft/builder.h"
#include "graft/node_pass.h"
#include "graft/pass_registry.h"
#include "graft/pipeline.h"
#include "runtime/support/text.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

namespace graft::test {
namespace {

using Kind = OptionInfo::Kind;

class PipelineTest : public testing::Test {
protected:
  /// Notes its name in `trace`, and reports one change in each of its first `busyRuns` runs.
  PassPtr traced(const std::string& name, size_t busyRuns, bool idempotent = false) {
    return makePass(
        {.name = name, .idempotent = idempotent},
        [this, name, left = std::make_shared<size_t>(busyRuns)](Model&, PassContext&) -> Result<size_t> {
          trace += name;
          return *left == 0 ? 0 : (--*left, 1);
        });
  }

  static PassPtr renamer(size_t reported) {
    return makePass({.name = "rename"}, [reported](Model& model, PassContext&) -> Result<size_t> {
      model.graph().name = "renamed";
      return reported;
    });
  }

  size_t changesOf(const PassPtr& pass) { return valueOf(runPass(*pass, model, context)); }
  std::string errorOf(const PassPtr& pass) {
    const Result<size_t> result = runPass(*pass, model, context);
    return result ? "" : result.error().str();
  }

  std::unique_ptr<Model> model =
      modelFrom("g (float[2] x) => (float[2] y) <float[2] w = {1, 2}> { y = Add(x, w) }");
  PassContext context;
  std::string trace;
};

TEST_F(PipelineTest, ASequenceAddsUpChangesAndRecordsEachPass) {
  const PassPtr a = traced("a", 2);
  context.settings.skip = {"c"};
  EXPECT_EQ(changesOf(sequence({a, traced("b", 0), traced("c", 1), a})), 2U);
  EXPECT_EQ(trace, "aba");
  ASSERT_EQ(context.statistics.passes.size(), 2U);
  EXPECT_EQ(context.statistics.passes[0].runs, 2U);
  EXPECT_EQ(context.statistics.passes[0].changes, 2U);
}

TEST_F(PipelineTest, ARepetitionLeavesOutSettledPasses) {
  EXPECT_EQ(changesOf(repeat({traced("a", 2), traced("b", 0)})), 2U);
  EXPECT_EQ(std::exchange(trace, ""), "ababa");
  EXPECT_EQ(changesOf(repeat({traced("a", 1, true), traced("b", 1, true)})), 2U);
  EXPECT_EQ(trace, "aba");
}

TEST_F(PipelineTest, ARepetitionKeepsToItsSteps) {
  EXPECT_EQ(changesOf(repeat({traced("a", 100)}, {.maxSteps = 3})), 3U);
  EXPECT_EQ(changesOf(repeat({traced("b", 0)}, {.maxSteps = 2, .stopEarly = false})), 0U);
  EXPECT_EQ(trace, "aaabb");
}

TEST_F(PipelineTest, AFunctionalPassLeavesItsInputAndSharesTheWeights) {
  const PassResult result =
      valueOf(runPass(*sequence({functional(renamer(1)), traced("a", 1)}), *model, context));
  EXPECT_EQ(result.changes, 2U);
  EXPECT_EQ(model->graph().name, "g");
  EXPECT_EQ(result.replacement->graph().name, "renamed");
  EXPECT_EQ(valueNamed(*result.replacement, "w").constant()->read()->data(),
            valueNamed(*model, "w").constant()->read()->data());
}

TEST_F(PipelineTest, ErrorsNameTheInnermostPass) {
  struct Fussy : Pass {
    explicit Fussy(bool early) : Pass({.name = "fussy"}), early(early) {}
    Status checkPreconditions(const Model&) const override { return early ? failure("", "no") : Status(); }
    Result<PassResult> run(Model&, PassContext&) const override { return PassResult{}; }
    Status checkPostconditions(const Model&) const override { return failure("", "no"); }
    bool early;
  };
  EXPECT_EQ(errorOf(sequence({std::make_shared<Fussy>(true)})), "precondition of pass 'fussy': error: no\n");
  EXPECT_EQ(errorOf(repeat({std::make_shared<Fussy>(false)})), "postcondition of pass 'fussy': error: no\n");
  const auto fail = [](Model&, PassContext&) -> Result<size_t> { return failure("here", "no"); };
  EXPECT_EQ(errorOf(sequence({makePass({.name = "p"}, fail)})), "pass 'p': here: error: no\n");
}

TEST_F(PipelineTest, VerifyEachCatchesMisreportsAndBrokenGraphs) {
  context.settings.verifyEach = true;
  EXPECT_EQ(errorOf(renamer(0)), "pass 'rename': error: it reported no change, but the model changed\n");
  EXPECT_EQ(errorOf(traced("idle", 1)),
            "pass 'idle': error: it reported 1 change, but the model is the same\n");
  const auto clash = [](Model& model, PassContext&) -> Result<size_t> {
    valueNamed(model, "w").setName("x");
    return 1;
  };
  EXPECT_EQ(errorOf(makePass({.name = "clash"}, clash)),
            "after pass 'clash': error: the name 'x' is defined twice\n");
}

TEST_F(PipelineTest, ObserversSeeEachPassAndCanStopTheRun) {
  struct Observer : PassObserver {
    Status beforePass(const Pass& pass, const Model&) override {
      return pass.info().name == "c" ? failure("", "enough") : Status();
    }
    Status afterPass(const Pass& pass, const Model&, size_t changes) override {
      seen += concat(pass.info().name, changes);
      return {};
    }
    std::string seen;
  } observer;
  context.observers = {&observer};
  EXPECT_EQ(errorOf(sequence({traced("a", 1), sequence({traced("b", 0)}), traced("c", 0)})),
            "error: enough\n");
  EXPECT_EQ(observer.seen, "a1b0");
}

TEST_F(PipelineTest, AModelInTrainingIsLeftAloneWithOneWarning) {
  model->trainingInfo.emplace_back();
  context.settings.onDiagnostic = [&](const Diagnostic& warning) { trace += warning.str(); };
  EXPECT_EQ(changesOf(sequence({traced("a", 1), traced("b", 1)})), 0U);
  EXPECT_EQ(trace, "warning: the model holds training information, so it is left as it is\n");
}

/// Its rewrite makes another match, which must not be visited.
class DoubleNeg : public NodePass<Value*> {
public:
  explicit DoubleNeg(Scope scope) : NodePass({.name = "double-neg", .scope = scope}) {}

  std::optional<Value*> match(const Node& node) const override {
    return node.is(Op::Neg) ? std::optional(node.input(0)) : std::nullopt;
  }
  Status rewrite(Node& node, Value*& operand, PassContext&) const override {
    Builder::after(node).value(Op::Neg, {operand});
    return {};
  }
};

TEST_F(PipelineTest, ANodePassKeepsToItsScope) {
  const auto changesIn = [&](Scope scope) {
    model = modelFrom(R"(g (float[2] x, bool c) => (float[2] y) {
      t = Neg(x)
      y = If(c) <then_branch = a () => (float[2] p) { p = Neg(t) }, else_branch = b () => (float[2] q) { q = Neg(t) }>
    }
    <domain: "local", opset_import: ["" : 21]> F (a) => (e) { b = Neg(a)  c = Neg(b)  d = Neg(c)  e = Neg(d) })");
    return changesOf(std::make_shared<DoubleNeg>(scope));
  };
  EXPECT_EQ(changesIn({}), 7U);
  EXPECT_EQ(changesIn({.mainGraph = false}), 6U);
  EXPECT_EQ(changesIn({.subgraphs = false}), 5U);
  EXPECT_EQ(changesIn({.functions = false}), 3U);
}

TEST(PassOptions, ReadsEachKindAndRefusesTheRest) {
  const OptionInfo declared[] = {{"fast", Kind::Flag},      {"limit", Kind::Count, "7"},
                                 {"axis", Kind::Integer},   {"ratio", Kind::Number},
                                 {"mode", Kind::Text, "x"}, {"only", Kind::List}};
  const PassOptions options = valueOf(PassOptions::parse(declared, "only=a,b::c,axis=-1,fast ratio=0.5"));
  EXPECT_EQ(options.list("only"), (std::vector<std::string>{"a", "b::c"}));
  EXPECT_EQ(options.integer("axis"), -1);
  EXPECT_TRUE(options.flag("fast"));
  EXPECT_EQ(options.number("ratio"), 0.5);
  EXPECT_EQ(options.integer("limit"), 7);
  EXPECT_EQ(options.text("mode"), "x");
  EXPECT_FALSE(options.isGiven("limit"));

  const auto errorOf = [&](std::string_view text) {
    return PassOptions::parse(declared, text).error().message;
  };
  EXPECT_EQ(errorOf("limt=1"), "unknown option 'limt'; did you mean 'limit'?");
  EXPECT_EQ(errorOf("limit"), "option 'limit' needs a value");
  EXPECT_EQ(errorOf("limit=-1"), "option 'limit' takes an integer that is not negative, not '-1'");
  EXPECT_EQ(errorOf("axis=99999999999999999999"),
            "option 'axis' takes an integer, not '99999999999999999999'");
  EXPECT_EQ(errorOf("fast=yes"), "option 'fast' takes true or false, not 'yes'");
  EXPECT_EQ(errorOf("fast,fast"), "option 'fast' is given twice");
}

TEST_F(PipelineTest, TheRegistryBuildsListsAndStages) {
  PassRegistry registry;
  ASSERT_TRUE(registry.add(traced("a", 100), Stage::Final));
  ASSERT_TRUE(registry.add(traced("b", 0)));
  EXPECT_EQ(registry.add(traced("a", 0)).error().message, "a pass named 'a' is already registered");
  EXPECT_FALSE(registry.add(traced("a,b", 0)));

  changesOf(valueOf(registry.parsePipeline(" b , repeat{steps=2}(a, b{}) ")));
  changesOf(sequence(valueOf(registry.createStage(Stage::Final))));
  EXPECT_EQ(trace, "bababa");

  const auto errorOf = [&](std::string_view text) { return registry.parsePipeline(text).error().str(); };
  EXPECT_EQ(errorOf("a,,b"), "error: expected the name of a pass\na,,b\n  ^\n");
  EXPECT_EQ(errorOf("a b"), "error: expected ',' between passes\na b\n  ^\n");
  EXPECT_EQ(errorOf("a{x"), "error: expected '}' after the options\na{x\n   ^\n");
  EXPECT_EQ(errorOf("repeat(a"), "error: expected ')' after the passes to repeat\nrepeat(a\n        ^\n");
  EXPECT_EQ(errorOf("a{x=1}"), "pass 'a': error: unknown option 'x'; it has no options\n");
}

} // namespace
} // namespace graft::test
