#include "runtime/verify/latency.h"

#include "graft/clone.h"
#include "graft/shape_inference.h"
#include "runtime/ort/sandbox.h"
#include "runtime/pass/values.h"
#include "runtime/support/text.h"
#include "runtime/verify/search.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <array>
#include <ctime>

namespace graft::verification {
namespace {

/// Where its weights land in memory changes a model's speed, so each is loaded several times.
constexpr size_t maxLoads = 4;
/// After this much CPU time, the models are not loaded again.
constexpr double totalSeconds = 20;
/// After each load, both models run for this long, within these limits.
constexpr double secondsPerLoad = 0.5;
constexpr size_t minTurns = 3, maxTurns = 250;
/// The first runs allocate memory and pack weights.
constexpr size_t warmUpTurns = 2;
constexpr size_t maxInputsShown = 4;

std::string threeDigits(double number) {
  return llvm::formatv(number < 9.995 ? "{0:F2}" : number < 99.95 ? "{0:F1}" : "{0:F0}", number);
}

std::string showTime(double seconds) {
  return seconds >= 1      ? threeDigits(seconds) + " s"
         : seconds >= 1e-3 ? threeDigits(seconds * 1e3) + " ms"
                           : threeDigits(seconds * 1e6) + " us";
}

/// The median, and the quartiles in brackets.
std::string showSpread(std::vector<double> samples, std::string (*show)(double)) {
  llvm::sort(samples);
  const size_t quarter = samples.size() / 4;
  return concat(show(samples[samples.size() / 2]), " (", show(samples[quarter]), " to ",
                show(samples[samples.size() - 1 - quarter]), ')');
}

std::string showFeed(const Feed& feed) {
  const size_t shown = std::min(feed.size(), maxInputsShown);
  const auto showInput = [](const NamedDatum& input) {
    const bool isTensor = input.datum.kind == Datum::Kind::Tensor;
    return concat(printable(input.name), isTensor ? ' ' + typeOf(input.datum.tensor()).str() : "");
  };
  return concat(feed.empty() ? "none" : join(std::span(feed).first(shown), ", ", showInput),
                shown < feed.size() ? concat(" and ", feed.size() - shown, " more") : "");
}

class Race {
public:
  Race(const Model& first, const Model& second, const TimingOptions& options)
      : entrants_{{{first, options.firstName}, {second, options.secondName}}}, options_(options) {}

  Result<std::string> run() {
    const auto secondsUsed = [] { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; };
    for (size_t load = 0; load < maxLoads && (load == 0 || secondsUsed() < totalSeconds); ++load) {
      GRAFT_TRY(loadBoth(/*leader=*/load % 2));
      if (load == 0) GRAFT_TRY(chooseFeed());
      GRAFT_TRY(takeTurns());
    }
    return report();
  }

private:
  struct Entrant {
    const Model& model;
    const std::string& name;
    std::optional<ort::Session> session;
    std::vector<double> seconds;

    Status check(const ort::Run& run) const {
      if (run) return {};
      return failure("", concat("with its optimizations on, ONNX Runtime fails on the model ", quote(name),
                                ": ", run.message));
    }
  };

  Status loadBoth(size_t leader) {
    for (Entrant& entrant : entrants_)
      entrant.session.reset();
    for (Entrant* entrant : {&entrants_[leader], &entrants_[1 - leader]})
      GRAFT_TRY(entrant->check(
          entrant->session.emplace(entrant->model, ort::Tap(), ort::Session::Mode::Optimized).loading()));
    return {};
  }

  Status chooseFeed() {
    if (options_.feed) {
      feed_ = *options_.feed;
      return {};
    }
    GRAFT_ASSIGN(const std::unique_ptr<Model> sized, clone(entrants_[1].model));
    GRAFT_TRY(specializeInputs(*sized, {}, options_.dims));
    return findTypicalFeed(entrants_[0].model, *sized, options_.seed, [&](Feed feed) {
      GRAFT_TRY(entrants_[0].check(ort::Sandbox::run(*entrants_[0].session, feed)));
      feed_ = std::move(feed);
      return Status();
    });
  }

  Status takeTurns() {
    double spent = 0;
    for (size_t turn = 0; turn < warmUpTurns + (spent < secondsPerLoad ? maxTurns : minTurns); ++turn)
      for (Entrant& entrant : entrants_) {
        const ort::Run run = ort::Sandbox::run(*entrant.session, feed_);
        GRAFT_TRY(entrant.check(run));
        if (turn < warmUpTurns) continue;
        entrant.seconds.push_back(run.cpuSeconds);
        spent += run.cpuSeconds;
      }
    return {};
  }

  std::string report() const {
    const auto& [first, second] = entrants_;
    std::vector<double> ratios;
    for (const auto [before, after] : llvm::zip_equal(first.seconds, second.seconds))
      ratios.push_back(before > 0 ? after / before : 1);
    const std::pair<std::string, std::string> rows[] = {
        {"inputs", showFeed(feed_)},
        {printable(first.name), showSpread(first.seconds, showTime)},
        {printable(second.name), showSpread(second.seconds, showTime)},
        {"ratio", showSpread(ratios, threeDigits)}};
    size_t width = 0;
    for (const auto& [name, text] : rows)
      width = std::max(width, name.size());
    std::string lines =
        concat("latency in ONNX Runtime ", ort::release(), " on one thread, as the median of ", ratios.size(),
               " runs (and their middle half):\n");
    for (const auto& [name, text] : rows)
      lines += concat("  ", name, std::string(width + 2 - name.size(), ' '), text, '\n');
    return lines;
  }

  std::array<Entrant, 2> entrants_;
  const TimingOptions& options_;
  Feed feed_;
};

} // namespace

Result<std::string> reportLatency(const Model& first, const Model& second, const TimingOptions& options) {
  GRAFT_TRY(ort::availability());
  // Only bytes leave the sandbox, so a failure's message is marked.
  constexpr char failed = '!';
  const auto job = [&](size_t /*index*/, ort::Sandbox& /*sandbox*/) {
    const Result<std::string> report = Race(first, second, options).run();
    if (report) return *report;
    const Diagnostic& error = report.error();
    return concat(failed, error.place, error.place.empty() ? "" : ": ", error.message);
  };
  Result<std::string> report = std::string();
  ort::runJobs(1, 1, job, [&](size_t /*index*/, const Result<std::string>& bytes) { report = bytes; });
  if (report && !report->starts_with(failed)) return report;
  return failure("", "cannot time the models: " + (report ? report->substr(1) : report.error().message));
}

} // namespace graft::verification
