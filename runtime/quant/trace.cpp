#include "runtime/quant/trace.h"

#include "graft/encodings.h"
#include "graft/traversal.h"
#include "runtime/ops/derivation.h"
#include "runtime/pass/values.h"
#include "runtime/quant/json.h"

#include <llvm/ADT/DenseSet.h>

namespace graft {
namespace quant {
namespace {

using Members = std::initializer_list<std::pair<llvm::StringRef, llvm::json::Value>>;

std::string step(llvm::StringRef kind, Members members = {}) {
  return jsonText([&](JsonWriter& json) {
    json.object([&] {
      json.attribute("kind", kind);
      for (const auto& [key, value] : members)
        json.attribute(key, value);
    });
  });
}

const std::string& intermediateStep() {
  static const std::string text = step("intermediate");
  return text;
}

std::string stepOf(const Derivation& how, const Value& derived, const Value& origin) {
  switch (how.kind) {
  case Derivation::Kind::Slice:
    return step("slice", {{"axis", how.axis}, {"begin", how.begin}, {"end", how.end}});
  case Derivation::Kind::Transpose: return step("transpose", {{"perm", how.permutation}});
  case Derivation::Kind::Copy: break;
  }
  const Tensor* before = origin.constant();
  const Tensor* after = derived.constant();
  if (!before || !after || std::ranges::equal(before->dims(), after->dims())) return "";
  return step("reshape", {{"shape", llvm::json::Array(after->dims())}});
}

void writeOrigin(JsonWriter& json, const Trace::Origin& origin) {
  json.object([&] {
    json.attribute("from", validUtf8(origin.name));
    if (origin.steps.empty()) return;
    json.attributeArray("steps", [&] {
      for (const std::string& each : origin.steps)
        json.rawValue(each);
    });
  });
}

/// Writes the member for `value`, on one line, unless it is what it was.
void writeOrigins(JsonWriter& document, const Trace& trace, const Value& value) {
  const std::vector<Trace::Origin> origins = trace.originsOf(value);
  if (origins.size() == 1 && origins[0].name == value.name() && origins[0].steps.empty()) return;
  writeRaw(document, value.name(), jsonText([&](JsonWriter& json) {
             json.array([&] {
               for (const Trace::Origin& origin : origins)
                 writeOrigin(json, origin);
             });
           }));
}

} // namespace

Trace::Trace(const Model& model) {
  for (const Graph* graph : allGraphs(model))
    forEachValue(*graph, [&](const Value& value) {
      const size_t record = recordOf(value);
      records_[record].name = value.name();
    });
}

size_t Trace::recordOf(const Value& value) {
  const auto [position, isNew] = positions_.try_emplace(&value, records_.size());
  if (isNew) records_.emplace_back();
  return position->second;
}

void Trace::link(const Value& value, const Value& source, std::string step) {
  const size_t from = recordOf(source);
  const size_t to = recordOf(value);
  records_[to].edges.push_back({from, std::move(step)});
}

void Trace::valueReplaced(Value& old, Value& replacement) {
  link(replacement, old, "");
  // New values that nobody accounts for are steps on the way to the result that they help to replace.
  std::vector<const Value*> pending{&replacement};
  while (!pending.empty()) {
    const Node* producer = pending.back()->producer();
    pending.pop_back();
    if (!producer) continue;
    for (const Value* input : producer->inputs()) {
      if (!input || positions_.contains(input)) continue;
      link(*input, old, intermediateStep());
      pending.push_back(input);
    }
  }
}

void Trace::valueDerived(Value& derived, Value& origin, const Derivation& how) {
  link(derived, origin, stepOf(how, derived, origin));
}

void Trace::nodeFolded(Node& node, std::span<Value* const> constants) {
  for (size_t i = 0; i < constants.size(); ++i) {
    if (!constants[i]) continue;
    if (const std::optional<Derivation> how = ops::derivationOf(node, i)) {
      valueDerived(*constants[i], *node.input(0), *how);
    } else if (node.isDraft()) {
      for (const Value* input : node.inputs())
        if (input && positions_.contains(input))
          link(*constants[i], *input, step("fold", {{"op", validUtf8(node.operatorName().str())}}));
    }
  }
}

void Trace::markStacked(Value& stack, std::span<Value* const> parts) {
  for (size_t i = 0; i < parts.size(); ++i)
    link(stack, *parts[i], step("stack", {{"axis", 0}, {"part", i}}));
}

std::vector<Trace::Origin> Trace::originsOf(const Value& value) const {
  const auto start = positions_.find(&value);
  if (start == positions_.end()) return {};
  struct Visit {
    size_t record;
    /// The nearest visit on the path here, this one included, that came by a step; and the one before that.
    size_t lastStep, stepBefore;
    const std::string* step;
  };
  std::vector<Visit> visits{{start->second, 0, 0, nullptr}};
  llvm::DenseSet<size_t> seen{start->second};
  const auto follow = [&](const Edge& edge, size_t lastStep) {
    if (seen.insert(edge.source).second)
      visits.push_back({edge.source, edge.step.empty() ? lastStep : visits.size(), lastStep, &edge.step});
  };
  // A value that was a step on the way to an original may have taken its place since, which says more.
  std::vector<std::pair<const Edge*, size_t>> postponed;
  std::vector<Origin> origins;
  for (size_t i = 0; i < visits.size(); ++i) {
    const Record& record = records_[visits[i].record];
    const size_t lastStep = visits[i].lastStep;
    if (!record.name.empty()) {
      Origin& origin = origins.emplace_back(Origin{record.name});
      for (size_t at = lastStep; at != 0; at = visits[at].stepBefore)
        origin.steps.push_back(*visits[at].step);
    }
    for (const Edge& edge : record.edges)
      if (edge.step == intermediateStep())
        postponed.emplace_back(&edge, lastStep);
      else
        follow(edge, lastStep);
    if (i + 1 == visits.size())
      for (const auto& [edge, stepBefore] : std::exchange(postponed, {}))
        follow(*edge, stepBefore);
  }
  return origins;
}

std::unique_ptr<Extension> Trace::cloneFor(Model& /*clone*/,
                                           FunctionRef<Value*(const Value&)> counterpart) const {
  auto cloned = std::make_unique<Trace>();
  cloned->records_ = records_;
  for (const auto& [value, position] : positions_)
    if (const Value* copy = value->isLive() ? counterpart(*value) : nullptr)
      cloned->positions_[copy] = position;
  return cloned;
}

} // namespace quant

void startTrace(Model& model) {
  if (auto* previous = model.extension<quant::Trace>()) model.detach(*previous);
  model.attach(std::make_unique<quant::Trace>(model));
}

std::vector<std::string> originsOf(const Value& value) {
  std::vector<std::string> names;
  if (const auto* trace = value.graph().model().extension<quant::Trace>())
    for (quant::Trace::Origin& origin : trace->originsOf(value))
      names.push_back(std::move(origin.name));
  return names;
}

std::string serializeTrace(const Model& model) {
  const auto* trace = model.extension<quant::Trace>();
  if (!trace) return "{}\n";
  const auto write = [&](quant::JsonWriter& json) {
    json.object([&] {
      for (const Graph* graph : allGraphs(model))
        forEachValue(*graph, [&](const Value& value) { quant::writeOrigins(json, *trace, value); });
    });
  };
  return quant::jsonDocument(write);
}

} // namespace graft
