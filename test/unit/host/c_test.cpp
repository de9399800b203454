#include "graft/c.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

namespace graft::test {
namespace {

class C : public testing::Test {
protected:
  ~C() override { graft_destroy(optimizer_); }

  std::string said(size_t index) const { return graft_diagnostic_at(optimizer_, index)->message; }

  /// The operator of the last node.
  std::string optimize(std::string_view text) const {
    const std::string input = valueOf(encodeModel(*modelFrom(text)));
    const void* result = nullptr;
    size_t size = 0;
    if (!graft_run_on_bytes(optimizer_, input.data(), input.size(), &result, &size)) return said(0);
    const auto model = valueOf(decodeModel(Bytes({static_cast<const std::byte*>(result), size})));
    return model->graph().lastNode()->operatorName().str();
  }

  graft_optimizer* optimizer_ = graft_create();
};

constexpr std::string_view gate =
    "g (float[3] x) => (float[3] y) <float one = {1}> { n = Neg(x) s = Sigmoid(n) y = Sub(one, s) }";

TEST_F(C, RunsLoadedRulesOnBytes) {
  ASSERT_TRUE(graft_load_rules(optimizer_, "examples/rule_tests/gates.rules"));
  EXPECT_EQ(optimize(gate), "Sigmoid");
  ASSERT_TRUE(graft_set(optimizer_, "--skip", "flip_sigmoid"));
  EXPECT_EQ(optimize(gate), "Sub");
}

TEST_F(C, AFileThatFailsIsForgotten) {
  EXPECT_FALSE(graft_load_rules(optimizer_, "missing.rules"));
  EXPECT_STREQ(graft_diagnostic_at(optimizer_, 0)->place, "missing.rules");
  EXPECT_EQ(graft_diagnostic_at(optimizer_, 0)->severity, GRAFT_ERROR);
  EXPECT_EQ(optimize(gate), "Sub");
  EXPECT_EQ(graft_diagnostic_at(optimizer_, 0), nullptr);
}

TEST_F(C, MistakesAreNamed) {
  EXPECT_FALSE(graft_set(optimizer_, "--taget", "opencv4"));
  EXPECT_EQ(said(0), "there is no flag '--taget'; did you mean '--target'?");
  EXPECT_FALSE(graft_set(optimizer_, "--fast-math", "1"));
  EXPECT_EQ(said(0), "--fast-math takes no value");
  EXPECT_FALSE(graft_run_on_file(optimizer_, nullptr, "out.onnx"));
  EXPECT_EQ(said(0), "an argument is null");
  EXPECT_FALSE(graft_set(nullptr, "--fast-math", nullptr));
}

} // namespace
} // namespace graft::test
