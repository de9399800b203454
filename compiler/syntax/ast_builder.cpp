#include "compiler/syntax/ast_builder.h"

#include "compiler/syntax/parse.h"
#include "grammar/RulesLexer.h"
#include "grammar/RulesParser.h"

namespace graft::syntax {
namespace {

using P = grammar::RulesParser;
using Kind = Node::Kind;
using Context = antlr4::ParserRuleContext;
using antlr4::tree::ParseTree;
using antlr4::tree::TerminalNode;

Span covering(Span first, Span last) { return {first.file, first.begin, last.end}; }

void adopt(Node& parent, Node child) {
  parent.height = std::max(parent.height, child.height + 1);
  if (child.height <= nestingLimit) parent.children.push_back(std::move(child));
}

template <class... Children>
Node make(Kind kind, Span span, Children... children) {
  Node node{kind, span};
  (adopt(node, std::move(children)), ...);
  return node;
}

Node withWord(Node node, Span word) {
  node.word = word;
  return node;
}

class Builder {
public:
  explicit Builder(std::span<const Token> tokens) : tokens_(tokens) {}

  Item item(Context& context) {
    Item item{.span = spanOf(&context)};
    if (auto* onnx = dynamic_cast<P::OnnxItemContext*>(&context)) {
      item.kind = Item::Kind::Onnx;
      item.name = spanOf(onnx->INTEGER());
    } else if (auto* set = dynamic_cast<P::RulesetItemContext*>(&context)) {
      item.kind = Item::Kind::Ruleset;
      item.name = spanOf(set->setName());
      item.options = options(set->optionList());
    } else if (auto* import = dynamic_cast<P::ImportItemContext*>(&context)) {
      item.kind = Item::Kind::Import;
      item.name = spanOf(import->STRING());
    } else if (auto* param = dynamic_cast<P::ParamItemContext*>(&context)) {
      item.kind = Item::Kind::Param;
      item.name = spanOf(param->name());
      item.result = build(param->type());
      item.body = build(param->expression());
    } else if (auto* group = dynamic_cast<P::GroupItemContext*>(&context)) {
      item.kind = Item::Kind::Group;
      item.name = spanOf(group->name());
      for (auto* member : group->reference())
        item.parts.push_back(build(member));
    } else if (auto* target = dynamic_cast<P::TargetItemContext*>(&context)) {
      defineTarget(item, *target);
    } else {
      defineCallable(item, context);
    }
    return item;
  }

  Item ruleHead(P::RuleHeadContext& head) {
    Item rule{Item::Kind::Rule, spanOf(&head), spanOf(head.name())};
    rule.options = options(head.optionList());
    for (auto* rows : head.rows())
      rule.rows.push_back(make(Kind::Generator, spanOf(rows), build(rows->target()), build(rows->primary())));
    return rule;
  }

