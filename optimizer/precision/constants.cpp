#include "optimizer/precision/constants.h"

#include "graft/builder.h"
#include "runtime/fold/fold.h"
#include "runtime/ir/numbers.h"
#include "runtime/match/magnitudes.h"
#include "runtime/support/text.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <limits>

namespace graft::precision {
namespace {

using Int32 = std::numeric_limits<int32_t>;

Status unreadable(const Tensor& tensor) {
  GRAFT_TRY(tensor.read());
  return failure("", concat("a tensor of ", nameOf(tensor.elementType()), " cannot be converted"));
}

template <class Number>
Result<Tensor> clampedAs(const Tensor& tensor, Number low, Number high) {
  GRAFT_ASSIGN(const Bytes bytes, tensor.read());
  const auto clamp = [&](Number each) { return std::isfinite(each) ? std::clamp(each, low, high) : each; };
  return Tensor(tensor.elementType(), tensor.dims(),
                Bytes::make(bytes.size(), [&](std::span<std::byte> target) {
                  std::ranges::transform(bytes.as<Number>(), reinterpret_cast<Number*>(target.data()), clamp);
                }));
}

void overwrite(Value& constant, const Tensor& tensor) {
  if (Node* node = constant.producer()) {
    node->removeAttribute(std::string(node->attributes().front().name));
    node->setAttribute({"value", tensor});
  } else {
    constant.graph().setInitializer(constant, tensor);
  }
  redeclare(constant, tensor.elementType());
}

/// A constant of the same form, in the same place.
Value& siblingOf(Value& constant, const Tensor& tensor) {
  Node* node = constant.producer();
  Value& sibling = node ? *Builder::before(*node).value(Op::Constant, {}, {{"value", tensor}})
                        : constant.graph().constant(tensor);
  Model& model = constant.graph().model();
  sibling.setName(model.uniqueName(concat(constant.name(), '_', nameOf(tensor.elementType()))));
  if (constant.type()) sibling.setType(*constant.type());
  redeclare(sibling, tensor.elementType());
  model.markDerived(sibling, constant);
  return sibling;
}

} // namespace

double largestOf(ElementType type) {
  return isFloat(type) ? decodeFloat(type, encodeFloat(type, INFINITY) - 1) : Int32::max();
}

double leastNormalOf(ElementType type) { return std::ldexp(1.0, 1 - std::ilogb(largestOf(type))); }

double largestIn(const Tensor& tensor) {
  const std::optional<match::Magnitudes> magnitudes = match::magnitudesOf(tensor);
  if (!magnitudes || std::isfinite(magnitudes->greatest)) return magnitudes ? magnitudes->greatest : 0;
  double largest = 0;
  for (const double number : tensor.toDoubles().value_or(std::vector<double>()))
    if (std::isfinite(number)) largest = std::max(largest, std::abs(number));
  return largest;
}

void measureConstants(Flow& flow) {
  llvm::DenseMap<const Value*, double> measured;
  for (Unit& unit : flow.units) {
    for (Operand& operand : unit.operands) {
      if (!operand.constant()) continue;
      const auto [entry, isNew] = measured.try_emplace(operand.value);
      if (isNew) entry->second = largestIn(*operand.constant());
      operand.largest = entry->second;
    }
  }
}

bool fits(const Tensor& tensor, ElementType type) {
  if (isFloat(type)) return largestIn(tensor) <= largestOf(type);
  return type == ElementType::Int64 ||
         llvm::all_of(tensor.toInts().value_or(std::vector<int64_t>()),
                      [](int64_t number) { return std::in_range<int32_t>(number); });
}

bool fits(const Operand& constant, ElementType type) {
  return isFloat(type) ? constant.largest <= largestOf(type) : fits(*constant.constant(), type);
}

Result<Tensor> clamped(const Tensor& tensor, double limit) {
  return tensor.elementType() == ElementType::Double ? clampedAs<double>(tensor, -limit, limit)
                                                     : clampedAs<float>(tensor, -limit, limit);
}

Result<Tensor> clampedToInt32(const Tensor& tensor) {
  return clampedAs<int64_t>(tensor, Int32::min(), Int32::max());
}

Result<Tensor> converted(const Tensor& tensor, ElementType type) {
  if (Tensor result = fold::evaluate(Op::Cast, {tensor}, {{"to", static_cast<int64_t>(type)}})) return result;
  return unreadable(tensor);
}

void replaceConstant(std::span<Operand* const> operands, const Tensor& tensor) {
  Value& constant = *operands.front()->value;
  if (operands.front()->index == Operand::fill)
    return operands.front()->set(constant.graph().constant(tensor));
  if (operands.size() == constant.useCount()) return overwrite(constant, tensor);
  Value& sibling = siblingOf(constant, tensor);
  for (Operand* operand : operands)
    operand->set(sibling);
}

void redeclare(Value& value, ElementType type) {
  if (!value.type()) return;
  Type declared = *value.type();
  declared.elementType = type;
  value.setType(std::move(declared));
}

std::string describeConstant(const Operand& constant) {
  return constant.index == Operand::fill ? concat("the value of ", constant.user->place())
                                         : concat("constant ", quote(constant.value->name()));
}

} // namespace graft::precision
