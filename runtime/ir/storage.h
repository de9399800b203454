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
  template <class T>
  T* allocate(size_t count) {
    T* items = count == 0 ? nullptr : arena.Allocate<T>(count);
    std::uninitialized_value_construct_n(items, count);
    return items;
  }
  std::string_view copy(std::string_view text) { return llvm::StringRef(text).copy(arena); }

  llvm::BumpPtrAllocator arena;
  Pool<Node> nodes;
  Pool<Value> values;
  llvm::SpecificBumpPtrAllocator<Graph> graphs;
  llvm::SpecificBumpPtrAllocator<Function> functionPool;
  uint32_t nodeCount = 0, valueCount = 0;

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
