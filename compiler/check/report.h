// What checking a rule found.
#pragma once

#include "graft/result.h"

#include <cstdint>
#include <optional>
#include <span>

namespace graft::check {

struct Proof {
  enum class Strength : uint8_t { None, Bounded, AnySize };

  Strength strength = Strength::None;
  /// How far it goes, or why there is none.
  std::vector<std::string> notes;
};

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
  /// Nothing unless one was asked for.
  std::optional<Proof> proof;

  /// Adds what another row of the same rule found.
  void merge(Report row);
  /// For people, each line ended.
  std::string str() const;
};

/// "passed", "untested", "failed".
std::string_view nameOf(Report::Status status);
/// "none", "bounded", "any-size".
std::string_view nameOf(Proof::Strength strength);

/// A list with an object for each report.
std::string toJson(std::span<const Report> reports);
std::vector<Report> reportsFromJson(std::string_view json);

} // namespace graft::check
