// The graph is inferred at a few other sizes of each opened dim. One that works is enough, since a model may
// well take only multiples of 32, or no more than its table of positions holds.
#include "runtime/shape/opened_dims.h"

#include "runtime/shape/solver.h"
#include "runtime/support/text.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringSet.h>

namespace graft::shape {
namespace {

struct OpenedDim {
  const Value* input;
  size_t axis;
  int64_t oldSize;
  std::string name;
};

/// Whether the node lies in the branch of an If whose condition is known to choose the other.
bool neverRuns(const Node& node, const Solver& solver) {
  const Node* owner = node.graph().owner();
  if (!owner) return false;
  const Facts* condition = owner->is(Op::If) && owner->input(0) ? solver.known(*owner->input(0)) : nullptr;
  if (condition && condition->elements.size() == 1 && condition->elements[0].isStatic()) {
    const Attribute* taken = owner->attribute(condition->elements[0] != 0 ? "then_branch" : "else_branch");
    if (taken && taken->get<Graph*>() && *taken->get<Graph*>() != &node.graph()) return true;
  }
  return neverRuns(*owner, solver);
}

/// The model's facts on inputs of some types, none of them empty, and the nodes that then fail.
class Trial {
public:
  Trial(const Model& model, const InputTypes& types) : solver_(model) {
    solver_.options.onContradiction = [this](const Node& node, const std::string& reason) {
      if (!neverRuns(node, solver_)) failures.try_emplace(&node, reason);
    };
    for (const auto& [input, type] : types) {
      Facts facts = solver_.inputFacts(type);
      for (const Dim dim : facts.dims)
        facts.positiveSymbols |= symbolsPositiveWith(dim);
      solver_.assign(*input, &solver_.store().intern(facts));
    }
    for (const Node& node : model.graph().nodes())
      solver_.evaluate(node, Update::Replace);
  }

  Dims shape(const Value* value) { return value ? solver_.require(*value).dims : Dims(); }

  llvm::MapVector<const Node*, std::string> failures;

private:
  Solver solver_;
};

/// Whether the node used to hand an axis on, and now forces its old size on it. Such a node need not fail:
/// Reshape(x, [1,-1]) runs a batch of two together into one row, and Resize drops one of them.
bool pinsAxis(const Node& node, Trial& before, Trial& after) {
  if (!node.is(Op::Reshape) && !node.is(Op::Resize)) return false;
  const Dims oldData = before.shape(node.input(0)), oldResult = before.shape(node.output());
  const Dims data = after.shape(node.input(0)), result = after.shape(node.output());
  if (data.size() != oldData.size() || result.size() != oldResult.size()) return false;
  const size_t axes = std::min({data.size(), result.size(), node.is(Op::Resize) ? 1 : maxInferredRank});
  for (size_t axis = 0; axis < axes && oldResult[axis] == oldData[axis]; ++axis) {
    if (!oldData[axis].isStatic() || !data[axis].isStatic() || data[axis] == oldData[axis]) continue;
    // Reshape(x, [1,-1,8]) of x: [1,8] only moves the axis back.
    for (size_t later = axis + 1; node.is(Op::Reshape) && later < result.size(); ++later)
      if (oldResult[later] == oldData[axis] && result[later] == data[axis]) return false;
    return result[axis] == oldData[axis];
  }
  return false;
}

InputTypes declaredTypes(InputTypes types) {
  for (auto& [input, type] : types)
    type = *input->type();
  return types;
}

class Prober {
public:
  Prober(const Model& model, const InputTypes& types)
      : model_(model), types_(types), original_(model, declaredTypes(types)) {}

  /// Changes `dims` together, and leaves the other open dims open. Gives the first failure if no size works.
  Status vary(std::span<const OpenedDim> dims) {
    // A size becomes size*factor/2 + offset.
    constexpr std::pair<int64_t, int64_t> changes[] = {{4, 0}, {2, 1}, {1, 0}, {2, -1}, {2, 2}, {2, 32}};
    Status first;
    for (const auto& [factor, offset] : changes) {
      llvm::StringMap<int64_t> sizes;
      bool isTelling = true;
      for (const OpenedDim& dim : dims) {
        const int64_t size = std::min<int64_t>(dim.oldSize, INT32_MAX) * factor / 2 + offset;
        sizes.try_emplace(dim.name, size);
        // 1 would broadcast against the old size.
        isTelling &= size > 1 && size != dim.oldSize;
      }
      if (!isTelling) continue;
      const Status status = trySizes(sizes, dims.front());
      if (status) return {};
      if (first) first = status;
    }
    return first;
  }

private:
  Status trySizes(const llvm::StringMap<int64_t>& sizes, const OpenedDim& blamed) {
    InputTypes types = types_;
    for (auto& [input, type] : types)
      for (DeclaredDim& dim : type.shape ? std::span(*type.shape) : std::span<DeclaredDim>())
        if (const auto size = sizes.find(dim.name); size != sizes.end()) dim = {.size = size->second};
    Trial trial(model_, types);
    const auto refuse = [&](const Node& node, const std::string& reason) {
      return failure(node.place(), concat("it needs axis ", blamed.axis, " of ", quote(blamed.input->name()),
                                          " to be ", blamed.oldSize, ", so that dim cannot be opened: at ",
                                          sizes.lookup(blamed.name), ", ", reason));
    };
    for (const Node& node : model_.graph().nodes())
      if (pinsAxis(node, original_, trial))
        return refuse(node, concat(toString(trial.shape(node.input(0))), " would become ",
                                   toString(trial.shape(node.output()))));
    for (const auto& [node, reason] : trial.failures)
      if (!original_.failures.contains(node)) return refuse(*node, reason);
    return {};
  }

  const Model& model_;
  const InputTypes& types_;
  Trial original_;
};

/// Gives a name to those that have none.
std::vector<OpenedDim> findOpenedDims(InputTypes& types) {
  std::vector<OpenedDim> opened;
  for (auto& [input, type] : types) {
    const std::optional<DeclaredShape>& old = input->type()->shape;
    for (size_t axis = 0; old && axis < old->size(); ++axis) {
      DeclaredDim& dim = (*type.shape)[axis];
      if (dim.size || (*old)[axis].size.value_or(-1) < 0) continue;
      if (isPlaceholder(dim.name)) dim.name = concat(input->name(), "[", axis, "]");
      opened.push_back({input, axis, *(*old)[axis].size, dim.name});
    }
  }
  return opened;
}

} // namespace

Status checkOpenedDims(const Model& model, InputTypes types) {
  const std::vector<OpenedDim> opened = findOpenedDims(types);
  if (opened.empty()) return {};
  Prober prober(model, types);
  if (prober.vary(opened)) return {};
  // The sizes may only have been out of step with each other, as a mask's must not be with a cache's. So each
  // dim is tried alone, and then with the others of its input, as for an image that is flattened.
  llvm::StringSet<> tried;
  for (const OpenedDim& dim : opened)
    if (tried.insert(dim.name).second) GRAFT_TRY(prober.vary({&dim, 1}));
  for (const auto& [input, type] : types)
    if (const auto dims =
            llvm::filter_to_vector<2>(opened, [&](const auto& dim) { return dim.input == input; });
        dims.size() > 1)
      GRAFT_TRY(prober.vary(dims));
  return {};
}

} // namespace graft::shape
