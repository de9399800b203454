#include "compiler/interpret/reasons.h"

#include "graft/shapes.h"
#include "runtime/match/any_operator.h"
#include "runtime/match/attempt.h"
#include "runtime/match/declared.h"
#include "runtime/rewrite/node_view.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::interpret {
namespace {

using plan::Step;
using sema::Expr;
using Kind = Step::Kind;

constexpr size_t maxItemsShown = 8;

std::string placeOfUse(const Value& value) {
  const Use& use = *value.uses().begin();
  return use.user() ? "used by " + use.user()->place() : "an output of the graph";
}

class Reasoner {
public:
  Reasoner(Machine& machine, const Step& step)
      : machine_(machine),
        attempt_(match::Attempt::of(machine.registers().match())),
        step_(step),
        subject_(machine.read(step.subject)),
        span_(step.span) {}

  Reason explain() {
    std::string text = attempt_.isExhausted() ? "the match gave up after too many steps" : describe();
    return {span_, std::move(text)};
  }

private:
  std::string describe() {
    switch (step_.kind) {
    case Kind::Node: return wrongNode();
    case Kind::Rest:
    case Kind::OthersAreIgnorable:
    case Kind::OthersAreDefault: return wrongOthers();
    case Kind::Elements:
      return found(step_.number == UINT64_MAX ? "a constant of rank 1"
                                              : "a constant list of " + counted(step_.number, "element"));
    case Kind::DType: return concat("the element type of ", show(subject_), " is not known");
    case Kind::Shape: return concat("the rank of ", show(subject_), " is not known");
    case Kind::GraphInputs: return concat(role(), " is not known here");
    case Kind::Bind: return disagreement(step_.result);
    case Kind::Optional:
      return subject_.isNone() ? concat(role(), " is absent here, but present elsewhere") : "";
    case Kind::IsPresent: return concat(role(), " is absent; write `?` to allow that");
    case Kind::IsAbsent: return concat(role(), " is present");
    case Kind::IsConstant: return found("a constant");
    case Kind::IsLiteral: return wrongLiteral();
    case Kind::IsUnused: return usedOutput();
    case Kind::HasLength: return found(counted(step_.number, "item"));
    case Kind::HasAtLeast: return found("at least " + counted(step_.number, "item"));
    case Kind::ClaimRoot: return "no other node is there for this clause";
    case Kind::Roots: return "no node that is connected to the rest of the match is there for this clause";
    case Kind::Each: return "not every operand matches";
    case Kind::Siblings: return concat("the users of ", show(subject_), " do not match");
    case Kind::GroupBy:
      return withNames(concat("this user joins no group, since ", step_.span.text(), " is unknown"),
                       *step_.expression);
    case Kind::Guard: return falseGuard(*step_.expression);
    case Kind::Replace: return unknownReplacement(*step_.replacement);
    case Kind::Commit: return refusedCommit();
    default: return {};
    }
  }

  std::string role() const {
    const std::string& whole = machine_.plan().registers[step_.subject.base].role;
    const bool isItem = !step_.subject.path.empty() && !step_.subject.path.back().isSlice;
    return isItem ? "an item of " + whole : whole;
  }

  std::string found(std::string_view wanted) {
    return concat(role(), " is ", show(subject_), ", but the pattern wants ", wanted);
  }

  std::string show(Datum datum) {
    switch (datum.kind()) {
    case Datum::Kind::None: return "none";
    case Datum::Kind::Bool: return datum.isTrue() ? "true" : "false";
    case Datum::Kind::Int: return concat(datum.integer());
    case Datum::Kind::DType: return std::string(nameOf(datum.elementType()));
    case Datum::Kind::Float:
      return datum.precision() == ElementType::Double ? concat(datum.real())
                                                      : concat(static_cast<float>(datum.real()));
    case Datum::Kind::Symbolic: return datum.dim().str();
    case Datum::Kind::String: return concat('"', printable(datum.text()), '"');
    case Datum::Kind::Value: return show(*datum.value());
    case Datum::Kind::List: return show(datum.items());
    case Datum::Kind::Operator: return datum.op().node->operatorName().str();
    case Datum::Kind::Closure: return "a graph";
    case Datum::Kind::Opaque: return "the attribute " + quote(datum.opaque()->name);
    default: return "unknown";
    }
  }

  std::string show(std::span<const Datum> items) {
    const bool isLong = items.size() > maxItemsShown;
    return concat(
        "[", join(isLong ? items.first(maxItemsShown) : items, ", ", [&](Datum item) { return show(item); }),
        isLong ? ", ...]" : "]");
  }

