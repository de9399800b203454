#include "runtime/ort/session.h"

#include "graft/clone.h"
#include "graft/io.h"
#include "graft/traversal.h"
#include "runtime/ort/tap.h"
#include "runtime/ort/values.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>

#include <ctime>

namespace graft::ort {
namespace {

/// Past this, weights go through a temporary file rather than be copied into one message.
constexpr uint64_t largestInlineWeights = uint64_t{1} << 30;
/// What every supported ONNX Runtime can load.
constexpr int64_t oldestPresentedOpset = 19;
constexpr int64_t presentedIrVersion = 9;

bool mentionsAny(llvm::StringRef message, std::initializer_list<llvm::StringRef> phrases) {
  return llvm::any_of(phrases, [&](llvm::StringRef phrase) { return message.contains_insensitive(phrase); });
}

bool refusesOpset(const Run& run) { return mentionsAny(run.message, {"is under development"}); }
bool refusesIrVersion(const Run& run) { return mentionsAny(run.message, {"Unsupported model IR version"}); }

/// Leaves out the file, function and condition that a failed assertion starts with, if more is said after
/// them.
std::string withoutAssertion(llvm::StringRef message) {
  const auto [assertion, explanation] = message.split(" was false. ");
  const size_t file = assertion.find(": /");
  if (explanation.empty() || file == llvm::StringRef::npos) return message.str();
  return (assertion.take_front(file) + ": " + explanation).str();
}

/// ONNX Runtime's error codes do not tell its own limits from faults of the model, but its words do.
Run troubleFrom(const Status& status) {
  const llvm::StringRef message = llvm::StringRef(status.error().message).trim();
  const bool unsupported = mentionsAny(
      message, {"Could not find an implementation", "Failed to find kernel",
                "is not a registered function/op", "is under development", "unsupported", "not supported",
                "not implemented", "is deprecated", "not currently", "only supports",
                "should be smaller than kernel", "Failed to allocate memory", "bad_alloc"});
  return {.outcome = unsupported ? Run::Outcome::Unsupported : Run::Outcome::Failed,
          .message = withoutAssertion(message)};
}

Result<Owned<OrtSessionOptions>> optionsFor(Session::Mode mode) {
  GRAFT_ASSIGN(auto options, create<OrtSessionOptions>(api().CreateSessionOptions));
  GRAFT_TRY(checked(api().SetIntraOpNumThreads(options.get(), 1)));
  GRAFT_TRY(checked(api().SetSessionLogSeverityLevel(options.get(), ORT_LOGGING_LEVEL_FATAL)));
  if (mode == Session::Mode::Optimized) return options;
  GRAFT_TRY(checked(api().SetSessionGraphOptimizationLevel(options.get(), ORT_DISABLE_ALL)));
  GRAFT_TRY(checked(api().DisableCpuMemArena(options.get())));
  GRAFT_TRY(checked(api().DisableMemPattern(options.get())));
  return options;
}

Result<Owned<OrtSession>> openThroughFiles(const Model& model, const OrtSessionOptions& options) {
  llvm::SmallString<128> folder;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("graft", folder))
    return failure("", concat("cannot make a temporary folder: ", error.message()));
  const llvm::scope_exit cleanUp([&] { std::ignore = llvm::sys::fs::remove_directories(folder); });
  const std::string path = concat(folder.c_str(), "/model.onnx");
  GRAFT_TRY(saveModel(model, path, {.externalData = true}));
  return create<OrtSession>(api().CreateSession, library()->environment, path.c_str(), &options);
}

Result<Owned<OrtSession>> open(const Model& model, std::optional<TapOperator>& tap, Session::Mode mode) {
  GRAFT_ASSIGN(const auto options, optionsFor(mode));
  if (tap) GRAFT_TRY(tap->addTo(*options));
  GRAFT_ASSIGN(ModelOutline outline, encodeOutline(model));
  uint64_t weightBytes = 0;
  for (const Tensor& weight : outline.weights)
    weightBytes += weight.byteSize();
  if (weightBytes > largestInlineWeights) return openThroughFiles(model, *options);
  if (!outline.weights.empty()) {
    GRAFT_ASSIGN(outline.bytes, encodeModel(model));
  }
  return create<OrtSession>(api().CreateSessionFromArray, library()->environment, outline.bytes.data(),
                            outline.bytes.size(), options.get());
}

/// Whether the node says the same, and may say it, at an older opset. ONNX Runtime judges the element types.
bool readsAlikeAt(const Node& node, int64_t opset) {
  if (!node.operatorName().domain.empty() || node.callee()) return true;
  const OpSchema* older = findSchema(node.op(), opset);
  if (!older || meaningSince(node.op(), opset) != meaningSince(node.op(), node.graph().opset())) return false;
  return std::cmp_less_equal(node.inputs().size(), older->maxInputs) &&
         llvm::all_of(node.attributes(),
                      [&](const Attribute& given) { return older->attribute(given.name); });
}

std::vector<OpsetImport> capped(std::span<const OpsetImport> opsets, int64_t newest) {
  std::vector<OpsetImport> result(opsets.begin(), opsets.end());
  for (OpsetImport& opset : result)
    if (opset.domain.empty()) opset.version = std::min(opset.version, newest);
  return result;
}

/// Lowers the default opset by one, if no operator differs.
bool lowerOpset(Model& model) {
  const int64_t older = model.graph().opset() - 1;
  bool alike = older >= oldestPresentedOpset;
  walk(model, [&](Node& node) { alike = alike && readsAlikeAt(node, older); });
  if (!alike) return false;
  model.setOpsets(capped(model.opsets(), older));
  for (Function* function : model.functions())
    function->setOpsets(capped(function->opsets(), older));
  return true;
}

double threadSeconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

} // namespace

