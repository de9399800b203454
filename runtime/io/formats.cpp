#include "runtime/io/formats.h"

#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace graft::io {
namespace {

bool endsInOneOf(llvm::StringRef path, std::initializer_list<llvm::StringRef> endings) {
  return llvm::any_of(endings, [&](llvm::StringRef ending) { return path.ends_with_insensitive(ending); });
}

} // namespace

bool isTextPath(std::string_view path) { return endsInOneOf(path, {".onnxtxt", ".onnxtext"}); }

Status checkFormatOf(std::string_view path) {
  const bool isJson = endsInOneOf(path, {".json", ".onnxjson"});
  if (!isJson && !endsInOneOf(path, {".textproto", ".txtpb", ".pbtxt", ".prototxt"})) return {};
  return failure(printable(path),
                 concat("this name stands for a model in ", isJson ? "JSON" : "protobuf's text format",
                        ", which Graft neither reads nor writes; use '.onnx', or '.onnxtxt' for text"));
}

} // namespace graft::io
