#include "test/property/support/random_model.h"

#include "runtime/support/text.h"

#include <random>
#include <vector>

namespace graft::test {
namespace {

using Names = std::vector<std::string>;

/// What a graph can see. A subgraph starts from a copy, so it and its siblings make up the same names.
struct Visible {
  /// Of type float[N,3].
  Names tensors;
  /// Of type float[3].
  Names constants;
  /// Right-hand sides that may be repeated.
  Names expressions;
  unsigned nameCount = 0;
  unsigned nesting = 0;
  unsigned callableFunctions = 0;
  bool inFunction = false;

  std::string freshName() { return concat('v', nameCount++); }
};

struct Body {
  Visible visible;
  bool holdsInitializers = true;
  Names initializers;
  std::string nodes;

  std::string str() const {
    return concat(initializers.empty() ? "" : concat('<', join(initializers), "> "), "{\n", nodes, '}');
  }
};

// Each draw is a statement of its own, because C++ does not fix the order in which arguments are evaluated.
class Generator {
public:
  Generator(uint64_t seed, const RandomModelOptions& options) : random_(seed), options_(options) {}

  std::string model() {
    Body main{
        .visible = {.tensors = {"x", "y"}, .constants = {"gain"}, .callableFunctions = options_.functions},
        .initializers = {"float[3] gain = {1, 2, 3}"}};
    fill(main);
    addResult(main, "a");
    addResult(main, "b");
    std::string text =
        concat(R"(<ir_version: 9, opset_import: ["" : 19, "local" : 1, "unused" : 1]>)", '\n',
               "g (float[N,3] x, float[N,3] y, float[3] gain) => (float[N,3] a, float[N,3] b) ", main.str());
    for (unsigned index = 0; index < options_.functions; ++index)
      text += function(index);
    return text;
  }

private:
  unsigned below(size_t limit) { return random_() % limit; }
  std::string oneOf(const Names& names) { return names[below(names.size())]; }
  /// Favours the latest, so that much of the graph is live.
  std::string tensor(const Body& body) {
    const Names& tensors = body.visible.tensors;
    return below(2) ? tensors.back() : oneOf(tensors);
  }

  std::string function(unsigned index) {
    Body body{.visible = {.tensors = {"x", "y"}, .callableFunctions = index, .inFunction = true},
              .holdsInitializers = false};
    define(body, "Clip(x, floor)");
    fill(body);
    addResult(body, "a");
    addResult(body, "b");
    return concat('\n', R"(<domain: "local", opset_import: ["" : 19, "local" : 1]>)", "\nF", index,
                  " <slope: float = 0.25> (x, y, floor) => (a, b) ", body.str());
  }

  void fill(Body& body) {
    for (unsigned left = 1 + below(options_.statements); left > 0; --left)
      addStatement(body);
  }

  void addResult(Body& body, const std::string& name) {
    const std::string op = oneOf({"Identity", "Identity", "Tanh", "Neg"});
    body.nodes += concat(name, " = ", op, '(', tensor(body), ")\n");
  }

  static std::string emit(Body& body, const std::string& expression) {
    std::string name = body.visible.freshName();
    body.nodes += concat(name, " = ", expression, '\n');
    return name;
  }

  static void define(Body& body, const std::string& expression) {
    body.visible.tensors.push_back(emit(body, expression));
    body.visible.expressions.push_back(expression);
  }

  void addStatement(Body& body) {
    const bool mayNest = body.visible.nesting < options_.nesting;
    switch (below(12)) {
    case 0:
    case 1: return addArithmetic(body, tensor(body));
    case 2:
    case 3: return addArithmetic(body, constant(body));
    case 4: return mayNest ? addIf(body) : addUnary(body);
    case 5: return mayNest ? addLoop(body) : addUnary(body);
    case 6: return body.visible.callableFunctions != 0 ? addCall(body) : addUnary(body);
    case 7: return addDropout(body);
    case 8:
    case 9: return body.visible.expressions.empty() ? addUnary(body) : addRepeat(body);
    default: return addUnary(body);
    }
  }

  void addUnary(Body& body) {
    const std::string op =
        oneOf({"Identity", "Identity", "Tanh", "Neg", "Relu", "Softmax", "Softmax<axis = -1>", "LeakyRelu",
               "LeakyRelu<alpha = 0.01>",
               body.visible.inFunction ? "LeakyRelu<alpha: float = @slope>" : "LeakyRelu<alpha = 0.5>"});
    define(body, concat(op, '(', tensor(body), ')'));
  }

