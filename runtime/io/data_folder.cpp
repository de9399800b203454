#include "runtime/io/data_folder.h"

#include "runtime/io/file_contents.h"
#include "runtime/support/text.h"

#include <filesystem>

namespace graft::io {
namespace {

namespace fs = std::filesystem;

/// A model may have a file for each tensor, which would run out of descriptors.
constexpr size_t mostOpenFiles = 256;

bool staysInside(const fs::path& relative) {
  return !relative.empty() && relative.is_relative() && *relative.lexically_normal().begin() != "..";
}

} // namespace

DataFolder DataFolder::of(const std::string& modelPath, uint64_t memoryLimit) {
  const fs::path path = modelPath;
  DataFolder folder(path.has_parent_path() ? path.parent_path() : ".", memoryLimit);
  folder.modelPath_ = modelPath;
  return folder;
}

Result<std::string> DataFolder::pathOf(std::string_view location) const {
  const auto refusal = [&](std::string_view cause) {
    return failure("", concat("its data file ", quote(location), ' ', cause));
  };
  if (location.empty()) return failure("", "its external data has no location");
  if (location.find('\0') != std::string_view::npos) return refusal("is not a file name");
  if (!staysInside(location)) return refusal("is outside the model's folder");
  if (folder_.empty()) return refusal("cannot be found, because the model has no folder");

  std::string path = folder_ == "." ? std::string(location) : concat(folder_, '/', location);
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  if (error) return failure("", concat("cannot open its data file ", quote(path), ": ", error.message()));
  if (!staysInside(real.lexically_relative(fs::canonical(folder_, error))) &&
      real.parent_path() != fs::canonical(modelPath_, error).parent_path())
    return refusal("is a link that leads outside the model's folder");
  return path;
}

Result<const DataFolder::DataFile*> DataFolder::open(std::string_view location) {
  if (const auto known = files_.find(std::string(location)); known != files_.end()) return &known->second;
  GRAFT_ASSIGN(std::string path, pathOf(location));
  DataFile data;
  GRAFT_ASSIGN(data.file, File::open(std::move(path), files_.size() < mostOpenFiles));
  if (data.file->size() <= memoryLeft_) {
    GRAFT_ASSIGN(data.contents, readFile(*data.file, 0, data.file->size()));
    memoryLeft_ -= data.file->size();
  }
  return &files_.emplace(location, std::move(data)).first->second;
}

std::vector<FileIdentity> DataFolder::opened() const {
  std::vector<FileIdentity> identities;
  identities.reserve(files_.size());
  for (const auto& [location, data] : files_)
    identities.push_back(data.file->identity());
  return identities;
}

uint64_t DataFolder::openedBytes() const {
  uint64_t total = 0;
  for (const auto& [location, data] : files_)
    total += data.file->size();
  return total;
}

} // namespace graft::io
