// C++ as text: layout, names and literals.
#pragma once

#include "compiler/sema/type.h"
#include "graft/schema.h"

#include <llvm/ADT/StringSet.h>

namespace graft::emit {

class Code {
public:
  /// `text` may hold several lines. Each is indented, and broken where it is too long.
  void line(std::string_view text = {});
  /// Any text is safe.
  void comment(std::string_view text, std::string_view marks = "//");
  /// Writes `head {` and indents.
  void open(std::string_view head);
  void close(std::string_view suffix = {});
  /// Without indenting.
  void label(std::string_view text);

  /// What follows stands for that line of a rule file; or, without arguments, for itself again.
  void origin(std::string_view path, unsigned line);
  void origin();

  const std::string& text() const { return text_; }

private:
  void wrap(std::string_view text);

  std::string text_;
  unsigned depth_ = 0;
};

/// The text of the file `name`, with the marks of Code::origin() as the `#line`s that they need.
std::string withLineDirectives(std::string_view text, std::string_view name);

/// The identifiers of one scope.
class Names {
public:
  /// An identifier like `hint` that is not taken, and that means nothing to C++ or to generated code.
  std::string take(std::string_view hint);

private:
  llvm::StringSet<> taken_;
};

/// `text` with an underscore for whatever an identifier cannot hold, and after a reserved word.
std::string identifierFor(std::string_view text);

std::string stringLiteral(std::string_view text);
std::string floatLiteral(double number);
std::string integerLiteral(int64_t number);
std::string enumeratorOf(Op op);
/// An expression that converts to a Datum.
std::string datumLiteral(const sema::Literal& literal);

} // namespace graft::emit
