// A node, as the meaning of its operator sees it.
#pragma once

#include "graft/schema.h"
#include "runtime/symbolic/array.h"

namespace graft::symbolic {

/// Thrown where a new node runs on nothing.
struct IllFormed {};

/// The types that some version of the operator allows for an input or output of `schema`.
TypeSet allowedTypes(const OpSchema& schema, const OperandSchema& operand);

/// An input or attribute that is present. A variadic input has an entry for each operand.
struct Argument {
  std::string_view name;
  Array* array;
};

/// Parameters are read by name, whether `schema` has them as inputs or as attributes.
class Call {
public:
  /// What a node of the original needs in order to run is a premise. For a new node it is yet to be shown.
  enum class Side : uint8_t { Original, New };

  Call(World& world, const OpSchema& schema, Side side, std::vector<Argument> arguments, size_t outputCount)
      : world(world), schema(schema), side(side), arguments(std::move(arguments)), outputCount(outputCount) {}

  /// Holds the inputs to the types of the schema. False if a rewrite would refuse the new node.
  bool checkInputTypes();
  bool checkOutputTypes();

  /// Null if it is absent.
  Array* find(std::string_view name) const;
  Array* findInput(size_t position) const;
  Array& input(size_t position = 0);
  std::vector<Array*> variadic() const;

  /// One number, or else the schema's default.
  Term scalar(std::string_view name);
  Term scalarOr(std::string_view name, Term otherwise) { return find(name) ? scalar(name) : otherwise; }
  bool flag(std::string_view name);
  /// Which of `options` a string is.
  std::string_view option(std::string_view name, std::initializer_list<std::string_view> options);
  /// A list that has at most an entry for each axis of some tensor.
  Terms list(std::string_view name);
  Terms list(std::string_view name, size_t length);
  Terms listOr(std::string_view name, size_t length, Term each) {
    return find(name) ? list(name, length) : Terms(length, each);
  }
  /// Counted from the front.
  size_t axis(Term axis, size_t rank);
  size_t axis(size_t rank) { return axis(scalar("axis"), rank); }
  /// Distinct ones, in order.
  std::vector<size_t> axes(const Terms& axes, size_t rank);
  /// For each axis, whether it is listed. With `mayRepeat`, ONNX Runtime takes one twice.
  std::vector<bool> axisSet(const Terms& axes, size_t rank, bool mayRepeat);
  Terms dims(Array& array, size_t rank);
  /// The shape that both broadcast to.
  Terms broadcast(const Terms& a, const Terms& b);

  /// The node runs only if this holds.
  void require(Term condition);
  void require(bool holds);
  void requireOfEach(Array& array, const Predicate& holds);
  /// ONNX Runtime asks this, though the specification does not.
  void requireInRuntime(Term condition) { require(implies(World::followsRuntime(), condition)); }

  /// Adds a result. By default it has the type that the schema gives it.
  void give(Terms dims, Elements elements);
  void give(OpenType type, Terms dims, Elements elements);
  void give(Array& result);

  World& world;
  const OpSchema& schema;
  const Side side;
  const std::vector<Argument> arguments;
  /// Of an operator with any number of outputs.
  const size_t outputCount;
  std::vector<Array*> results;
  /// Of a new node.
  Term runs = truth(true);

private:
  bool hasTypeIn(const OpenType& type, TypeSet types);
  const Array* firstOfType(std::string_view typeVariable) const;
};

/// An attribute's default; null if it has none.
Array* defaultOf(World& world, const AttributeSchema& attribute);

} // namespace graft::symbolic
