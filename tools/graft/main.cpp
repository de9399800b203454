#include "tools/graft/command.h"
#include "tools/graft/heap.h"

namespace graft::cli {

#define GRAFT_COMMAND(name, define) void define(Command&);
#include "commands.inc"
#undef GRAFT_COMMAND

constexpr CommandEntry commands[] = {
#define GRAFT_COMMAND(name, define) {name, define},
#include "commands.inc"
};

} // namespace graft::cli

int main(int argc, char** argv) {
  graft::cli::tuneHeap();
  return graft::cli::runCommandLine(argc, argv, graft::cli::commands);
}
