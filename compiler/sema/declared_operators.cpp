#include "compiler/sema/declared_operators.h"

#include "compiler/sema/declared_shapes.h"
#include "compiler/sema/definitions.h"
#include "compiler/sema/expressions.h"
#include "compiler/sema/literals.h"
#include "compiler/sema/typing.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <climits>

namespace graft::sema {
namespace {

using enum Type::Kind;
using syntax::Node;
using syntax::Parameter;
using Arity = OperandSchema::Arity;

/// Matchers keep a set of parameters in one word.
constexpr size_t parameterLimit = 64;

std::optional<AttributeKind> attributeKindFor(const Type& type) {
  if (type.is(Int) || type.is(Bool) || type.is(DType)) return AttributeKind::Int;
  if (type.is(Float)) return AttributeKind::Float;
  if (type.is(String)) return AttributeKind::String;
  if (type.is(Value)) return AttributeKind::Tensor;
  if (type.is(Graph)) return AttributeKind::Graph;
  if (type.isListOf(Int)) return AttributeKind::Ints;
  if (type.isListOf(Float)) return AttributeKind::Floats;
  if (type.isListOf(String)) return AttributeKind::Strings;
  return std::nullopt;
}

class OperatorDeclarer {
public:
  OperatorDeclarer(Compilation& compilation, const Definition& definition)
      : compilation_(compilation), definition_(definition), item_(*definition.item), body_(compilation) {}

  const DeclaredOperator* declare() {
    checkHead();
    for (const Parameter& parameter : item_.parameters) {
      if (!parameter.type.is(Node::Kind::Omitted) && !parameter.type.is(Node::Kind::Call))
        addAttribute(parameter);
      else if (!attributes_.empty())
        body_.error(parameter.name,
                    concat("input ", quote(parameter.name.text()), " must come before the attributes"));
      else
        types_.push_back(addOperand(parameter, inputs_));
    }
    for (const Parameter& output : item_.outputs)
      addOperand(output, outputs_);
    if (body_.failed()) return nullptr;

    DeclaredOperator op{makeSchema(), item_.doc, item_.span};
    for (const Type& type : std::span(types_).subspan(inputs_.size()))
      op.attributeTypes.push_back(type.withoutOptional());
    if (declaresTypes(item_)) {
      op.shapes = defineShapeFunction(compilation_, definition_, std::span(types_).subspan(inputs_.size()));
      if (!op.shapes) return nullptr;
    }
    if (!item_.body.is(Node::Kind::Omitted)) {
      const bool givesOne = outputs_.size() == 1 && outputs_[0].arity != Arity::Variadic;
      op.body = defineFunction(compilation_, definition_, types_, givesOne ? Value : Type::listOf(Value));
      if (!op.body) return nullptr;
    }
    return compilation_.program.operators.emplace_back(
        &compilation_.storage->operators.emplace_back(std::move(op)));
  }

private:
  template <class T>
  const T& keep(T part) {
    const auto kept = std::make_shared<const T>(std::move(part));
    compilation_.storage->schemaParts.push_back(kept);
    return *kept;
  }

  void checkHead() {
    checkParameters(compilation_.messages, item_);
    const bool hasDomain = !domainName(item_.domain).empty();
    if (!hasDomain && item_.version.file)
      body_.error(item_.version, "the default domain has the model's version");
    if (!hasDomain && opNamed(item_.name.text()) != Op::Unknown)
      body_.error(item_.name,
                  concat("ONNX has this operator, so yours needs a domain of its own, as in 'com.acme::",
                         item_.name.text(), '\''));
    if (item_.outputs.empty()) body_.error(item_.name, "an operator needs at least one output");
    if (item_.parameters.size() > parameterLimit)
      body_.error(item_.name, concat("too many parameters: the limit is ", parameterLimit));
    if (!item_.version.file) return;
    version_ = readInteger(item_.version, compilation_.messages).value_or(1);
    if (version_ < 1 || version_ > INT_MAX)
      body_.error(item_.version, concat("a version is from 1 to ", INT_MAX));
  }

