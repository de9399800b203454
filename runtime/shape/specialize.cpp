// --input-shape and --dim.
#include "graft/shape_inference.h"
#include "graft/traversal.h"
#include "runtime/pass/dim_names.h"
#include "runtime/shape/declarations.h"
#include "runtime/shape/opened_dims.h"
#include "runtime/shape/solver.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringSet.h>

#include <map>

namespace graft {
namespace shape {
namespace {

/// As a size, it leaves a dim open under the name that it has.
constexpr int64_t leftOpen = -1;

/// A size, `leftOpen`, a name, or `?` for an open dim without one.
Result<DeclaredDim> readDim(llvm::StringRef text) {
  text = text.trim();
  if (text == "?") return DeclaredDim();
  if (isIdentifier(text)) return DeclaredDim{.name = text.str()};
  if (int64_t size = 0; !text.getAsInteger(10, size) && size >= leftOpen) return DeclaredDim{.size = size};
  return failure("", concat(quote(text), " is neither a size nor a name"));
}

bool isFixed(const DeclaredDim& dim) { return dim.size.value_or(leftOpen) >= 0; }

bool speaksOfCache(llvm::StringRef name) {
  return name.contains_insensitive("past") || name.contains_insensitive("cache");
}

/// Whether the axis seems to count what earlier runs have seen. This only decides on a warning.
bool isCacheLength(const Value& input, size_t axis) {
  const DeclaredShape& shape = *input.type()->shape;
  if (speaksOfCache(shape[axis].name)) return true;
  if (speaksOfCache(input.name()) && axis != 0 && !isFixed(shape[axis])) return true;
  const int64_t rank = std::ssize(shape);
  for (const Use& use : input.uses()) {
    const Node* user = use.user();
    if (user && user->is(Op::Attention) && use.index() >= 4 && axis == 2) return true;
    if (user && user->is(Op::Concat) && user->output() && user->output()->isGraphOutput() &&
        std::cmp_equal((user->intAttribute("axis").value_or(0) + rank) % rank, axis))
      return true;
  }
  return false;
}

class Specializer {
public:
  Specializer(Model& model, const Settings& settings) : model_(model), context_(settings), solver_(model) {}

  Status addInputShape(llvm::StringRef specification) {
    if (!specification.contains('='))
      return failure("", "expected an input and its dims, as in x=1,3,224,224");
    const auto [name, list] = specification.rsplit('=');
    GRAFT_ASSIGN(Value * input, findInput(name));
    llvm::SmallVector<llvm::StringRef> texts;
    if (!list.trim().empty()) list.split(texts, ',');
    DeclaredShape shape;
    for (const llvm::StringRef text : texts) {
      GRAFT_ASSIGN(shape.emplace_back(), readDim(text));
    }
    if (const std::optional<DeclaredShape>& old = input->type()->shape) {
      if (old->size() != shape.size())
        return failure("", concat(quote(name), " is ", input->type()->str(), ", so it needs ",
                                  counted(old->size(), "dim")));
      for (size_t axis = 0; axis < shape.size(); ++axis)
        noteChange((*old)[axis], shape[axis]);
    }
    shapes_[input] = std::move(shape);
    return {};
  }

  Status addDim(llvm::StringRef specification) {
    if (!specification.contains('=')) return failure("", "expected a dim's name and its size, as in batch=1");
    const auto [name, text] = specification.rsplit('=');
    const std::vector<std::string_view> names = inputDimNames();
    if (!llvm::is_contained(names, std::string_view(name)))
      return failure("", concat("no input has a dim named ", quote(name), didYouMean(name, names)));
    GRAFT_ASSIGN(const DeclaredDim given, readDim(text));
    if (given.size == leftOpen) return {};
    bindings_[name.str()] = given;
    boundByDim_.insert(name);
    return {};
  }

  Status apply() {
    InputTypes types;
    for (Value* input : model_.graph().inputs()) {
      if (!input->type() || input->constant()) continue;
      const Type& type = types[input] = specializedType(*input);
      const Facts& facts = solver_.inputFacts(type);
      solver_.assign(*input, &facts);
      if (const Tensor* tensor = input->initializer())
        if (const std::string reason = contradiction(facts, solver_.store().constant(*tensor, false));
            !reason.empty())
          return failure("", concat("the default of ", quote(input->name()), " does not fit: ", reason));
    }
    for (const Node& node : model_.graph().nodes())
      if (const Verdict verdict = solver_.evaluate(node, Update::Replace); verdict.isContradiction())
        return failure(node.place(), "it cannot run on the given input shapes: " + verdict.reason);
    GRAFT_TRY(checkOpenedDims(model_, types));

    for (auto& [input, type] : types) {
      warnOfZeros(*input, type);
      input->setType(std::move(type));
    }
    for (const Graph* graph : allGraphs(model_)) {
      if (graph->function()) continue;
      forEachResult(*graph, [&](Value& value) { redeclare(value); });
      if (graph->parent())
        for (Value* input : graph->inputs())
          redeclare(*input);
    }
    return {};
  }

private:
  Result<Value*> findInput(std::string_view name) const {
    std::vector<std::string_view> names;
    for (Value* input : model_.graph().inputs()) {
      if (input->constant()) continue;
      names.push_back(input->name());
      if (input->name() != name) continue;
      if (input->type() && input->type()->isTensor()) return input;
      return failure("", concat(quote(name), " is not a tensor"));
    }
    return failure("", concat("the model has no input ", quote(name), didYouMean(name, names)))
        .withNote("", names.empty() ? "it has none" : "it has " + join(names, ", ", quote));
  }

