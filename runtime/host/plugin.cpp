#include "graft/plugin.h"

#include "runtime/support/installation.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include <algorithm>
#include <cstdlib>
#include <dlfcn.h>
#include <map>

namespace graft {
namespace {

namespace fs = llvm::sys::fs;

Result<std::vector<std::string>> librariesAt(const std::string& path) {
  if (!fs::exists(path)) return failure(path, "there is no such plugin");
  if (!fs::is_directory(path)) return std::vector{path};
  std::vector<std::string> files;
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; entry != end && !error; entry.increment(error))
    if (entry->path().ends_with(".so")) files.push_back(entry->path());
  if (error) return failure(path, "cannot list the folder: " + error.message());
  std::ranges::sort(files);
  return files;
}

class Loader {
public:
  Status load(const std::string& path) {
    // Without a slash, dlopen() would search the system's folders. Lazily, so that a plugin which needs
    // functions of another version gets as far as saying so.
    void* library =
        dlopen((path.find('/') == std::string::npos ? "./" + path : path).c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (!library) return failure(path, concat("cannot load the plugin: ", dlerror()));
    if (std::ranges::find(libraries_, library) != libraries_.end()) return {};
    const auto builtFor = reinterpret_cast<const char* (*)()>(dlsym(library, "graftPluginVersion"));
    if (!builtFor) return failure(path, "this library is no Graft plugin; build it with graft_add_plugin()");
    if (builtFor() != version())
      return failure(path, concat("the plugin was built for Graft ", builtFor(), ", and this is ", version(),
                                  "; rebuild it"));
    libraries_.push_back(library);

    Plugins own{.shapeFunctions = std::move(all.shapeFunctions)};
    for (const char* entry : {"graftPluginRules", "graftPluginMain"})
      if (void* add = dlsym(library, entry)) reinterpret_cast<void (*)(Plugins&)>(add)(own);
    return merge(std::move(own), path);
  }

  Plugins all;

private:
  using Owners = std::map<std::string, std::string>;

  static Status claim(Owners& owners, const std::string& name, const std::string& path) {
    const auto [owner, isNew] = owners.emplace(name, path);
    return isNew ? Status()
                 : failure(path, concat("the name ", quote(name), " is taken"))
                       .withNote(owner->second, "by this plugin");
  }

  Status merge(Plugins own, const std::string& path) {
    for (RuleSetPtr& set : own.ruleSets) {
      GRAFT_TRY(claim(passOwners_, set->info().name, path));
      all.ruleSets.push_back(std::move(set));
    }
    for (PassRegistration& pass : own.passes) {
      GRAFT_TRY(claim(passOwners_, pass.info.name, path));
      all.passes.push_back(std::move(pass));
    }
    for (const Natives::Entry& native : own.natives.entries()) {
      GRAFT_TRY(claim(nativeOwners_, native.name, path));
      all.natives.add(native);
    }
    all.shapeFunctions = std::move(own.shapeFunctions);
    return {};
  }

  std::vector<void*> libraries_;
  Owners passOwners_, nativeOwners_;
};

} // namespace

void Plugins::add(PassPtr pass, std::optional<Stage> stage) {
  const PassInfo info = pass->info();
  passes.push_back(
      {info, {}, stage, [pass = std::move(pass)](const PassOptions&) -> Result<PassPtr> { return pass; }});
}

Result<Plugins> loadPlugins(std::span<const std::string> paths) {
  Loader loader;
  for (const std::string& path : paths) {
    GRAFT_ASSIGN(const std::vector<std::string> libraries, librariesAt(path));
    for (const std::string& library : libraries)
      GRAFT_TRY(loader.load(library));
  }
  return std::move(loader.all);
}

std::vector<std::string> defaultPluginPaths() {
  std::vector<std::string> paths;
  if (const char* variable = std::getenv("GRAFT_PLUGIN_PATH"))
    for (const llvm::StringRef entry : llvm::split(variable, ':'))
      paths.push_back(entry.str());
  paths.push_back(pathAmongLibraries("graft/plugins"));
  std::erase_if(paths, [](const std::string& path) { return !fs::exists(path); });
  return paths;
}

} // namespace graft
