#pragma once

#include "runtime/io/paths.h"

#include <unordered_map>

namespace graft::io {

/// Opens a model's external data, and nothing else: a model from a stranger must not read the user's files.
class DataFolder {
public:
  /// In a Hugging Face cache, a model and its data are links into one other folder. So links may also lead
  /// to the folder where `modelPath`, if it is given, really lies.
  explicit DataFolder(std::string folder, std::string modelPath = {})
      : folder_(std::move(folder)), modelPath_(std::move(modelPath)) {}

  /// Where the data lies, if the location is allowed and the file exists.
  Result<std::string> pathOf(std::string_view location) const;
  Result<std::shared_ptr<const File>> open(std::string_view location);

  /// Whether so many files have been opened that more should not be kept open.
  bool isCrowded() const { return opened_.size() > 256; }
  const std::vector<FileIdentity>& opened() const { return opened_; }

private:
  bool contains(const std::string& realPath) const;

  std::string folder_, modelPath_;
  std::unordered_map<std::string, std::shared_ptr<const File>> files_;
  std::vector<FileIdentity> opened_;
};

} // namespace graft::io
