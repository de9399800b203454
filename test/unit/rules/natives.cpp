// The native functions of test/lit/engine/natives.test and params.test.
#include "natives.rules.h"
#include "params.rules.h"

#include <stdexcept>

namespace natives_rules {

// NOLINTNEXTLINE(readability-identifier-naming): the rules name it.
bool fits_in_sram(graft::Value& w) { return w.constant()->byteSize() <= 16; }

std::vector<int64_t> inverse(const std::vector<int64_t>& perm) {
  std::vector<int64_t> result(perm.size());
  for (size_t axis = 0; axis < perm.size(); ++axis)
    result.at(perm[axis]) = static_cast<int64_t>(axis);
  return result;
}

std::string describe(graft::ElementType type, graft::Dim n, std::optional<double> slope,
                     const std::string& name) {
  return name + ": " + std::string(nameOf(type)) + "[" + n.str() + "]" + (slope ? " leaky" : "");
}

graft::Value* power(graft::RewriteBuilder& builder, graft::Value& x, int64_t exponent) {
  if (exponent < 1) return nullptr;
  if (exponent > 100) throw std::range_error("too many factors");
  graft::Value* product = &x;
  for (int64_t count = 1; count < exponent; ++count)
    product = builder.value(graft::Op::Mul, {product, &x});
  return product;
}

} // namespace natives_rules

graft::Value* params_rules::gain(graft::RewriteBuilder& builder) {
  if (builder.param<int64_t>("gain")) return nullptr;
  return builder.constant(graft::Tensor::scalar(static_cast<float>(*builder.param<double>("gain"))));
}
