#include "compiler/emit/compile.h"

#include "compiler/library/standard_library.h"
#include "runtime/support/text.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

namespace graft::emit {
namespace {

Status writeIfChanged(const std::string& path, const std::string& text) {
  if (const auto old = llvm::MemoryBuffer::getFile(path); old && (*old)->getBuffer() == text) return {};
  // A build that is stopped must not find half a file.
  const std::string draft = path + ".tmp";
  std::error_code error;
  llvm::raw_fd_ostream stream(draft, error);
  if (!error) {
    stream << text;
    stream.close();
    error = stream.error();
    stream.clear_error();
  }
  if (!error) error = llvm::sys::fs::rename(draft, path);
  if (!error) return {};
  std::ignore = llvm::sys::fs::remove(draft);
  return failure(path, "cannot write: " + error.message());
}

std::string inMakefile(std::string_view path) {
  llvm::SmallString<128> absolute(path);
  if (llvm::sys::fs::make_absolute(absolute)) absolute = path;
  std::string escaped;
  for (const char character : absolute) {
    if (character == ' ' || character == '#') escaped += '\\';
    if (character == '$') escaped += '$';
    escaped += character;
  }
  return escaped;
}

std::string dependenciesOf(const plan::Plan& plan, const std::string& target) {
  std::string rule = inMakefile(target) + ":";
  for (const auto& program : plan.programs)
    for (const SourceFile* source : program->sources)
      // The others are embedded, and change only with graftc itself.
      if (llvm::sys::fs::exists(source->path())) rule += " \\\n  " + inMakefile(source->path());
  return rule + "\n";
}

Status writeOutputs(const plan::Plan& plan, const CompileRequest& request) {
  EmitOptions options = request.options;
  if (options.name.empty()) options.name = llvm::sys::path::stem(request.files.front());
  GRAFT_ASSIGN(const std::vector<GeneratedFile> files, emit(plan, options));
  if (const std::error_code error = llvm::sys::fs::create_directories(request.outputDirectory))
    return failure(request.outputDirectory, "cannot make the folder: " + error.message());
  const auto pathOf = [&](const GeneratedFile& file) {
    return concat(request.outputDirectory, "/", file.name);
  };
  for (const GeneratedFile& file : files)
    GRAFT_TRY(writeIfChanged(pathOf(file), file.text));
  if (request.depfile.empty()) return {};
  return writeIfChanged(request.depfile, dependenciesOf(plan, pathOf(files.front())));
}

} // namespace

std::optional<plan::Plan> loadPlan(const CompileRequest& request,
                                   FunctionRef<void(const Diagnostic&)> report) {
  std::vector<std::shared_ptr<const sema::Program>> programs;
  for (const std::string& file : request.files) {
    const sema::Loaded loaded = sema::loadFile(file, {request.importPaths, library::standardSources()});
    for (const Diagnostic& diagnostic : loaded.diagnostics)
      report(diagnostic);
    if (loaded.program) programs.push_back(loaded.program);
  }
  if (programs.size() != request.files.size()) return std::nullopt;
  plan::Plan plan = plan::makePlan(std::move(programs));
  for (const Diagnostic& error : plan.errors)
    report(error);
  return plan.errors.empty() ? std::optional(std::move(plan)) : std::nullopt;
}

bool compile(const CompileRequest& request, FunctionRef<void(const Diagnostic&)> report) {
  const std::optional<plan::Plan> plan = loadPlan(request, report);
  if (!plan) return false;
  const Status written = writeOutputs(*plan, request);
  if (!written) report(written.error());
  return static_cast<bool>(written);
}

} // namespace graft::emit
