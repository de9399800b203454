#pragma once

#include "runtime/rewrite/observer.h"
#include "tools/graft/draw/picture.h"

#include <map>

namespace graft::draw {

struct Sample {
  Picture before, after;
};

/// By "set.rule".
using Samples = std::map<std::string, Sample, std::less<>>;

/// Draws the first rewrite of each rule that is small enough to read.
class Sampler final : public rewrite::Observer {
public:
  explicit Sampler(Samples& samples) : samples_(samples) {}

  void beforeTry() override;
  void afterRewrite(std::string_view rule) override;

  void nodeInserted(Node& node) override { inserted_.push_back(&node); }
  void nodeErased(Node& node) override { erased_.push_back(&node); }
  void valueReplaced(Value& old, Value& replacement) override;

private:
  Samples& samples_;
  std::vector<const Node*> inserted_, erased_;
  std::vector<const Value*> replaced_, replacements_;
};

} // namespace graft::draw
