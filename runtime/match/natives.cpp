#include "graft/natives.h"

#include "runtime/match/attempt.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft {

Graph& RewriteBuilder::graph() const { return match::Attempt::of(match_).transaction().graph(); }

std::vector<Value*> RewriteBuilder::node(const OperatorName& name, const std::vector<Value*>& inputs,
                                         std::vector<Attribute> attributes, size_t outputCount) {
  match::Attempt& attempt = match::Attempt::of(match_);
  if (!wasRefused_) {
    const auto outputs = attempt.transaction().build(name, inputs, std::move(attributes), outputCount);
    if (!outputs.empty()) return {outputs.begin(), outputs.end()};
    attempt.noteRefusal();
  }
  wasRefused_ = true;
  return std::vector<Value*>(outputCount);
}

Value* RewriteBuilder::value(const OperatorName& name, const std::vector<Value*>& inputs,
                             std::vector<Attribute> attributes) {
  return node(name, inputs, std::move(attributes)).front();
}

Value* RewriteBuilder::constant(Tensor tensor) {
  return &match::Attempt::of(match_).transaction().constant(std::move(tensor));
}

void Natives::add(Entry entry) {
  std::erase_if(entries_, [&](const Entry& earlier) { return earlier.name == entry.name; });
  entries_.push_back(std::move(entry));
}

const Natives::Entry* Natives::find(std::string_view name) const {
  const auto found = std::ranges::find(entries_, name, &Entry::name);
  return found == entries_.end() ? nullptr : &*found;
}

namespace match {

Datum datumOf(Match& match, Dim dim) { return Attempt::of(match).fromDim(dim); }
Datum datumOf(Match& match, std::string_view text) { return Attempt::of(match).fromText(text); }
Datum datumOf(Match& match, std::span<const Datum> items) { return Attempt::of(match).listOf(items); }

Datum catching(Match& match, std::string_view name, FunctionRef<Datum()> call) {
  Attempt& attempt = Attempt::of(match);
  attempt.readAnything();
  std::string what;
  try {
    return call();
  } catch (const std::exception& exception) {
    what = concat(": ", exception.what());
  } catch (...) {
    what = " something that is no std::exception";
  }
  if (attempt.fault.empty()) attempt.fault = concat("native function ", quote(name), " threw", what);
  return Datum::unknown();
}

Datum withBuilder(Match& match, FunctionRef<Datum(RewriteBuilder&)> call) {
  RewriteBuilder builder(match);
  const Datum result = call(builder);
  return builder.wasRefused() ? Datum::unknown() : result;
}

} // namespace match
} // namespace graft
