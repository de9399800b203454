// Finds a cheap way from an illegal node to legal ones, without changing the model. Lowerings are applied to
// drafts, and then to the illegal drafts that they build, depth first.
//
// With only Mul and Add legal, Sub(a, b) has the proposal Add(a, Neg(b)), whose Neg has the proposal
// Mul(b, -1). The recipe is: that first rule; leave the Add; that second rule for the Neg.
#pragma once

#include "runtime/match/index.h"
#include "runtime/target/judge.h"

#include <deque>
#include <unordered_map>

namespace graft {
struct Settings;
} // namespace graft

namespace graft::target {

/// In the order in which they are tried. Either may be null.
struct Lowerings {
  RuleSetPtr own, standard;
};

/// Stands for the function bodies where a rule is named, as in `--skip` and in statistics.
inline constexpr RuleInfo functionBodyRule{.set = "onnx", .name = "function-body"};

/// One way in which one lowering matches.
struct Step {
  /// Null for the function body that ONNX's schema gives.
  const match::Index::Entry* rule = nullptr;
  /// How many other ways its pattern matches first.
  unsigned way = 0;
  /// It is the user's, and may build what the target avoids.
  bool isOwn = false;

  const RuleInfo& info() const { return rule ? rule->rule->info : functionBodyRule; }
  /// "set.rule".
  std::string name() const;
  friend bool operator==(const Step&, const Step&) = default;
};

struct Recipe {
  Step step;
  double cost = 0;
  /// For each node that the step builds, operands first: its operator, and how it is lowered or else null.
  std::vector<std::pair<const OperatorName*, const Recipe*>> parts;
};

class Search {
public:
  Search(Judge& judge, Lowerings lowerings, Model& model, PassContext& context);

  /// Null if there is no way. The recipe lives as long as the search, and may be that of a similar node.
  const Recipe* find(Node& node);
  /// For this very node, and with a first step outside `banned`.
  const Recipe* findAnew(Node& node, std::span<const Step> banned);
  /// What the node costs, once it is lowered if it is illegal. Nothing if it cannot be.
  std::optional<double> costOf(Node& node);

  /// Makes the first step of the recipe at a live node, and gives the nodes for its parts. Nothing, and the
  /// model is untouched, if the step builds something else here or is refused.
  std::optional<std::vector<Node*>> apply(Node& node, const Recipe& recipe);

  /// Whether any lowering starts at this operator.
  bool hasLowerings(Op op) const;
  /// Fails once a native function has thrown.
  const Status& status() const { return status_; }

private:
  struct Part {
    Node* draft;
    bool needsLowering;
    /// Exact if it stays, and otherwise a guess.
    double cost;
  };
  struct Proposal {
    Step step;
    std::vector<Part> parts;
    double cost = 0;
  };
  /// A node that is being lowered, with the step that is being tried for it.
  struct Frame {
    const Node* node;
    uint64_t signature;
    const match::Rule* rule = nullptr;
  };
  struct Memo {
    const Recipe* recipe;
    /// Set if the frames around it kept the search from some way. It then holds only in that search, and a
    /// failure only until the next recipe is found.
    std::optional<size_t> search;
    size_t recipeCount;
  };
  using OnBuilt = FunctionRef<bool(std::span<const rewrite::Replacement>)>;

  void begin(Graph& graph);
  const Recipe* solve(Node& node);
  const Recipe* choose(Node& node, uint64_t signature, std::span<const Step> banned);
  std::optional<Recipe> cheapestOf(std::vector<Proposal> proposals);
  std::optional<Recipe> complete(const Proposal& proposal, double bound);
  bool wouldCycle(const match::Rule& rule);
  uint64_t signatureOf(const Node& node);

  std::vector<const match::Index::Entry*> rulesAt(const Node& node, const RuleSet& set);
  /// Calls `onBuilt` for each way in which `rule` applies, until it returns true.
  void tryRule(Node& node, const match::Index::Entry* rule, OnBuilt onBuilt);
  std::optional<Proposal> assess(const Node& node, Step step,
                                 std::span<const rewrite::Replacement> replacements);

  Judge& judge_;
  Lowerings lowerings_;
  const Settings& settings_;
  Shapes& shapes_;
  rewrite::Transaction transaction_;
  match::Attempt attempt_;
  Status status_;
  /// Nodes from this id on are built by the rule that is being tried.
  size_t firstBuiltId_ = 0;

  std::deque<Recipe> recipes_;
  std::unordered_map<uint64_t, Memo> memos_;
  std::vector<Frame> frames_;
  /// The outermost frame that has cut the search short.
  size_t outermostCut_ = SIZE_MAX;
  size_t searchCount_ = 0, nodesLeft_ = 0;
};

} // namespace graft::target
