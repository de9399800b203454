#include "runtime/io/data_folder.h"

#include "runtime/support/file.h"
#include "runtime/support/text.h"

namespace graft::io {
namespace {

bool staysInside(std::string_view location) {
  if (location.starts_with('/')) return false;
  int depth = 0;
  for (size_t start = 0, end = 0; start < location.size() && depth >= 0; start = end + 1) {
    end = std::min(location.find('/', start), location.size());
    const std::string_view part = location.substr(start, end - start);
    if (part == "..")
      --depth;
    else if (!part.empty() && part != ".")
      ++depth;
  }
  return depth >= 0;
}

} // namespace

bool DataFolder::contains(const std::string& realPath) const {
  const std::string folder = realPathOf(folder_);
  if (!folder.empty() && realPath.starts_with(folder == "/" ? folder : folder + '/')) return true;
  return !modelPath_.empty() && folderOf(realPath) == folderOf(realPathOf(modelPath_));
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
  const std::string realPath = realPathOf(path);
  if (realPath.empty()) return systemFailure("", "open its data file " + quote(path));
  if (!contains(realPath)) return refusal("is a link that leads outside the model's folder");
  return path;
}

Result<std::shared_ptr<const File>> DataFolder::open(std::string_view location) {
  if (const auto known = files_.find(std::string(location)); known != files_.end()) return known->second;
  GRAFT_ASSIGN(std::string path, pathOf(location));
  GRAFT_ASSIGN(std::shared_ptr<const File> file, File::open(std::move(path)));
  opened_.push_back(identityOf(*file));
  if (!isCrowded()) files_.emplace(location, file);
  return file;
}

} // namespace graft::io
