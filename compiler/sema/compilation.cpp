#include "compiler/sema/compilation.h"

#include "compiler/sema/definitions.h"
#include "compiler/sema/literals.h"
#include "compiler/sema/names.h"
#include "compiler/sema/rules.h"
#include "compiler/sema/targets.h"
#include "compiler/syntax/parse.h"
#include "runtime/support/text.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

namespace graft::sema {
namespace {

using syntax::Item;

constexpr uint64_t largestSource = 16 << 20;

std::string identityOf(const std::string& path) {
  llvm::SmallString<128> real;
  return llvm::sys::fs::real_path(path, real) ? path : std::string(real);
}

std::string pathIn(llvm::StringRef folder, llvm::StringRef name) {
  llvm::SmallString<128> path(llvm::sys::path::is_absolute(name) ? "" : folder);
  llvm::sys::path::append(path, name);
  llvm::sys::path::remove_dots(path);
  return std::string(path);
}

} // namespace

Result<std::string> readSource(const std::string& path) {
  if (uint64_t size = 0; !llvm::sys::fs::file_size(path, size) && size > largestSource)
    return failure(path, concat("too large for a rules file: the limit is ", largestSource >> 20, " MB"));
  const auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false,
                                                  /*IsVolatile=*/true);
  if (!buffer) return failure(path, concat("cannot read the file: ", buffer.getError().message()));
  return (*buffer)->getBuffer().str();
}

Compilation::Compilation(LoadOptions options, Overlay overlay)
    : options_(std::move(options)), overlay_(std::move(overlay)) {}

void Compilation::refer(Reference reference) {
  if (overlay_ && reference.use.file == root().source) references.push_back(std::move(reference));
}

void Compilation::check(const std::string& path, std::string_view text) {
  Module& module = load({path, identityOf(path), std::string(text)});
  program.file = module.source;
  program.opset = module.opset;
  program.storage = storage;
  program.sets = checkRuleSets(*this, module);
  program.targets = checkTargets(*this, module);
  checkRemainingDefinitions(*this, module);
}

Module& Compilation::load(const FoundFile& file) {
  const SourceFile& source = storage->sources.emplace_back(file.path, file.text);
  program.sources.push_back(&source);
  Module& module = modules_.emplace_back(Module{&source, syntax::parse(source, messages)});
  byIdentity_[file.identity] = &module;
  for (const Item& item : module.syntax.items) {
    if (item.kind == Item::Kind::Onnx) {
      readOpset(module, item);
    } else if (item.kind == Item::Kind::Import) {
      importing_.push_back(&item);
      Module* imported = import(module, item);
      importing_.pop_back();
      if (imported) {
        module.imports.push_back(imported);
        refer({item.name, {imported->source}});
      }
      module.incomplete |= !imported;
    } else if (item.kind != Item::Kind::Rule && item.kind != Item::Kind::Ruleset &&
               item.kind != Item::Kind::Target && item.name.file) {
      declare(module, item);
    }
  }
  return module;
}

void Compilation::declare(Module& module, const Item& item) {
  const std::string name = qualifiedName(item.domain, item.name);
  auto& definitions = item.kind == Item::Kind::Param ? module.params : module.definitions;
  const auto [entry, isNew] = definitions.emplace(name, Definition{&item, &module});
  if (!isNew)
    messages.error(item.name, concat(quote(name), " is already defined"))
        .note(entry->second.item->name, "the first definition is here");
}

void Compilation::readOpset(Module& module, const Item& item) {
  const std::optional<int64_t> opset = readInteger(item.name, messages);
  if (&item != &module.syntax.items.front())
    messages.error(item.span, "'onnx' must be the first item of its file");
  else if (opset && (*opset < oldestOpset || *opset > latestOpset))
    messages.error(item.name, concat("rules can be written against opsets ", oldestOpset, " to ", latestOpset,
                                     ", not ", *opset));
  else if (opset)
    module.opset = *opset;
}

Module* Compilation::import(const Module& importer, const Item& item) {
  if (importing_.size() > syntax::nestingLimit) {
    messages.error(item.name,
                   concat("imports are nested too deeply: the limit is ", syntax::nestingLimit, " levels"));
    return nullptr;
  }
  const std::optional<std::string> name = readString(item.name, messages);
  const std::optional<FoundFile> file = name ? find(importer, *name, item.name) : std::nullopt;
  if (!file) return nullptr;
  const auto loaded = byIdentity_.find(file->identity);
  if (loaded == byIdentity_.end()) return &load(*file);

  const auto cycle =
      std::ranges::find(importing_, loaded->second->source, [](const Item* i) { return i->span.file; });
  if (cycle == importing_.end()) return loaded->second;
  const std::span<const Item* const> steps(cycle, importing_.end());
  const std::string route = join(steps, " -> ", [](const Item* step) { return step->span.file->path(); });
  syntax::Message& error =
      messages.error(item.name, concat("import cycle: ", route, " -> ", loaded->second->source->path()));
  for (const Item* step : steps.first(steps.size() - 1))
    error.note(step->name, "the cycle goes through this import");
  return nullptr;
}

std::optional<Compilation::FoundFile> Compilation::find(const Module& importer, const std::string& name,
                                                        Span span) {
  const std::string beside = pathIn(llvm::sys::path::parent_path(importer.source->path()), name);
  const auto embedded = [&](const std::string& path) -> std::optional<FoundFile> {
    llvm::SmallString<64> plain(path);
    llvm::sys::path::remove_dots(plain, /*remove_dot_dot=*/true);
    const auto found =
        std::ranges::find(options_.standardLibrary, std::string_view(plain.str()), &EmbeddedSource::path);
    if (found == options_.standardLibrary.end()) return std::nullopt;
    return FoundFile{std::string(found->path), std::string(found->path), std::string(found->text)};
  };
  // The standard library's own files never import from the working folder.
  if (embedded(importer.source->path()))
    for (const std::string& path : {beside, name})
      if (std::optional<FoundFile> file = embedded(path)) return file;

  std::vector<std::string> paths{beside};
  for (const std::string& folder : options_.importPaths)
    paths.push_back(pathIn(folder, name));
  for (const std::string& path : paths) {
    if (std::optional<std::string> open = overlay_ ? overlay_(path) : std::nullopt)
      return FoundFile{path, identityOf(path), *open};
    if (!llvm::sys::fs::is_regular_file(path)) continue;
    Result<std::string> text = readSource(path);
    if (text) return FoundFile{path, identityOf(path), *std::move(text)};
    messages.error(span, concat(quote(path), ": ", text.error().message));
    return std::nullopt;
  }
  if (std::optional<FoundFile> file = embedded(name)) return file;

  std::vector<std::string_view> standard;
  for (const EmbeddedSource& source : options_.standardLibrary)
    standard.push_back(source.path);
  messages
      .error(span,
             concat("cannot find ", quote(name), name.starts_with("std/") ? didYouMean(name, standard) : ""))
      .note({}, concat("looked for ", join(paths, ", ", quote), " and in the standard library"));
  return std::nullopt;
}

} // namespace graft::sema