struct Session::State {
  void load(const Model& model);
  void loadAsOlder(const Model& model);
  Result<Run> run(const Feed& feed) const;

  Mode mode = Mode::Plain;
  std::optional<TapOperator> tap;
  Owned<OrtSession> session;
  Run loading;
  std::vector<std::string> inputNames, outputNames;
};

void Session::State::load(const Model& model) {
  Result<Owned<OrtSession>> opened = open(model, tap, mode);
  loading = opened ? Run{} : troubleFrom(opened.status());
  if (opened) session = *std::move(opened);
}

void Session::State::loadAsOlder(const Model& model) {
  const Result<std::unique_ptr<Model>> copy = clone(model);
  if (!copy) return;
  Model& older = **copy;
  older.irVersion = std::min(older.irVersion, presentedIrVersion);
  if (refusesIrVersion(loading)) load(older);
  while (refusesOpset(loading) && lowerOpset(older)) {
    load(older);
    // The fault may lie in what the older opset lacks.
    if (!loading) loading.outcome = Run::Outcome::Unsupported;
  }
}

Result<Run> Session::State::run(const Feed& feed) const {
  std::vector<Owned<OrtValue>> owned;
  std::vector<const char*> inNames;
  std::vector<const OrtValue*> inputs;
  for (const auto& [name, datum] : feed) {
    if (datum.kind == Datum::Kind::None || !llvm::is_contained(inputNames, name)) continue;
    GRAFT_ASSIGN(owned.emplace_back(), toValue(datum));
    inNames.push_back(name.c_str());
    inputs.push_back(owned.back().get());
  }
  std::vector<const char*> outNames;
  outNames.reserve(outputNames.size());
  for (const std::string& name : outputNames)
    outNames.push_back(name.c_str());

  std::vector<OrtValue*> outputs(outNames.size());
  const double start = threadSeconds();
  const Status ran = checked(api().Run(session.get(), nullptr, inNames.data(), inputs.data(), inputs.size(),
                                       outNames.data(), outNames.size(), outputs.data()));
  Run done{.cpuSeconds = threadSeconds() - start};
  for (OrtValue* output : outputs)
    owned.emplace_back(output);
  GRAFT_TRY(ran);
  for (OrtValue* output : outputs) {
    GRAFT_ASSIGN(done.outputs.emplace_back(), toDatum(*output));
  }
  return done;
}

Status availability() { return library().status(); }

std::string_view release() { return library()->release; }

Session::Session(const Model& model, Tap tap, Mode mode) : state_(std::make_unique<State>()) {
  if (!library()) {
    state_->loading = {.outcome = Run::Outcome::Unsupported, .message = library().error().message};
    return;
  }
  for (const Value* input : model.graph().inputs())
    if (!input->constant()) state_->inputNames.emplace_back(input->name());
  for (const Value* output : model.graph().outputs())
    state_->outputNames.emplace_back(output->name());
  state_->mode = mode;
  if (tap) state_->tap.emplace(std::move(tap));
  state_->load(model);
  if (refusesOpset(loading()) || refusesIrVersion(loading())) state_->loadAsOlder(model);
}

Session::Session(Session&&) noexcept = default;
Session::~Session() = default;

const Run& Session::loading() const { return state_->loading; }

Run Session::run(const Feed& feed) const {
  if (!loading()) return loading();
  if (state_->outputNames.empty()) return {};
  Result<Run> done = state_->run(feed);
  return done ? *std::move(done) : troubleFrom(done.status());
}

} // namespace graft::ort
