// The boundary between the runtime and the module that links libonnx and miniz. Neither frees what the other
// allocated.
#pragma once

#include "graft/function_ref.h"

#include <cstdint>
#include <span>
#include <string_view>

namespace graft::libonnx {

/// Takes bytes that live only for the call.
using Receiver = FunctionRef<void(std::string_view)>;

/// Takes a member of an archive: its name, and its bytes or else what is wrong with them.
using MemberReceiver = FunctionRef<void(std::string_view name, std::string_view bytes, const char* damage)>;

struct InputView {
  std::string_view name, type, data;
};

/// Each entry hands its results to `result`, or else one message to `error`. None throws.
struct Module {
  /// Returns the offset at which the parser stopped.
  size_t (*parseText)(const char* text, Receiver result, Receiver error);
  void (*checkModel)(std::string_view model, bool full, Receiver error);
  void (*inferNode)(std::string_view node, int64_t opset, std::span<const InputView> inputs, Receiver result,
                    Receiver error);
  void (*functionBody)(std::string_view node, int64_t opset, int64_t version,
                       std::span<const std::string_view> types, size_t outputCount, Receiver result,
                       Receiver error);
  /// Returns false if the bytes are no ZIP archive.
  bool (*unzip)(std::string_view archive, MemberReceiver member);
};

} // namespace graft::libonnx

extern "C" const graft::libonnx::Module graftLibonnxModule;