  std::string show(const Value& value) {
    const Tensor* tensor = value.constant();
    if (!tensor) return value.name().empty() ? "a new value" : quote(value.name());
    const std::string type = attempt_.facts(value).toType().str();
    if (tensor->elementCount() > int64_t{maxItemsShown})
      return concat("the constant ", quote(value.name()), " (", type, ")");
    const Datum elements = match::elementsOf(attempt_, *tensor);
    return concat(show(tensor->rank() == 0 ? elements[0] : elements), " (", type, ")");
  }

  std::string wrongNode() {
    const OpSchema& wanted = *step_.pattern->node.op.schema;
    const Value* value = subject_.value();
    const Node* node = value ? value->producer() : nullptr;
    const bool isAny = step_.pattern->node.op.any.has_value();
    if (!node) return found(concat("the result of ", wanted.name));
    if (!isAny && (node->op() != wanted.op ||
                   (wanted.op == Op::Unknown && !match::namesOperator(node->operatorName(), wanted))))
      return concat(quote(value->name()), " comes from ", node->operatorName().str(),
                    ", but the pattern wants ", wanted.name);
    if (!attempt_.graph().encloses(node->graph()))
      return concat(quote(value->name()), " comes from an enclosing graph");
    if (step_.pattern->node.outputs.empty()) {
      if (value->outputIndex() != 0)
        return concat(quote(value->name()), " is not the first output of its ", wanted.name);
      for (const Value* output : node->outputs().subspan(1))
        if (output && output->isUsed()) return leftOut(*output);
    }
    return concat(wanted.name, " has another meaning at opset ", node->graph().opset(),
                  ", and the rule has no `opset` option");
  }

  static std::string leftOut(const Value& output) {
    return concat("the output ", quote(output.name()), " is ", placeOfUse(output),
                  ", but the pattern does not name it");
  }

  std::string usedOutput() {
    const auto items = subject_.items();
    return leftOut(
        *(subject_.value() ? subject_ : *std::ranges::find_if_not(items, match::Match::isUnused)).value());
  }

  std::string wrongOthers() {
    if (!subject_.op().written) {
      const Attribute* stated = match::firstStatedAttribute(*subject_.op().node);
      return stated ? concat("the node has ", quote(stated->name), ", but the pattern has no `**`") : "";
    }
    const OpSchema& written = *subject_.op().written;
    const rewrite::NodeView view(*subject_.op().node, written);
    if (const std::string_view foreign = view.foreignParameter(); !foreign.empty())
      return concat("the node has ", quote(foreign), ", for which the rule's ", written.name,
                    " has no parameter");
    const auto parameter =
        step_.kind == Kind::OthersAreDefault ? view.firstNonDefault(step_.number) : std::nullopt;
    if (!parameter) return "one of the other parameters is not known here";
    const std::string actual = concat(parameterName(written, *parameter), " is ",
                                      show(attempt_.fromArgument(view.read(*parameter))));
    const Datum usual = attempt_.fromArgument(view.defaultOf(*parameter));
    if (usual.isNone()) return actual + ", but the pattern leaves it out";
    if (usual.isUnknown())
      return actual + ", but the pattern leaves it at its default, which is not known here";
    return concat(actual, ", but the pattern leaves it at its default ", show(usual));
  }

  std::string disagreement(plan::Register variable) {
    const std::string& name = machine_.plan().registers[variable].name;
    const Datum bound = machine_.registers()[variable];
    const bool isUndecided = match::areEqual(bound, subject_).isUnknown();
    return concat(name, " is ", show(bound), " elsewhere in the match, ",
                  isUndecided ? "and cannot be proven to be " : "but ", show(subject_), " here");
  }

  std::string wrongLiteral() {
    const sema::Pattern& pattern = *step_.pattern;
    const std::string wanted = concat(pattern.approximate ? "~" : "", sema::show(pattern.literal));
    const Tensor* tensor = subject_.value() ? subject_.value()->constant() : nullptr;
    if (!tensor || tensor->rank() == 0 || tensor->elementCount() == 0) return found(wanted);
    const Datum literal = datumOf(pattern.literal);
    const auto matches = [&](Datum element) {
      return pattern.approximate ? attempt_.isNear(element, literal) : attempt_.isLiteral(element, literal);
    };
    if (!std::ranges::all_of(match::elementsOf(attempt_, *tensor).items(), matches)) return found(wanted);
    return step_.user
               ? concat(role(), " is ", show(subject_), ", which cannot be proven not to enlarge the result")
               : found("it with rank 0");
  }

