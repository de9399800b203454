#pragma once

#include "graft/tensor.h"
#include "runtime/support/file.h"

#include <unordered_map>

namespace graft::io {

/// Opens a model's external data, and nothing else: a model from a stranger must not read the user's files.
class DataFolder {
public:
  struct DataFile {
    std::shared_ptr<const File> file;
    /// All of the file, if it fitted the memory limit.
    std::optional<Bytes> contents;
  };

  /// An empty `folder` holds nothing. Files are read into memory until they would take over `memoryLimit`.
  explicit DataFolder(std::string folder, uint64_t memoryLimit = 0)
      : folder_(std::move(folder)), memoryLeft_(memoryLimit) {}
  /// The folder of a model file. In a Hugging Face cache, a model and its data are links into one other
  /// folder. So links may also lead to the folder where the model really lies.
  static DataFolder of(const std::string& modelPath, uint64_t memoryLimit = 0);

  /// Where the data lies, if the location is allowed and the file exists.
  Result<std::string> pathOf(std::string_view location) const;
  Result<const DataFile*> open(std::string_view location);
  std::vector<FileIdentity> opened() const;
  uint64_t openedBytes() const;

private:
  std::string folder_, modelPath_;
  uint64_t memoryLeft_;
  std::unordered_map<std::string, DataFile> files_;
};

} // namespace graft::io
