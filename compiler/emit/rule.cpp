// A rule's steps as C++: a test is an early exit, and a choice is a loop around the steps after it.
#include "compiler/emit/rule.h"

#include "runtime/support/text.h"

namespace graft::emit {
namespace {

using plan::Step;
using Kind = Step::Kind;

class RuleWriter {
public:
  RuleWriter(Code& code, const plan::RulePlan& plan, const Globals& globals)
      : code_(code),
        plan_(plan),
        globals_(globals),
        root_(names_.take("root")),
        expressions_(code, globals, plan.rule->variables, names_, &plan.targets),
        spellings_(plan.registers.size()),
        reads_(plan.registers.size()) {
    for (plan::Register variable = 0; variable < plan.root; ++variable)
      spellings_[variable] = expressions_.nameOf(variable);
    spellings_[plan.root] = root_;
    countReads(plan.steps);
  }

  void write() {
    std::vector<std::string> matched;
    for (plan::Register variable = 0; variable < plan_.root; ++variable)
      if (plan_.rule->variables[variable].role == sema::Variable::Role::Matched)
        matched.push_back(spellings_[variable]);
    if (!matched.empty()) code_.line(concat("Datum ", join(matched), ";"));
    writeSteps(plan_.steps, {});
    code_.line("return false;");
  }

private:
  void countReads(const plan::Steps& steps) {
    for (const Step& step : steps) {
      // Optional spells its subject more than once.
      reads_[step.subject.base] += step.kind == Kind::Optional ? 2 : 1;
      for (const plan::Steps& body : step.bodies)
        countReads(body);
    }
  }

  const std::string& declare(plan::Register result) {
    return spellings_[result] = names_.take(plan_.registers[result].name);
  }

  std::string spell(const plan::Operand& operand) const {
    return spellings_[operand.base] + join(operand.path, "", [](const plan::Operand::Access& access) {
             return access.isSlice ? concat(".without(", access.index, ", ", access.fromEnd, ")")
                                   : concat("[", access.index, "]");
           });
  }

  void failIf(std::string_view condition, const sema::Span& source = {}) {
    expressions_.statement(source,
                           concat("if (", condition, loops_ == 0 ? ") return false;" : ") continue;"));
  }

  void openLoop(std::string_view head) {
    code_.open(head);
    ++loops_;
  }

  void closeLoop() {
    code_.close();
    --loops_;
  }

  /// `last` is written where all the steps have passed.
  void writeSteps(std::span<const Step> steps, std::string_view last) {
    const unsigned outerLoops = loops_;
    for (const Step& step : steps) {
      if (step.kind < Kind::Let) code_.origin();
      if (step.isChoice())
        writeChoice(step);
      else if (step.kind == Kind::Parameter || step.kind == Kind::Outputs)
        writeRead(step, &step == &steps.back() ? nullptr : &step + 1);
      else
        writeStep(step);
    }
    code_.origin();
    if (!last.empty()) code_.line(last);
    while (loops_ > outerLoops)
      closeLoop();
  }

  /// What only the next step reads is written in its place there.
  void writeRead(const Step& step, const Step* next) {
    const plan::RegisterInfo& result = plan_.registers[step.result];
    const std::string read =
        step.kind == Kind::Outputs
            ? concat("match.outputs(", spell(step.subject), ")")
            : concat("match.parameter(", spell(step.subject), ", ", step.number, " /* ", result.role, " */)");
    if (reads_[step.result] == 1 && next && next->subject.base == step.result)
      spellings_[step.result] = read;
    else if (reads_[step.result] > 0)
      code_.line(concat("const Datum ", declare(step.result), " = ", read, ";"));
  }

  void writeFallibleRead(const Step& step, std::string_view read) {
    const std::string& name = declare(step.result);
    code_.line(concat("const Datum ", name, " = ", read, ";"));
    failIf(name + ".isUnknown()");
  }

  static std::string maskOf(const Step& step) {
    std::string digits;
    for (uint64_t rest = step.number; rest != 0 || digits.empty(); rest >>= 1)
      digits.insert(digits.begin(), (rest & 1) != 0 ? '1' : '0');
    return "0b" + digits;
  }

