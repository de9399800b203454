#pragma once

#include "compiler/sema/program.h"

namespace graft::check {

/// A change to the text of a rule.
struct Mutation {
  sema::Span span;
  std::string replacement;
  std::string description;

  /// The whole file, changed.
  std::string apply() const;
};

/// Each guard dropped, and each number changed, within the rule's own braces. Guards that call one of the
/// `policies` stay as they are.
std::vector<Mutation> mutationsOf(const sema::Rule& rule, std::span<const std::string> policies);

} // namespace graft::check
