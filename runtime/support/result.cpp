#include "graft/result.h"

#include "runtime/support/text.h"

namespace graft {

std::string Diagnostic::str() const {
  const char* label = severity == Severity::Error     ? "error"
                      : severity == Severity::Warning ? "warning"
                                                      : "note";
  std::string text = concat(place, place.empty() ? "" : ": ", label, ": ", message, '\n', excerpt);
  if (!text.ends_with('\n')) text += '\n';
  for (const Diagnostic& note : notes)
    text += note.str();
  return text;
}

Status::Status(Diagnostic error) : error_(std::make_shared<Diagnostic>(std::move(error))) {}

Status Status::within(std::string_view outer) const {
  if (!error_) return {};
  Diagnostic placed = *error_;
  placed.place = concat(outer, placed.place.empty() ? "" : ": ", placed.place);
  return placed;
}

Status Status::withNote(std::string place, std::string message) const {
  if (!error_) return {};
  Diagnostic noted = *error_;
  noted.notes.push_back({Severity::Note, std::move(place), std::move(message)});
  return noted;
}

Status failure(std::string place, std::string message) {
  return Diagnostic{Severity::Error, std::move(place), std::move(message)};
}

} // namespace graft
