// What the two halves of graft._native share. graft/_native.pyi lists the module; it is private to the
// package.
#pragma once

#include "graft/pass.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace graft::python {

namespace nb = nanobind;

/// Raises graft.Error. Needs the GIL.
[[noreturn]] void raise(const Status& failed);

template <class T>
T valueOf(Result<T> result) {
  if (!result) raise(result.status());
  return *std::move(result);
}

/// Offers each node to `visit`, as an Attempt. It takes the GIL, and lets Python's exceptions through.
PassPtr createNodePass(std::string name, nb::handle visit);

void defineNodes(nb::module_& module);

} // namespace graft::python
