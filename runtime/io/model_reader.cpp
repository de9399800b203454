#include "runtime/io/model_reader.h"

#include "graft/edit.h"
#include "runtime/io/data_references.h"
#include "runtime/io/fields.h"
#include "runtime/io/graph_reader.h"
#include "runtime/io/placement.h"
#include "runtime/ir/opaque.h"
#include "runtime/ir/verifier.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <set>

namespace graft::io {
namespace {

/// ONNX Runtime's own operators that have a record in runtime/ops, and no schema.
constexpr std::string_view contribNames[] = {
#include "contrib_names.inc"
};

/// Names the files that are most often taken for a model.
std::string_view likelyCause(std::string_view bytes) {
  if (bytes.starts_with("version https://git-lfs"))
    return "it is a Git LFS pointer; fetch the model with 'git lfs pull'";
  if (bytes.starts_with("PK\3\4")) return "it is a zip archive, as PyTorch's checkpoints are";
  if (bytes.starts_with("\x1f\x8b")) return "it is compressed with gzip";
  if (bytes.starts_with("GGUF")) return "it is a GGUF file";
  if (bytes.size() > 8 && bytes.substr(4, 4) == "ORTM") return "it is in ONNX Runtime's own format";
  if (bytes.substr(0, 4096).find("ir_version") != std::string_view::npos)
    return "it looks like text, which needs a name that ends in '.onnxtxt'";
  return {};
}

Status notAModel(std::string_view bytes, std::string_view otherwise) {
  const std::string_view cause = likelyCause(bytes);
  return failure("", concat("not an ONNX model: ", cause.empty() ? otherwise : cause));
}

class ModelReader {
public:
  ModelReader(Source& source, const LoadOptions& options, Model& model, Origin& origin)
      : options_(options), model_(model), context_{source, origin} {}

  Status read() {
    const std::string_view message = asText(context_.source.bytes);
    GRAFT_TRY(readHeader(message));
    GRAFT_ASSIGN(std::vector<OpsetImport> opsets, readOpsets(message, fields::model::opsetImport));
    if (opsets.empty() && model_.irVersion >= 3)
      return failure("", "the model imports no opset; is it cut short?");
    // Before imports, there was only the first opset.
    if (opsets.empty()) opsets.push_back({"", 1});
    model_.setOpsets(std::move(opsets));

    // From IR version 11 on, device configurations may name values, as training information does.
    if (model_.irVersion >= 11 || !model_.trainingInfo.empty() || model_.graph().opset(trainingDomain) != 0)
      context_.source.mergesRepeats = false;
    GRAFT_TRY(readFunctions());
    GRAFT_TRY(readGraph(graph_, model_.graph(), context_));
    if (context_.isUnsorted) GRAFT_TRY(sort());
    // Of a single graph, the reader has checked all that a file can get wrong.
    if (model_.graph().mayHoldSubgraphs() || !functions_.empty())
      GRAFT_TRY(verifyAllBut(model_, &model_.graph()));
    GRAFT_TRY(checkImports());
    warnOfUnknowns();
    if (context_.hasDeviceConfigurations) protectPlacement(model_);
    if (!context_.origin.leftOut.empty() && !context_.isUnsorted && !context_.hasNotedNodes)
      context_.origin.mergedRevision = model_.revision();
    return {};
  }

private:
  Status readHeader(std::string_view message) {
    namespace tags = fields::model;
    if (message.empty()) return failure("", "not an ONNX model: it is empty");
    model_.irVersion = 0;
    NotesReader notes({tags::docString, tags::metadataProps});
    FieldReader field(message);
    while (field.next()) {
      switch (field.tag()) {
      case tags::irVersion: model_.irVersion = field.integer(); break;
      case tags::producerName: model_.producerName = field.bytes(); break;
      case tags::producerVersion: model_.producerVersion = field.bytes(); break;
      case tags::domain: model_.domain = field.bytes(); break;
      case tags::modelVersion: model_.modelVersion = field.integer(); break;
      case tags::opsetImport: break;
      case tags::functions: functions_.push_back(field.bytes()); break;
      case tags::trainingInfo: model_.trainingInfo.emplace_back(field.bytes()); break;
      case tags::graph: graph_.push_back(field.bytes()); break;
      default: notes.add(field);
      }
    }
    if (!field.status()) {
      const size_t offset = field.whole().data() - message.data();
      if (model_.irVersion <= 0) return notAModel(message, concat("it is not protobuf at byte ", offset));
      return failure("", concat("the model is truncated or damaged: the field at byte ", offset,
                                " does not fit in its ", counted(message.size(), "byte")));
    }
    if (graph_.empty()) return notAModel(message, "it has no graph; is it cut short?");
    if (model_.irVersion <= 0) return notAModel(message, "it has no ir_version");
    for (const std::string& training : model_.trainingInfo)
      if (!dataLocationsOfTraining(training).empty())
        return failure("", "external data in training_info is not supported");
    model_.notes = notes.finish();
    return {};
  }

