#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace graft {

using Metadata = std::vector<std::pair<std::string, std::string>>;

/// What a file says about a thing beside its meaning. Copies share their contents.
class Notes {
public:
  struct Contents {
    std::string docString;
    Metadata metadata;
    /// Fields that the IR has no member for, in wire format. They are written back as they are.
    std::string otherFields;
  };

  Notes() = default;
  explicit Notes(Contents contents);

  bool empty() const { return !contents_; }
  const Contents& operator*() const;
  const Contents* operator->() const { return &**this; }

private:
  std::shared_ptr<const Contents> contents_;
};

} // namespace graft
