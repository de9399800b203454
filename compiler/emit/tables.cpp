// For each set: its decision tree as nested switches, and its RuleTable.
#include "compiler/emit/layout.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>

namespace graft::emit {
namespace {

using plan::Question;

std::string initializerOf(const sema::Param* param) {
  return concat("{", stringLiteral(param->name), ", ", stringLiteral(param->typeName), ", ",
                stringLiteral(param->initial), ", ", stringLiteral(plan::firstLineOf(param->doc)), "}");
}

class TreeWriter {
public:
  TreeWriter(Code& code, const plan::SetPlan& set) : code_(code), set_(set) {}

  void write() {
    code_.open("static void select(Match& match, const RuleTable&, const Node& root)");
    writeProducer(set_.tree, "root.op()");
    code_.close();
  }

private:
  static std::string spell(unsigned node) { return node == 0 ? "root" : concat("*node", node); }

  void writeProducer(const Question& question, std::string_view subject) {
    ++nodes_;
    code_.open(concat("switch (", subject, ")"));
    for (const auto [op, outcome] : llvm::zip_equal(question.operators, question.outcomes)) {
      code_.label(concat("case ", enumeratorOf(op), ":"));
      if (nodes_ > 1 && !outcome.questions.empty())
        code_.line(concat("match.read(", spell(nodes_ - 1), ");"));
      writeCase(outcome);
    }
    code_.label("default: break;");
    code_.close();
    --nodes_;
  }

  void writeCase(const plan::Tree& tree) {
    writeTree(tree);
    code_.line("break;");
  }

  void writeTree(const plan::Tree& tree) {
    for (const unsigned rule : tree.rules)
      code_.line(concat("match.select(", rule, "); // ", set_.rules[rule].rule->name));
    for (const Question& question : tree.questions) {
      const bool asksEach = question.input == Question::anyInput;
      const std::string input =
          concat(spell(question.node), ", ", asksEach ? "input" : concat(question.input));
      if (asksEach) code_.open("for (size_t input = 0; input < root.inputs().size(); ++input)");
      if (question.kind == Question::Kind::Producer) {
        code_.open(concat("if (const Node* node", nodes_, " = match.producerOf(", input, "))"));
        writeProducer(question, concat("node", nodes_, "->op()"));
      } else if (question.kind == Question::Kind::Constant) {
        code_.open(concat("if (match.isConstant(", input, "))"));
        writeTree(question.outcomes.front());
      } else {
        code_.open(concat("if (match.isConstant(", input, "))"));
        writeLiterals(question, input);
      }
      code_.close();
      if (asksEach) code_.close();
    }
  }

  void writeLiterals(const Question& question, const std::string& input) {
    code_.line(
        concat("static constexpr double literals[] = {", join(question.literals, ", ", floatLiteral), "};"));
    code_.open(
        concat("for (auto [index, end] = match.literalsNear(", input, ", literals); index < end; ++index)"));
    code_.open("switch (index)");
    for (size_t index = 0; index < question.outcomes.size(); ++index) {
      code_.label(concat("case ", index, ": // ", question.literals[index]));
      writeCase(question.outcomes[index]);
    }
    code_.close();
    code_.close();
  }

  Code& code_;
  const plan::SetPlan& set_;
  /// How many the tree has reached here.
  unsigned nodes_ = 0;
};

class TableWriter {
public:
  TableWriter(Code& code, const Layout& layout) : code_(code) {
    for (const Unit& unit : layout.units) {
      for (const auto& [rule, function] : unit.rules)
        rules_[rule] = {&unit, concat(unit.scope, "::", function)};
      for (const auto& [declared, name] : unit.globals.operators)
        operators_[declared] = concat("&", unit.scope, "::", name);
    }
  }

