#include "optimizer/driver/field.h"

#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>

namespace graft::driver {
namespace {

template <class Number>
Field::Reader numberInto(std::optional<Number>& variable) {
  return [&variable](const std::string& text) {
    if constexpr (std::is_integral_v<Number>)
      return llvm::to_integer(text, variable.emplace(), 10);
    else
      return llvm::to_float(text, variable.emplace());
  };
}

} // namespace

Field::Field(std::string& variable)
    : Field([&](const std::string& text) { return variable = text, true; }, "") {}
Field::Field(std::optional<int64_t>& variable) : Field(numberInto(variable), "a whole number") {}
Field::Field(std::optional<uint64_t>& variable)
    : Field(numberInto(variable), "a whole number that is not negative") {}
Field::Field(std::optional<double>& variable) : Field(numberInto(variable), "a number") {}
Field::Field(std::vector<std::string>& variable, Kind kind)
    : Field([&](const std::string& text) { return variable.push_back(text), true; }, "", kind) {}

Status Field::set(std::string_view name, const std::string& text) const {
  return read(text) ? Status() : failure("", concat(name, " needs ", expected, ", not ", quote(text)));
}

} // namespace graft::driver
