// Saving to files. Everything is written out of sight first; then the data takes a name that no model uses,
// the model takes its own, and only then does the replaced model's data go. So at every moment the path holds
// a whole model, with its own data.
#include "graft/io.h"
#include "runtime/io/formats.h"
#include "runtime/io/limits.h"
#include "runtime/io/lookahead.h"
#include "runtime/io/model_writer.h"
#include "runtime/io/replaced_data.h"
#include "runtime/io/staged_file.h"
#include "runtime/support/interrupt.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <filesystem>
#include <unistd.h>

namespace graft {
namespace {

namespace fs = std::filesystem;
using io::Lookahead;
using io::StagedFile;
using Placed = Lookahead::Placed;

/// Where each tensor lies in the data file.
struct DataLayout {
  /// Large tensors start on a page, so that a runtime can map them.
  uint64_t add(const Tensor& tensor) {
    const uint64_t alignment = tensor.byteSize() >= 16 * pageSize ? pageSize : 64;
    const uint64_t offset = (size + alignment - 1) / alignment * alignment;
    tensors.push_back({offset, tensor});
    size = offset + tensor.byteSize();
    return offset;
  }

  static constexpr uint64_t pageSize = 4096;
  std::vector<Placed> tensors;
  uint64_t size = 0;
};

/// ONNX refuses any location with two dots in a row, and protobuf any that is not UTF-8.
std::string freshDataPath(const std::string& path) {
  const std::string name = fs::path(path).filename();
  const bool isUsable = printable(name) == name && name.size() < 240 && !name.starts_with('#') &&
                        concat(name, '.').find("..") == std::string::npos;
  const std::string stem = fs::path(path).replace_filename(isUsable ? name : "model.onnx");
  struct stat status{};
  std::string candidate = stem + ".data";
  for (unsigned number = 1; lstat(candidate.c_str(), &status) == 0; ++number)
    candidate = concat(stem, '.', number, ".data");
  return candidate;
}

class Saver {
public:
  Saver(const Model& model, const std::string& path, const SaveOptions& options)
      : model_(model), path_(path), options_(options), origin_(model.extension<io::Origin>()) {}

  Result<SavedModel> save() {
    GRAFT_TRY(io::checkFormatOf(path_));
    GRAFT_TRY(protectInput());
    const auto progress = [this](uint64_t count) { return advance(count); };
    GRAFT_TRY(io::isTextPath(path_) ? layOutText() : layOutBinary());
    GRAFT_ASSIGN(modelFile_, StagedFile::create(path_, progress));
    if (!data_.tensors.empty()) {
      if (modelFile_->isDirect())
        return failure(printable(path_), "external data needs a model that is a regular file");
      GRAFT_ASSIGN(dataFile_, StagedFile::create(dataPath_, progress));
      dataFile_->takePermissionsOf(*modelFile_);
    }
    for (const CompanionFile& companion : options_.companions) {
      GRAFT_ASSIGN(companionFiles_.emplace_back(), StagedFile::create(companion.path, progress));
      total_ += companion.contents.size();
    }
    total_ += message_.size() + data_.size;

    const std::vector<std::string> oldData =
        modelFile_->isDirect() ? std::vector<std::string>() : io::dataOnlyNeededBy(path_, origin_);
    // Waiting for the disk is worth its time only where the old contents may be the only copy.
    const bool durable =
        !oldData.empty() || (origin_ && origin_->modelFile && origin_->modelFile == identityOf(path_));
    GRAFT_TRY(writeFiles(durable));
    GRAFT_TRY(advance(0));
    GRAFT_TRY(commit());
    if (durable) io::syncFolderOf(path_);
    for (const std::string& file : oldData)
      unlink(file.c_str());
    return SavedModel{message_.size() + data_.size, dataFile_ ? dataPath_ : ""};
  }

private:
  Status protectInput() const {
    const std::optional<FileIdentity> target = identityOf(path_);
    if (!origin_ || !target || std::ranges::find(origin_->dataFiles, *target) == origin_->dataFiles.end())
      return {};
    return failure(printable(path_),
                   "this is the input's data file; to replace the input and its data, name the model");
  }

