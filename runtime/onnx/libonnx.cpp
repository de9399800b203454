#include "runtime/onnx/libonnx.h"

#include "runtime/support/installation.h"
#include "runtime/support/text.h"

#include <dlfcn.h>

namespace graft::libonnx {
namespace {

/// Whether the process exports another protobuf than the module's, whose symbols would otherwise win.
bool hostHasOtherProtobuf() {
  const char* symbol = "_ZN6google8protobuf23ShutdownProtobufLibraryEv";
  const void* exported = dlsym(RTLD_DEFAULT, symbol);
  if (!exported) return false;
  void* ours = dlopen(GRAFT_PROTOBUF_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
  if (!ours) return true;
  const bool differs = dlsym(ours, symbol) != exported;
  dlclose(ours);
  return differs;
}

Result<const Module*> openModule() {
  const std::string path = pathAmongLibraries(GRAFT_LIBONNX_MODULE);
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL | (hostHasOtherProtobuf() ? RTLD_DEEPBIND : 0));
  const void* entries = library ? dlsym(library, "graftLibonnxModule") : nullptr;
  if (!entries)
    return failure("", concat("cannot load the module for ONNX's parser and checker: ", dlerror()));
  return static_cast<const Module*>(entries);
}

Result<const Module*> loadedModule() {
  static const Result<const Module*> opened = openModule();
  return opened;
}

} // namespace

Result<ParsedText> parseText(const std::string& text) {
  GRAFT_ASSIGN(const Module* entries, loadedModule());
  ParsedText parsed;
  parsed.errorOffset = entries->parseText(
      text.c_str(), [&](std::string_view model) { parsed.model = model; },
      [&](std::string_view message) { parsed.error = message; });
  return parsed;
}

Status checkModel(std::string_view outline, bool full) {
  GRAFT_ASSIGN(const Module* entries, loadedModule());
  Status status;
  entries->checkModel(outline, full, [&](std::string_view message) {
    status = failure("", concat("ONNX's checker refuses the model: ", message));
  });
  return status;
}

Result<std::vector<std::string>> inferNode(std::string_view node, int64_t opset,
                                           std::span<const InferenceInput> inputs) {
  GRAFT_ASSIGN(const Module* entries, loadedModule());
  std::vector<InputView> views;
  views.reserve(inputs.size());
  for (const InferenceInput& input : inputs)
    views.push_back({input.name, input.type, input.data});

  std::vector<std::string> types;
  Status status;
  entries->inferNode(
      node, opset, views, [&](std::string_view type) { types.emplace_back(type); },
      [&](std::string_view message) { status = failure("", std::string(message)); });
  GRAFT_TRY(status);
  return types;
}

Result<std::string> functionBody(std::string_view node, int64_t opset, int64_t version,
                                 std::span<const std::string> types, size_t outputCount) {
  GRAFT_ASSIGN(const Module* entries, loadedModule());
  const std::vector<std::string_view> views(types.begin(), types.end());
  std::string body;
  Status status;
  entries->functionBody(
      node, opset, version, views, outputCount, [&](std::string_view model) { body = model; },
      [&](std::string_view message) { status = failure("", std::string(message)); });
  GRAFT_TRY(status);
  return body;
}

Result<bool> unzip(std::string_view archive, MemberReceiver member) {
  GRAFT_ASSIGN(const Module* entries, loadedModule());
  return entries->unzip(archive, member);
}

} // namespace graft::libonnx
