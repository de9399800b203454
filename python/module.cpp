// Whole models for Python. Every call works without the GIL.
#include "compiler/check/check.h"
#include "graft/clone.h"
#include "graft/encodings.h"
#include "optimizer/driver/info.h"
#include "optimizer/targets.h"
#include "python/binding.h"
#include "runtime/support/interrupt.h"

#include <nanobind/stl/variant.h>

#include <algorithm>
#include <chrono>
#include <mutex>

namespace graft::python {
namespace {

using driver::Driver;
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

/// Lets Python's signal handlers run, and so raise KeyboardInterrupt.
void checkSignals() {
  using Clock = std::chrono::steady_clock;
  thread_local Clock::time_point due;
  if (Clock::now() < due) return;
  const nb::gil_scoped_acquire acquire;
  due = Clock::now() + std::chrono::milliseconds(50);
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

/// Runs `work` without the GIL, and then issues its warnings and raises its failure. If it has reported
/// errors, the first is raised instead, with the others as notes.
template <class T>
T released(FunctionRef<Result<T>(const Warn&)> work) {
  std::vector<Diagnostic> reported;
  Result<T> result = [&] {
    const nb::gil_scoped_release release;
    const InterruptScope interruptible(checkSignals);
    return work([&](const Diagnostic& diagnostic) { reported.push_back(diagnostic); });
  }();
  std::optional<Diagnostic> error;
  for (const Diagnostic& diagnostic : reported) {
    if (result || diagnostic.severity != Severity::Error)
      diagnostics().attr("warn")(toPython(diagnostic));
    else if (error)
      error->notes.push_back(diagnostic);
    else
      error = diagnostic;
  }
  if (error) raise(*error);
  return valueOf(std::move(result));
}

/// `keywords` are those of the driver's settings.
Driver loadDriver(const nb::kwargs& keywords) {
  Driver driver;
  const std::vector<driver::Setting> settings = driver::settingsOf(driver.options);
  const nb::object textsOf = nb::module_::import_("graft._arguments").attr("texts_of");
  for (const auto [key, value] : keywords) {
    const auto keyword = nb::cast<std::string>(key);
    const auto setting = std::ranges::find(settings, keyword, &driver::Setting::keyword);
    if (setting == settings.end())
      throw nb::type_error(("unexpected keyword argument '" + keyword + "'").c_str());
    const driver::Field& field = setting->field;
    if (field.isOn != nullptr) *field.isOn = static_cast<bool>(nb::bool_(value));
    if (field.isOn != nullptr || value.is_none()) continue;
    for (const nb::handle text : textsOf(value, field.kind == driver::Field::Kind::List))
      if (const Status status = field.set(keyword, nb::cast<nb::bytes>(text).c_str()); !status) raise(status);
  }
  return released<Driver>([&](const Warn& warn) -> Result<Driver> {
    driver.options.settings.onDiagnostic = warn;
    GRAFT_TRY(driver.load());
    driver.options.settings.onDiagnostic = nullptr;
    return std::move(driver);
  });
}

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
      GRAFT_TRY(driver::addEncodingsFile(model, path, options));
      GRAFT_ASSIGN(const SavedModel saved, saveModel(model, path, options));
      return Strings{saved.dataPath, hasEncodings(model) ? encodingsPathFor(path) : ""};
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

/// Gives an input an array for its value.
void setInput(Driver& driver, const std::string& name, const Tensor& array) {
  driver.options.edits.values.push_back({name + '=', array});
}

/// As JSON. A path is opened without reading its weights.
nb::str describe(const Driver& driver, const std::variant<std::string, Snapshot>& source) {
  return readable(released<std::string>([&](const Warn& warn) -> Result<std::string> {
    Settings settings = driver.options.settings;
    settings.onDiagnostic = warn;
    const auto jsonOf = [&](const Model& model) -> Result<std::string> {
      GRAFT_ASSIGN(const driver::ModelInfo info, driver::describe(model, driver, settings));
      return toJson(info);
    };
    if (const auto* snapshot = std::get_if<Snapshot>(&source)) return snapshot->read(jsonOf);
    GRAFT_ASSIGN(const auto model,
                 loadModel(std::get<std::string>(source), {.warn = warn, .memoryLimit = 0}));
    return jsonOf(*model);
  }));
}

using Outcome = std::pair<Snapshot, size_t>;

/// With `visit`, the pass of that `name` offers each node to it.
Outcome applyPasses(Driver& driver, const Snapshot& snapshot, const std::string& name,
                    const std::optional<nb::callable>& visit) {
  return released<Outcome>([&](const Warn& warn) -> Result<Outcome> {
    GRAFT_TRY(driver.choosePasses(visit ? createNodePass(name, *visit) : nullptr));
    // The types of a visitor's nodes are checked as it makes them.
    driver.maySave = !visit;
    GRAFT_ASSIGN(std::unique_ptr<Model> model, snapshot.thaw());
    PassContext context(driver.options.settings);
    context.settings.onDiagnostic = warn;
    GRAFT_ASSIGN(const size_t changes, driver.run(model, context));
    return Outcome(Snapshot(std::move(model)), changes);
  });
}

using Arrays = std::vector<std::vector<std::pair<std::string, Tensor>>>;

std::vector<Feed> feedsOf(const Arrays& arrays) {
  std::vector<Feed> feeds;
  for (const auto& tensors : arrays) {
    Feed& feed = feeds.emplace_back();
    for (const auto& [name, tensor] : tensors)
      feed.push_back({name, tensor});
  }
  return feeds;
}

/// Why the results differ, if they do, and each output's largest error. With `isResult`, passes made
/// `second` from `first`.
nb::tuple compare(const Driver& driver, const Snapshot& first, const Snapshot& second, const Arrays& feeds,
                  uint64_t seed, std::optional<double> relative, std::optional<double> absolute,
                  bool isResult) {
  const CompareOptions options{.feeds = feedsOf(feeds), .seed = seed, .tolerance = {relative, absolute}};
  const auto comparison = released<Comparison>([&](const Warn&) -> Result<Comparison> {
    GRAFT_ASSIGN(const auto original, first.thaw());
    GRAFT_ASSIGN(const auto result, second.thaw());
    GRAFT_ASSIGN(verification::Finding finding,
                 driver.compare(*original, *result, {.options = options, .isResult = isResult}));
    return std::move(finding.comparison);
  });
  if (comparison.verdict == Comparison::Verdict::NotRun)
    raise(failure("", "cannot verify: " + comparison.reason));
  nb::dict errors;
  for (const OutputComparison& output : comparison.outputs)
    errors[readable(output.name)] = output.largestError;
  if (comparison.verdict == Comparison::Verdict::Same) return nb::make_tuple(nb::none(), errors);
  return nb::make_tuple(toPython({.message = "the results differ: " + comparison.reason}), errors);
}

nb::list checkRules(const Driver& driver, Strings only, std::optional<uint64_t> trials, uint64_t seed,
                    bool prove, std::optional<uint64_t> effort) {
  const driver::Library& library = driver.library();
  using Reports = std::vector<check::Report>;
  const check::Options options{.seed = seed,
                               .trials = trials,
                               .only = std::move(only),
                               .prove = prove,
                               .effort = effort.value_or(check::defaultEffort),
                               .load = library.loadOptions,
                               .params = driver.options.settings.params,
                               .prepare = standard::holdToDefaultTarget};
  const auto reports = released<Reports>([&](const Warn&) -> Result<Reports> {
    Reports all;
    GRAFT_TRY(
        check::checkRules(library.rules, options, [&](const check::Report& each) { all.push_back(each); }));
    return all;
  });
  nb::list rows;
  for (const check::Report& report : reports) {
    const check::Proof proof = report.proof.value_or(check::Proof());
    nb::list notes;
    for (const std::string& note : proof.notes)
      notes.append(readable(note));
    rows.append(nb::make_tuple(report.set, report.rule, readable(report.place), nameOf(report.status),
                               report.tested, readable(report.message), readable(report.counterexample),
                               nameOf(proof.strength), nb::tuple(notes)));
  }
  return rows;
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
  module.def("load_driver", &loadDriver);

  nb::class_<Driver>(module, "Driver")
      .def("apply", &applyPasses, given, given, optional)
      .def("use_inputs",
           [](Driver& self, const Arrays& feeds) { self.options.precision.feeds = feedsOf(feeds); })
      .def("set_input", &setInput)
      .def("describe", &describe)
      .def("check", &checkRules, given, optional, given, given, optional)
      .def("compare", &compare, given, given, given, given, optional, optional, given);
  nb::class_<Snapshot>(module, "Snapshot")
      .def("save", &save)
      .def("serialize", &serialize)
      .def("operators", &operatorsOf);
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
