#include "tools/graft/output.h"

#include <llvm/Support/Error.h>
#include <llvm/Support/raw_ostream.h>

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

} // namespace graft::cli
