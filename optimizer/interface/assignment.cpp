#include "optimizer/interface/assignment.h"

#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace graft::interface {
namespace {

constexpr size_t maxNamesShown = 24;

std::string listOf(std::span<const std::string_view> names) {
  if (names.empty()) return "it has none";
  const size_t shown = std::min(names.size(), maxNamesShown);
  return concat(
      "it has ", join(names.first(shown), ", ", quote),
      shown < names.size() ? concat(" and ", names.size() - shown, " more, which `graft info` lists") : "");
}

} // namespace

std::vector<Value*> inputsOf(const Graph& graph) {
  std::vector<Value*> inputs;
  llvm::copy_if(graph.inputs(), std::back_inserter(inputs), [](Value* input) { return !input->constant(); });
  return inputs;
}

Status noneNamed(std::string_view name, std::span<const std::string_view> names, std::string_view noun) {
  return failure("", concat("the model has no ", noun, ' ', quote(name), didYouMean(name, names)))
      .withNote("", listOf(names));
}

Result<Assignment> parseAssignment(std::string_view text, std::span<Value* const> candidates,
                                   std::string_view noun, std::string_view example) {
  std::vector<std::string_view> names;
  for (const Value* value : candidates)
    names.push_back(value->name());
  const llvm::StringRef whole = text;
  for (size_t equals = whole.rfind('='); equals != llvm::StringRef::npos; equals = whole.rfind('=', equals))
    for (const std::string_view name : {whole.take_front(equals), whole.take_front(equals).trim()})
      if (const auto found = llvm::find(names, name); found != names.end())
        return Assignment{candidates[found - names.begin()], text.substr(equals + 1)};

  if (whole.contains('=')) return noneNamed(whole.split('=').first.trim(), names, noun);
  return failure("", concat("expected a name and '=', as in ", example, ", not ", quote(text)))
      .withNote("", listOf(names));
}

} // namespace graft::interface