  void write(const plan::SetPlan& set) {
    constexpr std::string_view stages[] = {"BeforeShapes", "AfterShapes", "AfterFusion", "Final"};
    TreeWriter(code_, set).write();
    code_.line();
    const std::string rules = writeRules(set);
    const std::string roots = writeArray("Op", "roots", join(set.tree.operators, ", ", enumeratorOf));
    const std::string operators = writeArray(
        "const DeclaredOperator*", "operators",
        join(set.operators, ", ", [&](const auto* declared) { return operators_.lookup(declared); }));
    const std::string params = writeArray("Param", "params", join(set.params, ", ", initializerOf));
    const std::string role = set.target       ? ", false, " + writeTarget(*set.target)
                             : set.isLowering ? ", true"
                                              : "";
    code_.line(concat("constexpr RuleTable table{", stringLiteral(set.name), ", ", stringLiteral(set.summary),
                      ", Stage::", stages[static_cast<size_t>(set.stage)],
                      set.once ? ", true, " : ", false, ", set.avoidsSteps ? "true, " : "false, ", rules,
                      ", select, ", roots, ", ", operators, ", ", params, role, "};"));
  }

private:
  /// Returns what to call it; C++ has no empty arrays.
  std::string writeArray(std::string_view type, std::string_view name, const std::string& items) {
    if (items.empty()) return "{}";
    code_.line(concat("constexpr ", type, " ", name, "[] = {", items, "};"));
    return std::string(name);
  }

  std::string writeTarget(const sema::Target& target) {
    constexpr std::string_view kinds[] = {"Allow", "Forbid", "Avoid", "Require"};
    const auto nameOfSchema = [](const OpSchema* schema) {
      return concat("{", stringLiteral(schema->domain), ", ", stringLiteral(schema->name), "}");
    };
    std::vector<std::string> lines;
    for (const sema::Target::Line& line : target.lines) {
      const std::string operators = writeArray("TargetLine::Name", concat("line", lines.size()),
                                               join(line.operators, ", ", nameOfSchema));
      lines.push_back(concat("{TargetLine::", kinds[static_cast<size_t>(line.kind)], ", ", operators,
                             line.isUnconditional ? ", true, " : ", false, ",
                             stringLiteral(target.set.rules[lines.size()].span.text()), "}"));
    }
    const std::string all = writeArray("TargetLine", "lines", join(lines, ",\n"));
    code_.line(concat("constexpr TargetTable target{", stringLiteral(target.base), ", 0x",
                      llvm::utohexstr(target.opsets.bits), ", ", all, ", nullptr, ", target.preferredOpset,
                      "};"));
    return "&target";
  }

  std::string writeRules(const plan::SetPlan& set) {
    constexpr std::string_view precisions[] = {"Exact", "Rounding", "Fast", "Equal"};
    if (set.rules.empty()) return "{}";
    code_.open("constexpr Rule rules[] =");
    for (const plan::RulePlan& plan : set.rules) {
      const sema::Rule& rule = *plan.rule;
      const auto& [unit, function] = rules_[&plan];
      code_.line(concat("{{", stringLiteral(set.name), ", ", stringLiteral(rule.name), ", ",
                        stringLiteral(plan::firstLineOf(rule.doc)), ", ", stringLiteral(unit->label), ", ",
                        rule.span.file->locate(rule.span.begin).line, ", ", integerLiteral(rule.priority),
                        ", Precision::", precisions[static_cast<size_t>(rule.precision)], ", ",
                        floatLiteral(rule.tolerance), ", ", stringLiteral(plan.assumptions), "}, ", rule.size,
                        ", 0x", llvm::utohexstr(rule.opsets.bits),
                        rule.namesOpsets ? ", true, " : ", false, ", function,
                        plan::startsAtValue(rule) ? ", true}," : "},"));
    }
    code_.close(";");
    return "rules";
  }

  Code& code_;
  llvm::DenseMap<const plan::RulePlan*, std::pair<const Unit*, std::string>> rules_;
  llvm::DenseMap<const sema::DeclaredOperator*, std::string> operators_;
};

} // namespace

void writeTables(Code& code, const Layout& layout) {
  TableWriter writer(code, layout);
  for (size_t set = 0; set < layout.plan.sets.size(); ++set) {
    code.line(concat("namespace ", layout.setFunctions[set], " {"));
    code.line();
    writer.write(layout.plan.sets[set]);
    code.line();
    code.line(concat("} // namespace ", layout.setFunctions[set]));
    code.line();
  }
}

} // namespace graft::emit
