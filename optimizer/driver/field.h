// A variable that is set from text, by a flag or by a Python keyword.
#pragma once

#include "graft/result.h"

#include <cstdint>
#include <functional>

namespace graft::driver {

/// It refers to the variable, which must outlive it.
struct Field {
  enum class Kind : uint8_t {
    /// Takes no text: `isOn` is the variable.
    Switch,
    Single,
    Repeated,
    /// Repeated, and "a,b" stands for two.
    List,
  };
  /// Returns false if the text is not what was `expected`.
  using Reader = std::function<bool(const std::string&)>;

  Field(bool& variable) : kind(Kind::Switch), isOn(&variable) {}
  Field(std::string& variable);
  Field(std::optional<int64_t>& variable);
  Field(std::optional<uint64_t>& variable);
  Field(std::optional<double>& variable);
  Field(std::vector<std::string>& variable, Kind kind = Kind::Repeated);
  /// `expected` ends the sentence "--flag needs …".
  Field(Reader read, const char* expected, Kind kind = Kind::Single)
      : kind(kind), read(std::move(read)), expected(expected) {}

  /// `name` is the flag or keyword, for the message.
  Status set(std::string_view name, const std::string& text) const;

  Kind kind;
  bool* isOn = nullptr;
  Reader read;
  const char* expected = "";
};

inline Field commaList(std::vector<std::string>& variable) { return {variable, Field::Kind::List}; }

} // namespace graft::driver
