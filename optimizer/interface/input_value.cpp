#include "optimizer/interface/input_value.h"

#include "runtime/io/limits.h"
#include "runtime/ir/numbers.h"
#include "runtime/support/text.h"
#include "runtime/verify/npz.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>

#include <cmath>

namespace graft::interface {
namespace {

using llvm::StringRef;

bool isReal(ElementType type) { return isFloat(type) || isInteger(type) || type == ElementType::Bool; }

Status misfit(std::string_view number, ElementType type) {
  const unsigned width = bitWidth(type);
  const std::string range = type == ElementType::Bool ? "true, false, 1 or 0"
                            : isSignedInteger(type)   ? concat("whole numbers from ", llvm::minIntN(width),
                                                               " to ", llvm::maxIntN(width))
                            : isInteger(type) ? concat("whole numbers from 0 to ", llvm::maxUIntN(width))
                                              : "numbers that it rounds neither to 0 nor to infinity";
  return failure("", concat(number, " does not fit ", nameOf(type), ", which takes ", range));
}

Tensor tensorOfBits(ElementType type, Tensor::Dims dims, std::span<const uint64_t> elements) {
  return {type, dims, Bytes::make(*Tensor::byteSizeOf(type, dims), [&](std::span<std::byte> data) {
            std::ranges::fill(data, std::byte{});
            for (size_t i = 0; i < elements.size(); ++i)
              storeBits(type, data.data(), i, elements[i]);
          })};
}

/// The bits of the element that one word stands for.
Result<uint64_t> readElement(StringRef word, ElementType type) {
  std::optional<uint64_t> bits;
  const StringRef digits = word.starts_with('+') ? word.drop_front() : word;
  if (uint64_t natural = 0; type == ElementType::UInt64 && llvm::to_integer(digits, natural, 10))
    return natural;
  if (word.equals_insensitive("true") || word.equals_insensitive("false"))
    bits = encodeLiteral(type, int64_t{word.equals_insensitive("true")});
  else if (int64_t whole = 0; !isFloat(type) && llvm::to_integer(digits, whole, 10))
    bits = encodeLiteral(type, whole);
  else if (double real = 0; !llvm::to_float(word, real))
    return failure("", concat(quote(word), " is not a number"))
        .withNote("",
                  "give a number, a list such as 1,2,3 or [[1,2],[3,4]], or a file whose name ends in .npy");
  // A double may have rounded a larger whole number, and 1e999 is no infinity.
  else if (isFloat(type) ? !std::isinf(real) || word.contains_insensitive("inf") : std::abs(real) < 0x1p53)
    bits = encodeLiteral(type, real);
  if (!bits) return misfit(printable(word), type);
  return *bits;
}

class ListReader {
public:
  ListReader(StringRef text, ElementType type) : rest_(text), type_(type) {}

  Result<Tensor> read() {
    const bool endsInComma = rest_.ends_with(',');
    GRAFT_ASSIGN(Shape shape, readItems(0));
    if (!rest_.empty()) return failure("", concat(quote(rest_.take_front()), " closes nothing"));
    // Only several items make a list without brackets.
    if (shape[0] == 1 && !endsInComma) shape.erase(shape.begin());
    return tensorOfBits(type_, shape, elements_);
  }

private:
  using Shape = std::vector<int64_t>;

  /// Up to a closing bracket or the end.
  Result<Shape> readItems(size_t depth) {
    if (depth > io::maxRank) return failure("", concat("lists nest at most ", io::maxRank, " deep"));
    Shape shape;
    int64_t count = 0;
    for (; !(rest_ = rest_.ltrim()).empty() && rest_[0] != ']' && rest_[0] != ')'; ++count) {
      GRAFT_ASSIGN(const Shape item, readItem(depth));
      if (count > 0 && item != shape)
        return failure("", concat("the items of a list need one shape, not [", join(shape, ","), "] and [",
                                  join(item, ","), ']'));
      shape = item;
      rest_ = rest_.ltrim();
      rest_.consume_front(",");
    }
    shape.insert(shape.begin(), count);
    return shape;
  }

  Result<Shape> readItem(size_t depth) {
    for (const StringRef brackets : {"[]", "()"}) {
      if (!rest_.consume_front(brackets.take_front())) continue;
      GRAFT_ASSIGN(Shape shape, readItems(depth + 1));
      if (!rest_.consume_front(brackets.take_back()))
        return failure("", concat("a ", quote(brackets.take_back()), " is missing"));
      return shape;
    }
    const StringRef word =
        rest_.take_until([](char c) { return llvm::isSpace(c) || StringRef(",[]()").contains(c); });
    if (word.empty()) return failure("", "a number is missing before a comma");
    if (word.contains('='))
      return failure("", concat(quote(word), " is not a number; give each input a --set of its own"));
    // In 16,000 the comma parts thousands.
    if (word.size() == 3 && word[0] == '0' && llvm::all_of(word, llvm::isDigit) && !elements_.empty())
      return failure("", concat(quote(word), " looks like part of a number; write 16000, and not 16,000"));
    rest_ = rest_.drop_front(word.size());
    GRAFT_ASSIGN(elements_.emplace_back(), readElement(word, type_));
    return Shape();
  }

  StringRef rest_;
  ElementType type_;
  std::vector<uint64_t> elements_;
};

template <class Number>
Result<Tensor> tensorOf(const std::vector<Number>& numbers, Tensor::Dims dims, ElementType type) {
  if (Tensor tensor = tensorOfLiterals(type, dims, std::span(numbers))) return tensor;
  const auto first = llvm::find_if(numbers, [&](Number number) { return !encodeLiteral(type, number); });
  return misfit(dims.empty() ? concat(*first) : concat(*first, ", element ", first - numbers.begin(), ','),
                type);
}

} // namespace

Result<Tensor> converted(const Tensor& array, ElementType type) {
  if (array.elementType() == type) return array;
  if (isReal(type) && isReal(array.elementType())) {
    if (const auto wholes = array.toInts()) return tensorOf(*wholes, array.dims(), type);
    if (const auto reals = array.toDoubles()) return tensorOf(*reals, array.dims(), type);
  }
  return failure("", concat("it needs an array of ", nameOf(type), ", not of ", nameOf(array.elementType())));
}

Result<Tensor> readValue(std::string_view text, ElementType type) {
  const StringRef trimmed = StringRef(text).trim();
  if (trimmed.ends_with_insensitive(".npy")) {
    GRAFT_ASSIGN(const Tensor array, verification::loadNpy(trimmed.str()));
    Result<Tensor> tensor = converted(array, type);
    return tensor ? tensor : tensor.status().within(printable(trimmed));
  }
  if (type == ElementType::String) return Tensor({}, {std::string(text)});
  if (!isReal(type)) return failure("", concat("a value of ", nameOf(type), " needs an .npy file"));
  if (trimmed.empty()) return failure("", "a number, a list or an .npy file is missing after the '='");
  return ListReader(trimmed, type).read();
}

} // namespace graft::interface
