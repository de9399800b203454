#include "optimizer/ort_registry.h"

#include <algorithm>

namespace graft::standard {

bool OrtRelease::runs(const OpSchema& schema) const {
  return schema.sinceVersion <= lastOpset && std::ranges::none_of(missing, [&](const Version& version) {
           return version.op == schema.op && version.since == schema.sinceVersion;
         });
}

std::span<const OrtRelease> ortReleases() {
  static const OrtRelease releases[] = {
#include "optimizer/ort_registry.inc"
  };
  return releases;
}

int lastOpsetOfOrtOperator(std::string_view name) {
  for (const OrtRelease& release : ortReleases())
    for (const OrtRelease::OwnOperator& own : release.ownOperators)
      if (own.name == name) return own.lastOpset;
  return 0;
}

} // namespace graft::standard