  /// Of two imports of one domain the last counts, as in ONNX's checker.
  Result<std::vector<OpsetImport>> readOpsets(std::string_view message, Tag tag) const {
    std::vector<OpsetImport> opsets;
    std::map<std::string, size_t> positions;
    for (FieldReader field(message); field.next();) {
      if (field.tag() != tag) continue;
      GRAFT_ASSIGN(const OpsetImport opset, readOpset(field.bytes()));
      const auto [entry, isNew] = positions.try_emplace(opset.domain, opsets.size());
      if (isNew) opsets.push_back(opset);
      if (OpsetImport& earlier = opsets[entry->second]; earlier.version != opset.version) {
        warn(concat("domain ", quote(opset.domain), " is imported at opset ", earlier.version,
                    " and again at ", opset.version, "; the last counts"));
        earlier = opset;
      }
    }
    return opsets;
  }

  static Result<OpsetImport> readOpset(std::string_view message) {
    OpsetImport opset;
    FieldReader field(message);
    while (field.next()) {
      if (field.tag() == fields::opset::domain)
        opset.domain = field.bytes() == "ai.onnx" ? "" : field.bytes();
      if (field.tag() == fields::opset::version) opset.version = field.integer();
    }
    GRAFT_TRY(field.status());
    if (opset.version < 0 || opset.version > INT32_MAX)
      return failure("", concat("the opset of domain ", quote(opset.domain), " cannot be ", opset.version));
    return opset;
  }

  /// All are declared before any is read, since one may call a later one.
  Status readFunctions() {
    namespace tags = fields::function;
    std::vector<Function*> declared;
    for (const std::string_view message : functions_) {
      const OperatorName name(findField(message, tags::domain), findField(message, tags::name),
                              findField(message, tags::overload));
      if (name.type.empty()) return failure("", "a function has no name");
      Function* function = declared.emplace_back(model_.addFunction(name));
      if (!function) return failure("", concat("function ", quote(name.str()), " is defined twice"));
      GRAFT_ASSIGN(std::vector<OpsetImport> opsets, readOpsets(message, tags::opsetImport));
      function->setOpsets(std::move(opsets));
    }
    for (size_t i = 0; i < declared.size(); ++i)
      if (const Status status = readFunction(functions_[i], *declared[i], context_); !status)
        return status.within("function " + quote(declared[i]->name().str()));
    return {};
  }

  Status sort() const {
    for (Function* function : model_.functions())
      GRAFT_TRY(sortTopologically(function->body()));
    return sortTopologically(model_.graph()).status();
  }

  /// Without a version, a standard operator has no meaning. Runtimes import their own domains themselves.
  Status checkImports() const {
    for (const Node* node : context_.nodesWithoutSchema)
      if (node->operatorName().domain.empty() && node->graph().opset() == 0 && !node->callee())
        return failure(node->place(), "the model imports no opset for the default domain");
    return {};
  }

  void warnOfUnknowns() const {
    std::vector<std::string> unknowns;
    std::set<std::string_view> newerDomains;
    for (const OpsetImport& opset : model_.opsets()) {
      const int latest = latestOpsetOf(opset.domain);
      if (latest == 0 || opset.version <= latest) continue;
      newerDomains.insert(opset.domain);
      unknowns.push_back(concat("opset ", opset.version, opset.domain.empty() ? "" : " of ", opset.domain,
                                " (the newest known is ", latest, ')'));
    }
    std::set<std::pair<const OperatorName*, std::string_view>> seen;
    for (const Node* node : context_.nodesWithoutSchema) {
      const OperatorName& name = node->operatorName();
      const Attribute* foreign = foreignAttribute(*node);
      if (seen.emplace(&name, foreign ? foreign->name : std::string_view()).second && !node->callee() &&
          !newerDomains.contains(name.domain) &&
          (foreign || std::ranges::count(contribNames, name.str()) == 0))
        unknowns.push_back(printable(name.str()) +
                           (foreign ? " with attribute " + quote(foreign->name) : ""));
    }
    if (unknowns.empty()) return;
    const size_t shown = std::min<size_t>(unknowns.size(), 8);
    warn(concat("unknown operators pass through unchanged: ", join(std::span(unknowns).first(shown)),
                shown < unknowns.size() ? concat(" and ", unknowns.size() - shown, " more") : ""));
  }

  void warn(std::string message) const {
    if (options_.warn) options_.warn({Severity::Warning, options_.name, std::move(message)});
  }

  const LoadOptions& options_;
  Model& model_;
  ReadContext context_;
  std::vector<std::string_view> graph_, functions_;
};

} // namespace

Result<std::unique_ptr<Model>> readModel(Source& source, const LoadOptions& options) {
  auto model = std::make_unique<Model>();
  auto origin = std::make_unique<Origin>();
  if (const Status status = ModelReader(source, options, *model, *origin).read(); !status)
    return options.name.empty() ? status : status.within(options.name);
  origin->modelFile = source.identity;
  origin->dataFiles = source.folder.opened();
  origin->modelBytes = source.bytes.size();
  origin->dataBytes = source.folder.openedBytes();
  if (origin->leftOut.empty()) origin->revision = model->revision();
  model->attach(std::move(origin));
  return model;
}

} // namespace graft::io
