#include "compiler/sema/arguments.h"

#include "runtime/support/text.h"

#include <algorithm>

namespace graft::sema {
namespace {

using syntax::Node;
using Arity = OperandSchema::Arity;

bool isRequired(const OpSchema& schema, ParameterIndex parameter) {
  if (hasDefault(schema, parameter)) return false;
  const OperandSchema* input = asInput(schema, parameter);
  if (!input) return asAttribute(schema, parameter)->required;
  return input->arity == Arity::Single ||
         (input->arity == Arity::Variadic && schema.minInputs > static_cast<int>(parameter));
}

class OperatorCall {
public:
  OperatorCall(Body& body, const Operator& op, bool inPattern)
      : body_(body), op_(op), schema_(*op.schema), inPattern_(inPattern) {
    sorted_.byParameter.resize(parameterCount(schema_));
  }

  OperatorArguments sort(const Node& call) {
    for (const Node& argument : call.children) {
      if (argument.is(Node::Kind::DoubleStar))
        sorted_.rests.push_back(&argument[0]);
      else if (argument.is(Node::Kind::Keyword))
        addNamed(argument);
      else
        addPositional(argument);
    }
    if (sorted_.rests.empty() && sorted_.refused.empty()) reportMissing(call);
    return std::move(sorted_);
  }

private:
  void report(Span span, std::string text) {
    syntax::Message& error = body_.error(span, std::move(text));
    if (op_.any)
      error.note({}, "the operands of any operator go by position, and its attributes through '**'");
    else if (op_.declared)
      error.note(op_.declared->span, "the operator is declared here");
    else
      error.note({}, "its signature is " + signatureOf(op_));
  }

  void refuse(const Node& argument, Span span, std::string text) {
    report(span, std::move(text));
    sorted_.refused.push_back(&argument);
  }

  bool isGiven(ParameterIndex parameter) const {
    return sorted_.byParameter[parameter] || (isVariadic(schema_, parameter) && !sorted_.variadic.empty());
  }

  void assign(ParameterIndex parameter, const Node& argument, Span span) {
    if (isGiven(parameter))
      refuse(argument, span, concat(describeParameter(op_, parameter), " is given twice"));
    else
      sorted_.byParameter[parameter] = &argument;
  }

  void addNamed(const Node& keyword) {
    if (const std::optional<ParameterIndex> parameter = findParameter(schema_, keyword.name())) {
      body_.compilation.refer({.use = keyword.word, .op = op_, .parameter = parameter});
      return assign(*parameter, keyword[0], keyword.word);
    }
    if (keyword.name() == "outputs" && !inPattern_ && !sorted_.outputs) {
      sorted_.outputs = &keyword[0];
      return;
    }
    std::vector<std::string_view> names(parameterCount(schema_));
    for (ParameterIndex parameter = 0; parameter < names.size(); ++parameter)
      names[parameter] = parameterName(schema_, parameter);
    refuse(
        keyword[0], keyword.word,
        concat(schema_.name, " has no parameter ", quote(keyword.name()), didYouMean(keyword.name(), names)));
  }

  void addPositional(const Node& argument) {
    if (next_ == schema_.inputs.size()) {
      refuse(argument, argument.span,
             concat("too many operands: ", schema_.name, " takes ", counted(next_, "input"),
                    schema_.attributes.empty() ? "" : ", and attributes go by name"));
    } else if (isVariadic(schema_, next_) && !sorted_.byParameter[next_]) {
      sorted_.variadic.push_back(&argument);
    } else if (sorted_.spread || (argument.is(Node::Kind::Star) &&
                                  (inPattern_ || isVariadic(schema_, schema_.inputs.size() - 1)))) {
      refuse(argument, argument.span,
             concat(describeParameter(op_, next_), " is a single operand, so '*' cannot stand for it"));
    } else if (argument.is(Node::Kind::Star)) {
      sorted_.spread = &argument;
      sorted_.spreadFrom = next_;
    } else {
      assign(next_++, argument, argument.span);
    }
  }

  void reportMissing(const Node& call) {
    std::vector<std::string> missing;
    for (ParameterIndex parameter = 0; parameter < parameterCount(schema_); ++parameter) {
      const bool isSpread = sorted_.spread && asInput(schema_, parameter);
      if (!isGiven(parameter) && !isSpread && isRequired(schema_, parameter))
        missing.push_back(quote(parameterName(schema_, parameter)));
    }
    if (missing.empty()) return;
    report(call.span, concat(schema_.name, " needs ", join(missing),
                             inPattern_ ? "; write '_' to match anything there" : ""));
  }

  Body& body_;
  const Operator& op_;
  const OpSchema& schema_;
  bool inPattern_;
  OperatorArguments sorted_;
  ParameterIndex next_ = 0;
};

} // namespace

OperatorArguments sortArguments(Body& body, const Operator& op, const Node& call, bool inPattern) {
  return OperatorCall(body, op, inPattern).sort(call);
}

std::optional<std::vector<const Node*>> sortArguments(Body& body, const syntax::Item& callee,
                                                      const Node& call) {
  const auto refuse = [&](Span span, const std::string& text) {
    body.error(span, concat(quote(call.name()), text)).note(callee.name, "it is defined here");
    return std::nullopt;
  };
  std::vector<std::string_view> names;
  names.reserve(callee.parameters.size());
  for (const syntax::Parameter& parameter : callee.parameters)
    names.push_back(parameter.name.text());
  for (const Node& argument : call.children)
    if (argument.is(Node::Kind::Star) || argument.is(Node::Kind::DoubleStar))
      return refuse(argument.span, " takes its arguments one by one, without '*' or '**'");
  if (call.children.size() != names.size())
    return refuse(call.span, concat(" takes ", counted(names.size(), "argument"), ", but is given ",
                                    call.children.size()));

  std::vector<const Node*> sorted(names.size());
  size_t next = 0;
  for (const Node& argument : call.children) {
    const bool isNamed = argument.is(Node::Kind::Keyword);
    const size_t index = isNamed ? std::ranges::find(names, argument.name()) - names.begin() : next++;
    if (index == names.size())
      return refuse(argument.word,
                    concat(" has no parameter ", quote(argument.name()), didYouMean(argument.name(), names)));
    if (sorted[index]) return refuse(argument.span, concat(" is given ", quote(names[index]), " twice"));
    sorted[index] = isNamed ? &argument[0] : &argument;
  }
  return sorted;
}

bool isVariadic(const OpSchema& schema, ParameterIndex parameter) {
  const OperandSchema* input = asInput(schema, parameter);
  return input && input->arity == Arity::Variadic;
}

std::string signatureOf(const Operator& op) {
  std::vector<std::string> parameters;
  for (const OperandSchema& input : op.schema->inputs)
    parameters.push_back(concat(input.arity == Arity::Variadic ? "*" : "", input.name,
                                input.arity == Arity::Optional ? "?" : ""));
  for (const AttributeSchema& attribute : op.schema->attributes) {
    const Type type = parameterType(op, parameters.size());
    parameters.push_back(
        concat(attribute.name, ": ",
               type.is(Type::Kind::Nothing) ? std::string(nameOf(attribute.kind)) : type.str()));
  }
  return concat(qualifiedName(*op.schema), '(', join(parameters), ')');
}

std::string describeParameter(const Operator& op, ParameterIndex parameter) {
  return concat(quote(parameterName(*op.schema, parameter)), " of ", op.schema->name);
}

} // namespace graft::sema
