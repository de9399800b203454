#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Allocator.h>

#include <string_view>

namespace graft {

class Model;
class Value;

/// The names of a model's values. Each is stored once, with a record before its text.
class NameTable {
public:
  struct Record {
    /// The values that bear the name, erased ones included, but for those that have given it to another.
    uint32_t holders = 0;
    /// Where Model::uniqueName() goes on counting.
    uint32_t lastSuffix = 0;
    /// For the reader: the value that the main graph defines under this name.
    Value* definition = nullptr;
  };
  struct Map : llvm::StringMap<Record, llvm::BumpPtrAllocator> {
    using StringMap::StringMap;

    /// Starts to fetch the place of a name that is soon to be added.
    void prefetch(uint32_t hash) const {
      if (NumBuckets == 0) return;
      const unsigned bucket = hash & (NumBuckets - 1);
      __builtin_prefetch(static_cast<const void*>(TheTable + bucket));
      __builtin_prefetch(reinterpret_cast<const unsigned*>(TheTable + NumBuckets + 1) + bucket);
    }
  };

  static NameTable& of(Model& model);

  /// `name` is a value's, and is not empty.
  static Record& recordOf(std::string_view name) {
    return Map::MapEntryTy::GetStringMapEntryFromKeyData(name.data()).second;
  }

  /// Value::setName() for a draft without a name. `hash` is Map::hash() of the name, which is not empty.
  void give(std::string_view name, uint32_t hash, Value& value);

  /// Value::takeName() for a donor that is about to be erased, which is not worth a fresh name. It shows the
  /// old one until then; in case it stays, renameIfAlive() must follow.
  static void moveName(Value& donor, Value& heir);
  static void renameIfAlive(Value& donor);

  /// Spares a new table its growth.
  void expect(size_t count) {
    if (names.empty()) names = Map(count);
  }

  Map names;
};

} // namespace graft
