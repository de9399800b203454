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
  std::string_view copy(std::string_view text) { return llvm::StringRef(text).copy(arena); }

  llvm::BumpPtrAllocator arena;
  /// A node lies beside its inputs and its results, since a pass over a large model mostly waits for memory.
  Pool pool;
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
