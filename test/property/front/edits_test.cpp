// The formatter, the checker and the editor's queries, on real files that are laid out or damaged at random.
#include "compiler/format/format.h"
#include "compiler/library/standard_library.h"
#include "compiler/lsp/completion.h"
#include "compiler/lsp/hover.h"
#include "compiler/plan/plan.h"
#include "compiler/syntax/parse.h"

#include <gtest/gtest.h>

#include <random>

namespace graft {
namespace {

using Words = std::vector<std::string>;

const std::string sample = "test/lit/format/Inputs/untidy.txt";

struct File {
  std::string path, text;
};

std::vector<File> corpus() {
  std::vector<File> files{{sample, *sema::readSource(sample)}};
  const std::string roots = "test/lit/check/roots.rules";
  files.push_back({roots, *sema::readSource(roots)});
  for (const sema::EmbeddedSource& source : library::standardSources())
    files.push_back({std::string(source.path), std::string(source.text)});
  return files;
}

std::mt19937 seeded(unsigned seed) { return std::mt19937(seed); }

sema::LoadOptions options() { return {.standardLibrary = library::standardSources()}; }

Words wordsOf(const std::string& text) {
  const SourceFile source("", text);
  syntax::Messages ignored;
  Words words;
  for (const syntax::Token& token : syntax::parse(source, ignored).tokens)
    words.emplace_back(token.text().substr(0, token.text().find_last_not_of(' ') + 1));
  return words;
}

std::optional<std::string> formatted(const std::string& text) {
  syntax::Messages ignored;
  return format::formatted(SourceFile("", text), ignored);
}

/// Nothing if the file is not accepted.
std::optional<std::string> planOf(const std::string& path, const std::string& text) {
  const sema::Loaded loaded = sema::loadText(path, text, options());
  return loaded.program ? std::optional(plan::dump(plan::makePlan({loaded.program}))) : std::nullopt;
}

/// With random white space and new comments between the words, in one gap out of `rarity`.
std::string scatter(const Words& words, std::mt19937& random, unsigned rarity) {
  const std::string gaps[] = {"\n",         "\t ",          "\r\n\r\n\r\n  ",
                              " # après\n", "\n# above \n", "\n\n# one\n\n#two\n\n"};
  std::string text;
  for (const std::string& word : words) {
    text += word.starts_with('#') ? "\n" + word + "\n" : word;
    text += random() % rarity == 0 ? gaps[random() % std::size(gaps)] : " ";
  }
  return text;
}

Words damage(Words words, std::mt19937& random) {
  const size_t at = random() % words.size();
  const std::string other = words[random() % words.size()];
  switch (random() % 4) {
  case 0: words.erase(words.begin() + at); break;
  case 1: words.insert(words.begin() + at, other); break;
  case 2: words[at] = other; break;
  default: words.resize(at + 1);
  }
  return words;
}

void expectFaithfulFormat(const std::string& path, const std::string& text) {
  SCOPED_TRACE(text);
  const std::optional<std::string> once = formatted(text);
  ASSERT_TRUE(once);
  EXPECT_EQ(formatted(*once), once);
  EXPECT_EQ(wordsOf(*once), wordsOf(text));
  EXPECT_EQ(planOf(path, *once), planOf(path, text));
}

TEST(Format, IsIdempotentAndKeepsTokensAndPlan) {
  std::mt19937 random = seeded(1);
  int accepted = 0, refused = 0;
  for (const auto& [path, text] : corpus()) {
    ASSERT_TRUE(planOf(path, text)) << path;
    expectFaithfulFormat(path, text);
    for (int round = 0; round < (path == sample ? 60 : 2); ++round) {
      // A line break may tell where a block's result starts, so a few layouts are another program, or none.
      const std::string scattered = scatter(wordsOf(text), random, 1 + random() % 40);
      const bool isAccepted = planOf(path, scattered).has_value();
      ++(isAccepted ? accepted : refused);
      if (isAccepted) expectFaithfulFormat(path, scattered);
    }
  }
  EXPECT_GT(accepted, 10 * refused);
}

TEST(HalfTypedFiles, GetAnErrorOrAPlanAndAnswersEverywhere) {
  std::mt19937 random = seeded(2);
  int accepted = 0;
  for (const auto& [path, original] : corpus()) {
    const Words words = wordsOf(original);
    for (int round = 0; round < (path == sample ? 500 : 5); ++round) {
      const std::string text = scatter(damage(words, random), random, 8);
      SCOPED_TRACE(text);
      lsp::Document document(path, text, options(), [](const std::string&) { return std::nullopt; });
      for (const syntax::Message& message : document.messages())
        EXPECT_FALSE(message.span.excerpt().empty());
      const size_t size = document.source().text().size();
      for (const size_t offset : {size, random() % (size + 1), random() % (size + 1)}) {
        for (const lsp::Completion& completion : lsp::complete(document, offset))
          ASSERT_FALSE(completion.label.empty());
        if (const std::optional<sema::Reference> reference = document.referenceAt(offset))
          lsp::describe(*reference);
      }
      if (std::ranges::count(document.messages(), Severity::Error, &syntax::Message::severity) != 0) continue;
      ++accepted;
      expectFaithfulFormat(path, text);
    }
  }
  EXPECT_GT(accepted, 0);
}

} // namespace
} // namespace graft
