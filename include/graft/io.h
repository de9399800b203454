// Loading and saving models: binary, with or without external data, and ONNX's text syntax.
#pragma once

#include "graft/model.h"

#include <functional>

namespace graft {

struct LoadOptions {
  /// Hears of what passes through without being understood, such as unknown operators.
  std::function<void(const Diagnostic&)> warn;
  /// What diagnostics call bytes or text. A file goes by its path.
  std::string name;
  /// Where bytes or text keep their external data. Without it they can have none; a file uses its own folder.
  std::string dataFolder;
  /// The data of tensors whose external location is "#0", "#1" and so on. It is shared, not copied.
  std::vector<Bytes> weights;
  /// The model's files are read into memory as long as they fit in this many bytes together, and may then
  /// change or go. The large tensors of any other file stay in it until they are read, which is an error if
  /// the file has been changed in place.
  uint64_t memoryLimit = uint64_t{2} << 30;
};

/// A path that ends in ".onnxtxt" or ".onnxtext" holds text. The model that comes back is sorted and has
/// passed verify().
Result<std::unique_ptr<Model>> loadModel(const std::string& path, const LoadOptions& options = {});
/// Reads a serialized ModelProto. Large tensors share `bytes`, so borrowed bytes must outlive the model.
Result<std::unique_ptr<Model>> decodeModel(const Bytes& bytes, const LoadOptions& options = {});
Result<std::unique_ptr<Model>> parseModel(std::string_view text, const LoadOptions& options = {});

/// A file that belongs with a model, such as its encodings.
struct CompanionFile {
  std::string path;
  std::string contents;
};

struct SaveOptions {
  /// Puts large weights in a file beside the model, even if the model would stay under 2 GB.
  bool externalData = false;
  /// They are written before anything is replaced, and put in place together with the model.
  std::vector<CompanionFile> companions;
  /// Hears of a switch to external data, and of what text leaves out.
  std::function<void(const Diagnostic&)> warn;
  /// Called now and then, on the caller's thread, with the bytes written and their total. Returning false
  /// cancels the save.
  std::function<bool(uint64_t done, uint64_t total)> progress;
};

struct SavedModel {
  /// Of the model and its data together.
  uint64_t byteSize = 0;
  /// Empty if there is no external data.
  std::string dataPath;
};

/// A path that ends in ".onnxtxt" or ".onnxtext" gets text, and one that names JSON or protobuf's text format
/// is refused. It may be the path that the model came from. If the save fails or is cancelled, what was there
/// is left as it was.
Result<SavedModel> saveModel(const Model& model, const std::string& path, const SaveOptions& options = {});
/// A serialized ModelProto with all its data. Over 2 GB, which protobuf cannot read, it is an error.
Result<std::string> encodeModel(const Model& model);
/// Text that reads back as the same model, doc strings and the metadata of its parts aside. What the syntax
/// cannot carry is an error.
Result<std::string> printModel(const Model& model);

/// A serialized ModelProto whose large tensors are left out: external location "#N" stands for weights[N].
struct ModelOutline {
  std::string bytes;
  std::vector<Tensor> weights;
};

/// Reads no large tensor. LoadOptions::weights is the way back.
Result<ModelOutline> encodeOutline(const Model& model);

/// Runs ONNX's own checker, on a model of any size. `full` adds its strict type and shape inference.
Status checkWithOnnx(const Model& model, bool full = false);

} // namespace graft
