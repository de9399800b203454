#include "compiler/format/format.h"
#include "compiler/sema/compilation.h"
#include "runtime/support/text.h"
#include "tools/graft/command.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

namespace graft::cli {
namespace {

namespace fs = llvm::sys::fs;

struct FmtFlags {
  std::vector<std::string> paths;
  bool check = false;
};

Result<std::vector<std::string>> filesUnder(const std::string& path) {
  if (!fs::is_directory(path)) return std::vector{path};
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(path, error, /*follow_symlinks=*/false), end;
       entry != end && !error; entry.increment(error))
    if (entry->path().ends_with(".rules") && !fs::is_directory(entry->path())) files.push_back(entry->path());
  if (error) return failure(path, "cannot list the folder: " + error.message());
  std::ranges::sort(files);
  return files;
}

Result<std::string> read(const std::string& path) {
  if (path != "-") return sema::readSource(path);
  const auto input = llvm::MemoryBuffer::getSTDIN();
  if (!input) return failure("<stdin>", "cannot read it: " + input.getError().message());
  return (*input)->getBuffer().str();
}

/// The file is replaced only once its new text is whole. A link to it stays a link, and its permissions are
/// kept.
Status rewrite(const std::string& path, const std::string& text) {
  llvm::SmallString<128> real(path);
  const llvm::ErrorOr<fs::perms> permissions = fs::getPermissions(path);
  if (path != "-" && (!permissions || fs::real_path(path, real) || !fs::can_write(real)))
    return failure(path, "cannot write the file");
  llvm::Error error = llvm::writeToOutput(real, [&](llvm::raw_ostream& out) {
    out << text;
    return llvm::Error::success();
  });
  if (!error && path != "-") error = llvm::errorCodeToError(fs::setPermissions(real, *permissions));
  return error ? failure(path, "cannot write the file: " + toString(std::move(error))) : Status();
}

Diagnostic firstDifference(const SourceFile& source, std::string_view wanted) {
  const std::string_view text = source.text();
  if (text == wanted)
    return {Severity::Error, source.path(),
            "not formatted: it has a byte order mark or CR line ends; run 'graft fmt'"};
  const auto offset = static_cast<uint32_t>(std::ranges::mismatch(text, wanted).in1 - text.begin());
  const syntax::Span place{&source, offset, offset};
  return {Severity::Error, place.place(), "not formatted; run 'graft fmt'", place.excerpt()};
}

ExitStatus formatFile(const std::string& path, bool check) {
  const Result<std::string> original = read(path);
  if (!original) return exitWith(original.status());
  const SourceFile source(path == "-" ? "<stdin>" : path, *original);
  syntax::Messages messages;
  const std::optional<std::string> text = format::formatted(source, messages);
  for (const Diagnostic& diagnostic : messages.diagnostics())
    print(diagnostic);
  if (!text) return Failed;
  if (check) return *text == *original ? Done : exitWith(firstDifference(source, *text));
  return *text == *original && path != "-" ? Done : exitWith(rewrite(path, *text));
}

ExitStatus formatAll(const FmtFlags& flags) {
  ExitStatus worst = Done;
  for (const std::string& path : flags.paths) {
    const Result<std::vector<std::string>> files = filesUnder(path);
    if (!files) return exitWith(files.status());
    for (const std::string& file : *files)
      worst = std::max(worst, formatFile(file, flags.check));
  }
  return worst;
}

} // namespace

void defineFmt(Command& command) {
  command.describe("Lay out .rules files in the one style, in place",
                   "graft fmt my.rules\ngraft fmt --check rules\ngraft fmt - < my.rules");
  auto& flags = command.own<FmtFlags>();
  command.positional("RULES", flags.paths,
                     "Files, folders that hold them, or - for standard input and output");
  command.flag("--check", flags.check, "Change nothing; fail if a file would change");
  command.onRun([&flags] { return formatAll(flags); });
}

} // namespace graft::cli
