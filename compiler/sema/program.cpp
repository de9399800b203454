#include "compiler/sema/program.h"

#include "compiler/sema/typing.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

namespace graft::sema {

std::vector<const Expr*> Expr::children() const {
  std::vector<const Expr*> result;
  for (const Generator& generator : generators) {
    result.push_back(generator.list);
    result.insert(result.end(), generator.conditions.begin(), generator.conditions.end());
  }
  result.insert(result.end(), operands.begin(), operands.end());
  for (const Construction::Argument& argument : construction.arguments)
    result.push_back(argument.value);
  if (construction.outputCount) result.push_back(construction.outputCount);
  return result;
}

std::vector<const Pattern*> Pattern::parts() const {
  std::vector<const Pattern*> result = children;
  for (const Slot& parameter : node.parameters)
    result.push_back(parameter.pattern);
  for (const Slot& output : node.outputs)
    result.push_back(output.pattern);
  return result;
}

bool Function::takesBuilder() const { return isNative() && mentions(result, Type::Kind::Value); }

Type parameterType(const Operator& op, ParameterIndex parameter) {
  using enum Type::Kind;
  if (const OperandSchema* input = asInput(*op.schema, parameter))
    return input->arity == OperandSchema::Arity::Variadic ? Type::listOf(Value) : Value;
  if (op.declared) return op.declared->attributeTypes[parameter - op.schema->inputs.size()];
  const AttributeSchema& attribute = *asAttribute(*op.schema, parameter);
  switch (attribute.kind) {
  case AttributeKind::Int: return holdsElementType(attribute) ? DType : Int;
  case AttributeKind::Float: return Float;
  case AttributeKind::String: return String;
  case AttributeKind::Tensor: return Value;
  case AttributeKind::Graph: return Graph;
  case AttributeKind::Ints: return Type::listOf(Int);
  case AttributeKind::Floats: return Type::listOf(Float);
  case AttributeKind::Strings: return Type::listOf(String);
  default: return Nothing;
  }
}

OpsetSet OpsetSet::between(int64_t first, int64_t last) {
  OpsetSet set;
  for (int64_t opset = std::max<int64_t>(first, 0); opset <= std::min<int64_t>(last, 63); ++opset)
    set.bits |= uint64_t{1} << opset;
  return set;
}

std::string OpsetSet::str() const {
  std::vector<std::string> ranges;
  for (int first = 0; first < 64; ++first) {
    if (!contains(first) || contains(first - 1)) continue;
    int last = first;
    while (contains(last + 1))
      ++last;
    ranges.push_back(first == last ? concat(first) : concat(first, "..", last));
  }
  return join(ranges);
}

} // namespace graft::sema