  Type addOperand(const Parameter& parameter, std::vector<OperandSchema>& operands) {
    if (!operands.empty() && operands.back().arity == Arity::Variadic)
      body_.error(parameter.name, concat("nothing can follow '*", operands.back().name,
                                         "', which takes all the other operands"));
    const Node& type = parameter.type;
    const bool isTyped = type.is(Node::Kind::Call) || type.is(Node::Kind::Name);
    if ((!isTyped && !type.is(Node::Kind::Omitted)) || !parameter.initial.is(Node::Kind::Omitted) ||
        (parameter.variadic && parameter.optional))
      body_.error(parameter.name,
                  "an input or output is written 'x', 'x?' or '*xs', perhaps with ': T[n, *_]'");
    const Arity arity = parameter.variadic   ? Arity::Variadic
                        : parameter.optional ? Arity::Optional
                                             : Arity::Single;
    const bool namesType = isTyped && type.name() != "_";
    const std::string_view typeVariable =
        keep(namesType ? std::string(type.name()) : concat('_', inputs_.size() + outputs_.size()));
    const std::optional<ElementType> fixed = elementTypeNamed(typeVariable);
    operands.push_back(
        {parameter.name.text(), typeVariable, arity, namesType, !isTyped,
         fixed ? uint32_t{1} << static_cast<int>(*fixed) : (uint32_t{1} << elementTypeCount) - 2});
    return parameter.variadic ? Type::listOf(Value) : parameter.optional ? Type::optionalOf(Value) : Value;
  }

  void addAttribute(const Parameter& parameter) {
    const std::optional<Type> written = readType(parameter.type, compilation_.messages);
    if (!written) return;
    const Type& type = written->withoutOptional();
    const std::optional<AttributeKind> kind = attributeKindFor(type);
    if (!kind || parameter.variadic) {
      body_.error(
          parameter.type.span,
          "an attribute is an int, float or string, a list of them, a bool, a dtype, a value or a graph");
      return;
    }
    const bool hasDefault =
        !parameter.initial.is(Node::Kind::Omitted) && !parameter.initial.is(Node::Kind::None);
    const bool isOptional = !hasDefault && (written->is(Optional) || parameter.optional ||
                                            parameter.initial.is(Node::Kind::None));
    AttributeSchema& attribute = attributes_.emplace_back(
        AttributeSchema{parameter.name.text(), *kind, !hasDefault && !isOptional, hasDefault});
    if (hasDefault) setDefault(attribute, parameter.initial, type);
    if (holdsElementType(attribute) && !type.is(DType))
      body_.error(parameter.type.span, concat("an integer attribute named ", quote(attribute.name),
                                              " holds an element type; declare it as a dtype"));
    types_.push_back(isOptional ? Type::optionalOf(type) : type);
  }

  void setDefault(AttributeSchema& attribute, const Node& written, const Type& type) {
    const Expr* value = ExpressionChecker(body_, Scope{definition_.module})
                            .check(written, type, "the default of " + quote(attribute.name));
    if (!value) return;
    std::vector<int64_t> ints;
    std::vector<float> floats;
    std::vector<std::string_view> strings;
    for (const Expr* element : value->kind == Expr::Kind::List ? value->operands : std::vector{value}) {
      if (element->kind != Expr::Kind::Literal)
        body_.error(element->span, "a default is a literal or a list of literals");
      if (const auto* truth = std::get_if<bool>(&element->literal)) ints.push_back(*truth);
      if (const auto* integer = std::get_if<int64_t>(&element->literal)) ints.push_back(*integer);
      if (const auto* elementType = std::get_if<ElementType>(&element->literal))
        ints.push_back(static_cast<int64_t>(*elementType));
      if (const auto* number = std::get_if<double>(&element->literal))
        floats.push_back(static_cast<float>(*number));
      if (const auto* text = std::get_if<std::string>(&element->literal)) strings.push_back(*text);
    }
    attribute.defaultInts = keep(std::move(ints));
    attribute.defaultFloats = keep(std::move(floats));
    attribute.defaultStrings = keep(std::move(strings));
  }

  /// The least and the most operands that a node can have.
  static std::pair<int, int> countOf(std::span<const OperandSchema> operands) {
    int least = operands.size();
    while (least > 0 && operands[least - 1].arity == Arity::Optional)
      --least;
    return {least, !operands.empty() && operands.back().arity == Arity::Variadic
                       ? INT_MAX
                       : static_cast<int>(operands.size())};
  }

  OpSchema makeSchema() {
    OpSchema schema{keep(domainName(item_.domain)),
                    item_.name.text(),
                    Op::Unknown,
                    static_cast<int>(version_),
                    false,
                    keep(inputs_),
                    keep(outputs_),
                    keep(attributes_)};
    std::tie(schema.minInputs, schema.maxInputs) = countOf(inputs_);
    std::tie(schema.minOutputs, schema.maxOutputs) = countOf(outputs_);
    return schema;
  }

  Compilation& compilation_;
  const Definition& definition_;
  const syntax::Item& item_;
  Body body_;
  int64_t version_ = 1;
  std::vector<OperandSchema> inputs_, outputs_;
  std::vector<AttributeSchema> attributes_;
  /// Of the parameters, as the body sees them.
  std::vector<Type> types_;
};

} // namespace

const DeclaredOperator* declareOperator(Compilation& compilation, const Definition& definition) {
  return OperatorDeclarer(compilation, definition).declare();
}

} // namespace graft::sema
