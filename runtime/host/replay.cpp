// The mirror as it ends is held against the description, so a node that came and went is never mentioned.

#include "runtime/host/replay.h"

#include "runtime/ir/opaque.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::host {
namespace {

/// Whether each value that has these facts has that type.
bool implies(const Facts& facts, const Type& type) {
  if (!type.isTensor() || !facts.isTensor()) return true;
  if (isKnown(facts.elementType) && facts.elementType != type.elementType) return false;
  return !type.shape || (facts.hasRank && std::ranges::equal(*type.shape, facts.dims,
                                                             [](const DeclaredDim& declared, Dim dim) {
                                                               return !declared.size || dim == *declared.size;
                                                             }));
}

/// Sets to `nowhere` as few positions as leave the others rising.
void keepLongestRisingRun(std::vector<Position>& positions) {
  std::vector<uint32_t> ends, before(positions.size());
  for (uint32_t i = 0; i < positions.size(); ++i) {
    if (positions[i] == nowhere) continue;
    const auto isLower = [&](uint32_t end) { return positions[end] < positions[i]; };
    const auto slot =
        ends.empty() || isLower(ends.back()) ? ends.end() : std::ranges::partition_point(ends, isLower);
    before[i] = slot == ends.begin() ? nowhere : slot[-1];
    (slot == ends.end() ? ends.emplace_back() : *slot) = i;
  }
  uint32_t kept = ends.empty() ? nowhere : ends.back();
  for (uint32_t i = positions.size(); i-- > 0;) {
    if (i == kept)
      kept = before[i];
    else
      positions[i] = nowhere;
  }
}

class Replay {
public:
  Replay(Model& model, const Original& original, Host& host)
      : model_(model),
        ledger_(*model.extension<Ledger>()),
        shapes_(Shapes::of(model)),
        original_(original),
        host_(host),
        isKept_(original.nodes.size()),
        isGraphKept_(original.graphs.size()) {}

  Status run() {
    if (Status added = addTo(model_.graph(), original_.graphs[0].handle, 0); !added) {
      for (const Handle node : llvm::reverse(added_))
        host_.erase(node);
      return added;
    }
    for (const auto& [node, place] : moves_)
      host_.move(node, place);
    for (const auto& [node, position, value] : inputs_)
      host_.setInput(node, position, value);
    for (const auto& [graph, position, value] : outputs_)
      host_.setOutput(graph, position, value);
    for (Position position = original_.nodes.size(); position-- > 0;)
      if (const Original::Node& node = original_.nodes[position];
          !isKept_[position] && isGraphKept_[node.graph])
        host_.erase(node.handle);
    return {};
  }

private:
  struct Connection {
    Handle user;
    size_t position;
    Handle value;
  };
  /// A node or a constant, in the order that the host is to have.
  struct Item {
    const Node* node;
    const Value* constant;
    /// The position of the first node from here on that stays where it is.
    Position anchor;
    bool stays = false;
  };

  Handle handleOf(const Value* value) const { return value ? handles_.lookup(*value) : nullptr; }

  /// Notes which values may have changed their types, and takes from those the host's type if it no longer
  /// fits.
  bool typesHold(const Node& node) {
    const auto isSuspect = [&](const Value* input) { return input && isSuspect_.lookup(*input) != 0; };
    if (isForeign(node) || !(ledger_.nodes.lookup(node).isRewired || llvm::any_of(node.inputs(), isSuspect)))
      return true;
    bool holds = true;
    for (const Value* output : node.outputs()) {
      if (!output) continue;
      isSuspect_[*output] = 1;
      Handle& handle = ledger_.values[*output].handle;
      if (!handle || implies(shapes_.facts(*output), host_.typeOf(handle))) continue;
      handle = nullptr;
      holds = false;
    }
    return holds;
  }

  bool isAsDescribed(const Graph& subgraph, Position owner) const {
    const auto index = ledger_.graphs.find(&subgraph);
    if (index == ledger_.graphs.end()) return false;
    const Original::Graph& described = original_.graphs[index->second];
    return described.owner == owner && described.outputs.size() == subgraph.outputs().size() &&
           std::ranges::equal(described.inputs, subgraph.inputs(), {}, {},
                              [&](const Value* input) { return ledger_.values.lookup(*input).handle; });
  }

