// libFuzzer's entry points. It leaves flags that start with "--" to us.
#include "test/fuzz/targets.h"

#include <llvm/ADT/StringExtras.h>

#include <random>
#include <span>

namespace {

const graft::fuzz::Target* chosen = nullptr;

constexpr std::string_view awkwardNumbers[] = {"0",
                                               "1",
                                               "2",
                                               "3",
                                               "-1",
                                               "-2",
                                               "-3",
                                               "4",
                                               "7",
                                               "64",
                                               "65",
                                               "1024",
                                               "1000000",
                                               "2147483647",
                                               "4294967296",
                                               "4611686018427387904",
                                               "-9223372036854775808",
                                               "9223372036854775807",
                                               "1e38",
                                               "1e-40",
                                               "inf",
                                               "nan"};

/// The names and numbers in a text.
std::vector<llvm::StringRef> wordsOf(llvm::StringRef text) {
  const auto isInWord = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '-' || c == '.'; };
  std::vector<llvm::StringRef> words;
  while (!(text = text.drop_until(isInWord)).empty())
    text = text.drop_front(words.emplace_back(text.take_while(isInWord)).size());
  return words;
}

bool isNumber(llvm::StringRef word) { return llvm::isDigit(word[0]) || word[0] == '-'; }

/// Changed bytes seldom get past a parser. Another number, or another of the text's names, often does.
std::string withAnotherWord(llvm::StringRef text, std::minstd_rand& random) {
  std::vector<llvm::StringRef> words = wordsOf(text);
  if (words.empty()) return text.str();
  const llvm::StringRef word = words[random() % words.size()];
  std::erase_if(words, [&](llvm::StringRef other) {
    return isNumber(other) || llvm::isUpper(other[0]) != llvm::isUpper(word[0]);
  });
  const std::string_view other = isNumber(word) ? awkwardNumbers[random() % std::size(awkwardNumbers)]
                                                : std::string_view(words[random() % words.size()]);
  return text.str().replace(word.data() - text.data(), word.size(), other);
}

} // namespace

extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

int LLVMFuzzerInitialize(int* count, char*** arguments) {
  for (const std::string_view argument : std::span(*arguments, *count))
    for (const graft::fuzz::Target& target : graft::fuzz::targets)
      if (argument == "--" + std::string(target.name)) chosen = &target;
  graft::fuzz::require(chosen, "a flag names the target");
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  std::minstd_rand random(seed);
  const llvm::StringRef text = llvm::toStringRef(llvm::ArrayRef(data, size));
  // A serialized model starts with a control character.
  const bool isText = size > 0 && (llvm::isPrint(text[0]) || llvm::isSpace(text[0]));
  if (!isText || random() % 4 == 0) return LLVMFuzzerMutate(data, size, room);
  return withAnotherWord(text, random).copy(reinterpret_cast<char*>(data), room);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen->run(llvm::toStringRef(llvm::ArrayRef(data, size)));
  return 0;
}

} // extern "C"
