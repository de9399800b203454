#include "runtime/ir/node_names.h"

#include "graft/model.h"
#include "graft/traversal.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringMap.h>

namespace graft {
namespace {

/// Each name that is made here holds the mark, so only the few names with a mark can stand in its way.
class DerivedNames final : public Extension {
public:
  static DerivedNames& of(Model& model) {
    if (auto* names = model.extension<DerivedNames>()) return *names;
    DerivedNames& names = model.attach(std::make_unique<DerivedNames>());
    walk(model, [&](Node& node) { names.nodeInserted(node); });
    return names;
  }

  void nodeInserted(Node& node) override {
    if (node.name().find(mark) != std::string_view::npos) names_.try_emplace(node.name());
  }

  /// A name that was made here lends only its stem, so that names do not grow from rewrite to rewrite.
  void nameAfter(Node& node, std::string_view name) {
    const auto earlier = names_.find(name);
    const std::string_view stem = earlier == names_.end() ? name : name.substr(0, earlier->second.stemSize);
    const std::string hint = concat(stem, mark, node.operatorName().type);
    auto [entry, isNew] = names_.try_emplace(hint);
    uint32_t& suffix = entry->second.lastSuffix;
    while (!isNew)
      std::tie(entry, isNew) = names_.try_emplace(concat(hint, '_', ++suffix));
    entry->second.stemSize = stem.size();
    node.setName(entry->getKey());
  }

private:
  struct Record {
    size_t stemSize = std::string_view::npos;
    uint32_t lastSuffix = 0;
  };
  static constexpr std::string_view mark = "__";

  llvm::StringMap<Record> names_;
};

} // namespace

void nameAfter(Node& node, const Node& origin) {
  if (!origin.name().empty()) DerivedNames::of(node.graph().model()).nameAfter(node, origin.name());
}

} // namespace graft
