// No runtime loads an ill-typed node. The check reads the facts that the other passes need anyway.
#include "runtime/shape/check_types.h"

#include "graft/pipeline.h"
#include "graft/traversal.h"
#include "runtime/shape/tracker.h"
#include "runtime/support/text.h"

namespace graft::shape {
namespace {

bool isAllowed(const Facts& facts, const OperandSchema* operand) {
  if (!operand) return true;
  if (facts.isTensor()) return !isKnown(facts.elementType) || operand->allows(facts.elementType);
  return operand->allowsContainers || (facts.kind != Type::Kind::Sequence && facts.kind != Type::Kind::Map);
}

/// Each method gives what is wrong, or "".
class TypeChecker {
public:
  explicit TypeChecker(Solver& solver) : solver_(solver) {}

  std::string check(const Node& node) {
    const uint64_t types = packedTypesOf(node);
    return types == 0 || checked_.insert({node.schema(), types}).second ? checkAnew(node) : "";
  }

private:
  /// All that the verdict depends on beside the schema, or 0 if that does not fit. A model has few of these.
  uint64_t packedTypesOf(const Node& node) {
    if (node.hasSubgraphs() || node.inputs().size() + node.outputs().size() > 7) return 0;
    uint64_t types = node.inputs().size() << 4 | node.outputs().size();
    for (const auto values : {node.inputs(), node.outputs()}) {
      for (const Value* value : values) {
        const Facts& facts = value ? solver_.require(*value) : FactStore::omitted;
        const auto type = static_cast<uint64_t>(facts.elementType);
        if (!facts.isTensor() || type > UINT8_MAX) return 0;
        types = types << 8 | type;
      }
    }
    return types;
  }

  std::string checkAnew(const Node& node) {
    const OpSchema& schema = *node.schema();
    llvm::SmallVector<const Facts*, 6> inputs;
    for (const Value* input : node.inputs()) {
      inputs.push_back(input ? &solver_.require(*input) : &FactStore::omitted);
      if (const OperandSchema* operand = schema.inputAt(inputs.size() - 1);
          !isAllowed(*inputs.back(), operand))
        return forbidden(node, *input, *operand);
    }
    if (std::string reason = mixedTypes(schema, inputs); !reason.empty()) return reason;
    for (const Value* output : node.outputs())
      if (output && !isAllowed(solver_.require(*output), schema.outputAt(output->outputIndex())))
        return forbidden(node, *output, *schema.outputAt(output->outputIndex()));
    return node.hasSubgraphs() ? checkSubgraphs(node) : "";
  }

  std::string forbidden(const Node& node, const Value& value, const OperandSchema& operand) {
    return concat(quote(value.name()), " is ", solver_.require(value).str(), ", which opset ",
                  node.graph().opset(node.operatorName().domain), " does not allow for ",
                  quote(operand.name));
  }

  std::string clash(const Facts& a, const Facts& b) {
    FactStore& store = solver_.store();
    return a.isTensor() && b.isTensor() ? contradiction(store.typeOf(a), store.typeOf(b)) : "";
  }

  std::string compare(std::span<Value* const> these, std::span<Value* const> those) {
    for (const auto [a, b] : llvm::zip(these, those))
      if (const std::string reason = clash(solver_.require(*a), solver_.require(*b)); !reason.empty())
        return concat(quote(a->name()), " and ", quote(b->name()), " must agree, but ", reason);
    return "";
  }

  std::string checkSubgraphs(const Node& node) {
    const auto subgraphs = node.subgraphs();
    const Graph& body = *subgraphs.front();
    if (node.is(Op::If)) return compare(body.outputs(), subgraphs.back()->outputs());
    for (const Value* input : body.inputs()) {
      if (!input->type()) continue;
      const Facts& declared = solver_.store().declared(*input->type(), {});
      if (const std::string reason = clash(solver_.require(*input), declared); !reason.empty())
        return concat("its body declares ", quote(input->name()), " as ", input->type()->str(), ", but ",
                      reason);
    }
    // A Loop's body takes the counter, and hands on the condition and the state.
    return node.is(Op::Loop) && !body.inputs().empty() ? compare(body.inputs().subspan(1), body.outputs())
                                                       : "";
  }

  Solver& solver_;
  llvm::DenseSet<std::pair<const OpSchema*, uint64_t>> checked_;
};

} // namespace

Status checkTypes(Model& model) {
  TypeChecker checker(Shapes::of(model).tracker().solver());
  Status status;
  walk(model, [&](const Node& node) {
    // Runtimes make an initializer of a Constant, whatever types its opset lists.
    if (!status || !node.schema() || node.is(Op::Constant)) return;
    if (const std::string reason = checker.check(node); !reason.empty())
      status = failure(node.place(), "it is ill-typed: " + reason);
  });
  return status.withNote("", "no runtime that checks types loads this model; to go on, skip 'check-types'");
}

PassPtr createCheckTypesPass() {
  return makePass({.name = "check-types",
                   .summary = "Refuses a node whose operator does not allow its types.",
                   .readOnly = true},
                  [](Model& model, PassContext&) -> Result<size_t> {
                    GRAFT_TRY(checkTypes(model));
                    return size_t{0};
                  });
}

} // namespace graft::shape
