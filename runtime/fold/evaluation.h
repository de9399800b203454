// What a kernel works on.
//
// A kernel first works out the type and dims of its result, from dims, attributes and small inputs. Then it
// hands Evaluation::produce() a function that computes the elements. For a large result that function is not
// run: the whole kernel is run again when somebody reads the tensor.
#pragma once

#include "runtime/fold/lanes.h"
#include "runtime/fold/view.h"
#include "runtime/ir/parameter_reader.h"

namespace graft::fold {

/// An operator and what it is applied to. An empty tensor is an omitted input.
struct Application {
  const OpSchema* schema;
  std::span<const Tensor> inputs;
  std::span<const Attribute> attributes;
  size_t outputCount = 1;

  /// Whether counts, element types and attributes are as the schema demands.
  bool fitsSchema() const;
};

inline constexpr uint64_t noByteLimit = UINT64_MAX;

class Evaluation final : public ParameterReader {
public:
  enum class Mode : uint8_t { MayDefer, ComputeNow };
  using Fill = FunctionRef<void(std::byte* lanes)>;
  /// Returns false if the result is undefined for these elements.
  using CheckedFill = FunctionRef<bool(std::byte* lanes)>;

  /// The application must fit its schema.
  Evaluation(const Application& application, uint64_t byteLimit, Mode mode = Mode::MayDefer)
      : ParameterReader(application.schema), application_(application), bytesLeft_(byteLimit), mode_(mode) {}

  /// Runs the operator's kernel, which must exist.
  std::optional<std::vector<Tensor>> run();
  /// A failure if run() gave nothing because an input could not be read.
  const Status& readStatus() const { return readStatus_; }

  size_t outputCount() const { return application_.outputCount; }
  std::span<const Tensor> inputs() const { return application_.inputs; }
  /// No tensor if it is omitted or past the end.
  const Tensor& input(size_t position) const {
    return position < inputs().size() ? inputs()[position] : omitted_;
  }
  /// Of the first input.
  ElementType type() const { return inputs()[0].elementType(); }
  StaticDims dims() const { return inputs()[0].dims(); }

  bool has(size_t position) const override { return static_cast<bool>(input(position)); }
  const Attribute* attribute(std::string_view name) const override;
  /// The element type that an attribute names, if the first output may have it; otherwise Undefined.
  ElementType typeAttribute(std::string_view name, ElementType fallback = ElementType::Undefined) const;
  /// The `axis` attribute, normalized for the first input.
  std::optional<int64_t> axis() const;

  /// A list that is an attribute in some opsets and an input in others. Nothing if it is absent. An input
  /// that is not of rank 1 spoils the call.
  std::optional<Ints> list(std::string_view name);
  /// The elements of an integer input.
  Ints elements(size_t position);
  /// The only element of an input. One with more or fewer spoils the call.
  template <class Number>
  Number scalar(size_t position) {
    Number number = 0;
    if (input(position).elementCount() == 1)
      loadNumbers(input(position).elementType(), lanes(position), 1, &number);
    else
      spoiled_ = true;
    return number;
  }
  /// Reads an input, once. If that fails the call is spoiled, and the kernel goes on with zeros.
  const std::byte* lanes(size_t position);

  /// Whether a result of this size would be within the limit.
  bool canAfford(ElementType type, StaticDims dims) const;

  // Each of these adds the next output, and returns false if it cannot.
  bool give(Tensor tensor);
  bool giveReshaped(StaticDims dims);
  /// The first input's elements in the order of `view`. A contiguous part shares the input's memory or file.
  bool giveView(StaticDims dims, const View& view);
  bool produce(ElementType type, StaticDims dims, Fill fill);
  /// `fill` always runs now, if only to find out that it succeeds.
  bool produceChecked(ElementType type, StaticDims dims, CheckedFill fill);
  bool produce(ElementType type, StaticDims dims, bool canFail, CheckedFill fill);

private:
  bool shouldDefer(ElementType type, uint64_t byteSize) const;
  Tensor stringsFrom(StaticDims dims, const Bytes& lanes) const;

  Application application_;
  uint64_t bytesLeft_;
  Mode mode_;
  bool spoiled_ = false;
  Tensor omitted_;
  Status readStatus_;
  llvm::SmallVector<Bytes, 5> lanes_;
  std::vector<Tensor> outputs_;
};

} // namespace graft::fold
