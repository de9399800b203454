#pragma once

#include "graft/shape_inference.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

namespace graft::test {

inline std::string factsOf(Model& model, std::string_view name) {
  return Shapes::of(model).facts(valueNamed(model, name)).str();
}

/// The facts of the value `y`, in a graph with these inputs and nodes.
inline std::string inferred(const std::string& inputs, const std::string& nodes, int opset = 21) {
  const std::string header = R"(<ir_version: 10, opset_import: ["" : )" + std::to_string(opset) + "]>";
  return factsOf(*modelFrom(header + "g (" + inputs + ") => (y) {" + nodes + "}"), "y");
}

/// A node that gives a list of integers.
inline std::string ints(const std::string& name, const std::string& numbers) {
  return name + " = Constant<value_ints = [" + numbers + "]>() ";
}

} // namespace graft::test
