// The memory behind a model's IR.
#pragma once

#include "graft/model.h"
#include "runtime/ir/name_table.h"
#include "runtime/ir/pool.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Allocator.h>

#include <array>

namespace graft {

/// A node beside its uses, its inputs and its first result. The last inputs share a cache line with the
/// front of the result.
struct alignas(Pool::cacheLine) NodeCell {
  alignas(Node) std::byte node[sizeof(Node)];
  Use uses[2];
  Value* inputs[6];
  alignas(Value) std::byte result[sizeof(Value)];
};
static_assert(sizeof(NodeCell) == detail::nodeStride &&
              offsetof(NodeCell, result) == detail::nodeResultOffset);

struct Model::Storage {
  Storage() = default;
  Storage(const Storage&) = delete;
  ~Storage() {
    for (Node* node : nodes)
      node->~Node();
    for (Value* value : values)
      value->~Value();
  }

  template <class T>
  T* allocate(size_t count) {
    T* items = count == 0 ? nullptr : pool.allocate<T>(count);
    std::uninitialized_value_construct_n(items, count);
    return items;
  }
  /// After the last one for this operator. A walk then knows where nodes to come lie, and those that a pass
  /// removes by the thousand, such as Constants, leave no gaps among the others.
  NodeCell& allocateCell(Op op) {
    constexpr uint32_t longestRun = 64;
    Run& run = runs[static_cast<size_t>(op)];
    if (run.left == 0) {
      run.left = run.length = std::min(2 * run.length + 1, longestRun);
      run.next = pool.allocate<NodeCell>(run.length);
    }
    --run.left;
    for (size_t line = 0; line < sizeof(NodeCell); line += Pool::cacheLine)
      __builtin_prefetch(reinterpret_cast<char*>(run.next + 1) + line, /*rw=*/1);
    return *new (run.next++) NodeCell;
  }

  std::string_view copy(std::string_view text) { return llvm::StringRef(text).copy(arena); }

  llvm::BumpPtrAllocator arena;
  Pool pool;
  struct Run {
    NodeCell* next;
    uint32_t left, length;
  };
  std::array<Run, opCount> runs{};
  /// By their ids.
  std::vector<Node*> nodes;
  std::vector<Value*> values;
  llvm::SpecificBumpPtrAllocator<Graph> graphs;
  llvm::SpecificBumpPtrAllocator<Function> functionPool;

  /// The model's imports again, for looking them up.
  void noteImport(const OpsetImport& opset) {
    if (!opset.domain.empty())
      otherOpsets.try_emplace(opset.domain, opset.version);
    else if (!defaultOpset)
      defaultOpset = opset.version;
  }
  std::optional<int64_t> defaultOpset;
  llvm::StringMap<int64_t> otherOpsets;

  NameTable valueNames;
  std::array<const OperatorName*, opCount> standardOperators{};
  llvm::StringMap<const OperatorName*> otherOperators;

  /// Oldest first, removed ones too.
  std::vector<Function*> functions;
  llvm::DenseMap<const OperatorName*, Function*> liveFunctions;
};

} // namespace graft
