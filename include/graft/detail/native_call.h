// Carries arguments and results between rules and native functions.
#pragma once

#include "graft/detail/datum.h"
#include "graft/function_ref.h"
#include "graft/ir.h"

namespace graft {
class RewriteBuilder;
} // namespace graft

namespace graft::match {

class Match;

// These copy into the attempt's memory.
Datum datumOf(Match& match, Dim dim);
Datum datumOf(Match& match, std::string_view text);
Datum datumOf(Match& match, std::span<const Datum> items);
/// Unknown unless the running set has such a `param`.
Datum paramNamed(Match& match, std::string_view name, std::string_view type);
/// Unknown if the builder was refused a node.
Datum withBuilder(Match& match, FunctionRef<Datum(RewriteBuilder&)> call);

/// If `call` throws, the result is unknown and the run of the rules fails with an error that gives `name`.
Datum catching(Match& match, std::string_view name, FunctionRef<Datum()> call);

/// For each C++ type: the rule language's name for it, whether a datum is one, and the ways there and back.
template <class T>
struct NativeType;

template <>
struct NativeType<int64_t> {
  static std::string name() { return "int"; }
  static bool accepts(Datum datum) { return datum.isIntegral(); }
  static int64_t from(Datum datum) { return datum.integer(); }
  static Datum to(Match&, int64_t number) { return number; }
};

template <>
struct NativeType<double> {
  static std::string name() { return "float"; }
  static bool accepts(Datum datum) { return datum.isNumber(); }
  static double from(Datum datum) { return datum.real(); }
  static Datum to(Match&, double number) { return number; }
};

template <>
struct NativeType<bool> {
  static std::string name() { return "bool"; }
  static bool accepts(Datum datum) { return datum.isIntegral(); }
  static bool from(Datum datum) { return datum.isTrue(); }
  static Datum to(Match&, bool truth) { return truth; }
};

template <>
struct NativeType<std::string> {
  static std::string name() { return "string"; }
  static bool accepts(Datum datum) { return datum.is(Datum::Kind::String); }
  static std::string from(Datum datum) { return std::string(datum.text()); }
  static Datum to(Match& match, std::string_view text) { return datumOf(match, text); }
};

template <>
struct NativeType<ElementType> {
  static std::string name() { return "dtype"; }
  static bool accepts(Datum datum) { return isKnown(datum.elementType()); }
  static ElementType from(Datum datum) { return datum.elementType(); }
  static Datum to(Match&, ElementType type) { return type; }
};

template <>
struct NativeType<Dim> {
  static std::string name() { return "dim"; }
  static bool accepts(Datum datum) { return !datum.dim().isUnknown(); }
  static Dim from(Datum datum) { return datum.dim(); }
  static Datum to(Match& match, Dim dim) { return datumOf(match, dim); }
};

template <>
struct NativeType<Value*> {
  static std::string name() { return "value"; }
  static bool accepts(Datum datum) { return datum.value() != nullptr; }
  static Value* from(Datum datum) { return datum.value(); }
  static Datum to(Match&, Value* value) { return value ? Datum(value) : Datum::unknown(); }
};

template <>
struct NativeType<Value> : NativeType<Value*> {
  static Value& from(Datum datum) { return *datum.value(); }
};

template <class T>
struct NativeType<std::optional<T>> {
  static std::string name() { return NativeType<T>::name() + "?"; }
  static bool accepts(Datum datum) { return datum.isNone() || NativeType<T>::accepts(datum); }
  static std::optional<T> from(Datum datum) {
    return datum.isNone() ? std::nullopt : std::optional(NativeType<T>::from(datum));
  }
  static Datum to(Match& match, const std::optional<T>& item) {
    return item ? NativeType<T>::to(match, *item) : Datum::none();
  }
};

template <class T>
struct NativeType<std::vector<T>> {
  static std::string name() { return "[" + NativeType<T>::name() + "]"; }
  static bool accepts(Datum datum) {
    for (Datum item : datum.items())
      if (!NativeType<T>::accepts(item)) return false;
    return datum.is(Datum::Kind::List);
  }
  static std::vector<T> from(Datum datum) {
    std::vector<T> items;
    for (Datum item : datum.items())
      items.push_back(NativeType<T>::from(item));
    return items;
  }
  static Datum to(Match& match, const std::vector<T>& items) {
    std::vector<Datum> converted;
    converted.reserve(items.size());
    for (const T& item : items)
      converted.push_back(NativeType<T>::to(match, item));
    return datumOf(match, converted);
  }
};

template <class T>
using NativeTypeOf = NativeType<std::remove_cvref_t<T>>;

template <class Return, class... Parameters>
std::string signatureOf(Return (*)(Parameters...)) {
  std::string parameters;
  ((parameters += (parameters.empty() ? "" : ", ") + NativeTypeOf<Parameters>::name()), ...);
  return "(" + parameters + ") -> " + NativeTypeOf<Return>::name();
}

template <class Return, class... Parameters>
std::string signatureOf(Return (*)(RewriteBuilder&, Parameters...)) {
  return signatureOf(static_cast<Return (*)(Parameters...)>(nullptr));
}

template <class... Parameters, class Function, size_t... Positions, class... Leading>
Datum convertAndCall(Match& match, Function function, [[maybe_unused]] Datums arguments,
                     std::index_sequence<Positions...>, Leading&... leading) {
  if (!(NativeTypeOf<Parameters>::accepts(arguments[Positions]) && ...)) return Datum::unknown();
  const auto result = function(leading..., NativeTypeOf<Parameters>::from(arguments[Positions])...);
  return NativeTypeOf<decltype(result)>::to(match, result);
}

template <class Return, class... Parameters>
Datum callNative(Match& match, Return (*function)(Parameters...), Datums arguments) {
  return convertAndCall<Parameters...>(match, function, arguments, std::index_sequence_for<Parameters...>());
}

template <class Return, class... Parameters>
Datum callNative(Match& match, Return (*function)(RewriteBuilder&, Parameters...), Datums arguments) {
  return withBuilder(match, [&](RewriteBuilder& builder) {
    return convertAndCall<Parameters...>(match, function, arguments, std::index_sequence_for<Parameters...>(),
                                         builder);
  });
}

template <class Function>
Datum callNative(Match& match, std::string_view name, Function* function, Datums arguments) {
  return catching(match, name, [&] { return callNative(match, function, arguments); });
}

} // namespace graft::match