  /// Any phrase that makes a Node. One that is not there is Omitted.
  Node build(ParseTree* tree) {
    if (!tree) return {};
    auto* context = static_cast<Context*>(tree);
    // Most levels of precedence only hand on to the next.
    while (context->children.size() == 1 && !isToken(context->children[0]))
      context = static_cast<Context*>(context->children[0]);
    const Span span = spanOf(context);

    switch (context->getRuleIndex()) {
    case P::RuleName: return withWord(make(Kind::Name, span), span);
    case P::RuleLiteral: return literal(*context->start);
    case P::RuleReference: return reference(*context);
    case P::RuleType: return type(static_cast<P::TypeContext&>(*context));
    case P::RuleTensorType: return call(*context);
    case P::RuleBody: return gather(Kind::Block, *context);
    case P::RuleMatchClause: return match(static_cast<P::MatchClauseContext&>(*context));
    case P::RuleWhereClause: return gather(Kind::Where, *context);
    case P::RuleAssumeClause: return gather(Kind::Assume, *context);
    case P::RuleLetClause: return gather(Kind::Let, *context);
    case P::RuleReplaceClause: return pairs(Kind::Replace, *context);
    case P::RuleExampleClause: return pairs(Kind::Example, *context);
    case P::RuleTarget: return gather(Kind::Tuple, *context);
    case P::RuleTargetElement:
    case P::RulePatternElement:
    case P::RuleElement: return gather(Kind::Star, *context);
    case P::RulePatternArgument:
    case P::RuleArgument: return argument(*context);
    case P::RulePattern: return pattern(static_cast<P::PatternContext&>(*context));
    case P::RulePrefixedPattern: return prefixed(static_cast<P::PrefixedPatternContext&>(*context));
    case P::RuleTypedPattern: return gather(Kind::Typed, *context);
    case P::RuleResults:
    case P::RuleResultPatterns:
    case P::RuleListPattern: return gather(Kind::List, *context);
    case P::RulePrimaryPattern:
    case P::RulePrimary: return primary(*context);
    case P::RuleExpression: return conditional(*context);
    case P::RuleNegation: return prefixes(*context, build(context->children.back()));
    case P::RuleComparison: return gather(Kind::Comparison, *context);
    case P::RuleComparator: return comparator(*context);
    case P::RuleFactor: return factor(static_cast<P::FactorContext&>(*context));
    case P::RuleGenerator: return generator(static_cast<P::GeneratorContext&>(*context));
    case P::RuleAccumulator: return accumulator(static_cast<P::AccumulatorContext&>(*context));
    default: return binary(*context);
    }
  }

private:
  static bool isToken(ParseTree* tree) { return TerminalNode::is(tree); }
  const Token& tokenOf(antlr4::Token* token) const { return tokens_[token->getTokenIndex()]; }
  Span spanOf(antlr4::Token* token) const { return token ? tokenOf(token).span : Span(); }
  Span spanOf(ParseTree* tree) const {
    if (!tree) return {};
    if (isToken(tree)) return spanOf(static_cast<TerminalNode*>(tree)->getSymbol());
    const auto* context = static_cast<Context*>(tree);
    return covering(spanOf(context->start), spanOf(context->stop));
  }

  /// A node over all the phrases in `context`, from its child number `first`.
  Node gather(Kind kind, Context& context, size_t first = 0) {
    Node node{kind, spanOf(&context)};
    for (ParseTree* child : std::span(context.children).subspan(first))
      if (!isToken(child)) adopt(node, build(child));
    return node;
  }

  // Items

  void defineTarget(Item& item, P::TargetItemContext& target) {
    item.kind = Item::Kind::Target;
    item.name = spanOf(target.setName(0));
    item.base = spanOf(target.setName(1));
    item.options = options(target.optionList());
    for (auto* line : target.targetLine())
      item.parts.push_back(
          withWord(make(Kind::TargetLine, spanOf(line), build(line->pattern()), build(line->expression())),
                   spanOf(line->start)));
  }

  void defineCallable(Item& item, Context& context) {
    item.name = spanOf(context.getRuleContext<P::NameContext>(0));
    item.parameters = parameters(context.getRuleContext<P::ParametersContext>(0));
    item.result = build(context.getRuleContext<P::TypeContext>(0));
    item.body = build(context.getRuleContext<P::BodyContext>(0));
    if (auto* named = dynamic_cast<P::PatternItemContext*>(&context)) {
      item.kind = Item::Kind::Pattern;
      item.body = build(named->pattern());
      item.guard = build(named->expression());
    } else if (auto* op = dynamic_cast<P::OperatorItemContext*>(&context)) {
      const Node name = build(op->reference());
      item.kind = Item::Kind::Operator;
      item.name = name.word;
      item.domain = name.domain;
      item.outputs = parameters(op->parameters(1));
      item.version = spanOf(op->INTEGER());
    } else {
      item.kind = item.body.is(Kind::Omitted) ? Item::Kind::Native : Item::Kind::Function;
    }
  }

  std::vector<Option> options(P::OptionListContext* list) const {
    std::vector<Option> result;
    if (!list) return result;
    for (auto* written : list->option()) {
      Option& option = result.emplace_back(Option{spanOf(written), spanOf(written->name())});
      if (auto* value = written->optionValue()) {
        option.value = spanOf(value);
        if (value->first) option.first = covering(option.value, spanOf(value->first));
        option.dots = spanOf(value->dots);
        option.last = spanOf(value->last);
      }
    }
    return result;
  }

  std::vector<Parameter> parameters(P::ParametersContext* list) {
    std::vector<Parameter> result;
    for (auto* parameter : list->parameter())
      result.push_back({spanOf(parameter->name()), parameter->star != nullptr, parameter->question != nullptr,
                        parameter->type() ? build(parameter->type()) : build(parameter->tensorType()),
                        build(parameter->expression())});
    return result;
  }

