#include "tools/graft/draw/samples.h"

#include "tools/graft/draw/model_picture.h"

#include <algorithm>

namespace graft::draw {

void Sampler::beforeTry() {
  inserted_.clear();
  erased_.clear();
  replaced_.clear();
  replacements_.clear();
}

void Sampler::valueReplaced(Value& old, Value& replacement) {
  replaced_.push_back(&old);
  replacements_.push_back(&replacement);
}

void Sampler::afterRewrite(std::string_view rule) {
  constexpr size_t mostNodes = 40;
  if (samples_.contains(rule) || erased_.size() > mostNodes || inserted_.size() > mostNodes) return;
  // A replaced value has handed on its name.
  const auto successor = [&](const Value& value) -> const Value& {
    const auto found = std::ranges::find(replaced_, &value);
    return found == replaced_.end() ? value : *replacements_[found - replaced_.begin()];
  };
  samples_.emplace(rule, Sample{drawPiece({erased_, Picture::Style::Removed, replaced_, successor}),
                                drawPiece({inserted_, Picture::Style::Added, replacements_})});
}

} // namespace graft::draw
