#include "compiler/emit/emit.h"
#include "compiler/format/format.h"
#include "compiler/interpret/load.h"
#include "graft/clone.h"
#include "graft/edit.h"
#include "graft/run.h"
#include "test/fuzz/targets.h"

namespace graft::fuzz {
namespace {

std::optional<std::string> formatted(std::string_view text) {
  syntax::Messages ignored;
  return format::formatted(SourceFile("input.rules", std::string(text)), ignored);
}

} // namespace

/// A file is refused with a reason, or it formats, compiles and runs.
void rules(std::string_view input) {
  const interpret::LoadedRules loaded = interpret::loadRulesFromText("input.rules", input);
  if (!loaded.ok) return require(!loaded.diagnostics.empty(), "a refusal has a reason");

  const std::optional<std::string> once = formatted(input);
  require(once && formatted(*once) == once, "formatting twice changes nothing");
  required(emit::emit(plan::makePlan(loaded.programs), {.name = "input"}));

  static const std::unique_ptr<Model> original = required(loadModel("test/fuzz/operators.onnxtxt"));
  for (const RuleSetPtr& set : loaded.sets) {
    std::unique_ptr<Model> model = required(clone(*original));
    if (run(*set, model, {.settings = {.maxRewrites = 100}})) require(verify(*model));
  }
}

} // namespace graft::fuzz
