// The memory behind a model's IR.
#pragma once

#include "graft/model.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Allocator.h>

#include <array>

namespace graft {

struct Model::Storage {
  struct NameRecord {
    /// The values that bear the name, erased ones included.
    uint32_t holders = 0;
    /// Where uniqueName() goes on counting.
    uint32_t lastSuffix = 0;
  };
  using NameEntry = llvm::StringMapEntry<NameRecord>;

  template <class T>
  T* allocate(size_t count) {
    T* items = count == 0 ? nullptr : arena.Allocate<T>(count);
    std::uninitialized_value_construct_n(items, count);
    return items;
  }
  std::string_view copy(std::string_view text) { return llvm::StringRef(text).copy(arena); }

  /// `name` is not empty, and is the text of an entry in `valueNames`.
  static NameRecord& recordOf(std::string_view name) {
    return NameEntry::GetStringMapEntryFromKeyData(name.data()).second;
  }

  llvm::BumpPtrAllocator arena;
  llvm::SpecificBumpPtrAllocator<Node> nodes;
  llvm::SpecificBumpPtrAllocator<Value> values;
  llvm::SpecificBumpPtrAllocator<Graph> graphs;
  llvm::SpecificBumpPtrAllocator<Function> functionPool;
  uint32_t nodeCount = 0, valueCount = 0;

  llvm::StringMap<NameRecord, llvm::BumpPtrAllocator> valueNames;
  std::array<const OperatorName*, opCount> standardOperators{};
  llvm::StringMap<const OperatorName*> otherOperators;

  /// Oldest first, removed ones too.
  std::vector<Function*> functions;
  llvm::DenseMap<const OperatorName*, Function*> liveFunctions;
};

} // namespace graft