  std::string nodeOf(const Step& step) const {
    const sema::NodePattern& node = step.pattern->node;
    std::string flags;
    const auto addFlag = [&](std::string_view flag) { flags += concat(flags.empty() ? ", " : " | ", flag); };
    if (step.isShared) addFlag("Shared");
    if (!node.outputs.empty()) addFlag("NamesOutputs");
    if (step.isInSubgraph) addFlag("InSubgraph");
    if (step.isProbe) addFlag("Probe");
    if (node.op.any) return concat("match.anyNode(", spell(step.subject), flags, ")");
    return concat("match.node(", spell(step.subject), ", ", globals_.operatorFor(node.op), flags, ")");
  }

  void writeStep(const Step& step) {
    const std::string subject = spell(step.subject);
    switch (step.kind) {
    case Kind::Node: return writeFallibleRead(step, nodeOf(step));
    case Kind::Rest:
      return writeFallibleRead(step, concat("match.others(", subject, ", ", maskOf(step), ")"));
    case Kind::Elements:
      return writeFallibleRead(step, concat("match.elements(", subject,
                                            step.number == UINT64_MAX ? "" : concat(", ", step.number), ")"));
    case Kind::WithRank:
      return code_.line(concat("const Datum ", declare(step.result), " = match.withRank(", subject, ", ",
                               step.number, ");"));
    case Kind::OrZero:
      return code_.line(concat("const Datum ", declare(step.result), " = match.orZero(", subject, ");"));
    case Kind::DType: return writeFallibleRead(step, concat("builtin::dtype(match, {", subject, "})"));
    case Kind::Shape: return writeFallibleRead(step, concat("builtin::shape(match, {", subject, "})"));
    case Kind::GraphInputs: return writeFallibleRead(step, concat("match.graphInputs(", subject, ")"));
    case Kind::GraphResults: return writeFallibleRead(step, concat("match.graphResults(", subject, ")"));
    case Kind::Bind: return failIf(concat("!match.bind(", spellings_[step.result], ", ", subject, ")"));
    case Kind::IsPresent: return failIf(subject + ".isNone()");
    case Kind::IsAbsent: return failIf(concat("!", subject, ".isNone()"));
    case Kind::IsConstant: return failIf(concat("!match.isConstant(", subject, ")"));
    case Kind::IsLiteral:
      return failIf(concat(step.pattern->approximate ? "!match.isNear(" : "!match.isLiteral(", subject, ", ",
                           datumLiteral(step.pattern->literal),
                           step.user ? ", " + spellings_[*step.user] : "", ")"));
    case Kind::IsUnused: return failIf(concat("!match.isUnused(", subject, ")"));
    case Kind::HasLength: return failIf(concat("!match.hasLength(", subject, ", ", step.number, ")"));
    case Kind::HasAtLeast: return failIf(concat("!match.hasAtLeast(", subject, ", ", step.number, ")"));
    case Kind::OthersAreDefault:
      return failIf(concat("!match.othersAreDefault(", subject, ", ", maskOf(step), ")"));
    case Kind::OthersAreIgnorable: return failIf(concat("!match.othersAreIgnorable(", subject, ")"));
    case Kind::ClaimRoot: return failIf(concat("!match.claimRoot(", subject, ")"));
    case Kind::IsFirstVisit: return failIf(concat("!match.isFirstVisit(", subject, ")"));
    case Kind::GroupBy:
      return failIf(concat("!match.groupBy(", expressions_.write(*step.expression), ")"), step.span);
    case Kind::Optional: return writeOptional(step, subject);
    case Kind::Let: return expressions_.writeLet(step.result);
    case Kind::Guard:
      return failIf(concat("!", expressions_.writeDatum(*step.expression), ".isTrue()"), step.span);
    case Kind::Replace: return writeReplace(*step.replacement);
    case Kind::Commit: return expressions_.statement(step.span, "if (match.commit()) return true;");
    default: return;
    }
  }

