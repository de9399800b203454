// Fusions and decompositions, as rewriters for the driver.

#include "graft/pipeline.h"
#include "runtime/pattern/matcher.h"
#include "runtime/rewrite/driver.h"
#include "runtime/schema/traits.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace graft::pattern {
namespace {

using detail::TermData;
using rewrite::Argument;
using rewrite::Transaction;
using Kind = TermData::Kind;

/// Builds the terms of one replacement.
class TermBuilder {
public:
  TermBuilder(Transaction& transaction, std::span<const Match::Binding> bindings)
      : transaction_(transaction) {
    for (const auto [term, value] : bindings)
      built_[term] = value;
  }

  /// What stands for `old`. Null if it cannot be built.
  Value* replacementFor(const Value& old, const Term& term) {
    const ElementType type = Shapes::of(old.graph().model()).elementType(old);
    const Argument argument = argumentFor(term, type);
    if (Value* const* value = argument.get<Value*>()) return *value;
    // A number takes its type from an Identity, which folds.
    const rewrite::NamedArgument operand{"input", argument};
    const auto outputs = transaction_.build({.written = findSchema(Op::Identity, detail::signatureOpset),
                                             .arguments = {&operand, 1},
                                             .resultType = type});
    return outputs.empty() ? nullptr : outputs[0];
  }

private:
  Argument argumentFor(const Term& term, ElementType resultType = ElementType::Undefined) {
    const TermData* data = term.data();
    if (!data) return {};
    const bool isLiteral = data->kind == Kind::Number || data->kind == Kind::List;
    if (const auto known = built_.find(data); known != built_.end() && !isLiteral) return {known->second};
    switch (data->kind) {
    case Kind::Number:
      if (data->number == std::trunc(data->number) && data->number != 0 && std::abs(data->number) < 0x1p53)
        return {static_cast<int64_t>(data->number)};
      return data->number == 0 && !std::signbit(data->number) ? Argument{int64_t{0}} : Argument{data->number};
    case Kind::List: return {data->list};
    case Kind::Tensor: return {&transaction_.constant(data->tensor)};
    case Kind::Value: return {data->value};
    case Kind::Operator: return build(*data, resultType);
    default: return {Argument::Unknown{}};
    }
  }

  Argument build(const TermData& term, ElementType resultType) {
    std::vector<rewrite::NamedArgument> arguments;
    arguments.reserve(term.inputs.size() + term.attributes.size());
    for (size_t position = 0; position < term.inputs.size(); ++position)
      arguments.push_back({term.schema->inputAt(position)->name, argumentFor(term.inputs[position])});
    for (const Attribute& attribute : term.attributes)
      arguments.push_back({attribute.name, rewrite::argumentOf(attribute, nullptr, transaction_.graph())});
    const auto outputs =
        transaction_.build({.written = term.schema, .arguments = arguments, .resultType = resultType});
    return outputs.empty() ? Argument{Argument::Unknown{}} : Argument{built_[&term] = outputs[0]};
  }

  Transaction& transaction_;
  std::map<const TermData*, Value*> built_;
};

class NamedRewriter : public rewrite::Rewriter {
public:
  explicit NamedRewriter(std::string_view name) : name_(name) {}

  std::string_view rewriteAt(Node& node, Transaction& transaction) final {
    return rewrite(node, transaction) ? name_ : "";
  }

private:
  virtual bool rewrite(Node& node, Transaction& transaction) const = 0;

  std::string_view name_;
};

class Fuser final : public NamedRewriter {
public:
  Fuser(std::string_view name, const Fusion& fusion) : NamedRewriter(name), fusion_(fusion) {}

  Status check() const {
    const auto lacksRoot = [](const Term& pattern) {
      return !pattern.data() || pattern.data()->kind != Kind::Operator;
    };
    if (fusion_.patterns.empty() || std::ranges::any_of(fusion_.patterns, lacksRoot) || !fusion_.replacement)
      return failure("", "a fusion needs a replacement, and patterns that each have an operator at the root");
    return {};
  }

  bool startsAt(Op op) const override {
    return std::ranges::any_of(fusion_.patterns,
                               [&](const Term& pattern) { return pattern.data()->schema->op == op; });
  }

private:
  bool rewrite(Node& node, Transaction& transaction) const override {
    Matcher matcher(*watch);
    for (size_t index = 0; node.output() && index < fusion_.patterns.size(); ++index) {
      const auto replace = [&] {
        watch->readAnything();
        std::vector<const Node*> nodes(matcher.nodes.size());
        std::ranges::transform(matcher.nodes, nodes.begin(), &rewrite::MatchedNode::node);
        const Match match(index, matcher.bindings, nodes);
        if (fusion_.requirements && !fusion_.requirements(match)) return false;
        const rewrite::Replacement replacement{
            node.output(), TermBuilder(transaction, matcher.bindings)
                               .replacementFor(*node.output(), fusion_.replacement(match))};
        return replacement.with && transaction.commit(matcher.nodes, {&replacement, 1});
      };
      if (matcher.match(fusion_.patterns[index], node.output(), replace)) return true;
    }
    return false;
  }

  const Fusion& fusion_;
};

class Decomposer final : public NamedRewriter {
public:
  Decomposer(std::string_view name, const Decomposition& decomposition)
      : NamedRewriter(name), decomposition_(decomposition) {}

  Status check() const {
    return decomposition_.replacement ? Status() : failure("", "a decomposition needs a replacement");
  }

  bool startsAt(Op op) const override { return std::ranges::count(decomposition_.operators, op) > 0; }

private:
  bool rewrite(Node& node, Transaction& transaction) const override {
    watch->readAnything();
    // The hooks could not tell a reference from an absent attribute, nor an old meaning from the present one.
    if (node.hasReferenceAttribute() || node.graph().opset() < 7 ||
        meaningSince(node.op(), node.graph().opset()) != meaningSince(node.op(), detail::signatureOpset) ||
        (decomposition_.requirements && !decomposition_.requirements(node)))
      return false;
    const std::vector<Term> terms = decomposition_.replacement(node);
    TermBuilder builder(transaction, {});
    std::vector<rewrite::Replacement> replacements;
    for (size_t position = 0; position < terms.size(); ++position) {
      Value* old = node.output(position);
      if (!old || !terms[position].data()) continue;
      replacements.push_back({old, builder.replacementFor(*old, terms[position])});
      if (!replacements.back().with) return false;
    }
    const rewrite::MatchedNode matched{&node};
    return transaction.commit({&matched, 1}, replacements);
  }

  const Decomposition& decomposition_;
};

template <class Rewriter, class Description>
PassPtr passOf(PassInfo info, Description description) {
  info.idempotent = true;
  return makePass(
      info,
      [info, description = std::move(description)](Model& model, PassContext& context) -> Result<size_t> {
        Rewriter rewriter(info.name.empty() ? std::string_view("pattern") : info.name, description);
        GRAFT_TRY(rewriter.check());
        return rewrite::runToFixedPoint(model, rewriter, context, {.scope = info.scope});
      });
}

} // namespace

PassPtr fusionPass(PassInfo info, Fusion fusion) { return passOf<Fuser>(std::move(info), std::move(fusion)); }

PassPtr decomposePass(PassInfo info, Decomposition decomposition) {
  return passOf<Decomposer>(std::move(info), std::move(decomposition));
}

} // namespace graft::pattern
