// The IR of a toy compiler. It owes nothing to Graft.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace toy {

/// A number, a name or neither.
struct Extent {
  std::optional<int64_t> size;
  std::string name;
};

struct Variable {
  /// Numbered as in ONNX; 0 if it is not known.
  int elementType = 0;
  std::optional<std::vector<Extent>> shape;
};

struct Array {
  int elementType = 0;
  std::vector<int64_t> dims;
  std::vector<std::byte> data;
};

struct Block;
using Parameter = std::variant<int64_t, float, std::string, std::vector<int64_t>, std::vector<float>,
                               std::vector<std::string>, Array, std::unique_ptr<Block>>;

/// A weight is a "Constant" whose "value" is an Array.
struct Instruction {
  std::string domain, opcode;
  /// Null where one is omitted.
  std::vector<Variable*> operands;
  std::vector<std::unique_ptr<Variable>> results;
  std::map<std::string, Parameter> parameters;
  /// The layers of the source that it computes, for the profiler.
  std::vector<std::string> layers;

  Block* block = nullptr;
  std::list<Instruction>::iterator position;
};

struct Block {
  std::vector<std::unique_ptr<Variable>> arguments;
  std::list<Instruction> code;
  std::vector<Variable*> results;

  /// Last, if `next` is null.
  Instruction& insertBefore(const Instruction* next) {
    const auto position = code.emplace(next ? next->position : code.end());
    position->block = this;
    position->position = position;
    return *position;
  }
};

} // namespace toy
