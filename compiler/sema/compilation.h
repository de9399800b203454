// One run of the checker: the files, what they define, and the storage of what it makes.
#pragma once

#include "compiler/sema/load.h"
#include "compiler/syntax/ast.h"
#include "compiler/syntax/messages.h"

#include <deque>
#include <functional>
#include <map>

namespace graft::sema {

struct Module;

/// The oldest opset that rules serve.
inline constexpr int oldestOpset = 7;

/// A pattern, function, param, group or operator. It is checked when it is first needed.
struct Definition {
  enum class State : uint8_t { Unchecked, Checking, Checked };

  const syntax::Item* item;
  Module* module;
  State state = State::Unchecked;
  /// Null or empty if it has an error.
  const Function* function = nullptr;
  std::vector<Operator> operators;
  const Param* param = nullptr;

  bool is(syntax::Item::Kind kind) const { return item->kind == kind; }
};

/// The opset of a file without an `onnx` line. It is fixed, so that such a file keeps its meaning.
inline constexpr int defaultOpset = 27;

struct Module {
  const SourceFile* source;
  syntax::File syntax;
  int opset = defaultOpset;
  std::vector<Module*> imports;
  /// An import has failed, so a name that is not found may be no mistake.
  bool incomplete = false;
  /// Operators are listed as "domain::Name".
  std::map<std::string, Definition, std::less<>> definitions;
  /// They are read and not called, so their names are apart from those.
  std::map<std::string, Definition, std::less<>> params;
};

/// A name in the text, and what it stands for. For editors.
struct Reference {
  Span use;
  Span definition;
  const syntax::Item* item = nullptr;
  Operator op;
  std::optional<ParameterIndex> parameter;
  /// Of a variable.
  std::optional<Type> type;
};

/// What a Program points into.
struct Storage {
  std::deque<SourceFile> sources;
  std::deque<Expr> expressions;
  std::deque<Pattern> patterns;
  std::deque<Function> functions;
  std::deque<DeclaredOperator> operators;
  std::deque<Param> params;
  /// What the schemas of declared operators point into.
  std::vector<std::shared_ptr<const void>> schemaParts;
};

class Compilation {
public:
  /// Gives the text of a file that is open in an editor, which then counts instead of the saved one.
  using Overlay = std::function<std::optional<std::string>(const std::string& path)>;

  /// With an overlay, `references` is filled too.
  explicit Compilation(LoadOptions options, Overlay overlay = {});

  /// Parses the text and all that it imports, and checks it. Afterwards `program` is sound if there is no
  /// error.
  void check(const std::string& path, std::string_view text);

  /// The file that was checked.
  const Module& root() const { return modules_.front(); }
  Module& root() { return modules_.front(); }
  void refer(Reference reference);

  syntax::Messages messages;
  Program program;
  std::vector<Reference> references;
  const std::shared_ptr<Storage> storage = std::make_shared<Storage>();
  /// The definitions that are being checked, each for the sake of the one before it.
  std::vector<const Definition*> pending;
  /// For each expression that has been measured, the longest path down, through names and calls.
  std::map<const Expr*, unsigned> heights;

private:
  struct FoundFile {
    std::string path;
    /// The same for all names of one file.
    std::string identity;
    std::string text;
  };

  Module& load(const FoundFile& file);
  void declare(Module& module, const syntax::Item& item);
  void readOpset(Module& module, const syntax::Item& item);
  Module* import(const Module& importer, const syntax::Item& item);
  std::optional<FoundFile> find(const Module& importer, const std::string& name, Span span);

  LoadOptions options_;
  Overlay overlay_;
  std::deque<Module> modules_;
  std::map<std::string, Module*> byIdentity_;
  /// The `import` items that are being loaded, outermost first.
  std::vector<const syntax::Item*> importing_;
};

/// A whole file's bytes.
Result<std::string> readSource(const std::string& path);

} // namespace graft::sema
