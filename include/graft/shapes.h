// What is proven about each value: its type, its shape, and the contents of small tensors.
//
// A fact holds in every run that gets as far as computing the value. Facts flow forward only: what a node
// demands of its operands shows in its results, never in the operands. So a node cannot justify its own
// removal, and nothing leaks from a subgraph, from a call, or from a draft that is dropped.
#pragma once

#include "graft/dim.h"
#include "graft/model.h"

#include <functional>

namespace graft {

namespace shape {
class Inference;
class Tracker;
} // namespace shape

/// A tensor of a higher rank counts as one of unknown rank.
inline constexpr size_t maxInferredRank = 64;
/// The contents of larger tensors are not followed.
inline constexpr size_t maxInferredElements = 128;

/// What is known of one value. It never changes, and lives as long as the Shapes that made it.
struct Facts {
  /// Unspecified if not even this is known.
  Type::Kind kind = Type::Kind::Unspecified;
  bool hasRank = false;
  /// Of a tensor's elements or a map's keys. Undefined if it is not known.
  ElementType elementType = ElementType::Undefined;
  /// Empty without a rank. None is Dim::unknown(), except in what a container holds.
  Dims dims;
  /// For the engine; see contents().
  Dims elements;
  /// What an optional holds, a map's values, or what all of a sequence's items have in common. May be null.
  const Facts* contained = nullptr;
  /// A sequence's items, if their number is known and small.
  std::optional<std::span<const Facts* const>> items;
  /// For the engine: the symbols that cannot be 0 in a run that gets here.
  uint64_t positiveSymbols = 0;

  bool isTensor() const { return kind == Type::Kind::Tensor; }
  std::optional<size_t> rank() const { return hasRank ? std::optional(dims.size()) : std::nullopt; }
  std::optional<Dims> shape() const { return hasRank ? std::optional(dims) : std::nullopt; }
  /// The shape, if every dim is a number.
  std::optional<std::vector<int64_t>> staticShape() const;
  /// Dim::unknown() without a rank.
  Dim elementCount() const;
  /// The elements of a small integer or bool tensor, flat. Some may be Dim::unknown().
  std::optional<Dims> contents() const;

  /// As a file would declare it.
  Type toType() const;
  /// "float[batch,3]", "int64[2] = [batch,3]".
  std::string str() const;
};

/// Why no value can have both `a` and `b` ("rank 2 is not rank 3"), or "" if one may.
std::string contradiction(const Facts& a, const Facts& b);

struct Verdict {
  enum class Kind : uint8_t {
    /// Each result has a type and, if it is a tensor, a rank.
    Inferred,
    /// Nothing is wrong, but less than that is known.
    Incomplete,
    /// The node fails in every run.
    Contradiction,
  };
  Kind kind = Kind::Inferred;
  /// Of a contradiction: "dims 3 and 4 do not broadcast".
  std::string reason;

  bool isContradiction() const { return kind == Kind::Contradiction; }
};

/// What a host's shape function is given. Outputs that it does not set stay unknown.
class ShapeQuery {
public:
  explicit ShapeQuery(shape::Inference& call) : call_(call) {}

  const Node& node() const;
  /// Nothing is known of an omitted input.
  const Facts& input(size_t position) const;
  /// The node's attribute, with a reference to a function's parameter resolved. Null if there is none.
  const Attribute* attribute(std::string_view name) const;

  /// Each Dim::unknown() becomes a symbol of its own.
  void setOutput(size_t position, ElementType type, std::optional<Dims> shape);
  /// The node fails unless both are equal. Returns the simpler one.
  Dim requireEqual(Dim a, Dim b);
  /// The node fails in every run.
  void contradict(std::string reason);

private:
  shape::Inference& call_;
};

using ShapeFunction = std::function<void(ShapeQuery&)>;

/// Shape functions for operators outside the default domain.
class ShapeRegistry {
public:
  /// Takes the place of an earlier function for the same operator.
  void add(std::string domain, std::string type, ShapeFunction function);
  const ShapeFunction* find(std::string_view domain, std::string_view type) const;

private:
  struct Entry {
    std::string domain, type;
    ShapeFunction function;
  };
  std::vector<Entry> entries_;
};

/// A model's facts. They are inferred when first asked for, and follow every change to the model.
class Shapes final : public Extension {
public:
  /// Attaches itself on first use. Keep the reference rather than ask again for each value.
  static Shapes& of(Model& model);

  explicit Shapes(Model& model);
  ~Shapes() override;

  /// Of any value of the model, drafts too.
  const Facts& facts(const Value& value);
  ElementType elementType(const Value& value) { return facts(value).elementType; }
  std::optional<size_t> rank(const Value& value) { return facts(value).rank(); }
  std::optional<Dims> shape(const Value& value) { return facts(value).shape(); }
  std::optional<Dims> contents(const Value& value) { return facts(value).contents(); }

  /// Infers a node anew; usually a draft. This touches only its own outputs, so there is nothing to take back
  /// if it is dropped.
  Verdict infer(const Node& node);
  /// Adds to the facts of `value` those of `equal`, which holds the same result.
  void copyFacts(const Value& value, const Value& equal);
  /// The live values whose facts have changed since the last call. The first call starts the record.
  std::vector<Value*> takeRefined();

  /// Forgets what was inferred without them. A clone of the model keeps them.
  void setRegistry(ShapeRegistry registry);
  const ShapeRegistry& registry() const;
  /// For the engine.
  shape::Tracker& tracker() { return *tracker_; }

  void nodeInserted(Node& node) override;
  void nodeChanged(Node& node) override;
  void useChanged(Use& use, Value* previous) override;
  void valueReplaced(Value& old, Value& replacement) override;
  void sourceChanged(Value& value) override;
  std::unique_ptr<Extension> cloneFor(Model& clone,
                                      FunctionRef<Value*(const Value&)> counterpart) const override;

private:
  std::unique_ptr<shape::Tracker> tracker_;
};

} // namespace graft