  void writeOptional(const Step& step, const std::string& subject) {
    code_.open(concat("if (!", subject, ".isNone())"));
    writeSteps(step.bodies[0], {});
    if (!step.variables.empty()) code_.label("} else {");
    for (const plan::Register variable : step.variables)
      failIf(concat("!match.bind(", spellings_[variable], ", ", subject, ")"));
    code_.close();
  }

  void writeReplace(const sema::Replacement& replacement) {
    const std::string target = expressions_.writeDatum(*replacement.target);
    const bool mayBeNone = replacement.target->type.is(sema::Type::Kind::Optional);
    if (mayBeNone) code_.open(concat("if (!", target, ".isNone())"));
    failIf(concat("!match.replace(", target, ", ", expressions_.write(*replacement.with),
                  replacement.readsTarget ? ", /*readsTarget=*/true)" : ")"),
           replacement.span);
    if (mayBeNone) code_.close();
  }

  void writeChoice(const Step& step) {
    const std::string subject = spell(step.subject);
    const std::string name = declare(step.result);
    const auto loopOver = [&](std::string_view type, std::string_view arguments) {
      openLoop(concat("for (", type, " ", name, "(match, ", arguments, "); ", name, ".next();)"));
    };
    switch (step.kind) {
    case Kind::EitherOrder: return loopOver("EitherOrder", subject);
    case Kind::Orders: return loopOver("Orders", concat(subject, ", ", step.number));
    case Kind::ShortestCut: return loopOver("Cuts", subject + ", Cuts::ShortestHead");
    case Kind::LongestCut: return loopOver("Cuts", subject + ", Cuts::LongestHead");
    case Kind::Roots: {
      const std::string seeds =
          join(step.variables, ", ", [&](plan::Register seed) { return spellings_[seed]; });
      return loopOver("Roots", concat("{", seeds, "}, ", step.nearest, ", ", step.number));
    }
    case Kind::Alternatives: writeBranches(step, name); break;
    default: writeRepetition(step, name, subject); break;
    }
    openLoop(concat("while (", name, ".next())"));
  }

  void writeRecording(std::string_view condition, const plan::Steps& body, const std::string& recorder) {
    openLoop(concat("while (", recorder, ".", condition, ")"));
    writeSteps(body, recorder + ".keep();");
    closeLoop();
  }

  /// As further arguments of Alternatives::tries().
  std::string firstTestOf(const plan::Steps& branch) const {
    if (branch.empty() || branch[0].kind != Kind::Node) return "";
    // A variable may still hold what the branch before has bound.
    const sema::Operator& op = branch[0].pattern->node.op;
    if (branch[0].subject.base < plan_.root || op.any || op.schema->op == Op::Unknown) return "";
    return concat(", ", spell(branch[0].subject), ", ", enumeratorOf(op.schema->op));
  }

  void writeBranches(const Step& step, const std::string& name) {
    code_.line(concat("Alternatives ", name, "(match);"));
    for (size_t branch = 0; branch < step.bodies.size(); ++branch)
      writeRecording(concat("tries(", branch, firstTestOf(step.bodies[branch]), ")"), step.bodies[branch],
                     name);
  }

  void writeRepetition(const Step& step, const std::string& name, const std::string& subject) {
    const std::string captures = join(step.captures, ", ", [&](const sema::Capture& capture) {
      return concat("{&", spellings_[capture.element], ", &", spellings_[capture.list], "}");
    });
    code_.line(concat("Repetition ", name, "(match, Repetition::",
                      step.kind == Kind::Each ? "EachItem"
                      : step.expression       ? "GroupsOfUsers"
                                              : "MatchingUsers",
                      ", ", subject, ", {", captures, "});"));
    writeRecording("nextItem()", step.bodies[0], name);
  }

  Code& code_;
  const plan::RulePlan& plan_;
  const Globals& globals_;
  Names names_;
  std::string root_;
  ExpressionWriter expressions_;
  /// For each register, its name, or the read that stands in its place.
  std::vector<std::string> spellings_;
  std::vector<unsigned> reads_;
  unsigned loops_ = 0;
};

} // namespace

void writeRuleBody(Code& code, const plan::RulePlan& rule, const Globals& globals) {
  RuleWriter(code, rule, globals).write();
}

} // namespace graft::emit
