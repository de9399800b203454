#include "graft/io.h"
#include "runtime/io/fields.h"
#include "runtime/io/file_contents.h"
#include "runtime/io/formats.h"
#include "runtime/io/model_reader.h"
#include "runtime/io/origin.h"
#include "runtime/io/text_reader.h"
#include "runtime/support/file.h"
#include "runtime/support/text.h"

namespace graft {

Result<std::unique_ptr<Model>> loadModel(const std::string& path, const LoadOptions& options) {
  return io::loadModel(path, options, /*mergesRepeats=*/false);
}

Result<std::unique_ptr<Model>> io::loadModel(const std::string& path, const LoadOptions& options,
                                             bool mergesRepeats) {
  GRAFT_ASSIGN(const std::shared_ptr<const File> file, File::open(path));
  const bool isCopied = file->size() <= options.memoryLimit;
  GRAFT_ASSIGN(const Bytes contents, isCopied ? io::readFile(*file, 0, file->size()) : io::mapFile(*file));
  LoadOptions named = options;
  named.name = printable(path);

  io::Source source{contents,
                    isCopied ? nullptr : file,
                    io::DataFolder::of(path, options.memoryLimit - (isCopied ? file->size() : 0)),
                    options.weights,
                    file->identity(),
                    mergesRepeats};
  // Earlier releases saved binary models as ".onnxtext". They start with a byte that no text does.
  const bool startsAsBinary = io::asText(contents).starts_with(io::fields::model::irVersion);
  if (io::isTextPath(path) && !(startsAsBinary && path.ends_with(".onnxtext"))) {
    GRAFT_ASSIGN(source.bytes, io::encodeText(io::asText(contents), named.name));
    source.file = nullptr;
  }
  Result<std::unique_ptr<Model>> model = io::readModel(source, named);
  if (!isCopied) GRAFT_TRY(file->checkUnchanged());
  if (!model && !startsAsBinary) GRAFT_TRY(io::checkFormatOf(path));
  if (model) (*model)->extension<io::Origin>()->modelBytes = file->size();
  return model;
}

Result<std::unique_ptr<Model>> decodeModel(const Bytes& bytes, const LoadOptions& options) {
  io::Source source{bytes, nullptr, io::DataFolder(options.dataFolder, options.memoryLimit), options.weights};
  return io::readModel(source, options);
}

Result<std::unique_ptr<Model>> parseModel(std::string_view text, const LoadOptions& options) {
  GRAFT_ASSIGN(const Bytes bytes, io::encodeText(text, options.name));
  GRAFT_ASSIGN(std::unique_ptr<Model> model, decodeModel(bytes, options));
  model->extension<io::Origin>()->modelBytes = text.size();
  return model;
}

} // namespace graft
