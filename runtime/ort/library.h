// ONNX Runtime's C API, loaded on first use.
#pragma once

#include "graft/result.h"

#include <onnxruntime_c_api.h>

namespace graft::ort {

/// The API only grows, so asking for an old version admits more installations.
inline constexpr uint32_t apiVersion = 16;

struct Library {
  const OrtApi* api = nullptr;
  const char* release = nullptr;
  OrtEnv* environment = nullptr;
  OrtAllocator* allocator = nullptr;
};

/// Loaded once and never unloaded.
const Result<Library>& library();

/// The library must have loaded.
inline const OrtApi& api() { return *library()->api; }

/// Takes over what an API call returned.
Status checked(OrtStatus* status);

struct Release {
  void operator()(OrtCustomOpDomain* domain) const { api().ReleaseCustomOpDomain(domain); }
  void operator()(OrtSession* session) const { api().ReleaseSession(session); }
  void operator()(OrtSessionOptions* options) const { api().ReleaseSessionOptions(options); }
  void operator()(OrtStatus* status) const { api().ReleaseStatus(status); }
  void operator()(OrtTensorTypeAndShapeInfo* info) const { api().ReleaseTensorTypeAndShapeInfo(info); }
  void operator()(OrtValue* value) const { api().ReleaseValue(value); }
};

template <class T>
using Owned = std::unique_ptr<T, Release>;

/// Calls an API function whose last parameter receives a new object.
template <class T, class Function, class... Arguments>
Result<Owned<T>> create(Function function, Arguments... arguments) {
  T* made = nullptr;
  GRAFT_TRY(checked(function(arguments..., &made)));
  return Owned<T>(made);
}

} // namespace graft::ort
