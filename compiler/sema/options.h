// The options in parentheses after the name of a rule or a set.
#pragma once

#include "compiler/sema/compilation.h"

namespace graft::sema {

void readOptions(const syntax::Item& item, RuleSet& set, syntax::Messages& messages);
/// Leaves in `rule.opsets` the range that the author allows.
void readOptions(const syntax::Item& item, Rule& rule, syntax::Messages& messages);
void readOptions(const syntax::Item& item, Target& target, syntax::Messages& messages);

/// The options of a rule, a set or a target, or with `option` the words that it takes.
std::span<const std::string_view> optionWords(syntax::Item::Kind kind, std::string_view option);

} // namespace graft::sema
