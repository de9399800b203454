#include "compiler/syntax/messages.h"

#include <map>
#include <tuple>

namespace graft::syntax {

Message& Message::note(Span where, std::string what) {
  notes.push_back({where, std::move(what)});
  return *this;
}

Message& Messages::add(Severity severity, Span span, std::string text) {
  errorCount_ += severity == Severity::Error;
  return messages_.emplace_back(Message{severity, span, std::move(text)});
}

std::vector<Message> Messages::sorted() const {
  std::map<const SourceFile*, size_t> fileOrder;
  std::map<std::tuple<size_t, uint32_t, std::string_view>, const Message*> byPlace;
  for (const Message& message : messages_) {
    const size_t file = fileOrder.emplace(message.span.file, fileOrder.size()).first->second;
    byPlace.emplace(std::tuple(file, message.span.begin, std::string_view(message.text)), &message);
  }
  std::vector<Message> result;
  result.reserve(byPlace.size());
  for (const auto& [place, message] : byPlace)
    result.push_back(*message);
  return result;
}

std::vector<Diagnostic> Messages::diagnostics() const {
  std::vector<Diagnostic> result;
  for (const Message& message : sorted()) {
    result.push_back({message.severity, message.span.place(), message.text, message.span.excerpt()});
    for (const Message::Note& note : message.notes)
      result.back().notes.push_back({Severity::Note, note.span.place(), note.text, note.span.excerpt()});
  }
  return result;
}

} // namespace graft::syntax
