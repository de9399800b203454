// Whole models for Python. Every call works without the GIL.
#include "compiler/check/check.h"
#include "graft/clone.h"
#include "graft/encodings.h"
#include "graft/io.h"
#include "graft/pipeline.h"
#include "graft/shape_inference.h"
#include "graft/verify.h"
#include "optimizer/assembly.h"
#include "python/binding.h"
#include "runtime/verify/alignment.h"

#include <algorithm>
#include <mutex>

namespace graft::python {
namespace {

using Strings = std::vector<std::string>;
using Warn = std::function<void(const Diagnostic&)>;

/// Messages quote names from files, which need not be UTF-8.
nb::str readable(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

nb::object diagnostics() { return nb::module_::import_("graft._diagnostics"); }

nb::object toPython(const Diagnostic& diagnostic) {
  nb::list notes;
  for (const Diagnostic& note : diagnostic.notes)
    notes.append(toPython(note));
  return diagnostics().attr("Diagnostic")(readable(diagnostic.place), readable(diagnostic.message),
                                          nb::tuple(notes), readable(diagnostic.str()));
}

/// Runs `work` without the GIL, and then issues its warnings and raises its failure.
template <class T>
T released(FunctionRef<Result<T>(const Warn&)> work) {
  std::vector<Diagnostic> warnings;
  Result<T> result = [&] {
    const nb::gil_scoped_release release;
    return work([&](const Diagnostic& warning) { warnings.push_back(warning); });
  }();
  for (const Diagnostic& warning : warnings)
    diagnostics().attr("warn")(toPython(warning));
  return valueOf(std::move(result));
}

Result<interpret::LoadedRules> loadRules(const Strings& files, const interpret::LoadOptions& options,
                                         const Warn& warn) {
  if (files.empty()) return interpret::LoadedRules{.ok = true};
  interpret::LoadedRules loaded = interpret::loadRules(files, options);
  std::optional<Diagnostic> error;
  for (const Diagnostic& diagnostic : loaded.diagnostics) {
    if (diagnostic.severity != Severity::Error)
      warn(diagnostic);
    else if (error)
      error->notes.push_back(diagnostic);
    else
      error = diagnostic;
  }
  if (error) return Status(*error);
  return loaded;
}

/// The standard passes, with those of plugins and of .rules files.
struct Library {
  Status load(const Strings& files, Strings plugins, const Strings& enabled, const Warn& warn) {
    std::ranges::move(defaultPluginPaths(), std::back_inserter(plugins));
    GRAFT_ASSIGN(Plugins brought, loadPlugins(plugins));
    loadOptions.natives = std::move(brought.natives);
    shapeFunctions = std::move(brought.shapeFunctions);
    GRAFT_ASSIGN(rules, loadRules(files, loadOptions, warn));
    GRAFT_ASSIGN(optimizer, standard::assemble(enabled, brought, rules.sets));
    return {};
  }

  Optimizer optimizer;
  interpret::LoadOptions loadOptions;
  interpret::LoadedRules rules;
  ShapeRegistry shapeFunctions;
};

/// A model that no longer changes: passes run on a clone, so a failure loses nothing and copies are free.
class Snapshot {
public:
  explicit Snapshot(std::unique_ptr<Model> model) : shared_(std::make_shared<Shared>(std::move(model))) {}

  /// One reader at a time, since even a const model tidies its lists.
  template <class Reader>
  auto read(Reader reader) const {
    const std::scoped_lock lock(shared_->mutex);
    return reader(std::as_const(*shared_->model));
  }
  Result<std::unique_ptr<Model>> thaw() const { return read(clone); }

private:
  struct Shared {
    std::unique_ptr<Model> model;
    std::mutex mutex;
  };
  std::shared_ptr<Shared> shared_;
};

using Reader = FunctionRef<Result<std::unique_ptr<Model>>(const LoadOptions&)>;

Snapshot load(Reader reader, const std::optional<std::string>& encodings = std::nullopt,
              std::optional<BlockOrder> blockOrder = std::nullopt) {
  return Snapshot(released<std::unique_ptr<Model>>([&](const Warn& warn) -> Result<std::unique_ptr<Model>> {
    GRAFT_ASSIGN(std::unique_ptr<Model> model, reader({.warn = warn}));
    if (encodings) GRAFT_TRY(loadEncodings(*model, *encodings, {blockOrder, warn}));
    return model;
  }));
}

/// The paths of the data and of the encodings, each empty if there is no such file.
Strings save(const Snapshot& snapshot, const std::string& path, bool externalData) {
  return released<Strings>([&](const Warn& warn) {
    return snapshot.read([&](const Model& model) -> Result<Strings> {
      SaveOptions options{.externalData = externalData, .warn = warn};
      const std::string encodings = hasEncodings(model) ? encodingsPathFor(path) : "";
      if (!encodings.empty()) {
        GRAFT_ASSIGN(std::string json, serializeEncodings(model));
        options.companions.push_back({encodings, std::move(json)});
      }
      GRAFT_ASSIGN(const SavedModel saved, saveModel(model, path, options));
      return Strings{saved.dataPath, encodings};
    });
  });
}

nb::bytes serialize(const Snapshot& snapshot, bool asText) {
  const auto bytes =
      released<std::string>([&](const Warn&) { return snapshot.read(asText ? printModel : encodeModel); });
  return nb::bytes(bytes.data(), bytes.size());
}

Strings operatorsOf(const Snapshot& snapshot) {
  return released<Strings>([&](const Warn&) {
    return snapshot.read([](const Model& model) {
      Strings names;
      for (const Node& node : model.graph().nodes())
        names.push_back(node.operatorName().str());
      return names;
    });
  });
}

using Outcome = std::pair<Snapshot, size_t>;

/// `passes` is a list of passes, or the name of `visit`.
Outcome applyPasses(const Snapshot& snapshot, const Library& library, const std::string& passes,
                    const std::optional<nb::callable>& visit, const Strings& skip, bool fastMath,
                    bool trustDimNames, const Strings& inputShapes, const Strings& dims) {
  return released<Outcome>([&](const Warn& warn) -> Result<Outcome> {
    GRAFT_ASSIGN(const PassPtr pass, visit ? Result<PassPtr>(createNodePass(passes, *visit))
                                           : library.optimizer.pipeline(passes));
    GRAFT_TRY(standard::checkNames(library.optimizer, skip).within("skip"));
    GRAFT_ASSIGN(std::unique_ptr<Model> model, snapshot.thaw());
    Shapes::of(*model).setRegistry(library.shapeFunctions);
    PassContext context(
        {.fastMath = fastMath, .skip = skip, .onDiagnostic = warn, .trustDimNames = trustDimNames});
    GRAFT_TRY(specializeInputs(*model, inputShapes, dims, context.settings));
    GRAFT_ASSIGN(const size_t changes, runPass(*pass, model, context));
    return Outcome(Snapshot(std::move(model)), changes);
  });
}

Result<std::unique_ptr<Model>> runnable(const Snapshot& snapshot, const Library& library,
                                        FunctionRef<Status(Model&)> align) {
  GRAFT_ASSIGN(std::unique_ptr<Model> model, snapshot.thaw());
  GRAFT_TRY(addDeclaredFunctions(*model, library.optimizer.ruleSets()));
  GRAFT_TRY(align(*model));
  GRAFT_TRY(insertFakeQuantization(*model));
  return model;
}

/// Why the results differ, if they do, and each output's largest error. With `isResult`, passes made
/// `second` from `first`.
nb::tuple compare(const Library& library, const Snapshot& first, const Snapshot& second,
                  const std::vector<std::vector<std::pair<std::string, Tensor>>>& feeds, uint64_t seed,
                  std::optional<double> relative, std::optional<double> absolute, bool isResult) {
  CompareOptions options{.seed = seed, .tolerance = {relative, absolute}};
  for (const auto& tensors : feeds) {
    Feed& feed = options.feeds.emplace_back();
    for (const auto& [name, tensor] : tensors)
      feed.push_back({name, tensor});
  }
  const auto comparison = released<Comparison>([&](const Warn&) -> Result<Comparison> {
    GRAFT_ASSIGN(const auto original, first.thaw());
    GRAFT_ASSIGN(const auto result, second.thaw());
    const auto align = [&](Model& model) {
      return isResult ? verification::align(model, *original, *result) : Status();
    };
    GRAFT_ASSIGN(const auto reference, runnable(first, library, align));
    GRAFT_ASSIGN(const auto candidate, runnable(second, library, align));
    return compareModels(*reference, *candidate, options);
  });
  if (comparison.verdict == Comparison::Verdict::NotRun)
    raise(failure("", "cannot verify: " + comparison.reason));
  nb::dict errors;
  for (const OutputComparison& output : comparison.outputs)
    errors[readable(output.name)] = output.largestError;
  if (comparison.verdict == Comparison::Verdict::Same) return nb::make_tuple(nb::none(), errors);
  return nb::make_tuple(toPython({.message = "the results differ: " + comparison.reason}), errors);
}

nb::list checkRules(const Library& library, Strings only, std::optional<uint64_t> trials, uint64_t seed) {
  using Reports = std::vector<check::Report>;
  const check::Options options{
      .seed = seed, .trials = trials, .only = std::move(only), .load = library.loadOptions};
  const auto reports = released<Reports>([&](const Warn&) -> Result<Reports> {
    Reports all;
    GRAFT_TRY(
        check::checkRules(library.rules, options, [&](const check::Report& each) { all.push_back(each); }));
    return all;
  });
  nb::list rows;
  for (const check::Report& report : reports)
    rows.append(nb::make_tuple(report.set, report.rule, readable(report.place), nameOf(report.status),
                               report.tested, readable(report.message), readable(report.counterexample)));
  return rows;
}

Library loadLibrary(const Strings& files, const Strings& importPaths, const Strings& plugins,
                    const Strings& enabled) {
  return released<Library>([&](const Warn& warn) -> Result<Library> {
    Library library{.loadOptions = {.importPaths = importPaths}};
    GRAFT_TRY(library.load(files, plugins, enabled, warn));
    return library;
  });
}

void defineModels(nb::module_& module) {
  const nb::arg given;
  const auto optional = nb::arg().none();
  module.def("version", &version);
  nb::enum_<BlockOrder>(module, "BlockOrder")
      .value("channel", BlockOrder::Channel)
      .value("tensor", BlockOrder::Tensor);
  module.def(
      "load",
      [](const std::string& path, const std::optional<std::string>& encodings,
         std::optional<BlockOrder> blockOrder) {
        return load([&](const LoadOptions& options) { return loadModel(path, options); }, encodings,
                    blockOrder);
      },
      given, optional, optional);
  module.def("decode", [](const nb::bytes& data) {
    const std::span bytes(static_cast<const std::byte*>(data.data()), data.size());
    return load([&](const LoadOptions& options) { return decodeModel(Bytes::copyOf(bytes), options); });
  });
  module.def("parse", [](std::string_view text) {
    return load([&](const LoadOptions& options) { return parseModel(text, options); });
  });
  module.def("load_library", &loadLibrary);

  nb::class_<Library>(module, "Library")
      .def("check", &checkRules, given, optional, given)
      .def("compare", &compare, given, given, given, given, optional, optional, given);
  nb::class_<Snapshot>(module, "Snapshot")
      .def("save", &save)
      .def("serialize", &serialize)
      .def("operators", &operatorsOf)
      .def("apply", &applyPasses, given, given, optional, given, given, given, given, given);
}

} // namespace

void raise(const Status& failed) {
  const nb::object error = diagnostics().attr("Error")(toPython(failed.error()));
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

} // namespace graft::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro writes the parameter.
NB_MODULE(_native, module) {
  // Daemon threads and tracebacks may hold models until the end.
  nanobind::set_leak_warnings(false);
  graft::python::defineNodes(module);
  graft::python::defineModels(module);
}
