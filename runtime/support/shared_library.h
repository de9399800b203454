// Finds a library that is loaded on first use.
#pragma once

#include "graft/result.h"

#include <cstdlib>
#include <string>
#include <vector>

namespace graft {

/// The first of `paths` that `open` takes, unless the environment's `variable` names the only one to try.
/// Otherwise `missing`, with a note for each attempt.
template <class Library>
Result<Library> openFirst(const char* variable, std::vector<std::string> paths,
                          Result<Library> (*open)(const std::string&), Status missing) {
  if (const char* chosen = std::getenv(variable); chosen && *chosen) paths = {chosen};
  std::erase(paths, "");
  for (const std::string& path : paths) {
    Result<Library> opened = open(path);
    if (opened) return opened;
    missing = missing.withNote(opened.error().place, opened.error().message);
  }
  return missing;
}

} // namespace graft
