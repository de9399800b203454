// A name stands for the first thing that it is written for, and each later mention among the inputs is a
// demand. So `(x: T[n, *_], s: T[n]) -> (y: T[n])` demands that x has a dim, that s has exactly one, and that
// s agrees with x in its type and first dim; the result is x's type and [x's first dim].
#include "compiler/sema/declared_shapes.h"

#include "compiler/sema/expressions.h"
#include "compiler/sema/params.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace graft::sema {
namespace {

/// Without comments and white space, so that formatting a file does not change what it compiles to.
std::string withoutLayout(llvm::StringRef text) {
  std::string plain;
  for (const llvm::StringRef line : llvm::split(text, '\n'))
    llvm::copy_if(line.split('#').first, std::back_inserter(plain), [](char c) { return !llvm::isSpace(c); });
  return plain;
}

using enum Type::Kind;
using syntax::Node;
using syntax::Parameter;

bool isStar(const Node& node) { return node.is(Node::Kind::Star); }
Node elementTypeOf(const Node& type) {
  return {.kind = Node::Kind::Name, .span = type.word, .word = type.word};
}

class ShapeFunctionBuilder {
public:
  ShapeFunctionBuilder(Compilation& compilation, const Definition& definition)
      : item_(*definition.item), body_(compilation), scope_{definition.module} {}

  const Function* build(std::span<const Type> attributeTypes) {
    const std::span<const Parameter> all = item_.parameters;
    const size_t inputCount = all.size() - attributeTypes.size();
    for (const auto& [position, parameter] : llvm::enumerate(all)) {
      const bool isInput = position < inputCount;
      body_.declare(parameter.name.text(),
                    isInput ? Type::tupleOf({DType, dims_}) : attributeTypes[position - inputCount],
                    Variable::Role::Parameter, isInput ? item_.name : parameter.name);
      body_.facts[position].used = true;
      if (!isInput)
        scope_.names[parameter.name.text()] = {Binding::Kind::Variable, parameter.name,
                                               static_cast<VariableId>(position)};
    }
    for (const auto& [position, input] : llvm::enumerate(all.first(inputCount)))
      if (input.type.is(Node::Kind::Call)) readInput(input, body_.read(position, input.name));
    for (const Mention& mention : mentions_)
      demand(*mention.input, Builtin::Equal, mention.actual, expected(mention.written, mention.actual->type));
    std::vector<const Expr*> results;
    results.reserve(item_.outputs.size());
    for (const Parameter& output : item_.outputs)
      results.push_back(resultOf(output.type));

    Function function{concat(item_.name.text(), "_shapes"), "", item_.span};
    function.parameterCount = all.size();
    function.body = body_.limitDepth(pair(body_.list(demands_, item_.name), body_.list(results, item_.name)));
    function.variables = body_.finish();
    if (!function.body || body_.failed()) return nullptr;
    function.result = function.body->type;
    Compilation& compilation = body_.compilation;
    return compilation.program.functions.emplace_back(
        &compilation.storage->functions.emplace_back(std::move(function)));
  }

private:
  /// A part of an input's type that is compared once all the names are known.
  struct Mention {
    const Parameter* input;
    Node written;
    const Expr* actual;
  };

  const Expr* pair(const Expr* first, const Expr* second) {
    if (!first || !second) return nullptr;
    return body_.make(Expr::Kind::Tuple, Type::tupleOf({first->type, second->type}), item_.name,
                      {first, second});
  }

  void demand(const Parameter& input, Builtin comparison, const Expr* actual, const Expr* wanted) {
    demands_.push_back(pair(
        body_.apply(comparison, Bool, input.name, {actual, wanted}),
        body_.literal(concat(input.name.text(), ": ", withoutLayout(input.type.span.text())), input.name)));
  }

  /// Whether it is `_`, or a name that stands for nothing so far.
  bool isFree(const Node& written, const Type& type) {
    if (!written.isPlainName() || scope_.find(written.name()) || elementTypeNamed(written.name()) ||
        findParam(body_.compilation, *scope_.module, written))
      return false;
    if (const char first = written.name()[0]; type.is(DType) && !llvm::isUpper(first) && first != '_')
      body_.error(written.span, concat("unknown element type ", quote(written.name()),
                                       "; a variable for one starts with a capital"));
    return true;
  }

  void mention(const Parameter& input, const Node& written, const Expr* actual) {
    if (!isFree(written, actual->type))
      mentions_.push_back({&input, written, actual});
    else if (written.name() != "_")
      scope_.names[written.name()] = {Binding::Kind::Expression, written.span, std::nullopt, actual};
  }

  void readInput(const Parameter& input, const Expr* facts) {
    const Span span = input.type.span;
    const std::vector<Node>& written = input.type.children;
    const int64_t count = std::ssize(written), stars = llvm::count_if(written, isStar);
    if (stars > 1) body_.error(span, "only one part of an input's shape can have '*'");
    mention(input, elementTypeOf(input.type), body_.field(facts, 0, span));
    const Expr* dims = body_.field(facts, 1, span);
    demand(input, stars == 0 ? Builtin::Equal : Builtin::GreaterEqual,
           body_.apply(Builtin::Len, Int, span, {dims}), body_.integer(count - stars, span));

    const auto bound = [&](const Literal& value) {
      return body_.convert(body_.literal(value, span), Type::optionalOf(Int));
    };
    const int64_t star = llvm::find_if(written, isStar) - written.begin();
    for (int64_t at = 0; at < count; ++at) {
      if (at == star)
        mention(
            input, written[at][0],
            body_.apply(Builtin::Slice, dims_, span,
                        {dims, bound(at), bound(at + 1 == count ? Literal() : at + 1 - count), bound({})}));
      else if (!isStar(written[at]))
        mention(
            input, written[at],
            body_.apply(Builtin::Index, Dim, span, {dims, body_.integer(at < star ? at : at - count, span)}));
    }
  }

  const Expr* expected(const Node& written, const Type& type) {
    if (isFree(written, type)) return body_.make(Expr::Kind::Unknown, type, written.span);
    return ExpressionChecker(body_, scope_).check(written, type, "this part of a tensor's type");
  }

  const Expr* resultOf(const Node& type) {
    const Expr* element = type.is(Node::Kind::Omitted) ? body_.make(Expr::Kind::Unknown, DType, item_.name)
                                                       : expected(elementTypeOf(type), DType);
    if (!type.is(Node::Kind::Call)) return pair(element, body_.make(Expr::Kind::Unknown, dims_, item_.name));
    std::vector<const Expr*> parts;
    parts.reserve(type.children.size());
    for (const Node& part : type.children)
      parts.push_back(isStar(part)
                          ? body_.make(Expr::Kind::Spread, dims_, part.span, {expected(part[0], dims_)})
                          : expected(part, Dim));
    return pair(element, body_.convert(body_.list(std::move(parts), type.span), dims_));
  }

  const syntax::Item& item_;
  const Type dims_ = Type::listOf(Dim);
  Body body_;
  Scope scope_;
  std::vector<Mention> mentions_;
  std::vector<const Expr*> demands_;
};

} // namespace

bool declaresTypes(const syntax::Item& item) {
  return llvm::any_of(item.parameters,
                      [](const Parameter& each) { return each.type.is(Node::Kind::Call); }) ||
         llvm::any_of(item.outputs, [](const Parameter& each) { return !each.type.is(Node::Kind::Omitted); });
}

const Function* defineShapeFunction(Compilation& compilation, const Definition& definition,
                                    std::span<const Type> attributeTypes) {
  return ShapeFunctionBuilder(compilation, definition).build(attributeTypes);
}

} // namespace graft::sema
