// A value needs one Cast unless its producer and all its users agree on a type. So the best choice is a
// minimum cut between the units that are kept and those that must be converted, with an edge of capacity 1
// for each value.
#include "optimizer/precision/fewest_casts.h"

#include "graft/shapes.h"
#include "optimizer/precision/operators.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

namespace graft::precision {
namespace {

/// A larger constant counts as weights.
constexpr int64_t largestSmallConstant = 16;
/// A value with more users is left out of the network, where every search that came near would visit them
/// all. That costs one Cast at most.
constexpr size_t mostUsers = 256;

class Network {
public:
  enum class Side : uint8_t { Open, Source, Sink };

  size_t addVertex(Side side) {
    vertices_.push_back({.side = side});
    return vertices_.size() - 1;
  }

  /// Cutting it costs 1, however its members are divided.
  void addHyperedge(std::span<const size_t> members) {
    constexpr int unlimited = 1 << 30;
    const size_t entry = addVertex(Side::Open), exit = addVertex(Side::Open);
    addEdge(entry, exit, 1);
    for (const size_t member : members) {
      addEdge(member, entry, unlimited);
      addEdge(exit, member, unlimited);
    }
  }

  /// Extends the sources' side to the nearest minimum cut.
  void cut() {
    std::vector<size_t> sources;
    for (const auto [index, vertex] : llvm::enumerate(vertices_))
      if (vertex.side == Side::Source) sources.push_back(index);
    for (const size_t source : sources)
      while (augmentFrom(source)) {
      }
  }

  Side sideOf(size_t vertex) const { return vertices_[vertex].side; }

private:
  struct Vertex {
    Side side;
    llvm::SmallVector<size_t, 4> edges;
    /// The last search that came here, and by which edge.
    size_t search = 0, arrival = 0;
  };
  /// Edges 2n and 2n + 1 are each other's reverse.
  struct Edge {
    size_t head;
    int capacity;
  };

  void addEdge(size_t tail, size_t head, int capacity) {
    vertices_[tail].edges.push_back(edges_.size());
    edges_.push_back({head, capacity});
    vertices_[head].edges.push_back(edges_.size());
    edges_.push_back({tail, 0});
  }

  /// Sends one unit of flow to the nearest sink. If there is no way, no later flow will open one, so all that
  /// was searched joins the sources and is not searched again.
  bool augmentFrom(size_t source) {
    ++searches_;
    std::vector<size_t> reached{source};
    for (size_t next = 0; next < reached.size(); ++next) {
      for (const size_t edge : vertices_[reached[next]].edges) {
        Vertex& head = vertices_[edges_[edge].head];
        if (edges_[edge].capacity == 0 || head.side == Side::Source || head.search == searches_) continue;
        head.search = searches_;
        head.arrival = edge;
        if (head.side == Side::Sink) {
          sendFlow(source, edges_[edge].head);
          return true;
        }
        reached.push_back(edges_[edge].head);
      }
    }
    for (const size_t vertex : reached)
      vertices_[vertex].side = Side::Source;
    return false;
  }

  void sendFlow(size_t source, size_t sink) {
    for (size_t vertex = sink; vertex != source;) {
      const size_t edge = vertices_[vertex].arrival;
      --edges_[edge].capacity;
      ++edges_[edge ^ 1].capacity;
      vertex = edges_[edge ^ 1].head;
    }
  }

  std::vector<Vertex> vertices_;
  std::vector<Edge> edges_;
  size_t searches_ = 0;
};

using Side = Network::Side;

Side sideOf(const Unit& unit) {
  if (unit.kept != Reason::None) return Side::Source;
  const auto isWeights = [](const Operand& operand) {
    return operand.constant() && operand.constant()->elementCount() > largestSmallConstant;
  };
  const bool gainsMuch = isProduct(unit) || isAttention(unit) || llvm::any_of(unit.operands, isWeights);
  return unit.isForced || gainsMuch ? Side::Sink : Side::Open;
}

} // namespace

void minimizeCasts(Flow& flow) {
  Shapes& shapes = Shapes::of(flow.model);
  Network network;
  for (const Unit& unit : flow.units)
    network.addVertex(sideOf(unit));
  const size_t converted = network.addVertex(Side::Sink);

  llvm::MapVector<const Value*, llvm::SmallVector<size_t, 4>> members;
  for (const auto [vertex, unit] : llvm::enumerate(flow.units)) {
    for (const Value* result : unit.results)
      members[result].push_back(vertex);
    if (unit.kind == Unit::Kind::Computation || unit.kind == Unit::Kind::Port) {
      for (const Operand& operand : unit.operands)
        if (!operand.constant()) members[operand.value].push_back(vertex);
    } else if (unit.is(Op::Cast)) {
      // A Cast between the two types is there already, and goes if its other side is converted.
      const Value* other = unit.results.empty() ? unit.node->output() : unit.node->input(0);
      if (other && shapes.elementType(*other) == flow.to)
        members[unit.results.empty() ? unit.node->input(0) : unit.results[0]].push_back(converted);
    }
  }
  for (const auto& [value, vertices] : members)
    if (vertices.size() > 1 && vertices.size() <= mostUsers) network.addHyperedge(vertices);
  network.cut();
  for (const auto [vertex, unit] : llvm::enumerate(flow.units))
    if (network.sideOf(vertex) == Side::Source) unit.keep(Reason::FewerCasts);
}

} // namespace graft::precision
