/* Graft for hosts in other languages, or with another C++ standard library.
 *
 * A function that returns a bool returns false on failure, and the last diagnostic then says why. Strings are
 * UTF-8 and end in a zero. What an optimizer hands out lives until the next call that is given it and returns
 * a bool. Threads may work side by side, each with its own optimizer.
 */
#pragma once

/* NOLINTBEGIN: this is C. */
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct graft_optimizer graft_optimizer;

typedef enum graft_severity { GRAFT_NOTE, GRAFT_WARNING, GRAFT_ERROR } graft_severity;

typedef struct graft_diagnostic {
  graft_severity severity;
  /* "file:line:column", a file or a node. It may be empty. */
  const char* place;
  const char* message;
  /* All of it as `graft` prints it, with the excerpt and the notes. */
  const char* text;
} graft_diagnostic;

const char* graft_version(void);

/* Null if there is no memory. */
graft_optimizer* graft_create(void);
void graft_destroy(graft_optimizer* optimizer);

/* Takes one of the flags of `graft opt` that choose and steer the passes, such as "--passes", "--target" or
 * "--dim". The value is null for a flag that has none. */
bool graft_set(graft_optimizer* optimizer, const char* flag, const char* value);
/* Adds the sets and targets of a .rules file. After a failure the optimizer is as it was. */
bool graft_load_rules(graft_optimizer* optimizer, const char* path);

/* `output` may be `input`. After a failure it is as it was. */
bool graft_run_on_file(graft_optimizer* optimizer, const char* input, const char* output);
/* From one serialized ModelProto to another. */
bool graft_run_on_bytes(graft_optimizer* optimizer, const void* model, size_t size, const void** result,
                        size_t* result_size);

/* The diagnostics of the last call that returned a bool, in order. Null past the end. */
const graft_diagnostic* graft_diagnostic_at(const graft_optimizer* optimizer, size_t index);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */
