#include "compiler/check/prove/z3_library.h"

#include "runtime/support/installation.h"
#include "runtime/support/shared_library.h"
#include "runtime/support/text.h"

#include <dlfcn.h>

namespace graft::check::prove {
namespace {

constexpr const char* fileName = "libz3.so";
constexpr const char* pathVariable = "GRAFT_Z3";

Result<Z3> open(const std::string& path) {
  void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!handle) return failure("", dlerror());
  Z3 z3;
#define GRAFT_LOAD(name)                                                                                     \
  z3.name = reinterpret_cast<decltype(z3.name)>(dlsym(handle, "Z3_" #name));                                 \
  if (!z3.name) return failure(path, "this is not Z3");
  GRAFT_Z3_FUNCTIONS(GRAFT_LOAD)
#undef GRAFT_LOAD
  return z3;
}

Result<Z3> load() {
  Status missing = failure(
      "", concat("proving needs Z3; " GRAFT_Z3_REMEDY ", or set ", pathVariable, " to its shared library"));
  return openFirst(pathVariable, {pathAmongLibraries(fileName), GRAFT_Z3_LIBRARY, fileName}, open,
                   std::move(missing));
}

} // namespace

const Result<Z3>& z3Library() {
  static const Result<Z3> loaded = load();
  return loaded;
}

} // namespace graft::check::prove
