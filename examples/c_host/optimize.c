/* Optimizes a model through the C interface. optimize IN OUT [RULES...] */

#include "graft/c.h"

#include <stdio.h>

/* Prints what the last call had to say. */
static bool reported(const graft_optimizer* optimizer, bool succeeded) {
  const graft_diagnostic* diagnostic;
  for (size_t i = 0; (diagnostic = graft_diagnostic_at(optimizer, i)); ++i)
    fputs(diagnostic->text, stderr);
  return succeeded;
}

int main(int argc, char** argv) {
  if (argc < 3) {
    fputs("usage: optimize IN OUT [RULES...]\n", stderr);
    return 2;
  }
  graft_optimizer* optimizer = graft_create();
  bool ok = reported(optimizer, graft_set(optimizer, "--target", "default"));
  for (int i = 3; ok && i < argc; ++i)
    ok = reported(optimizer, graft_load_rules(optimizer, argv[i]));
  ok = ok && reported(optimizer, graft_run_on_file(optimizer, argv[1], argv[2]));
  graft_destroy(optimizer);
  return ok ? 0 : 1;
}
