// What the fuzzer runs. Each takes any bytes, and aborts if Graft breaks a promise about them.
#pragma once

#include "graft/result.h"

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace graft::fuzz {

void models(std::string_view input);
void encodings(std::string_view input);
void rules(std::string_view input);
void dims(std::string_view input);

struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
};

inline constexpr Target targets[] = {
    {"models", models}, {"encodings", encodings}, {"rules", rules}, {"dims", dims}};

inline void require(bool kept, const std::string& promise) {
  if (kept) return;
  std::fprintf(stderr, "broken promise: %s\n", promise.c_str());
  std::abort();
}

inline void require(const Status& status) { require(bool(status), status ? "" : status.error().str()); }

template <class T>
T required(Result<T> result) {
  require(result.status());
  return *std::move(result);
}

} // namespace graft::fuzz
