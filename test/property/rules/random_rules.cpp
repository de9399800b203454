#include "test/property/rules/random_rules.h"

#include <random>

namespace graft::test {
namespace {

using Kind = RandomPattern::Kind;

class Generator {
public:
  explicit Generator(unsigned seed) : random_(seed) {}

  RandomRule rule() {
    RandomRule rule;
    rule.pattern = below(6) == 0 ? RandomPattern{Kind::Either, "", {node(1), node(1)}} : node(2);
    rule.priority = below(5) == 0 ? 1 : 0;
    const std::set<std::string> names = rule.pattern.certainNames();
    if (!names.empty() && below(2) == 0) rule.guarded = *names.rbegin();
    rule.guard = static_cast<RandomRule::Guard>(below(5));
    return rule;
  }

  RandomRule insertion() {
    RandomRule made = rule();
    if (below(6) != 0) return made;
    const RandomPattern value{below(2) == 0 ? Kind::ConstantName : Kind::Name, "x"};
    return {below(2) == 0 ? value : RandomPattern{Kind::Either, "", {node(0), value}}, made.priority};
  }

private:
  unsigned below(unsigned limit) { return random_() % limit; }

  RandomPattern node(unsigned depth) {
    if (below(8) == 0) return {Kind::AmongOperands, "", {depth > 0 ? node(depth - 1) : name()}};
    if (below(12) == 0) return {Kind::AnyOperator, "", {depth > 0 ? node(depth - 1) : name()}};
    if (depth > 0 && below(8) == 0) return {Kind::Branches, "", {operand(depth), operand(depth - 1)}};
    const RandomOperator& op = randomOperators[below(std::size(randomOperators))];
    RandomPattern pattern{Kind::Operator, op.name};
    for (unsigned count = 0; count < op.operands; ++count)
      pattern.children.push_back(operand(depth));
    return pattern;
  }

  RandomPattern name() {
    return {below(5) == 0 ? Kind::ConstantName : Kind::Name, std::string(1, "xyz"[below(3)])};
  }

  RandomPattern operand(unsigned depth) {
    const unsigned choice = below(depth == 0 ? 6 : 12);
    if (choice == 0) return {};
    if (choice == 1) return {Kind::Literal, std::to_string(below(3))};
    if (choice < 6) return name();
    if (choice == 6) return {Kind::Either, "", {node(depth - 1), operand(depth - 1)}};
    return choice < 9 ? RandomPattern{Kind::Shared, "", {node(depth - 1)}} : node(depth - 1);
  }