  Status layOutText() {
    if (options_.externalData)
      return failure(printable(path_), "a text model cannot be saved with external data");
    Result<std::string> text = printModel(model_);
    if (!text) return text.status().within(printable(path_));
    message_.fields(*text);
    return {};
  }

  Status layOutBinary() {
    io::WrittenModel written;
    if (!options_.externalData) {
      GRAFT_ASSIGN(written, io::writeModel(model_));
    }
    if (options_.externalData || written.message.size() > io::maxMessageBytes) {
      dataPath_ = freshDataPath(path_);
      const std::string location = fs::path(dataPath_).filename();
      GRAFT_ASSIGN(written, io::writeModel(model_, [&](const Tensor& tensor) {
                     return io::ExternalPlace{location, data_.add(tensor)};
                   }));
      if (written.message.size() > io::maxMessageBytes)
        return failure(printable(path_),
                       "the model is over 2 GB even without its weights, which protobuf cannot read");
      if (!options_.externalData)
        tell(Severity::Note,
             concat("the model is over 2 GB, so its weights go to external data in ", quote(dataPath_)));
    }
    if (written.droppedCount != 0)
      tell(Severity::Warning, concat("left out ", counted(written.droppedCount, "annotation"),
                                     " of quantization or sharding, for tensors that are gone"));
    message_ = std::move(written.message);
    return {};
  }

  Status writeFiles(bool durable) {
    if (dataFile_) {
      dataFile_->reserve(data_.size);
      for (Lookahead tensors(data_.tensors); !tensors.isDone();) {
        GRAFT_ASSIGN(const Placed next, tensors.next());
        GRAFT_TRY(dataFile_->append(std::string(next.offset - dataFile_->size(), '\0')));
        GRAFT_TRY(dataFile_->append(next.tensor));
      }
      GRAFT_TRY(dataFile_->finish(durable));
    }
    for (size_t i = 0; i < companionFiles_.size(); ++i) {
      GRAFT_TRY(companionFiles_[i]->append(options_.companions[i].contents));
      GRAFT_TRY(companionFiles_[i]->finish(durable));
    }
    modelFile_->reserve(message_.size());
    const std::string_view bytes = message_.bytes();
    size_t done = 0;
    for (Lookahead tensors(message_.gaps()); !tensors.isDone();) {
      GRAFT_ASSIGN(const Placed next, tensors.next());
      GRAFT_TRY(modelFile_->append(bytes.substr(done, next.offset - done)));
      GRAFT_TRY(modelFile_->append(next.tensor));
      done = next.offset;
    }
    GRAFT_TRY(modelFile_->append(bytes.substr(done)));
    return modelFile_->finish(durable);
  }

  Status commit() {
    std::vector<StagedFile*> files;
    if (dataFile_) files.push_back(dataFile_.get());
    for (const auto& file : companionFiles_)
      files.push_back(file.get());
    files.push_back(modelFile_.get());

    for (size_t i = 0; i < files.size(); ++i) {
      Status status = files[i]->commit(files[i] != dataFile_.get());
      if (status) continue;
      while (i > 0)
        files[--i]->revert();
      return status;
    }
    return {};
  }

  Status advance(uint64_t count) {
    InterruptScope::poll();
    done_ += count;
    if (!options_.progress || options_.progress(done_, total_)) return {};
    return failure(printable(path_), "the save was cancelled, and nothing was changed");
  }

  void tell(Severity severity, std::string message) const {
    if (options_.warn) options_.warn({severity, printable(path_), std::move(message)});
  }

  const Model& model_;
  const std::string& path_;
  const SaveOptions& options_;
  const io::Origin* origin_;
  io::FieldWriter message_;
  DataLayout data_;
  std::string dataPath_;
  std::unique_ptr<StagedFile> modelFile_, dataFile_;
  std::vector<std::unique_ptr<StagedFile>> companionFiles_;
  uint64_t done_ = 0, total_ = 0;
};

} // namespace

Result<SavedModel> saveModel(const Model& model, const std::string& path, const SaveOptions& options) {
  return Saver(model, path, options).save();
}

} // namespace graft
