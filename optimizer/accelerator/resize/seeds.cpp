#include "optimizer/accelerator/resize/seeds.h"

#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

namespace graft::llm::resize {
namespace {

constexpr std::string_view defaultSeeds[] = {
    "input_ids|position_ids=batch,seq",
    "cache_position=seq",
    "inputs?_embeds=batch,seq,_",
    "attention_mask=batch,context",
    "attention_mask=batch,seq,context",
    "attention_mask=batch,_,seq,context",
    "position_ids_(cos|sin)=_,_,seq,_",
    "past_key_values[.][0-9]+[.](key|value)=batch,heads,past,_",
    "past_key_[0-9]+_in=heads,batch,_,past",
    "past_value_[0-9]+_in=heads,batch,past,_",
};

Result<Role> roleNamed(std::string_view name) {
  static constexpr std::string_view names[] = {"_", "batch", "seq", "context", "past"};
  if (const auto* found = llvm::find(names, name); found != std::end(names)) return Role(found - names);
  if (name == "heads" || name == "1") return Role::Fixed;
  return failure("", concat("an axis is batch, seq, context, past, heads or _, not ", quote(name)));
}

llvm::Regex wholeName(const Seed& seed) { return {concat("^(", seed.pattern, ")$")}; }

const DeclaredShape* shapeOf(const Value& value) {
  return value.type() && value.type()->shape ? &*value.type()->shape : nullptr;
}

/// Adds the candidates that `seed` matches and no earlier one has. Returns whether it matches any at all.
bool apply(const Seed& seed, std::span<Value* const> candidates, std::vector<SeededValue>& seeded) {
  const llvm::Regex regex = wholeName(seed);
  bool matches = false;
  for (Value* value : candidates) {
    const DeclaredShape* shape = shapeOf(*value);
    if (!shape || shape->size() != seed.roles.size() || !regex.match(value->name())) continue;
    matches = true;
    if (std::ranges::count(seeded, value, &SeededValue::value) == 0) seeded.push_back({value, seed.roles});
  }
  return matches;
}

/// The first axis with a role, or for the sequence the longest.
struct Witness {
  const Value* value = nullptr;
  int64_t size = 0;
};

Status disagreement(const Value& value, size_t axis, int64_t expected, const Value& witness) {
  const Status status = failure(concat(value.isGraphInput() ? "input " : "output ", quote(value.name())),
                                concat("it is ", value.type()->str(), ", but by ", quote(witness.name()),
                                       " its axis ", axis, " should have size ", expected));
  return status.withNote("", "if that axis means something else, say so with --axes 'NAME=batch,seq,...'");
}

} // namespace

Result<Seed> parseSeed(std::string_view text) {
  const auto [pattern, list] = llvm::StringRef(text).rsplit('=');
  if (pattern.empty() || list.empty())
    return failure("", concat("expected a pattern and axes, as in 'tokens=batch,seq', not ", quote(text)));
  Seed seed{.pattern = pattern.str()};
  if (std::string reason; !wholeName(seed).isValid(reason))
    return failure("", concat(quote(pattern), " is no regular expression: ", reason));
  for (const llvm::StringRef name : llvm::split(list, ',')) {
    GRAFT_ASSIGN(seed.roles.emplace_back(), roleNamed(name.trim()));
  }
  return seed;
}

Result<std::vector<SeededValue>> applySeeds(const Graph& graph, std::span<const Seed> seeds) {
  std::vector<Value*> inputs;
  llvm::copy_if(graph.inputs(), std::back_inserter(inputs), [](Value* input) { return !input->constant(); });
  std::vector<Value*> interface = inputs;
  llvm::append_range(interface, graph.outputs());

  std::vector<SeededValue> seeded;
  for (const Seed& seed : seeds)
    if (!apply(seed, interface, seeded))
      return failure("", concat("no input or output of rank ", seed.roles.size(), " is named like ",
                                quote(seed.pattern)));
  for (const std::string_view text : defaultSeeds)
    apply(*parseSeed(text), inputs, seeded);

  if (llvm::none_of(seeded, [](const SeededValue& one) { return llvm::is_contained(one.roles, Role::Seq); }))
    return failure("", "no input is known to have a sequence axis; name one with --axes 'NAME=batch,seq'");
  return seeded;
}

Result<std::optional<Lengths>> readLengths(std::span<SeededValue> values) {
  Witness seq, context, past;
  for (const auto& [value, roles] : values)
    for (const auto [role, dim] : llvm::zip(roles, *shapeOf(*value))) {
      if (!dim.size || *dim.size < 1) continue;
      if (role == Role::Seq && *dim.size > seq.size) seq = {value, *dim.size};
      if (role == Role::Context && !context.value) context = {value, *dim.size};
      if (role == Role::Past && !past.value) past = {value, *dim.size};
    }
  if (!seq.value) return std::optional<Lengths>();
  if (!context.value || context.size < seq.size)
    context = {past.value ? past.value : seq.value, seq.size + past.size};

  for (auto& [value, roles] : values)
    for (const auto [axis, role, dim] : llvm::enumerate(roles, *shapeOf(*value))) {
      if (role == Role::Seq && dim.size == 1 && seq.size != 1 && llvm::is_contained(roles, Role::Context))
        role = Role::Fixed;
      if (role == Role::Fixed || role == Role::Batch) continue;
      const Witness& witness = role == Role::Seq ? seq : context;
      const int64_t expected = witness.size - (role == Role::Past ? seq.size : 0);
      if (dim.size != expected) return disagreement(*value, axis, expected, *witness.value);
    }
  return std::optional(Lengths{seq.size, context.size});
}

bool holdsPositions(const Value& input) {
  const llvm::StringRef name = input.name();
  return llvm::any_of(std::array{"pos", "cos"},
                      [&](const char* part) { return name.contains_insensitive(part); });
}

} // namespace graft::llm::resize
