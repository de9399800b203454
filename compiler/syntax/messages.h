// Errors and warnings about source text, collected so that one run reports them all.
#pragma once

#include "compiler/syntax/source.h"
#include "graft/result.h"

namespace graft::syntax {

struct Message {
  struct Note {
    Span span;
    std::string text;
  };

  Severity severity;
  Span span;
  std::string text;
  std::vector<Note> notes;

  Message& note(Span where, std::string what);
};

class Messages {
public:
  /// The reference is for adding notes, and is valid until the next message.
  Message& error(Span span, std::string text) { return add(Severity::Error, span, std::move(text)); }
  Message& warning(Span span, std::string text) { return add(Severity::Warning, span, std::move(text)); }

  /// Counts repeated errors too, so a change says that some step has failed.
  size_t errorCount() const { return errorCount_; }

  /// File by file, in source order. A rule's rows and a pattern's uses repeat messages; each comes once.
  std::vector<Message> sorted() const;
  std::vector<Diagnostic> diagnostics() const;

private:
  Message& add(Severity severity, Span span, std::string text);

  std::vector<Message> messages_;
  size_t errorCount_ = 0;
};

} // namespace graft::syntax
