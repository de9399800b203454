#include "runtime/support/installation.h"

#include <dlfcn.h>
#include <filesystem>
#include <link.h>

namespace graft {

std::string pathAmongLibraries(std::string_view name) {
  Dl_info symbol{};
  void* holder = nullptr;
  dladdr1(reinterpret_cast<const void*>(&pathAmongLibraries), &symbol, &holder, RTLD_DL_LINKMAP);
  // The loader has no name for the program itself.
  if (const char* library = static_cast<const link_map*>(holder)->l_name; *library)
    return std::filesystem::path(library).replace_filename(name);
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  // A wheel has one folder for all.
  return std::filesystem::exists(folder / "__init__.py", ignored) ? folder / name
                                                                  : folder.parent_path() / "lib" / name;
}

} // namespace graft
