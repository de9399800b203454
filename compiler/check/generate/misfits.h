// Operands that ONNX forbids and ONNX Runtime takes. Running a model does not show them, so its shapes must.
#pragma once

#include <string>

namespace graft {
class Model;
} // namespace graft

namespace graft::check {

/// What is wrong with the first node that is known to have such an operand, or "".
std::string firstMisfit(Model& model);

} // namespace graft::check