  /// Nowhere if the host needs a new node for it.
  Position keptPosition(const Node& node) {
    const Ledger::NodeEntry entry = ledger_.nodes.lookup(node);
    if (!typesHold(node) || entry.isChanged || entry.position == nowhere) return nowhere;
    const auto isKept = [&](const Graph* subgraph) { return isAsDescribed(*subgraph, entry.position); };
    return !node.hasSubgraphs() || llvm::all_of(node.subgraphs(), isKept) ? entry.position : nowhere;
  }

  /// `index` is that of the described graph, or nowhere for a new one.
  std::vector<Item> nodesOf(const Graph& graph, uint32_t index) {
    std::vector<Item> items;
    std::vector<Position> staying;
    items.reserve(graph.nodeCount());
    for (const Node& node : graph.nodes()) {
      const Position position = keptPosition(node);
      if (position != nowhere) isKept_[position] = true;
      items.push_back({&node});
      staying.push_back(position != nowhere && original_.nodes[position].graph == index ? position : nowhere);
    }
    keepLongestRisingRun(staying);
    Position anchor = nowhere;
    for (size_t i = items.size(); i-- > 0;) {
      items[i].stays = staying[i] != nowhere;
      anchors_[*items[i].node] = items[i].anchor = anchor = items[i].stays ? staying[i] : anchor;
    }
    return items;
  }

  /// The nodes, and before its first user each constant that is new or comes too late.
  std::vector<Item> itemsOf(const Graph& graph, uint32_t index) {
    std::vector<Item> nodes = nodesOf(graph, index), constants;
    for (const Value* constant : graph.initializers()) {
      const Node* first = nullptr;
      for (const Use& use : constant->uses())
        if (const Node* user = use.userIn(graph); user && (!first || user->isBefore(*first))) first = user;
      const Position anchor = first ? anchors_[*first] : nowhere;
      const Ledger::ValueEntry entry = ledger_.values.lookup(*constant);
      if (entry.isOriginal && entry.position != nowhere) {
        isKept_[entry.position] = true;
        handles_[*constant] = entry.handle;
        if (original_.nodes[entry.position].graph == index && entry.position < anchor) continue;
      }
      constants.push_back({first, constant, anchor});
    }
    if (constants.empty()) return nodes;
    const auto comesFirst = [](const Item& a, const Item& b) {
      return a.node && (!b.node || a.node->isBefore(*b.node));
    };
    llvm::stable_sort(constants, comesFirst);
    std::vector<Item> items;
    std::ranges::merge(constants, nodes, std::back_inserter(items), comesFirst);
    return items;
  }

  /// Adds what is new, and notes the other edits.
  Status addTo(const Graph& graph, Handle handle, uint32_t index) {
    if (index != nowhere) {
      isGraphKept_[index] = true;
      for (const Value* input : graph.inputs())
        handles_[*input] = ledger_.values.lookup(*input).handle;
    }
    // Nodes that have to move, each to the place before the one that follows it.
    llvm::SmallVector<Handle, 4> waiting;
    const auto moveBefore = [&](Handle next) {
      for (; !waiting.empty(); next = waiting.pop_back_val())
        moves_.emplace_back(waiting.back(), Place{handle, next});
    };
    for (const Item& item : itemsOf(graph, index)) {
      const Place place{handle, item.anchor == nowhere ? nullptr : original_.nodes[item.anchor].handle};
      const Position position = item.constant ? ledger_.values.lookup(*item.constant).position
                                              : ledger_.nodes.lookup(*item.node).position;
      if (position == nowhere || !isKept_[position]) {
        GRAFT_ASSIGN(const Handle added,
                     item.constant ? addConstant(item, place) : addNode(*item.node, place));
        moveBefore(added);
        continue;
      }
      if (!item.constant) GRAFT_TRY(keep(*item.node, original_.nodes[position]));
      item.stays ? moveBefore(place.next) : waiting.push_back(original_.nodes[position].handle);
    }
    moveBefore(nullptr);

    const Handles before = index == nowhere ? Handles() : original_.graphs[index].outputs;
    for (size_t i = 0; i < (index == nowhere ? graph.outputs().size() : before.size()); ++i)
      if (const Handle output = handleOf(graph.outputs()[i]); index == nowhere || output != before[i])
        outputs_.push_back({handle, i, output});
    return {};
  }

