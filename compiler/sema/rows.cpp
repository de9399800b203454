#include "compiler/sema/rows.h"

#include "compiler/sema/any_operator.h"
#include "compiler/sema/definitions.h"
#include "compiler/sema/literals.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::sema {
namespace {

using syntax::Node;

constexpr size_t rowLimit = 1024;

/// Each function extends one row to all the rows that a part of a `for` gives.
class RowExpander {
public:
  RowExpander(Compilation& compilation, Module& module) : compilation_(compilation), module_(module) {}

  std::vector<Row> expand(const syntax::Item& rule) {
    std::vector<Row> rows{{Scope{&module_}}};
    for (const Node& generator : rule.rows)
      rows = extendAll(rows, generator.span,
                       [&](const Row& row) { return choose(row, generator[0], generator[1]); });
    return sound_ ? rows : std::vector<Row>();
  }

private:
  std::vector<Row> refuse(Span span, std::string text) {
    compilation_.messages.error(span, std::move(text));
    sound_ = false;
    return {};
  }

  template <class Items, class Extend>
  std::vector<Row> extendAll(const Items& items, Span span, Extend extend) {
    std::vector<Row> rows;
    for (const auto& item : items) {
      std::ranges::move(extend(item), std::back_inserter(rows));
      if (rows.size() > rowLimit)
        return refuse(span, concat("the rule has too many rows: the limit is ", rowLimit));
    }
    return rows;
  }

  std::vector<Row> choose(const Row& row, const Node& target, const Node& choices) {
    if (choices.is(Node::Kind::Name)) return assign(row, target, choices);
    if (!choices.is(Node::Kind::List) || choices.children.empty())
      return refuse(choices.span,
                    "a rule's 'for' takes a group of operators, or a list with at least one row");
    return extendAll(choices.children, choices.span,
                     [&](const Node& choice) { return assign(row, target, choice); });
  }

  std::vector<Row> assign(const Row& row, const Node& target, const Node& value) {
    if (target.is(Node::Kind::Name)) return assignName(row, target, value);
    if (target.is(Node::Kind::Star))
      return refuse(target.span, "a rule's 'for' names each part of a row, without '*'");
    if (!value.is(Node::Kind::Tuple) || value.children.size() != target.children.size())
      return refuse(value.span, concat("this must be a row of ", counted(target.children.size(), "part"),
                                       " in parentheses, like ", target.span.text()));
    std::vector<Row> rows{row};
    for (size_t at = 0; at < target.children.size(); ++at)
      rows = extendAll(rows, value.span,
                       [&](const Row& partial) { return assign(partial, target[at], value[at]); });
    return rows;
  }

  std::vector<Row> assignName(const Row& row, const Node& target, const Node& value) {
    const std::string_view name = target.name();
    if (name == "_") return {row};
    if (row.scope.names.contains(name) || row.scope.operators.contains(name))
      return refuse(target.span, concat(quote(name), " is already defined"));
    const auto labelled = [&](std::string_view text) {
      return Row{row.scope, concat(row.label, row.label.empty() ? "" : ", ", name, " = ", text),
                 row.isOptional};
    };

    std::vector<Row> rows;
    if (isConstant(value)) {
      rows.push_back(labelled(spell(value)));
      rows.back().scope.names[name] = {.kind = Binding::Kind::Constant, .span = target.span, .node = &value};
      return rows;
    }
    if (!value.is(Node::Kind::Name))
      return refuse(value.span, "a row holds operators, literals and lists of literals");
    if (value.isPlainName() && value.name() == "any" && !isDefined(module_, "any")) {
      rows.push_back(row);
      rows.back().scope.operators[name] = {&anySchema()};
      return rows;
    }
    for (const Operator& op : resolveOperators(compilation_, module_, value)) {
      rows.push_back(labelled(qualifiedName(*op.schema)));
      rows.back().scope.operators[name] = op;
      rows.back().isOptional |= op.isStandardMember;
    }
    sound_ &= !rows.empty();
    return rows;
  }

  /// The same however the constant is laid out.
  static std::string spell(const Node& constant) {
    if (constant.is(Node::Kind::List)) return concat('[', join(constant.children, ", ", spell), ']');
    return constant.is(Node::Kind::Minus) ? '-' + spell(constant[0]) : std::string(constant.name());
  }

  Compilation& compilation_;
  Module& module_;
  bool sound_ = true;
};

} // namespace

std::vector<Row> expandRows(Compilation& compilation, Module& module, const syntax::Item& rule) {
  return RowExpander(compilation, module).expand(rule);
}

} // namespace graft::sema