  /// Tanh keeps products from overflowing.
  void addArithmetic(Body& body, std::string operand) {
    const std::string op = oneOf({"Add", "Sub", "Mul", "Max"});
    std::string other = tensor(body);
    if (below(2)) std::swap(operand, other);
    define(body, concat(op, '(', operand, ", ", other, ')'));
    if (below(3) == 0) define(body, concat(op, '(', other, ", ", operand, ')'));
    if (op == "Mul") define(body, concat("Tanh(", body.visible.tensors.back(), ')'));
  }

  void addRepeat(Body& body) { define(body, oneOf(body.visible.expressions)); }

  void addDropout(Body& body) {
    const std::string input = tensor(body);
    const std::string result = body.visible.freshName();
    const std::string mask = body.visible.freshName();
    body.nodes += concat(result, ", ", mask, " = Dropout(", input, ")\n");
    body.visible.tensors.push_back(result);
    if (below(3) == 0) define(body, concat("Where(", mask, ", ", result, ", ", tensor(body), ')'));
  }

  std::string literal(Body& body, const std::string& type, const std::string& elements) {
    if (!body.holdsInitializers || below(2))
      return emit(body, concat("Constant<value = ", type, " {", elements, "}>()"));
    std::string name = body.visible.freshName();
    body.initializers.push_back(concat(type, ' ', name, " = {", elements, '}'));
    return name;
  }

  std::string constant(Body& body) {
    Names& constants = body.visible.constants;
    if (!constants.empty() && below(3) == 0) return oneOf(constants);
    return constants.emplace_back(
        literal(body, "float[3]", oneOf({"1, 2, 3", "1, 1, 1", "0, 0, 0", "0.5, -1, 2"})));
  }

  void addCall(Body& body) {
    const unsigned callee = below(body.visible.callableFunctions);
    const std::string slope =
        oneOf({"", "<slope = 0.25>", body.visible.inFunction ? "<slope: float = @slope>" : "<slope = 2.0>"});
    Names inputs{tensor(body), tensor(body)};
    if (below(2)) inputs.push_back(literal(body, "float", "-1"));
    const std::string call = concat("local.F", callee, slope, '(', join(inputs), ')');
    for (unsigned copies = 1 + below(2); copies > 0; --copies) {
      const Names results{body.visible.freshName(), body.visible.freshName()};
      body.nodes += concat(join(results), " = ", call, '\n');
      body.visible.tensors.insert(body.visible.tensors.end(), results.begin(), results.end());
    }
  }

  /// Its names differ from all that the enclosing graphs will ever define.
  static Body subgraphOf(const Body& outer) {
    Body inner{.visible = outer.visible};
    inner.visible.nameCount = 1000 * ++inner.visible.nesting;
    return inner;
  }

  std::string branch(const Body& outer) {
    Body inner = subgraphOf(outer);
    if (below(4) != 0) fill(inner);
    const std::string result = inner.visible.freshName();
    addResult(inner, result);
    return concat("branch () => (float[N,3] ", result, ") ", inner.str());
  }

  void addIf(Body& body) {
    const std::string sum = emit(body, concat("ReduceSum<keepdims = 0>(", tensor(body), ')'));
    const std::string condition =
        emit(body, concat("Greater(", sum, ", ", literal(body, "float", "0.123"), ')'));
    const Names branches{branch(body), branch(body)};
    for (unsigned copies = 1 + below(2); copies > 0; --copies) {
      const unsigned first = below(2);
      body.visible.tensors.push_back(emit(body, concat("If(", condition, ") <then_branch = ", branches[first],
                                                       ", else_branch = ", branches[1 - first], '>')));
    }
  }

  void addLoop(Body& body) {
    const std::string trips = literal(body, "int64", concat(below(3)));
    const std::string start = tensor(body);
    Body inner = subgraphOf(body);
    const Names names{inner.visible.freshName(), inner.visible.freshName(), inner.visible.freshName()};
    inner.visible.tensors.push_back(names[2]);
    const std::string again = emit(inner, concat("Identity(", names[1], ')'));
    fill(inner);
    const std::string result = inner.visible.freshName();
    addResult(inner, result);
    body.visible.tensors.push_back(
        emit(body, concat("Loop(", trips, R"(, "", )", start, ") <body = step (int64 ", names[0], ", bool ",
                          names[1], ", float[N,3] ", names[2], ") => (bool ", again, ", float[N,3] ", result,
                          ") ", inner.str(), '>')));
  }

  std::mt19937_64 random_;
  const RandomModelOptions& options_;
};

} // namespace

std::string randomModelText(uint64_t seed, const RandomModelOptions& options) {
  return Generator(seed, options).model();
}

} // namespace graft::test