  Status keep(const Node& node, const Original::Node& described) {
    for (const auto [position, before] : llvm::enumerate(original_.inputsOf(described)))
      if (const Handle input = handleOf(node.input(position)); input != before)
        inputs_.push_back({described.handle, position, input});
    for (const Value* output : node.outputs())
      if (output) handles_[*output] = ledger_.values.lookup(*output).handle;
    for (const Graph* subgraph : node.subgraphs()) {
      const uint32_t index = ledger_.graphs.lookup(subgraph);
      GRAFT_TRY(addTo(*subgraph, original_.graphs[index].handle, index));
    }
    return {};
  }

  NewValue newValue(const Value* value) const {
    return value ? NewValue{&shapes_.facts(*value), ledger_.values.lookup(*value).handle} : NewValue();
  }

  Status takeHandles(const Added& added, std::span<const Value* const> values) {
    if (added.values.size() != values.size())
      return failure("", "the host gave the wrong number of new values");
    for (const auto [value, handle] : llvm::zip_equal(values, added.values))
      if (value) handles_[*value] = handle;
    return {};
  }

  Result<Handle> add(NewNode node, std::span<const Value* const> outputs, std::span<const Position> from) {
    const auto results =
        llvm::to_vector<2>(llvm::map_range(outputs, [&](const Value* each) { return newValue(each); }));
    const auto origins = llvm::to_vector<8>(
        llvm::map_range(from, [&](Position each) { return original_.nodes[each].handle; }));
    node.outputs = results;
    node.origins = origins;
    GRAFT_ASSIGN(const Added added, host_.addNode(node));
    added_.push_back(added.handle);
    GRAFT_TRY(takeHandles(added, outputs));
    return added.handle;
  }

  Result<Handle> addConstant(const Item& item, Place place) {
    if (!item.constant->constant()) return failure("", "a host cannot be given a sparse constant");
    llvm::SmallVector<Position, 8> origins;
    ledger_.collectOrigins(*item.constant, origins);
    if (origins.empty() && item.node) ledger_.collectOrigins(*item.node, origins);
    const Attribute value("value", *item.constant->constant());
    return add({.place = place, .name = Op::Constant, .attributes = {&value, 1}}, {&item.constant, 1},
               origins);
  }

  Result<Handle> addNode(const Node& node, Place place) {
    llvm::SmallVector<Position, 8> origins;
    ledger_.collectOrigins(node, origins);
    const auto inputs =
        llvm::to_vector<8>(llvm::map_range(node.inputs(), [&](const Value* each) { return handleOf(each); }));
    GRAFT_ASSIGN(
        const Handle added,
        add({.place = place, .name = node.operatorName(), .inputs = inputs, .attributes = node.attributes()},
            node.outputs(), origins));
    for (const Attribute& attribute : node.attributes()) {
      for (const Graph* subgraph : attribute.graphs()) {
        const auto parameters = llvm::to_vector(
            llvm::map_range(subgraph->inputs(), [&](const Value* each) { return newValue(each); }));
        GRAFT_ASSIGN(const Added body, host_.addSubgraph(added, attribute.name, parameters));
        GRAFT_TRY(takeHandles(body, subgraph->inputs()));
        GRAFT_TRY(addTo(*subgraph, body.handle, nowhere));
      }
    }
    return added;
  }

  Model& model_;
  Ledger& ledger_;
  Shapes& shapes_;
  const Original& original_;
  Host& host_;

  /// By position, and by the index of a described graph.
  std::vector<bool> isKept_, isGraphKept_;
  ValueTable<Handle> handles_;
  ValueTable<uint8_t> isSuspect_;
  NodeTable<Position> anchors_;
  std::vector<Handle> added_;
  std::vector<std::pair<Handle, Place>> moves_;
  std::vector<Connection> inputs_, outputs_;
};

} // namespace

Status replay(Model& model, const Original& original, Host& host) {
  return Replay(model, original, host).run();
}

} // namespace graft::host
