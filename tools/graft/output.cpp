#include "tools/graft/output.h"

#include "graft/io.h"
#include "runtime/io/limits.h"
#include "runtime/io/model_writer.h"

#include <llvm/Support/Error.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdio>

namespace graft::cli {

Status writeText(const std::string& path, std::string_view text) {
  llvm::Error error = llvm::writeToOutput(path, [&](llvm::raw_ostream& out) {
    out << text;
    out.flush();
    return llvm::Error::success();
  });
  return error ? failure(path, "cannot write the file: " + errorToErrorCode(std::move(error)).message())
               : Status();
}

Result<uint64_t> writeToStandardOutput(const Model& model, bool isBinary) {
  // The stream keeps its errors for the end of the command.
  const auto write = [](std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stdout); };
  if (!isBinary) {
    GRAFT_ASSIGN(const std::string text, printModel(model));
    write(text);
    return text.size();
  }
  GRAFT_ASSIGN(const io::WrittenModel written, io::writeModel(model));
  if (written.message.size() > io::maxMessageBytes)
    return failure("standard output", "the model is over 2 GB, so it needs -o FILE and external data");
  const std::string_view bytes = written.message.bytes();
  size_t done = 0;
  for (const auto& [offset, tensor] : written.message.gaps()) {
    GRAFT_ASSIGN(const Bytes data, tensor.read());
    write(bytes.substr(done, offset - done));
    write(io::asText(data));
    done = offset;
  }
  write(bytes.substr(done));
  return written.message.size();
}

} // namespace graft::cli
