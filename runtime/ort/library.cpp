#include "runtime/ort/library.h"

#include "runtime/support/installation.h"
#include "runtime/support/shared_library.h"
#include "runtime/support/text.h"

#include <dlfcn.h>

namespace graft::ort {
namespace {

constexpr const char* fileName = "libonnxruntime.so.1";
constexpr const char* pathVariable = "GRAFT_ONNXRUNTIME";

Result<Library> open(const std::string& path) {
  void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!handle) return failure("", dlerror());
  auto* getBase = reinterpret_cast<decltype(&OrtGetApiBase)>(dlsym(handle, "OrtGetApiBase"));
  if (!getBase) return failure(path, "this is not ONNX Runtime");
  Library opened{.api = getBase()->GetApi(apiVersion), .release = getBase()->GetVersionString()};
  if (!opened.api) return failure(path, concat("version ", opened.release, " is too old"));

  OrtStatus* status = opened.api->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "graft", &opened.environment);
  if (!status) status = opened.api->GetAllocatorWithDefaultOptions(&opened.allocator);
  if (!status) return opened;
  Status failed = failure(path, opened.api->GetErrorMessage(status));
  opened.api->ReleaseStatus(status);
  return failed;
}

Result<Library> load() {
  Status missing =
      failure("", concat("running a model needs ONNX Runtime 1.", apiVersion,
                         " or later; " GRAFT_ORT_REMEDY ", or set ", pathVariable, " to its shared library"));
  return openFirst(pathVariable,
                   {pathAmongLibraries(fileName), GRAFT_ORT_LIBRARY, fileName, "libonnxruntime.so"}, open,
                   std::move(missing));
}

} // namespace

const Result<Library>& library() {
  static const Result<Library> loaded = load();
  return loaded;
}

Status checked(OrtStatus* status) {
  if (!status) return {};
  const Owned<OrtStatus> owned(status);
  return failure("", api().GetErrorMessage(status));
}

} // namespace graft::ort
