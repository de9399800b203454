#include "tools/graft/command.h"
#include "tools/graft/heap.h"

#include <csignal>
#include <unistd.h>

namespace graft::cli {

#define GRAFT_COMMAND(name, define) void define(Command&);
#include "commands.inc"
#undef GRAFT_COMMAND

constexpr CommandEntry commands[] = {
#define GRAFT_COMMAND(name, define) {name, define},
#include "commands.inc"
};

/// A model is parsed from a mapping of its file, and the kernel answers a read past the file's end with
/// SIGBUS.
static void reportTruncatedFile(int signal, siginfo_t* cause, void* /*context*/) {
  if (cause->si_code != BUS_ADRERR) return void(std::raise(signal));
  constexpr std::string_view message = "error: a file was cut short while it was being read\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(Failed);
}

} // namespace graft::cli

int main(int argc, char** argv) {
  struct sigaction action{};
  action.sa_sigaction = graft::cli::reportTruncatedFile;
  action.sa_flags = SA_SIGINFO | SA_RESETHAND;
  sigaction(SIGBUS, &action, nullptr);
  graft::cli::tuneHeap();
  return graft::cli::runCommandLine(argc, argv, graft::cli::commands);
}