  /// The author's names in an expression, with what they hold: "m is 3, n is seq".
  void describeNames(const Expr& expression, std::vector<std::string>& facts) {
    Evaluator& registers = machine_.registers();
    const bool isNamed = expression.kind == Expr::Kind::Variable;
    const bool asksOfValue = expression.kind == Expr::Kind::Builtin && expression.operands.size() == 1 &&
                             expression.operands[0]->type.is(sema::Type::Kind::Value);
    if ((isNamed || asksOfValue) && !readsLoopVariable(expression)) {
      std::string fact = concat(expression.span.text(), " is ", show(registers.evaluate(expression)));
      if (!expression.span.text().empty() && std::ranges::find(facts, fact) == facts.end())
        facts.push_back(std::move(fact));
      return;
    }
    if (expression.kind == Expr::Kind::Graph) return;
    for (const Expr* child : expression.children())
      describeNames(*child, facts);
  }

  bool readsLoopVariable(const Expr& expression) {
    if (expression.kind == Expr::Kind::Variable)
      return machine_.registers().variables()[expression.variable].role == sema::Variable::Role::Loop;
    return std::ranges::any_of(expression.children(),
                               [&](const Expr* child) { return readsLoopVariable(*child); });
  }

  std::string withNames(const std::string& text, const Expr& expression) {
    std::vector<std::string> facts;
    describeNames(expression, facts);
    return facts.empty() ? text : concat(text, ": ", join(facts));
  }

  std::string falseGuard(const Expr& guard) {
    const std::string_view text = guard.span.text();
    const bool isFalse = machine_.registers().evaluate(guard).isFalse();
    return withNames(isFalse ? concat(text, " is false") : concat("cannot prove ", text), guard);
  }

  bool holdsUnknown(Datum datum, bool takesSymbols = false) {
    return datum.isUnknown() || (datum.is(Datum::Kind::Symbolic) && !takesSymbols) ||
           std::ranges::any_of(datum.items(), [&](Datum item) { return holdsUnknown(item, takesSymbols); });
  }

  /// The innermost part of `expression` that is unknown.
  const Expr& sourceOfUnknown(const Expr& expression) {
    Evaluator& registers = machine_.registers();
    if (expression.kind == Expr::Kind::Variable)
      if (const Expr* definition = registers.variables()[expression.variable].definition)
        return sourceOfUnknown(*definition);
    std::vector<const Expr*> parts = expression.children();
    if (expression.kind == Expr::Kind::Conditional)
      if (const Datum condition = registers.evaluate(*parts[0]); !condition.isUnknown())
        parts = {parts[condition.isTrue() ? 1 : 2]};
    // A loop's variables still hold their last items.
    const bool takesSymbols =
        expression.kind == Expr::Kind::Builtin && expression.builtin == sema::Builtin::Computed;
    for (const Expr* part : parts)
      if (holdsUnknown(registers.evaluate(*part), takesSymbols)) return sourceOfUnknown(*part);
    return expression;
  }

  std::string unknownReplacement(const sema::Replacement& replacement) {
    Evaluator& registers = machine_.registers();
    const Datum with = registers.evaluate(*replacement.with);
    if (!holdsUnknown(with))
      return concat(show(with), " cannot take the place of ", show(registers.evaluate(*replacement.target)));
    const Expr& source = sourceOfUnknown(*replacement.with);
    if (source.span.file) span_ = source.span;

    std::string refused;
    const auto remember = [&](const RuleInfo&, const rewrite::Refusal& refusal) { refused = refusal.reason; };
    attempt_.onRefusal = remember;
    const Datum result = registers.evaluate(source);
    attempt_.onRefusal = {};
    if (!refused.empty()) return "the replacement cannot be built: " + refused;
    if (result.isUnknown())
      return withNames(concat("the replacement needs ", source.span.text(), ", which is unknown"), source);
    return concat("the replacement needs ", source.span.text(), " to be static, but it is ", show(result));
  }

  std::string refusedCommit() {
    const rewrite::Refusal& refusal = attempt_.transaction().refusal();
    if (refusal.kind == rewrite::Refusal::Kind::None) return "there is nothing to replace";
    if (refusal.kind != rewrite::Refusal::Kind::SharedResult) return refusal.reason;
    findPatternOf(*refusal.node, machine_.plan().steps);
    return concat("the result of ", refusal.node->operatorName().str(), " is ", refusal.reason,
                  "; write `shared` to allow that");
  }

  void findPatternOf(const Node& node, const plan::Steps& steps) {
    for (const Step& step : steps) {
      const Datum matched = machine_.registers()[step.result];
      if (step.kind == Kind::Node && matched.is(Datum::Kind::Operator) && matched.op().node == &node)
        span_ = step.span;
      for (const plan::Steps& body : step.bodies)
        findPatternOf(node, body);
    }
  }

  Machine& machine_;
  match::Attempt& attempt_;
  const Step& step_;
  Datum subject_;
  syntax::Span span_;
};

} // namespace

Reason reasonFor(Machine& machine, const Step& step) { return Reasoner(machine, step).explain(); }

} // namespace graft::interpret
