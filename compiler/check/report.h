// What checking a rule found.
#pragma once

#include "graft/result.h"

#include <cstdint>
#include <span>

namespace graft::check {

struct Report {
  /// In rising order of gravity.
  enum class Status : uint8_t { Passed, Untested, Failed };

  std::string set, rule;
  /// "file:line:column".
  std::string place;
  Status status = Status::Passed;
  /// Instances on which the rule fired and both graphs ran, and those that could not be run.
  uint64_t tested = 0, notRun = 0;
  /// Why it has not passed.
  std::string message;
  std::vector<Diagnostic> notes;
  /// Of a failure: a model in ONNX's text syntax.
  std::string counterexample;

  /// Adds what another row of the same rule found.
  void merge(Report row);
  /// For people, each line ended.
  std::string str() const;
};

/// "passed", "untested", "failed".
std::string_view nameOf(Report::Status status);

/// A list with an object for each report.
std::string toJson(std::span<const Report> reports);
std::vector<Report> reportsFromJson(std::string_view json);

} // namespace graft::check
