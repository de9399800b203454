#include "graft/ir.h"
#include "runtime/ops/record.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <array>
#include <map>

namespace graft::ops {

// The build lists the function that each family's file defines: `Records unaryRecords()`.
#define GRAFT_FAMILY(function) Records function();
#include "families.inc"
#undef GRAFT_FAMILY

namespace {

constexpr Records (*families[])() = {
#define GRAFT_FAMILY(function) function,
#include "families.inc"
};

constexpr Record none;

const Record& recordNamed(const OperatorName& name) {
  static const auto table = [] {
    std::map<std::pair<std::string_view, std::string_view>, const Record*> records;
    for (const auto family : families)
      for (const Record& record : family())
        if (record.op == Op::Unknown) records[{record.signature.domain, record.signature.name}] = &record;
    return records;
  }();
  const auto found = table.find({name.domain, name.type});
  return found != table.end() && name.overload.empty() ? *found->second : none;
}

bool fits(const Node& node, const Signature& signature) {
  // ONNX Runtime's own domains have only ever had version 1.
  const int64_t newest = signature.domain.empty() ? latestOpset : 1;
  const auto isListed = [&](const Attribute& attribute) {
    return llvm::is_contained(llvm::split(signature.attributes, ' '), llvm::StringRef(attribute.name));
  };
  return node.graph().opset(signature.domain) <= newest && !node.inputs().empty() &&
         node.inputs().size() <= signature.inputCount && llvm::all_of(node.attributes(), isListed);
}

} // namespace

const Record& recordOf(Op op) {
  static const auto table = [] {
    std::array<const Record*, opCount> records;
    records.fill(&none);
    for (const auto family : families)
      for (const Record& record : family())
        if (record.op != Op::Unknown) records[static_cast<size_t>(record.op)] = &record;
    return records;
  }();
  return *table[static_cast<size_t>(op)];
}

const Record& recordOf(const Node& node) {
  if (node.schema()) return recordOf(node.op());
  const Record& record = recordNamed(node.operatorName());
  return fits(node, record.signature) && !node.callee() ? record : none;
}

} // namespace graft::ops
