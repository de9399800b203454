// C++ functions for rules that declare `native fn`.
//
//   In a rule   In C++
//   int         int64_t
//   float       double
//   bool        bool
//   string      std::string
//   dtype       graft::ElementType
//   dim         graft::Dim
//   value       graft::Value& as a parameter; graft::Value* elsewhere
//   [T]         std::vector<T>
//   T?          std::optional<T>
//
// A function that returns values takes a RewriteBuilder& first, and returns null to stop the rule. No
// function is called with an unknown argument, and none may change the model. One that throws ends the pass
// with an error.
#pragma once

#include "graft/detail/native_call.h"

#include <functional>

namespace graft {

/// Builds nodes aside; they join the graph only if the rewrite commits. After a node has been refused, the
/// function's result is not used.
class RewriteBuilder {
public:
  explicit RewriteBuilder(match::Match& match) : match_(match) {}

  Graph& graph() const;
  /// The outputs of a node in the form of the graph's opset, folded if its inputs are constant. They are null
  /// if it is refused.
  std::vector<Value*> node(const OperatorName& name, const std::vector<Value*>& inputs,
                           std::vector<Attribute> attributes = {}, size_t outputCount = 1);
  Value* value(const OperatorName& name, const std::vector<Value*>& inputs,
               std::vector<Attribute> attributes = {});
  Value* constant(Tensor tensor);

  /// The value of a `param` of the rule's set. Nothing if it has none of that name and type.
  template <class T>
  std::optional<T> param(std::string_view name) const {
    const match::Datum datum = match::paramNamed(match_, name, match::NativeType<T>::name());
    return datum.isUnknown() ? std::nullopt : std::optional(match::NativeType<T>::from(datum));
  }

  bool wasRefused() const { return wasRefused_; }

private:
  match::Match& match_;
  bool wasRefused_ = false;
};

/// The native functions that rules loaded at run time may call. Compiled rules call theirs directly.
class Natives {
public:
  struct Entry {
    std::string name;
    /// "(value, [int]) -> bool". It must be the one that the rules declare.
    std::string signature;
    std::function<match::Datum(match::Match&, match::Datums)> call;
  };

  /// Takes the place of an earlier function of that name.
  template <class Return, class... Parameters>
  void add(std::string name, Return (*function)(Parameters...)) {
    add({std::move(name), match::signatureOf(function),
         [function](match::Match& match, match::Datums arguments) {
           return match::callNative(match, function, arguments);
         }});
  }
  void add(Entry entry);

  const Entry* find(std::string_view name) const;
  std::span<const Entry> entries() const { return entries_; }

private:
  std::vector<Entry> entries_;
};

} // namespace graft
