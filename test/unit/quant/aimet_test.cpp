// Files that aimet-onnx wrote, and the results that it simulated with them; see aimet/generate.py.
#include "graft/clone.h"
#include "graft/edit.h"
#include "graft/pipeline.h"
#include "runtime/fold/fold_constants.h"
#include "runtime/ort/session.h"
#include "test/unit/quant/fixtures.h"

#include <fstream>
#include <sstream>

namespace graft::test {
namespace {

const std::string folder = "test/unit/quant/aimet/";

std::string contentsOf(const std::string& file) {
  std::ostringstream text;
  text << std::ifstream(folder + file).rdbuf();
  return text.str();
}

std::string withoutSpace(std::string text) {
  std::erase_if(text, [](char character) { return character == ' ' || character == '\n'; });
  return text;
}

std::vector<double> simulatedByAimet(const std::string& kind) {
  const std::string all = contentsOf("results.txt");
  std::istringstream line(all.substr(all.find(kind + ' ') + kind.size()));
  std::vector<double> numbers;
  for (double number = 0; line >> number;)
    numbers.push_back(number);
  return numbers;
}

class Aimet : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override {
    model_ = valueOf(loadModel(folder + "model.onnxtxt"));
    ASSERT_EQ(errorOf(loadEncodings(*model_, folder + GetParam() + ".encodings")), "");
  }

  static std::string file() { return contentsOf(GetParam() + ".encodings"); }

  static void expectAimetsResults(const Model& model) {
    const std::unique_ptr<Model> simulated = valueOf(clone(model));
    ASSERT_EQ(errorOf(insertFakeQuantization(*simulated)), "");
    ASSERT_EQ(errorOf(verify(*simulated)), "");
    EXPECT_FALSE(hasEncodings(*simulated));
    EXPECT_EQ(simulated->graph().outputs()[0]->name(), "y");

    std::vector<float> x(16);
    for (size_t i = 0; i < x.size(); ++i)
      x[i] = static_cast<float>(i * 7 % 16) / 8 - 1;
    const ort::Run run =
        ort::Session(*simulated).run({{"x", Tensor::of<float>(quant::Sizes{1, 4, 2, 2}, x)}});
    ASSERT_TRUE(run) << run.message;
    const std::vector<double> actual = run.outputs[0].tensor().toDoubles().value_or(std::vector<double>());
    const std::vector<double> expected = simulatedByAimet(GetParam().substr(0, GetParam().find('-')));
    ASSERT_EQ(actual.size(), expected.size());
    for (size_t i = 0; i < actual.size(); ++i)
      EXPECT_NEAR(actual[i], expected[i], 1e-6) << i;
  }

  std::unique_ptr<Model> model_;
};

TEST_P(Aimet, IsSavedAsItWasRead) { EXPECT_EQ(withoutSpace(encodingsOf(*model_)), withoutSpace(file())); }

TEST_P(Aimet, IsWrittenAnewAsAimetWritesIt) {
  const auto document = valueOf(quant::parseDocument(file(), "e", std::nullopt));
  std::vector<quant::BoundEntry> entries = valueOf(quant::readEntries(*document, *model_));
  for (quant::BoundEntry& bound : entries)
    bound.entry.isAsRead = bound.entry.encoding->format.isFloat;
  EXPECT_EQ(withoutSpace(valueOf(quant::writeDocument(*document, entries))), withoutSpace(file()));
}

TEST_P(Aimet, FakeQuantizationGivesAimetsResults) { expectAimetsResults(*model_); }

TEST_P(Aimet, SurvivesFoldingAndAFile) {
  PassContext context;
  ASSERT_GT(valueOf(runPass(*fold::createFoldConstantsPass(), model_, context)), 0U);
  ASSERT_TRUE(valueNamed(*model_, "columns").isInitializer());
  expectAimetsResults(*encodedModel(textOf(*model_), encodingsOf(*model_)));
}

INSTANTIATE_TEST_SUITE_P(Files, Aimet,
                         testing::Values("tensor-0.6.1", "tensor-1.0.0", "tensor-2.0.0", "channel-0.6.1",
                                         "channel-1.0.0", "channel-2.0.0", "block-0.6.1", "block-1.0.0",
                                         "block-2.0.0", "lpbq-1.0.0", "lpbq-2.0.0", "shifted-1.0.0",
                                         "shifted-2.0.0", "half-0.6.1", "half-1.0.0"));

} // namespace
} // namespace graft::test
