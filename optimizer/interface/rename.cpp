// Renames inputs and outputs. Whatever else has one of the new names, in any scope, gets a fresh one.
#include "graft/pipeline.h"
#include "graft/traversal.h"
#include "optimizer/interface/assignment.h"
#include "optimizer/interface/edits.h"
#include "runtime/io/kept_fields.h"
#include "runtime/pass/values.h"
#include "runtime/support/text.h"
#include "runtime/verify/alignment.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSet.h>

#include <map>

namespace graft::interface {
namespace {

/// New names, by old name.
using Names = std::map<std::string, std::string, std::less<>>;
using Ports = llvm::SetVector<Value*>;

PassInfo passInfo() { return {.name = "rename", .summary = "Renames inputs and outputs."}; }

Ports portsOf(const Graph& graph) {
  Ports ports;
  ports.insert_range(inputsOf(graph));
  ports.insert_range(graph.outputs());
  return ports;
}

/// Takes the first "old=new" off `text`. A comma ends it only if another "=" follows.
Status takeRename(llvm::StringRef& text, const Ports& ports, Names& names) {
  GRAFT_ASSIGN(const Assignment assignment,
               parseAssignment(text, ports.getArrayRef(), "input or output", "old=new"));
  llvm::StringRef name = assignment.text;
  text = {};
  if (name.contains('=')) std::tie(name, text) = name.split(',');
  name = name.trim().rtrim(',');
  const std::string old(assignment.value->name());
  if (name.empty() || name.contains('='))
    return failure("", concat(quote(old), " needs a new name without '=', not ", quote(name)));
  if (const auto [entry, isNew] = names.try_emplace(old, name); !isNew && entry->second != name)
    return failure("",
                   concat(quote(old), " cannot become both ", quote(entry->second), " and ", quote(name)));
  return {};
}

Status checkDistinct(const Ports& ports, const Names& names) {
  std::map<std::string_view, std::string_view> holders;
  for (const Value* port : ports) {
    const auto renamed = names.find(port->name());
    const std::string_view name = renamed == names.end() ? port->name() : renamed->second;
    if (const auto [holder, isNew] = holders.try_emplace(name, port->name()); !isNew)
      return failure("", concat(quote(holder->second), " and ", quote(port->name()), " would both be named ",
                                quote(name)))
          .withNote("", "give them different names; two may be swapped in one run, as in a=b,b=a");
  }
  return {};
}

size_t rename(Model& model, const Names& names) {
  const Ports ports = portsOf(model.graph());
  io::FormerNames former;
  llvm::StringSet<> given;
  for (Value* port : ports) {
    const auto entry = names.find(port->name());
    if (entry == names.end() || entry->second == port->name()) continue;
    former[port] = port->name();
    port->setName(entry->second);
    given.insert(entry->second);
  }
  for (const Graph* graph : allGraphs(model))
    if (!graph->function())
      forEachValue(*graph, [&](Value& value) {
        if (!given.contains(value.name()) || ports.contains(&value)) return;
        former[&value] = value.name();
        value.setName(model.uniqueName(value.name()));
      });
  io::renameInKeptFields(model, former);
  return given.size();
}

std::function<Status(Model&)> renaming(Names names) {
  return [names = std::move(names)](Model& model) {
    rename(model, names);
    return Status();
  };
}

/// The original may have an input of one of the new names, which an earlier pass has removed. So the names
/// that come into use are swapped for those that fall out of it, and nothing is lost on the way back.
verification::Alignment alignmentFor(Names names) {
  Names reverse;
  for (const auto& [old, name] : names)
    reverse[name] = old;
  for (const auto& [name, old] : Names(reverse)) {
    if (names.contains(name)) continue;
    std::string freed = old;
    while (reverse.contains(freed))
      freed = reverse[freed];
    names[name] = freed;
    reverse[freed] = name;
  }
  return {.adaptOriginal = renaming(std::move(names)), .restoreNames = renaming(std::move(reverse))};
}

Result<size_t> run(Model& model, std::span<const std::string> renames) {
  const Ports ports = portsOf(model.graph());
  Names names;
  for (llvm::StringRef text : renames) {
    do
      GRAFT_TRY(takeRename(text, ports, names));
    while (!text.empty());
  }
  GRAFT_TRY(checkDistinct(ports, names));
  verification::recordAlignment(model, alignmentFor(names));
  return rename(model, names);
}

} // namespace

PassPtr createRenamePass(std::vector<std::string> renames) {
  return makePass(passInfo(),
                  [renames = std::move(renames)](Model& model, PassContext&) { return run(model, renames); });
}

PassRegistration renameRegistration() {
  using enum OptionInfo::Kind;
  const auto create = [](const PassOptions& given) -> Result<PassPtr> {
    const std::vector<std::string> from = given.list("from"), to = given.list("to");
    if (from.empty() || from.size() != to.size())
      return failure("", "'from' and 'to' need as many names each, as in rename{from=a,b to=x,y}");
    std::vector<std::string> renames;
    for (const auto [old, name] : llvm::zip(from, to))
      renames.push_back(concat(old, '=', name));
    return createRenamePass(std::move(renames));
  };
  return {
      .info = passInfo(),
      .options = {{"from", List, "", "The names now."}, {"to", List, "", "The new names, in that order."}},
      .create = create};
}

} // namespace graft::interface
