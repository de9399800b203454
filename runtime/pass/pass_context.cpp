#include "graft/pass_context.h"

#include "runtime/support/text.h"

#include <algorithm>

namespace graft {

Result<LogLevel> logLevelNamed(std::string_view name) {
  static constexpr std::string_view names[] = {"error", "warning", "info", "debug"};
  const auto* found = std::ranges::find(names, name);
  if (found == std::end(names))
    return failure("", concat("unknown log level ", quote(name), "; the levels are ", join(names)));
  return static_cast<LogLevel>(found - names);
}

bool PassContext::isSkipped(std::string_view name) const {
  return std::ranges::find(settings.skip, name) != settings.skip.end();
}

void PassContext::warn(std::string place, std::string message) const {
  if (logs(LogLevel::Warning))
    settings.onDiagnostic(
        {.severity = Severity::Warning, .place = std::move(place), .message = std::move(message)});
}

void PassContext::log(LogLevel level, std::string message) const {
  if (logs(level)) settings.onDiagnostic({.severity = Severity::Note, .message = std::move(message)});
}

} // namespace graft
