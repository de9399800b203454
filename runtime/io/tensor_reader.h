#pragma once

#include "runtime/io/data_folder.h"
#include "runtime/io/wire.h"

#include <forward_list>

namespace graft::io {

/// What the bytes being read are part of, and where else their tensors may lie.
struct Source {
  /// Notes that a reader has passed over `count` bytes. Touching a mapped file makes up to 2 MB around that
  /// place resident, mostly weights, so now and then the pages are handed back.
  void skip(uint64_t count);
  /// One message that means the same as `pieces` merged. It lasts as long as the source.
  Result<std::string_view> merge(Pieces pieces);

  Bytes bytes;
  /// If `bytes` are this file's contents, large tensors become its ranges; otherwise they share `bytes`.
  std::shared_ptr<const File> file;
  DataFolder folder{""};
  std::span<const Bytes> weights;
  /// Of the file that the model came from, as bytes or as text.
  std::optional<FileIdentity> identity;
  /// Whether the reader does what `cse{quick}` would, which spares it making the nodes that go.
  bool mergesRepeats = false;
  uint64_t skipped = 0;
  std::forward_list<std::string> merged;
};

/// Reads a TensorProto. Its name goes to `name` if that is given, and otherwise among the tensor's notes.
Result<Tensor> readTensor(std::string_view message, Source& source, std::string_view* name = nullptr);
Result<SparseTensor> readSparseTensor(std::string_view message, Source& source,
                                      std::string_view* name = nullptr);

} // namespace graft::io
