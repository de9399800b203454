// Passes that are made of functions and of other passes.
#include "graft/pipeline.h"

#include "graft/clone.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft {
namespace {

class FunctionPass final : public Pass {
public:
  using Body = std::function<Result<size_t>(Model&, PassContext&)>;

  FunctionPass(PassInfo info, Body body) : Pass(std::move(info)), body_(std::move(body)) {}

  Result<PassResult> run(Model& model, PassContext& context) const override {
    GRAFT_ASSIGN(const size_t changes, body_(model, context));
    return PassResult{.changes = changes};
  }

private:
  Body body_;
};

/// Runs `pass` on the latest model, which is `given` until a functional pass replaces it, and adds to
/// `total`.
Status advance(const Pass& pass, Model& given, PassContext& context, PassResult& total) {
  GRAFT_ASSIGN(PassResult result, runPass(pass, total.replacement ? *total.replacement : given, context));
  total.changes += result.changes;
  if (result.replacement) total.replacement = std::move(result.replacement);
  return {};
}

class Composite : public Pass {
public:
  Composite(PassInfo info, std::vector<PassPtr> passes) : Pass(std::move(info)), passes_(std::move(passes)) {}

  bool isComposite() const final { return true; }

protected:
  Status runAll(Model& model, PassContext& context, PassResult& total) const {
    for (const PassPtr& pass : passes_)
      GRAFT_TRY(advance(*pass, model, context, total));
    return {};
  }

  std::vector<PassPtr> passes_;
};

class Sequence final : public Composite {
public:
  using Composite::Composite;

  Result<PassResult> run(Model& model, PassContext& context) const override {
    PassResult total;
    GRAFT_TRY(runAll(model, context, total));
    return total;
  }
};

class Functional final : public Composite {
public:
  using Composite::Composite;

  Result<PassResult> run(Model& model, PassContext& context) const override {
    PassResult total;
    GRAFT_ASSIGN(total.replacement, clone(model));
    GRAFT_TRY(runAll(model, context, total));
    return total;
  }
};

class Repetition final : public Composite {
public:
  Repetition(PassInfo info, std::vector<PassPtr> passes, RepeatOptions options)
      : Composite(std::move(info), std::move(passes)), options_(options) {}

  Result<PassResult> run(Model& model, PassContext& context) const override {
    PassResult total;
    // For each pass, the total of changes when it was last known to have nothing left to do.
    std::vector<std::optional<size_t>> settledAt(passes_.size());
    const auto isSettled = [&](std::optional<size_t> at) {
      return options_.stopEarly && at == total.changes;
    };
    for (size_t step = 0; step < options_.maxSteps; ++step) {
      for (size_t i = 0; i < passes_.size(); ++i) {
        if (isSettled(settledAt[i])) continue;
        const size_t before = total.changes;
        GRAFT_TRY(advance(*passes_[i], model, context, total));
        if (total.changes == before || passes_[i]->info().idempotent) settledAt[i] = total.changes;
      }
      if (std::ranges::all_of(settledAt, isSettled)) return total;
    }
    context.log(LogLevel::Info,
                concat(quote(info().name), " stops at its limit of ", counted(options_.maxSteps, "step")));
    return total;
  }

private:
  RepeatOptions options_;
};

} // namespace

PassPtr makePass(PassInfo info, std::function<Result<size_t>(Model&, PassContext&)> run) {
  return std::make_shared<FunctionPass>(std::move(info), std::move(run));
}

PassPtr sequence(std::vector<PassPtr> passes, PassInfo info) {
  return std::make_shared<Sequence>(std::move(info), std::move(passes));
}

PassPtr repeat(std::vector<PassPtr> passes, RepeatOptions options, PassInfo info) {
  return std::make_shared<Repetition>(std::move(info), std::move(passes), options);
}

PassPtr functional(PassPtr pass) {
  PassInfo info = pass->info();
  return std::make_shared<Functional>(std::move(info), std::vector{std::move(pass)});
}

} // namespace graft
