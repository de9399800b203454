#include "compiler/plan/plan.h"
#include "runtime/support/text.h"

namespace graft::plan {
namespace {

using sema::Expr;

/// In the order of Step::Kind.
constexpr std::string_view stepNames[] = {"parameter",
                                          "outputs",
                                          "with-rank",
                                          "or-zero",
                                          "node",
                                          "rest",
                                          "elements",
                                          "dtype",
                                          "shape",
                                          "graph-inputs",
                                          "graph-results",
                                          "bind",
                                          "is-present",
                                          "is-absent",
                                          "is-constant",
                                          "is-literal",
                                          "is-unused",
                                          "has-length",
                                          "has-at-least",
                                          "others-are-default",
                                          "others-are-ignorable",
                                          "claim-root",
                                          "is-first-visit",
                                          "group-by",
                                          "optional",
                                          "either-order",
                                          "orders",
                                          "shortest-cut",
                                          "longest-cut",
                                          "roots",
                                          "alternatives",
                                          "each",
                                          "siblings",
                                          "let",
                                          "guard",
                                          "replace",
                                          "commit"};
static_assert(std::size(stepNames) == static_cast<size_t>(Step::Kind::Commit) + 1);

std::string show(const OpSchema& schema) {
  return concat(schema.domain, schema.domain.empty() ? "" : "::", schema.name, "-", schema.sinceVersion);
}

std::string showRegister(Register number) { return concat("%", number); }

std::string show(const Operand& operand) {
  return showRegister(operand.base) + join(operand.path, "", [](const Operand::Access& access) {
           return access.isSlice ? concat("[", access.index, ":-", access.fromEnd, "]")
                                 : concat("[", access.index, "]");
         });
}

std::string show(const Expr* expression);

std::string showAll(std::span<const Expr* const> expressions) {
  return join(expressions, ", ", [](const Expr* expression) { return show(expression); });
}

std::string show(const sema::Construction& call) {
  std::vector<std::string> arguments;
  arguments.reserve(call.arguments.size() + call.rests.size() + 1);
  for (const auto& [parameter, value] : call.arguments)
    arguments.push_back(concat(parameterName(*call.op.schema, parameter), " = ", show(value)));
  for (const sema::VariableId rest : call.rests)
    arguments.push_back("**" + showRegister(rest));
  if (call.outputCount) arguments.push_back("outputs = " + show(call.outputCount));
  return concat(show(*call.op.schema), "(", join(arguments), ")");
}

std::string show(const sema::Generator& generator) {
  return concat(
      " for ", showRegister(generator.variable), " in ", show(generator.list),
      join(generator.conditions, "", [](const Expr* condition) { return " if " + show(condition); }));
}

std::string show(const Expr* expression) {
  const std::string operands = showAll(expression->operands);
  switch (expression->kind) {
  case Expr::Kind::Literal: return sema::show(expression->literal);
  case Expr::Kind::Unknown: return "unknown";
  case Expr::Kind::Variable: return showRegister(expression->variable);
  case Expr::Kind::List: return concat("[", operands, "]");
  case Expr::Kind::Spread: return "*" + operands;
  case Expr::Kind::Tuple: return concat("(", operands, ")");
  case Expr::Kind::Field: return concat(operands, ".", expression->field);
  case Expr::Kind::Comprehension:
    return concat("[", operands,
                  join(expression->generators, "", [](const auto& each) { return show(each); }), "]");
  case Expr::Kind::Accumulation:
    return concat("[", show(expression->operands[0]),
                  join(expression->generators, "", [](const auto& each) { return show(each); }), " with ",
                  showRegister(expression->variable), " = ", show(expression->operands[1]), "]");
  case Expr::Kind::Conditional: return concat("choose(", operands, ")");
  case Expr::Kind::Convert: return concat("(", operands, " as ", expression->type.str(), ")");
  case Expr::Kind::Builtin: return concat(functionNameOf(expression->builtin), "(", operands, ")");
  case Expr::Kind::Call: return concat("@", expression->function->name, "(", operands, ")");
  case Expr::Kind::Build: return show(expression->construction);
  case Expr::Kind::Graph:
    return concat("graph(", join(expression->subgraph.inputs, ", ", showRegister), ") ", operands);
  }
  return {};
}

/// What follows a step's name.
std::string detailsOf(const Step& step, const sema::Rule& rule) {
  using enum Step::Kind;
  std::string subject = show(step.subject);
  const std::string result = " -> " + showRegister(step.result);
  switch (step.kind) {
  case Node:
    return concat(subject, " ", show(*step.pattern->node.op.schema), step.isShared ? " shared" : "",
                  step.isProbe ? " probe" : "", result);
  case Parameter:
  case Rest:
  case Elements:
  case WithRank:
  case Orders: return concat(subject, " ", step.number, result);
  case Outputs:
  case OrZero:
  case DType:
  case Shape:
  case GraphInputs:
  case GraphResults:
  case Bind:
  case EitherOrder:
  case ShortestCut:
  case LongestCut: return subject + result;
  case IsLiteral:
    return concat(subject, step.pattern->approximate ? " ~" : " ", sema::show(step.pattern->literal),
                  step.user ? " in " + showRegister(*step.user) : "");
  case HasLength:
  case HasAtLeast:
  case OthersAreDefault: return concat(subject, " ", step.number);
  case Optional: return concat(subject, " else none: ", join(step.variables, " ", showRegister));
  case Roots:
    return concat(join(step.variables, " ", showRegister), " ", step.nearest, "..", step.number, result);
  case Each:
  case Siblings:
    return subject + result + join(step.captures, "", [](const sema::Capture& capture) {
             return concat(", ", showRegister(capture.element), " into ", showRegister(capture.list));
           });
  case Let: return show(rule.variables[step.result].definition) + result;
  case GroupBy:
  case Guard: return show(step.expression);
  case Replace:
    return concat(show(step.replacement->target), " with ", show(step.replacement->with),
                  step.replacement->readsTarget ? " after it" : "");
  case Alternatives:
  case Commit: return {};
  default: return subject;
  }
}

class Dumper {
public:
  std::string text;

