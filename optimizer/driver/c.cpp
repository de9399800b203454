#include "graft/c.h"

#include "graft/version.h"
#include "optimizer/driver/driver.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <deque>

using namespace graft;

// NOLINTBEGIN(readability-identifier-naming): these are the names of the C interface.
struct graft_optimizer {
  struct Message {
    Diagnostic source;
    std::string text;
    graft_diagnostic view;
  };

  void report(const Diagnostic& diagnostic) {
    Message& added = messages.emplace_back(Message{diagnostic, diagnostic.str()});
    added.view = {static_cast<graft_severity>(diagnostic.severity), added.source.place.c_str(),
                  added.source.message.c_str(), added.text.c_str()};
  }

  /// Takes `changed` as its options, if what they name can be loaded.
  Status load(driver::Options changed) {
    auto fresh = std::make_unique<driver::Driver>();
    fresh->options = changed;
    fresh->options.settings.onDiagnostic = [this](const Diagnostic& diagnostic) { report(diagnostic); };
    GRAFT_TRY(fresh->load());
    options = std::move(changed);
    loaded = std::move(fresh);
    return {};
  }

  Result<std::unique_ptr<Model>>
  optimize(FunctionRef<Result<std::unique_ptr<Model>>(const LoadOptions&)> read) {
    if (!loaded) GRAFT_TRY(load(options));
    GRAFT_TRY(loaded->choosePasses());
    PassContext context(loaded->options.settings);
    GRAFT_ASSIGN(std::unique_ptr<Model> model,
                 read({.warn = context.settings.onDiagnostic, .memoryLimit = 0}));
    GRAFT_TRY(loaded->run(model, context));
    return model;
  }

  driver::Options options;
  /// Null once the options have changed.
  std::unique_ptr<driver::Driver> loaded;
  std::deque<Message> messages;
  std::string result;
};

namespace {

Status caught(FunctionRef<Status()> call) {
  try {
    return call();
  } catch (const std::exception& exception) {
    return failure("", exception.what());
  }
}

/// No exception leaves it: if there is not even memory for the message, the call fails without one.
bool attempt(graft_optimizer* optimizer, std::initializer_list<const void*> required,
             FunctionRef<Status()> call) noexcept {
  if (!optimizer) return false;
  try {
    optimizer->messages.clear();
    const Status status =
        std::ranges::all_of(required, std::identity()) ? caught(call) : failure("", "an argument is null");
    if (!status) optimizer->report(status.error());
    return bool(status);
  } catch (...) {
    return false;
  }
}

Status setFlag(driver::Options& options, std::string_view flag, const char* value) {
  std::vector<std::string_view> flags;
  for (const driver::Setting& setting : driver::settingsOf(options)) {
    if (flags.emplace_back(setting.flag) != flag) continue;
    if ((value == nullptr) == (setting.field.isOn == nullptr))
      return failure("", concat(flag, value ? " takes no value" : " needs a value"));
    if (value) return setting.field.set(flag, value);
    *setting.field.isOn = true;
    return {};
  }
  return failure("", concat("there is no flag ", quote(flag), didYouMean(flag, flags)));
}

} // namespace

const char* graft_version() { return GRAFT_VERSION; }

graft_optimizer* graft_create() {
  try {
    return new graft_optimizer;
  } catch (...) {
    return nullptr;
  }
}

void graft_destroy(graft_optimizer* optimizer) { delete optimizer; }

bool graft_set(graft_optimizer* optimizer, const char* flag, const char* value) {
  return attempt(optimizer, {flag}, [&]() -> Status {
    driver::Options changed = optimizer->options;
    GRAFT_TRY(setFlag(changed, flag, value));
    optimizer->options = std::move(changed);
    optimizer->loaded.reset();
    return {};
  });
}

bool graft_load_rules(graft_optimizer* optimizer, const char* path) {
  return attempt(optimizer, {path}, [&] {
    driver::Options changed = optimizer->options;
    changed.ruleFiles.emplace_back(path);
    return optimizer->load(std::move(changed));
  });
}

bool graft_run_on_file(graft_optimizer* optimizer, const char* input, const char* output) {
  return attempt(optimizer, {input, output}, [&]() -> Status {
    GRAFT_ASSIGN(const auto model,
                 optimizer->optimize([&](const LoadOptions& how) { return loadModel(input, how); }));
    return saveModel(*model, output, {.warn = optimizer->loaded->options.settings.onDiagnostic}).status();
  });
}

bool graft_run_on_bytes(graft_optimizer* optimizer, const void* model, size_t size, const void** result,
                        size_t* result_size) {
  return attempt(optimizer, {model, static_cast<void*>(result), result_size}, [&]() -> Status {
    const Bytes bytes({static_cast<const std::byte*>(model), size});
    GRAFT_ASSIGN(const auto optimized,
                 optimizer->optimize([&](const LoadOptions& how) { return decodeModel(bytes, how); }));
    GRAFT_ASSIGN(optimizer->result, encodeModel(*optimized));
    *result = optimizer->result.data();
    *result_size = optimizer->result.size();
    return {};
  });
}

const graft_diagnostic* graft_diagnostic_at(const graft_optimizer* optimizer, size_t index) {
  return optimizer && index < optimizer->messages.size() ? &optimizer->messages[index].view : nullptr;
}
// NOLINTEND(readability-identifier-naming)
