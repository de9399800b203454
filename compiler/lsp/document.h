// One version of an open file, checked, and what is found at a place in it.
#pragma once

#include "compiler/sema/compilation.h"

namespace graft::lsp {

/// As the protocol counts: from 0, and in UTF-16 code units.
struct Position {
  int line = 0;
  int character = 0;
};

Position positionOf(const SourceFile& file, uint32_t offset);
/// A position outside the text gives the nearest offset.
uint32_t offsetOf(const SourceFile& file, Position position);

class Document {
public:
  Document(const std::string& path, std::string_view text, const sema::LoadOptions& options,
           sema::Compilation::Overlay overlay);

  const SourceFile& source() const { return *module().source; }
  const sema::Module& module() const { return compilation_.root(); }
  const std::vector<syntax::Message>& messages() const { return messages_; }
  /// Without comments; the last is the End.
  std::span<const syntax::Token> tokens() const { return tokens_; }

  /// The name that `offset` lies in or touches.
  std::optional<sema::Reference> referenceAt(uint32_t offset);
  /// What the name that ends with `tokens()[at]` would call. It needs no sound rule around it.
  std::optional<sema::Reference> calleeAt(size_t at);
  /// The domain before the `::` at `tokens()[at]`, which is not the first.
  syntax::Span domainBefore(size_t at) const;
  /// The opening bracket that `tokens()[at]` lies in, within its clause or item.
  std::optional<size_t> bracketAround(size_t at) const;
  /// The import through which `file` is reached; the start of the file if there is none.
  syntax::Span importOf(const SourceFile& file) const;

private:
  std::optional<sema::Reference> recordedAt(uint32_t offset) const;

  sema::Compilation compilation_;
  std::vector<syntax::Message> messages_;
  std::vector<syntax::Token> tokens_;
};

} // namespace graft::lsp