  Node type(P::TypeContext& context) {
    Node node = context.name() ? build(context.name())
                               : gather(tokenOf(context.start).is("[") ? Kind::List : Kind::Tuple, context);
    return context.question ? make(Kind::Optional, spanOf(&context), std::move(node)) : node;
  }

  // Clauses

  Node match(P::MatchClauseContext& context) {
    const std::vector<P::PatternContext*> patterns = context.pattern();
    Node first = build(patterns[0]);
    if (context.star)
      first = make(Kind::Star, covering(spanOf(context.star), spanOf(patterns[0])), std::move(first));
    Node clause = patterns.size() == 1
                      ? make(Kind::Match, spanOf(&context), Node(), std::move(first))
                      : make(Kind::Match, spanOf(&context), std::move(first), build(patterns[1]));
    if (context.expression()) adopt(clause, build(context.expression()));
    return clause;
  }

  Node pairs(Kind kind, Context& context) {
    Node node{kind, spanOf(&context)};
    for (ParseTree* child : context.children) {
      if (isToken(child)) continue;
      Node first = build(child->children.front());
      Node second = child->children.size() > 1 ? build(child->children.back()) : Node();
      if (kind == Kind::Replace && second.is(Kind::Omitted)) std::swap(first, second);
      adopt(node, make(Kind::Pair, spanOf(child), std::move(first), std::move(second)));
    }
    return node;
  }

  // What patterns and expressions share

  Node literal(antlr4::Token& token) const {
    const Span span = spanOf(&token);
    switch (token.getType()) {
    case grammar::RulesLexer::INTEGER: return withWord(make(Kind::Integer, span), span);
    case grammar::RulesLexer::FLOAT: return withWord(make(Kind::Float, span), span);
    case grammar::RulesLexer::STRING: return withWord(make(Kind::String, span), span);
    default: return withWord(make(span.text() == "none" ? Kind::None : Kind::Bool, span), span);
    }
  }

  Node reference(Context& context) const {
    Node node = withWord(make(Kind::Name, spanOf(&context)), spanOf(context.stop));
    node.domain = covering(node.span, spanOf(context.children[context.children.size() - 3]));
    return node;
  }

  Node argument(Context& context) {
    if (isToken(context.children[0])) return gather(Kind::DoubleStar, context);
    return withWord(gather(Kind::Keyword, context, 1), spanOf(context.start));
  }

  Node primary(Context& context) {
    const Token& first = tokenOf(context.start);
    if (!isToken(context.children[0])) return call(context);
    if (first.is("[")) return asComprehension(gather(Kind::List, context));
    if (first.is("(")) {
      Node tuple = gather(Kind::Tuple, context);
      const bool onlyGroups =
          context.children.size() == 3 && !tuple.children.empty() && !tuple[0].is(Kind::Star);
      return onlyGroups ? std::move(tuple.children[0]) : std::move(tuple);
    }
    Node number = build(context.children.back());
    if (first.is("-") || context.children.size() == 3)
      number = make(Kind::Minus, spanOf(&context), std::move(number));
    return first.is("~") ? make(Kind::Approximate, spanOf(&context), std::move(number)) : number;
  }

  Node call(Context& context) {
    Node node = gather(Kind::Call, context, 1);
    std::optional<Node> results;
    if (!isToken(context.children.back()) && node.height <= nestingLimit) {
      results = std::move(node.children.back());
      node.children.pop_back();
      node.span.end = spanOf(context.children[context.children.size() - 2]).end;
    }
    node = asComprehension(std::move(node));
    if (node.is(Kind::Comprehension)) node = make(Kind::Call, spanOf(&context), std::move(node));
    const Node callee = build(context.children[0]);
    node.word = callee.word;
    node.domain = callee.domain;
    return results ? make(Kind::Graph, spanOf(&context), std::move(node), *std::move(results)) : node;
  }

  static Node asComprehension(Node node) {
    if (node.children.size() > 1 && node[1].is(Kind::Generator)) node.kind = Kind::Comprehension;
    return node;
  }

  // Patterns

