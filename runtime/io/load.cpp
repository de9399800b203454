#include "graft/io.h"
#include "runtime/io/messages.h"
#include "runtime/io/model_reader.h"
#include "runtime/io/text_reader.h"
#include "runtime/io/wire.h"
#include "runtime/support/file.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringRef.h>

namespace graft {

bool io::isTextPath(std::string_view path) { return llvm::StringRef(path).ends_with_insensitive(".onnxtxt"); }

Result<std::unique_ptr<Model>> loadModel(const std::string& path, const LoadOptions& options) {
  GRAFT_ASSIGN(const std::shared_ptr<const File> file, File::open(path));
  GRAFT_ASSIGN(const Bytes contents, io::mapFile(*file));
  LoadOptions named = options;
  named.name = printable(path);

  io::Source source{contents, file, io::DataFolder(io::folderOf(path), path), options.weights,
                    io::identityOf(*file)};
  if (io::isTextPath(path)) {
    GRAFT_ASSIGN(source.bytes, io::encodeText(io::asText(contents), named.name));
    source.file = nullptr;
  }
  return io::readModel(source, named);
}

Result<std::unique_ptr<Model>> decodeModel(const Bytes& bytes, const LoadOptions& options) {
  io::Source source{bytes, nullptr, io::DataFolder(options.dataFolder), options.weights};
  return io::readModel(source, options);
}

Result<std::unique_ptr<Model>> parseModel(std::string_view text, const LoadOptions& options) {
  GRAFT_ASSIGN(const Bytes bytes, io::encodeText(text, options.name));
  return decodeModel(bytes, options);
}

} // namespace graft
