// Quantization parameters in AIMET's JSON format (0.6.1 to 2.1.0), and the trace of where tensors
// came from. Both stay with a model and follow its changes.
#pragma once

#include "graft/model.h"

#include <functional>

namespace graft {

/// How a flat list, as files before 2.0.0 have, orders the blocks of a matrix [inputs, channels].
enum class BlockOrder : uint8_t {
  /// All blocks of the first channel, then those of the second.
  Channel,
  /// As the tensor's own elements lie: the first block of every channel, then the second.
  Tensor,
};

struct EncodingOptions {
  /// Holds for reading and for writing. Without it, the order is that of the file's `producer`.
  std::optional<BlockOrder> blockOrder;
  /// Hears when the order matters and the producer does not decide it.
  std::function<void(const Diagnostic&)> warn;
};

/// Gives the model's tensors their encodings, in place of any that they had. From then on, rewrites that
/// would change the quantized results do not fire. On failure the model is untouched.
Status loadEncodings(Model& model, const std::string& path, const EncodingOptions& options = {});
/// The same for the text of a file; `fileName` is for messages.
Status attachEncodings(Model& model, std::string_view json, std::string_view fileName,
                       const EncodingOptions& options = {});

bool hasEncodings(const Model& model);
bool isEncoded(const Value& value);

/// The encodings of the tensors that the model has now, in the version that was read. Fails, and names the
/// tensor, if that version cannot express one. Ask before saving the model, so that both are written or
/// neither.
Result<std::string> serializeEncodings(const Model& model);

/// Where the encodings of a model file belong: "out/m.onnx" gives "out/m.encodings".
std::string encodingsPathFor(std::string_view modelPath);

/// Puts standard operators after each encoded tensor that round it as its encoding says, and detaches the
/// encodings. Meant for a clone: two such clones show whether a step changed the quantized results. Does
/// nothing to a model without encodings.
Status insertFakeQuantization(Model& model);

/// Takes the model's tensors as the originals, and from now on records where new ones come from.
void startTrace(Model& model);

/// The names, as they were at startTrace(), of the originals that `value` is, stands for or was made from.
std::vector<std::string> originsOf(const Value& value);

/// As JSON, the origins of every tensor that is new, renamed or merged since startTrace().
std::string serializeTrace(const Model& model);

} // namespace graft