  void dump(const sema::Program& program) {
    for (const sema::DeclaredOperator* declared : program.operators)
      line(0, concat("op ", show(declared->schema), declared->body ? " = @" + declared->body->name : ""));
    for (const sema::Function* function : program.functions) {
      line(0, concat("fn @", function->name, signatureOf(*function)));
      if (function->isNative()) continue;
      for (const sema::VariableId let : letsNeededBy({&function->body, 1}, function->variables))
        line(1, concat("let ", show(function->variables[let].definition), " -> ", showRegister(let)));
      line(1, show(function->body));
    }
  }

  void dump(const SetPlan& set) {
    line(0, concat("ruleset ", set.name, ": stage ", static_cast<int>(set.stage), set.once ? ", once" : "",
                   set.avoidsSteps ? ", avoids steps" : ""));
    line(1, "root");
    dumpOutcomes(set.tree, set, 2);
    for (const RulePlan& plan : set.rules) {
      const sema::Rule& rule = *plan.rule;
      line(1,
           concat("rule ", labelOf(rule), ": priority ", rule.priority, ", size ", rule.size, ", precision ",
                  static_cast<int>(rule.precision), rule.namesOpsets ? ", named opsets " : ", opsets ",
                  rule.opsets.str(), startsAtValue(rule) ? ", value " : ", root ", showRegister(plan.root)));
      dump(plan.steps, rule, 2);
    }
  }

private:
  static std::string labelOf(const sema::Rule& rule) {
    return rule.row.empty() ? rule.name : concat(rule.name, " (", rule.row, ")");
  }

  void line(unsigned depth, std::string_view contents) {
    text += concat(std::string(size_t{2} * depth, ' '), contents, "\n");
  }

  void dumpOutcomes(const Question& question, const SetPlan& set, unsigned depth) {
    for (size_t index = 0; index < question.outcomes.size(); ++index) {
      if (question.kind == Question::Kind::Producer)
        line(depth,
             concat("is ", question.operators[index] == Op::Unknown ? "declared"
                                                                    : nameOf(question.operators[index])));
      else
        line(depth, question.kind == Question::Kind::Literal ? concat("is ", question.literals[index])
                                                             : "is constant");
      const Tree& tree = question.outcomes[index];
      for (const unsigned rule : tree.rules)
        line(depth + 1, "select " + labelOf(*set.rules[rule].rule));
      for (const Question& next : tree.questions) {
        line(depth + 1, concat(next.input == Question::anyInput ? "any input" : concat("input ", next.input),
                               " of node ", next.node));
        dumpOutcomes(next, set, depth + 2);
      }
    }
  }

  void dump(const Steps& steps, const sema::Rule& rule, unsigned depth) {
    for (const Step& step : steps) {
      const std::string details = detailsOf(step, rule);
      line(depth, concat(stepNames[static_cast<size_t>(step.kind)], details.empty() ? "" : " ", details));
      for (const Steps& body : step.bodies) {
        if (step.bodies.size() > 1) line(depth + 1, "branch");
        dump(body, rule, depth + (step.bodies.size() > 1 ? 2 : 1));
      }
    }
  }
};

} // namespace

std::string dump(const Plan& plan) {
  Dumper dumper;
  for (const auto& program : plan.programs)
    dumper.dump(*program);
  for (const SetPlan& set : plan.sets)
    dumper.dump(set);
  return std::move(dumper.text);
}

} // namespace graft::plan
