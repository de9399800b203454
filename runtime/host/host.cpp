#include "graft/host.h"

#include "runtime/host/mirror.h"
#include "runtime/host/replay.h"
#include "runtime/ir/opaque.h"
#include "runtime/shape/value_info.h"

namespace graft::host {
namespace {

/// What a pass must leave as it is, since no edit can say otherwise.
class Interface {
public:
  explicit Interface(const Graph& graph)
      : inputs_(typesOf(graph.inputs())), outputs_(typesOf(graph.outputs())) {}

  /// A pass may learn more of an output than the host knew.
  bool fits(const Interface& after) const {
    const auto isRefinedBy = [](const Type& old, const Type& now) {
      const auto isSame = [](const DeclaredDim& a, const DeclaredDim& b) {
        return !a.size || a.size == b.size;
      };
      return !isKnown(old.elementType) ||
             (old.elementType == now.elementType &&
              (!old.shape || !now.shape || std::ranges::equal(*old.shape, *now.shape, isSame)));
    };
    return inputs_ == after.inputs_ && std::ranges::equal(outputs_, after.outputs_, isRefinedBy);
  }

private:
  static std::vector<Type> typesOf(std::span<Value* const> values) {
    std::vector<Type> types;
    for (const Value* value : values)
      types.push_back(value->type() ? *value->type() : Type());
    return types;
  }

  std::vector<Type> inputs_, outputs_;
};

Result<Outcome> runOnMirror(const Pass& pass, Host& host, Handle graph, Mirror& mirror, RunOptions options) {
  GRAFT_TRY(mirror.describe(graph));
  const Interface interface(mirror.model->graph());
  const uint64_t revision = mirror.model->revision();
  const Model* described = mirror.model.get();
  options.settings.onDiagnostic =
      [&, show = std::move(options.settings.onDiagnostic)](const Diagnostic& diagnostic) {
        host.report(diagnostic, mirror.subjectOf(diagnostic));
        if (show) show(diagnostic);
      };
  const PassPtr borrowed(PassPtr(), &pass);
  GRAFT_ASSIGN(Statistics statistics, graft::run(*shape::usingValueInfo(borrowed), mirror.model, options));

  Model& model = *mirror.model;
  if (!model.extension<Ledger>())
    return failure("", "the pass returned a model that is no clone of the host's");
  if (!interface.fits(Interface(model.graph())))
    return failure("", "the pass changed the graph's inputs or outputs, which a host cannot be told");
  if (&model != described || model.revision() != revision) GRAFT_TRY(replay(model, mirror.original, host));
  std::vector<OpsetImport> opsets(model.opsets().begin(), model.opsets().end());
  std::erase_if(opsets, [](const OpsetImport& opset) { return opset.domain == hostDomain; });
  return Outcome{std::move(statistics), std::move(opsets)};
}

} // namespace

Result<Outcome> run(const Pass& pass, Host& host, Handle graph, std::vector<OpsetImport> opsets,
                    const RunOptions& options) {
  Mirror mirror(host, std::move(opsets));
  Result<Outcome> outcome = runOnMirror(pass, host, graph, mirror, options);
  if (!outcome) host.report(outcome.error(), mirror.subjectOf(outcome.error()));
  return outcome;
}

} // namespace graft::host
