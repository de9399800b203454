#include "graft/extract.h"

#include "graft/shapes.h"
#include "runtime/verify/alignment.h"
#include "tools/graft/model_command.h"

#include <llvm/ADT/StringExtras.h>

namespace graft::cli {
namespace {

struct Flags {
  std::vector<std::string> from, to;
};

std::vector<std::string> namesIn(const std::vector<std::string>& lists) {
  std::vector<std::string> names;
  for (const std::string& list : lists)
    for (const llvm::StringRef name : llvm::split(list, ','))
      names.emplace_back(name);
  return names;
}

Status cutOut(std::unique_ptr<Model>& model, const Flags& flags) {
  const auto inferType = [&](const Value& value) -> std::optional<Type> {
    const Facts& facts = Shapes::of(*model).facts(value);
    const bool isKnown =
        facts.isTensor() ? facts.elementType != ElementType::Undefined : facts.contained != nullptr;
    return isKnown ? std::optional(facts.toType()) : std::nullopt;
  };
  GRAFT_ASSIGN(model,
               extract(*model, {.from = namesIn(flags.from), .to = namesIn(flags.to), .typeOf = inferType}));
  const auto refuse = [](Model&) -> Status {
    return failure("", "a piece cannot be compared with the whole model; leave out --verify");
  };
  verification::recordAlignment(*model, {.adaptOriginal = refuse});
  return {};
}

} // namespace

void defineExtract(Command& command) {
  command.describe("Cut out the piece of a model between named values",
                   "graft extract model.onnx -o block.onnx --from hidden,mask --to attended\n"
                   "graft extract model.onnx -o encoder.onnx --to pooled");
  ModelCommand& model = ModelCommand::addTo(command);
  Flags& flags = command.own<Flags>();
  command.option("--from", "A,B", flags.from,
                 "The piece's inputs; by default, the model's own that it needs");
  command.option("--to", "A,B", flags.to, "The piece's outputs; by default, the model's own");
  command.onRun([&] {
    return model.run([&](std::unique_ptr<Model>& whole, PassContext&) { return cutOut(whole, flags); });
  });
}

} // namespace graft::cli
