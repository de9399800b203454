// A pass in C++, and a program that runs it: dropout-remover IN OUT
#include "graft/edit.h"
#include "graft/io.h"
#include "graft/node_pass.h"
#include "graft/pipeline.h"

#include <cstdio>

using namespace graft;

/// What match() finds is the value that takes the place of the Dropout's result.
class DropoutRemover : public NodePass<Value*> {
public:
  DropoutRemover() : NodePass({.name = "my-dropout-remover", .summary = "Removes inactive Dropouts."}) {}

  std::optional<Value*> match(const Node& node) const override {
    if (!node.is(Op::Dropout) || !isDeterministic(node)) return std::nullopt;
    if (const Value* mask = node.output(1); mask && mask->isUsed()) return std::nullopt;
    if (!node.graph().model().allowsReplacing(*node.output(), *node.input(0))) return std::nullopt;
    return node.input(0);
  }

  Status rewrite(Node& dropout, Value*& input, PassContext& /*context*/) const override {
    replaceAllUses(*dropout.output(), *input);
    eraseIfDead(dropout);
    return {};
  }
};

static Result<size_t> removeDropouts(const char* inputPath, const char* outputPath) {
  GRAFT_ASSIGN(std::unique_ptr<Model> model, loadModel(inputPath));
  PassContext context;
  GRAFT_ASSIGN(const size_t changes, runPass(DropoutRemover(), model, context));
  GRAFT_TRY(saveModel(*model, outputPath));
  return changes;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: dropout-remover IN OUT\n", stderr);
    return 2;
  }
  const Result<size_t> removed = removeDropouts(argv[1], argv[2]);
  if (!removed) {
    std::fputs(removed.error().str().c_str(), stderr);
    return 1;
  }
  std::printf("removed %zu\n", *removed);
}