  std::vector<std::string_view> inputDimNames() const {
    std::vector<std::string_view> names;
    for (const Value* input : model_.graph().inputs()) {
      if (!input->type() || !input->type()->shape) continue;
      for (const DeclaredDim& dim : *input->type()->shape) {
        if (!dim.name.empty()) names.push_back(dim.name);
        parseDim(dim.name, [&](std::string_view part) {
          names.push_back(part);
          return Dim::unknown();
        });
      }
    }
    return names;
  }

  void warnOfZeros(const Value& input, const Type& type) const {
    const std::optional<DeclaredShape>& old = input.type()->shape;
    for (size_t axis = 0; type.shape && axis < type.shape->size(); ++axis)
      if ((*type.shape)[axis].size == 0 && !(old && ((*old)[axis].size == 0 || isCacheLength(input, axis))))
        return context_.warn(concat("input ", quote(input.name())),
                             concat("as ", type.str(),
                                    " it takes only empty tensors; to leave a dim open, "
                                    "write ? or -1 instead of 0"));
  }

  /// A name stands for one size on all inputs, so it changes on the others too.
  void noteChange(const DeclaredDim& old, DeclaredDim& given) {
    const bool isBlank = !given.size && given.name.empty();
    if (old.size)
      keepsDeclarations_ &= old.size == given.size;
    else if (!isPlaceholder(old.name) && given.size != leftOpen)
      keepsDeclarations_ &= !isBlank && bindings_.try_emplace(old.name, given).first->second == given;
    given.denotation = old.denotation;
  }

  /// A name such as `past + 1` may be wrong. So it comes down to a size, or to another dim's name, only at
  /// the user's word: by `--dim` on an input, or if names are trusted.
  DeclaredDim substituted(const DeclaredDim& dim, bool isOfInput) {
    if (const auto bound = bindings_.find(dim.name); bound != bindings_.end())
      return {bound->second.size, bound->second.name, dim.denotation};
    bool isAffected = false, isAskedFor = isOfInput;
    const std::optional<Dim> value = parseDim(dim.name, [&](std::string_view name) {
      const auto bound = bindings_.find(name);
      if (bound == bindings_.end()) return solver_.store().pool.symbol(name);
      isAffected = true;
      isAskedFor &= boundByDim_.contains(name);
      const DeclaredDim& given = bound->second;
      return given.size           ? Dim(*given.size)
             : given.name.empty() ? Dim::unknown()
                                  : solver_.store().pool.symbol(given.name);
    });
    if (!isAffected) return dim;
    if (!value || value->upperBound() < 0) return {.denotation = dim.denotation};
    if ((value->isStatic() || symbolOf(*value)) && !isAskedFor && !context_.settings.trustDimNames)
      return dim;
    return {value->asStatic(), value->isStatic() ? "" : value->str(), dim.denotation};
  }

  Type specializedType(Value& input) {
    Type type = *input.type();
    if (type.shape)
      for (DeclaredDim& dim : *type.shape)
        dim = substituted(dim, /*isOfInput=*/true);
    const auto given = shapes_.find(&input);
    if (given == shapes_.end()) return type;
    DeclaredShape shape = given->second;
    for (const auto [axis, dim] : llvm::enumerate(shape)) {
      if (dim.size != leftOpen) continue;
      const bool wasOpen = type.shape && !isFixed((*input.type()->shape)[axis]);
      dim = wasOpen ? (*type.shape)[axis] : DeclaredDim{.denotation = dim.denotation};
    }
    type.shape = std::move(shape);
    return type;
  }

  void redeclare(Value& value) {
    if (!value.type()) return;
    Type type = *value.type();
    if (type.shape)
      for (DeclaredDim& dim : *type.shape)
        dim = keepsDeclarations_ ? substituted(dim, /*isOfInput=*/false)
                                 : DeclaredDim{.denotation = dim.denotation};
    value.setType(declare(solver_.require(value), &type, [](Dim, const DeclaredDim& old) { return old; }));
  }

  Model& model_;
  const PassContext context_;
  Solver solver_;
  llvm::DenseMap<Value*, DeclaredShape> shapes_;
  std::map<std::string, DeclaredDim, std::less<>> bindings_;
  llvm::StringSet<> boundByDim_;
  /// Whether the new inputs are a special case of the old, so that what was declared still holds.
  bool keepsDeclarations_ = true;
};

} // namespace
} // namespace shape

Status specializeInputs(Model& model, std::span<const std::string> inputShapes,
                        std::span<const std::string> dims, const Settings& settings) {
  setTrustsDimNames(model, settings.trustDimNames);
  if (inputShapes.empty() && dims.empty()) return {};
  shape::Specializer specializer(model, settings);
  for (const std::string& specification : dims)
    GRAFT_TRY(specializer.addDim(specification).within("--dim " + printable(specification)));
  for (const std::string& specification : inputShapes)
    GRAFT_TRY(specializer.addInputShape(specification).within("--input-shape " + printable(specification)));
  return specializer.apply();
}

} // namespace graft