  std::mt19937 random_;
};

void countNames(const RandomPattern& pattern, std::multiset<std::string>& names) {
  if (pattern.kind == Kind::Name || pattern.kind == Kind::ConstantName) names.insert(pattern.text);
  for (const RandomPattern& child : pattern.children)
    countNames(child, names);
}

std::string textOf(const RandomPattern& pattern) {
  std::string children;
  for (const RandomPattern& child : pattern.children)
    children += (children.empty() ? "" : pattern.kind == Kind::Either ? " | " : ", ") + textOf(child);
  switch (pattern.kind) {
  case Kind::Wildcard: return "_";
  case Kind::ConstantName: return "const " + pattern.text;
  case Kind::Operator: return pattern.text + "(" + children + ")";
  case Kind::AmongOperands: return "Concat(*_, " + children + ", *_, axis = 0)";
  case Kind::AnyOperator: return "Op(*_, " + children + ", *_, **_)";
  case Kind::Branches:
    return "If(_, then_branch = graph() { " + textOf(pattern.children[0]) + " }, else_branch = graph() { " +
           textOf(pattern.children[1]) + " })";
  case Kind::Either: return "(" + children + ")";
  case Kind::Shared: return "shared " + children;
  default: return pattern.text;
  }
}

std::string guardOf(const RandomRule& rule) {
  using enum RandomRule::Guard;
  if (rule.guard == IsInput) return "is_input(" + rule.guarded + ")";
  if (rule.guard == IsOutput) return "is_output(" + rule.guarded + ")";
  if (rule.guard == Folds) return "proven(is_const(const " + rule.guarded + "))";
  if (rule.guard == IsConstant) return "is_const(" + rule.guarded + ")";
  std::string names;
  for (const std::string& name : rule.pattern.certainNames())
    names += name + ", ";
  return "(is_const(" + rule.guarded + ") and [n + step for v in [" + names +
         "] if is_const(v) with n = 0] == [step])";
}

std::string textOf(const RandomRule& rule, size_t number, bool inserts = false) {
  const std::string pattern = textOf(rule.pattern);
  std::string text = "rule r" + std::to_string(number) + " (priority = " + std::to_string(rule.priority) +
                     ")" + (pattern.find("Op(") == std::string::npos ? "" : " for Op in any") +
                     " {\n  match " + (inserts ? "root = " : "") + pattern + "\n";
  if (!rule.guarded.empty()) text += "  where not " + guardOf(rule) + "\n";
  // This always holds. It keeps the build free of warnings about unused names and shadowed rules.
  text += "  where opset() > 0";
  std::multiset<std::string> names;
  countNames(rule.pattern, names);
  for (const std::string& name : names)
    if (names.count(name) == 1 && !rule.pattern.certainNames().contains(name))
      text += " or " + name + " is none";
  text += inserts ? "\n  replace root with test::Mark(root" : "\n  replace test::Mark(tensor(0, float)";
  for (const std::string& name : rule.pattern.certainNames())
    text += ", " + name;
  return text + ")\n}\n";
}

} // namespace

std::set<std::string> RandomPattern::certainNames() const {
  if (kind == Kind::Name || kind == Kind::ConstantName) return {text};
  std::set<std::string> names;
  for (const RandomPattern& child : children)
    names.merge(child.certainNames());
  if (kind == Kind::Either)
    for (const RandomPattern& child : children)
      std::erase_if(names, [&](const std::string& name) { return !child.certainNames().contains(name); });
  return names;
}

std::vector<RandomRule> randomRules(unsigned seed) {
  Generator generator(seed);
  std::vector<RandomRule> rules(20);
  for (RandomRule& rule : rules)
    rule = generator.rule();
  return rules;
}

std::string textOfRandomSets(unsigned first, unsigned end) {
  std::string text = "op test::Mark(*xs) -> (y)\nparam step: int = 3\n";
  for (unsigned seed = first; seed < end; ++seed) {
    text += "ruleset seed" + std::to_string(seed) + "\n";
    const std::vector<RandomRule> rules = randomRules(seed);
    for (size_t number = 0; number < rules.size(); ++number)
      text += textOf(rules[number], number);
  }
  return text;
}

std::vector<RandomRule> randomInsertions(unsigned seed) {
  Generator generator(seed);
  std::vector<RandomRule> rules(6);
  for (RandomRule& rule : rules)
    rule = generator.insertion();
  return rules;
}

RandomGrouping randomGrouping(unsigned seed) {
  const RandomOperator& op = randomOperators[2 + seed % 4];
  return {op.name, op.commutes, static_cast<RandomGrouping::Key>(seed % 3), seed % 5 == 4 ? 1U : 2U};
}

std::string textOfRootSets(unsigned first, unsigned end) {
  constexpr const char* keys[] = {"producer(y)", "is_const(y)", "y"};
  std::string text;
  for (unsigned seed = first; seed < end; ++seed) {
    text += "ruleset insert" + std::to_string(seed) + " (once)\n";
    const std::vector<RandomRule> rules = randomInsertions(seed);
    for (size_t number = 0; number < rules.size(); ++number)
      text += textOf(rules[number], number, /*inserts=*/true);
    const RandomGrouping grouping = randomGrouping(seed);
    text += "ruleset group" + std::to_string(seed) + "\nrule r {\n  match *ys = " + grouping.op +
            "(x, y) group by " + keys[static_cast<size_t>(grouping.key)] +
            "\n  where len(ys) >= " + std::to_string(grouping.least) +
            "\n  replace ys with [test::Mark(x) for _ in ys]\n}\n";
  }
  return text;
}

} // namespace graft::test
