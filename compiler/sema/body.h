// The rule or function that is being checked: its variables, and the making of its expressions.
#pragma once

#include "compiler/sema/names.h"

namespace graft::sema {

struct Scope;

/// What a name that is not called stands for.
struct Binding {
  enum class Kind : uint8_t {
    Variable,
    /// `expression`, which is repeated at each use.
    Expression,
    /// The literal `node`, or a list of them, from a rule's `for`.
    Constant,
    /// A named pattern's parameter, for the pattern `node` in the caller's scope. `variable` names what it
    /// matched.
    Argument,
    /// Its definition has an error, which has been reported.
    Broken,
  };

  Kind kind = Kind::Broken;
  Span span;
  std::optional<VariableId> variable;
  const Expr* expression = nullptr;
  const syntax::Node* node = nullptr;
  /// The argument may match by a number, which has to fit the broadcasting of each place that it stands in.
  bool isNumber = false;
};

struct Scope {
  Module* module;
  /// Its names are visible here too.
  const Scope* outer = nullptr;
  std::map<std::string_view, Binding> names;
  /// From a rule's `for`.
  std::map<std::string_view, Operator> operators;
  /// For the scope of a named pattern, where it is used.
  const Definition* pattern = nullptr;
  Scope* caller = nullptr;

  const Binding* find(std::string_view name) const;
  const Operator* findOperator(std::string_view name) const;
  std::vector<std::string_view> visibleNames() const;
};

/// Functions that give an expression give null after an error, and stay silent when an operand is null.
class Body {
public:
  /// What is known about a variable beyond what the back ends need.
  struct Facts {
    bool used = false;
    /// The schema allows the value only integer types.
    bool integral = false;
    /// It names the result of a matched node.
    bool result = false;
  };

  explicit Body(Compilation& owner) : compilation(owner), errorsBefore_(owner.messages.errorCount()) {}

  syntax::Message& error(Span span, std::string text) {
    return compilation.messages.error(span, std::move(text));
  }
  /// error(), for returning.
  std::nullptr_t refuse(Span span, std::string text);
  /// For depending on something whose error has been reported before.
  std::nullptr_t giveUp();
  bool failed() const { return gaveUp_ || compilation.messages.errorCount() != errorsBefore_; }

  Callee resolve(const syntax::Node& callee, const Scope& scope);
  /// A variable whose `span` is not its name is one that the author did not write.
  VariableId declare(std::string_view name, Type type, Variable::Role role, Span span);
  void mention(VariableId variable, Span span) { mentions_.emplace_back(variable, span); }
  /// Warns about unused names, records references, and gives up the variables.
  std::vector<Variable> finish();

  Expr* make(Expr::Kind kind, Type type, Span span, std::vector<const Expr*> operands = {});
  const Expr* literal(Literal value, Span span);
  const Expr* integer(int64_t value, Span span) { return literal(value, span); }
  const Expr* read(VariableId variable, Span span);
  const Expr* apply(Builtin builtin, Type type, Span span, std::vector<const Expr*> operands);
  /// A copy with another span.
  const Expr* placed(const Expr* expr, Span span);
  const Expr* field(const Expr* tuple, unsigned index, Span span);
  /// `elements` may hold Spreads.
  const Expr* list(std::vector<const Expr*> elements, Span span);
  /// `list`, or unknown unless its length compares so with `length`.
  const Expr* requireLength(const Expr* list, Builtin comparison, size_t length);

  /// The conversion must be one of Expr::Kind::Convert's.
  const Expr* convert(const Expr* expr, const Type& to);
  /// Converts, or reports that `what` must be of that type.
  const Expr* coerce(const Expr* expr, const Type& to, std::string_view what);
  /// Unknown where `expr` is none.
  const Expr* present(const Expr* expr);
  /// With ints for the elements of `[]` and for what `none` is instead of.
  const Expr* concrete(const Expr* expr);
  /// A list, also from a tuple or an optional.
  const Expr* asList(const Expr* expr, std::string_view what);
  /// A value stays one, and numbers become an operand.
  const Expr* asOperand(const Expr* expr, std::string_view what);

  /// Refuses a definition that, with those it uses, is nested so deeply that evaluating it could exhaust the
  /// stack.
  const Expr* limitDepth(const Expr* expr);

  Compilation& compilation;
  std::vector<Variable> variables;
  std::vector<Facts> facts;
  /// In an `assume`, where every value's elements can be read.
  bool seesData = false;
  /// How often an accumulator's type has been widened, each time at the cost of checking its list again.
  unsigned widenings = 0;

private:
  const Expr* convertParts(const Expr& expr, const Type& to);
  unsigned heightOf(const Expr& expr);

  std::vector<std::pair<VariableId, Span>> mentions_;
  size_t errorsBefore_;
  bool gaveUp_ = false;
};

} // namespace graft::sema
