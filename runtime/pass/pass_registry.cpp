#include "graft/pass_registry.h"

#include "graft/pipeline.h"
#include "runtime/pass/pipeline_parser.h"
#include "runtime/support/text.h"

namespace graft {

Status PassRegistry::add(PassRegistration registration) {
  const std::string& name = registration.info.name;
  if (!pipeline_syntax::isPassName(name))
    return failure(
        "",
        concat(quote(name), " cannot name a pass: use letters, digits, '-', '_' and '.', and not 'repeat'"));
  if (find(name)) return failure("", concat("a pass named ", quote(name), " is already registered"));
  if (!registration.create)
    return failure("", concat("pass ", quote(name), " is registered without a way to create it"));
  positions_.emplace(name, registrations_.size());
  registrations_.push_back(std::move(registration));
  return {};
}

Status PassRegistry::add(PassPtr pass, std::optional<Stage> stage) {
  PassRegistration registration{.info = pass->info(), .stage = stage};
  registration.create = [pass = std::move(pass)](const PassOptions&) -> Result<PassPtr> { return pass; };
  return add(std::move(registration));
}

const PassRegistration* PassRegistry::find(std::string_view name) const {
  const auto found = positions_.find(name);
  return found != positions_.end() ? &registrations_[found->second] : nullptr;
}

std::vector<std::string_view> PassRegistry::names() const {
  std::vector<std::string_view> names;
  names.reserve(registrations_.size());
  for (const PassRegistration& registration : registrations_)
    names.push_back(registration.info.name);
  return names;
}

Result<PassPtr> PassRegistry::create(std::string_view name, std::string_view options) const {
  const PassRegistration* registration = find(name);
  if (!registration) return failure("", concat("unknown pass ", quote(name), didYouMean(name, names())));
  const Result<PassOptions> parsed = PassOptions::parse(registration->options, options);
  Result<PassPtr> pass = parsed ? registration->create(*parsed) : Result<PassPtr>(parsed.status());
  if (!pass) return pass.status().within(concat("pass ", quote(name)));
  return pass;
}

Result<std::vector<PassPtr>> PassRegistry::createStage(Stage stage) const {
  std::vector<PassPtr> passes;
  for (const PassRegistration& registration : registrations_)
    if (registration.stage == stage) {
      GRAFT_ASSIGN(PassPtr pass, create(registration.info.name));
      passes.push_back(std::move(pass));
    }
  return passes;
}

Result<PassPtr> PassRegistry::parsePipeline(std::string_view text) const {
  GRAFT_ASSIGN(std::vector<PassPtr> passes, pipeline_syntax::parse(text, *this));
  return sequence(std::move(passes));
}

} // namespace graft
