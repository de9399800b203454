// What the checker hands to the back ends. Its messages are tested in test/lit.
#include "compiler/sema/load.h"

#include <gtest/gtest.h>

namespace graft::sema {
namespace {

class Checked : public testing::Test {
protected:
  const Program& load(const std::string& text) {
    const EmbeddedSource library[] = {{"std/a.rules", "import \"b.rules\" fn one() = two() - 1"},
                                      {"std/b.rules", "fn two() = 2"}};
    const Loaded loaded = loadText("folder/my.rules", text, {.standardLibrary = library});
    program_ = loaded.program;
    if (!program_) throw std::runtime_error(loaded.diagnostics.front().str());
    return *program_;
  }

  const Rule& rule(const std::string& clauses, const std::string& definitions = "") {
    return load(definitions + "\nrule r {" + clauses + "}").sets[0].rules[0];
  }

  /// Of the last variable with that name, which for a repeated one is the list.
  static std::string typeOf(const Rule& rule, std::string_view name) {
    std::string type;
    for (const Variable& variable : rule.variables)
      if (variable.name == name) type = variable.type.str();
    return type;
  }

  std::string typeOfExpression(const std::string& expression) {
    return typeOf(rule("match Conv(x: T[n, *more], w, b?, group = g) let e = " + expression + " replace x"),
                  "e");
  }

private:
  std::shared_ptr<const Program> program_;
};

TEST_F(Checked, SetsOptionsAndDocs) {
  const Program& program =
      load("rule a { match Relu(x) replace x }\n"
           "## Late.\nruleset very-late (stage = final, once)\n"
           "# Not doc.\n## First.\n##\n##  Second.\n"
           "rule a (priority = -2, precision = fast, opset = 11..17) { match Relu(x) replace x }");
  ASSERT_EQ(program.sets.size(), 2U);
  EXPECT_EQ(program.sets[0].name, "my");
  const RuleSet& set = program.sets[1];
  EXPECT_EQ(std::tie(set.name, set.doc, set.stage, set.once),
            std::tuple("very-late", "Late.", Stage::Final, true));
  const Rule& rule = set.rules[0];
  EXPECT_EQ(std::tie(rule.doc, rule.priority, rule.precision),
            std::tuple("First.\n\n Second.", -2, Precision::Fast));
  EXPECT_EQ(rule.opsets.str(), "11..17");
}

TEST_F(Checked, RowsCombine) {
  std::vector<std::string> rows;
  for (const Rule& rule : load("ops A = Relu | B ops B = Abs | Relu\n"
                               "rule r for Op in A for (k, p) in [(1, [0]), (-2, [1,0])] {"
                               "  match Add(Op(Transpose(x, perm = p)), -k) replace x }")
                              .sets[0]
                              .rules)
    rows.push_back(rule.row);
  EXPECT_EQ(rows, (std::vector<std::string>{"Op = Relu, k = 1, p = [0]", "Op = Relu, k = -2, p = [1, 0]",
                                            "Op = Abs, k = 1, p = [0]", "Op = Abs, k = -2, p = [1, 0]"}));
}

TEST_F(Checked, ActiveOpsets) {
  EXPECT_EQ(rule("match Squeeze(x, [0]) replace x").opsets.str(), "7..29");
  EXPECT_EQ(rule("match Relu(x) replace Gelu(x)").opsets.str(), "20..29");
  EXPECT_EQ(rule("match Relu(x) replace f(x)", "fn f(x: value) = Mish(x)").opsets.str(), "18..29");
  EXPECT_EQ(rule("match Gelu(x) | HardSwish(x) replace x").opsets.str(), "14..29");
  EXPECT_EQ(rule("match Reshape(x, _, allowzero = 1) replace x").opsets.str(), "14..29");
  EXPECT_EQ(rule("match Reshape(x, _, allowzero = 0) replace x").opsets.str(), "7..29");
  EXPECT_EQ(rule("match Softmax(x) replace x").opsets.str(), "13..29");
  EXPECT_EQ(rule("match Softmax(x) replace x", "onnx 11").opsets.str(), "7..12");
}

TEST_F(Checked, NamesThatSomePathLeavesUnboundAreOptional) {
  const Rule& r =
      rule("match Add(Neg(a) | Sub(a, b) | Clip(a, Abs(c)?), d) match Mul(a, Relu(d) | e) replace a");
  EXPECT_EQ(typeOf(r, "a"), "value");
  EXPECT_EQ(typeOf(r, "b"), "value?");
  EXPECT_EQ(typeOf(r, "c"), "value?");
  EXPECT_EQ(typeOf(r, "d"), "value");
}

TEST_F(Checked, ANameIsAsWideAsAllThatItMatches) {
  const Rule& r = rule("match Add(Reshape(x: _[_, n], [k, n]), [f]) replace x");
  EXPECT_EQ(typeOf(r, "k"), "int");
  EXPECT_EQ(typeOf(r, "n"), "dim");
  EXPECT_EQ(typeOf(r, "f"), "float");
}

TEST_F(Checked, RepeatedNamesAreLists) {
  const Rule& r = rule("match Sum(s, *[Conv(xs, s, bs?)]) match Max(*[Neg(xs)]) replace s");
  EXPECT_EQ(typeOf(r, "s"), "value");
  EXPECT_EQ(typeOf(r, "bs"), "[value?]");
  const Pattern& first = *r.matches[0].pattern->node.parameters[0].pattern->children[1];
  const Pattern& second = *r.matches[1].pattern->children[0]->node.parameters[0].pattern->children[0];
  EXPECT_EQ(first.captures[0].list, second.captures[0].list);
}

TEST_F(Checked, SiblingsShareTheirAnchor) {
  const Rule& first = rule("match *ys = MatMul(Relu(x), ws) replace ws");
  EXPECT_EQ(typeOf(first, "x"), "value");
  EXPECT_EQ(typeOf(first, "ws"), "[value]");
  const Rule& second = rule("match y = Relu(_) match *zs = Sub(xs, y) replace xs");
  EXPECT_EQ(second.variables[second.matches[1].anchor].name, "y");
  EXPECT_EQ(typeOf(second, "xs"), "[value]");
}

TEST_F(Checked, AnArgumentIsMatchedOnce) {
  EXPECT_EQ(rule("match square(Relu(Abs(x))) replace x", "pattern square(v) = Mul(v, v) | Pow(v, 2)").size,
            3U);
}

TEST_F(Checked, ExpressionTypes) {
  const std::pair<const char*, const char*> cases[] = {{"n * g", "dim"},
                                                       {"g / 2", "float"},
                                                       {"[n, 1] + more", "[dim]"},
                                                       {"b ?? 0", "value or number"},
                                                       {"b ?? w", "value"},
                                                       {"x if g > 1 else none", "value?"},
                                                       {"zip(more, ints(w))", "[(dim, int)]"},
                                                       {"sum(d == 1 for d in more)", "int"},
                                                       {"max(g, 0.5)", "float"},
                                                       {"sorted(more)", "[int]"},
                                                       {"Split(x, outputs = g)", "[value]"},
                                                       {"(T, n)[0]", "dtype"},
                                                       {"more[g::2]", "[dim]"},
                                                       {"-9223372036854775808", "int"}};
  for (const auto& [expression, type] : cases)
    EXPECT_EQ(typeOfExpression(expression), type) << expression;
}

TEST_F(Checked, ABlocksResultIsNotMoreOfItsLastLet) {
  const auto resultOf = [&](const std::string& block) {
    return load("fn f(a: int, l: [int]) = {" + block + "}").functions[0]->result.str();
  };
  EXPECT_EQ(resultOf("let b = a (a, b)"), "(int, int)");
  EXPECT_EQ(resultOf("let b = l[0]\n[b, a][1:]"), "[int]");
  EXPECT_EQ(resultOf("let b = a\n- 1.5\n-b"), "float");
  EXPECT_EQ(resultOf("let b = a not in l not b"), "bool");
}

TEST_F(Checked, DeclaredOperatorsHaveSchemas) {
  const DeclaredOperator& op =
      *load("op \"my-co\"::Mix(x, y?, k: int, mode: string = \"a\", w: [float] = [1, 2.5]) -> (a, b)"
            " version 3 = (x, y ?? x)")
           .operators[0];
  const OpSchema& schema = op.schema;
  EXPECT_EQ(std::tie(schema.domain, schema.name, schema.sinceVersion), std::tuple("my-co", "Mix", 3));
  EXPECT_EQ(std::tie(schema.minInputs, schema.maxInputs, schema.minOutputs), std::tuple(1, 2, 2));
  EXPECT_TRUE(schema.attribute("k")->required);
  EXPECT_EQ(schema.attribute("mode")->defaultStrings[0], "a");
  EXPECT_EQ(schema.attribute("w")->defaultFloats[1], 2.5F);
  EXPECT_EQ(op.body->result.str(), "[value]");
}

TEST_F(Checked, TheStandardLibraryImportsItsOwnFiles) {
  const Program& program = load("import \"std/a.rules\" fn three() = one() + 2");
  ASSERT_EQ(program.functions.size(), 3U);
  EXPECT_EQ(program.functions[0]->name, "two");
  EXPECT_EQ(program.sources[2]->path(), "std/b.rules");
}

} // namespace
} // namespace graft::sema