  Node pattern(P::PatternContext& context) {
    const std::vector<P::PrefixedPatternContext*> choices = context.prefixedPattern();
    Node node{Kind::Alternatives, covering(spanOf(choices.front()), spanOf(choices.back()))};
    if (choices.size() == 1)
      node = build(choices[0]);
    else
      for (auto* choice : choices)
        adopt(node, build(choice));
    for (auto* name : context.name())
      node =
          withWord(make(Kind::As, covering(spanOf(&context), spanOf(name)), std::move(node)), spanOf(name));
    return node;
  }

  Node prefixed(P::PrefixedPatternContext& context) {
    const Span span = spanOf(&context);
    Node node = build(context.typedPattern());
    if (context.question)
      node = make(Kind::Optional, covering(spanOf(context.typedPattern()), span), std::move(node));
    for (size_t count = context.prefixes.size(); count-- > 0;) {
      const Token& prefix = tokenOf(context.prefixes[count]);
      node =
          make(prefix.is("const") ? Kind::Const : Kind::Shared, covering(prefix.span, span), std::move(node));
    }
    return node;
  }

  // Expressions

  /// `a if b else c if d else e` nests to the right.
  Node conditional(Context& context) {
    const auto& parts = context.children;
    Node node = build(parts.back());
    for (size_t end = parts.size() - 1; end > 0; end -= 4)
      node = make(Kind::Conditional, covering(spanOf(parts[end - 4]), spanOf(&context)),
                  build(parts[end - 4]), build(parts[end - 2]), std::move(node));
    return node;
  }

  Node binary(Context& context) {
    const auto& parts = context.children;
    Node node = build(parts[0]);
    for (size_t at = 1; at < parts.size(); at += 2) {
      const Span span = covering(spanOf(&context), spanOf(parts[at + 1]));
      node = withWord(make(Kind::Binary, span, std::move(node), build(parts[at + 1])), spanOf(parts[at]));
    }
    return node;
  }

  /// Applies each `not`, `-` or `const` at the start of `context`.
  Node prefixes(Context& context, Node operand) {
    size_t count = 0;
    while (isToken(context.children[count]))
      ++count;
    while (count-- > 0) {
      const Span prefix = spanOf(context.children[count]);
      const Kind kind = prefix.text() == "not" ? Kind::Not : prefix.text() == "-" ? Kind::Minus : Kind::Const;
      operand = make(kind, covering(prefix, spanOf(&context)), std::move(operand));
    }
    return operand;
  }

  Node comparator(Context& context) const {
    Node node{Kind::Comparator, spanOf(&context)};
    node.negated = context.children.size() == 2;
    node.word = spanOf(tokenOf(context.start).is("not") ? context.stop : context.start);
    return node;
  }

  Node factor(P::FactorContext& context) {
    Node node = build(context.primary());
    for (auto* subscript : context.subscript()) {
      const Span span = covering(spanOf(context.primary()), spanOf(subscript));
      if (auto* bounds = subscript->bounds())
        node = make(Kind::Slice, span, std::move(node), build(subscript->low), build(bounds->high),
                    build(bounds->step));
      else
        node = make(Kind::Index, span, std::move(node), build(subscript->low));
    }
    return prefixes(context, std::move(node));
  }

  /// Several names need no parentheses to be a Tuple.
  Node targets(const std::vector<P::TargetElementContext*>& names) {
    Node target{Kind::Tuple, covering(spanOf(names.front()), spanOf(names.back()))};
    if (names.size() == 1 && !names[0]->star)
      target = build(names[0]);
    else
      for (auto* name : names)
        adopt(target, build(name));
    return target;
  }

  Node accumulator(P::AccumulatorContext& context) {
    return make(Kind::Accumulator, spanOf(&context), targets(context.targetElement()),
                build(context.expression()));
  }

  Node generator(P::GeneratorContext& context) {
    Node node = make(Kind::Generator, spanOf(&context), targets(context.targetElement()));
    for (auto* part : context.disjunction())
      adopt(node, build(part));
    return node;
  }

  std::span<const Token> tokens_;
};

} // namespace

Item buildItem(Context& item, std::span<const Token> tokens) { return Builder(tokens).item(item); }

Item buildRuleHead(Context& head, std::span<const Token> tokens) {
  return Builder(tokens).ruleHead(static_cast<P::RuleHeadContext&>(head));
}

Node buildClause(Context& clause, std::span<const Token> tokens) { return Builder(tokens).build(&clause); }

} // namespace graft::syntax
