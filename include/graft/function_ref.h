#pragma once

#include <type_traits>
#include <utility>

namespace graft {

template <class Signature>
class FunctionRef;

/// A callback parameter that does not own its callable. It stands in for llvm::function_ref, which an
/// installed header may not name.
template <class Return, class... Parameters>
class FunctionRef<Return(Parameters...)> {
public:
  FunctionRef() = default;

  template <class Callable>
    requires(!std::is_same_v<Callable, FunctionRef> &&
             std::is_invocable_r_v<Return, const Callable&, Parameters...>)
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* erased, Parameters... arguments) -> Return {
          return (*static_cast<const Callable*>(erased))(std::forward<Parameters>(arguments)...);
        }) {}

  explicit operator bool() const { return call_ != nullptr; }
  Return operator()(Parameters... arguments) const {
    return call_(callable_, std::forward<Parameters>(arguments)...);
  }

private:
  const void* callable_ = nullptr;
  Return (*call_)(const void*, Parameters...) = nullptr;
};

} // namespace graft
