#include "runtime/io/replaced_data.h"

#include "runtime/io/data_folder.h"
#include "runtime/io/data_references.h"
#include "runtime/io/file_contents.h"
#include "runtime/io/formats.h"

#include <algorithm>
#include <filesystem>
#include <functional>

namespace graft::io {
namespace {

namespace fs = std::filesystem;

/// Nothing if the file cannot be read.
std::optional<Bytes> contentsOf(const std::string& path) {
  const auto file = File::open(path);
  if (!file) return std::nullopt;
  const Result<Bytes> contents = mapFile(**file);
  return contents ? std::optional(*contents) : std::nullopt;
}

std::vector<std::string> dataPathsOf(const std::string& path, std::string_view model) {
  const DataFolder folder = DataFolder::of(path);
  std::vector<std::string> paths;
  for (const std::string& location : dataLocationsOfModel(model))
    if (Result<std::string> found = folder.pathOf(location)) paths.push_back(*std::move(found));
  return paths;
}

/// A model can name any file in its folder as its data, and that alone must not get the file removed.
bool isNamedAsData(std::string_view path) {
  constexpr std::string_view endings[] = {".data", "_data", ".bin", ".weight", ".weights"};
  return std::ranges::any_of(endings, [&](std::string_view ending) { return path.ends_with(ending); });
}

/// Whatever might be a model, as "model.onnx.orig" is.
std::vector<std::string> modelsBesides(const std::string& path) {
  std::vector<std::string> paths;
  const fs::path own = fs::path(path).filename();
  std::error_code error;
  for (fs::directory_iterator entry(fs::path(path).replace_filename("."), error), end; entry != end;
       entry.increment(error))
    if (const std::string name = entry->path().filename(); name != own && name.find(".onnx") != name.npos)
      paths.push_back(entry->path());
  return paths;
}

/// Whether replacing `path` takes away the last name of the file, rather than one link to it.
bool isOnlyName(const std::string& path, const FileIdentity& file) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && status.st_nlink == 1 &&
         FileIdentity{status.st_dev, status.st_ino} == file;
}

} // namespace

std::vector<std::string> dataOnlyNeededBy(const std::string& path, const Origin* origin) {
  const std::optional<Bytes> replaced = isTextPath(path) ? std::nullopt : contentsOf(path);
  if (!replaced) return {};
  std::vector<std::string> unneeded = dataPathsOf(path, asText(*replaced));
  std::erase_if(unneeded, std::not_fn(isNamedAsData));
  if (unneeded.empty()) return {};

  std::set<FileIdentity> needed{identityOf(path).value_or(FileIdentity())};
  if (origin && !(origin->modelFile && isOnlyName(path, *origin->modelFile)))
    needed.insert(origin->dataFiles.begin(), origin->dataFiles.end());
  if (origin && origin->modelFile) needed.insert(*origin->modelFile);
  for (const std::string& other : modelsBesides(path)) {
    const std::optional<Bytes> contents = contentsOf(other);
    if (!contents) continue;
    if (isTextPath(other))
      std::erase_if(unneeded, [&](const std::string& data) {
        return asText(*contents).find(fs::path(data).filename().native()) != std::string_view::npos;
      });
    for (const std::string& data : dataPathsOf(other, asText(*contents)))
      if (const auto identity = identityOf(data)) needed.insert(*identity);
  }
  std::erase_if(unneeded, [&](const std::string& data) {
    const std::optional<FileIdentity> identity = identityOf(data);
    return !identity || needed.contains(*identity);
  });
  return unneeded;
}

} // namespace graft::io
