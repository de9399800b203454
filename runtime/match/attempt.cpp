#include "runtime/match/attempt.h"

#include "graft/shapes.h"
#include "runtime/shape/dim/expression.h"

namespace graft::match {

Attempt::Attempt(Model& model)
    : model_(model), neighboursLeft_(maxNeighbours + neighboursPerValue * model.valueIdLimit()) {}

void Attempt::begin(rewrite::Transaction& transaction, const RuleTable* table, const Rule* rule) {
  for (; !read_.empty(); read_.pop_back()) {
    if (!replacements.empty()) continue;
    ++vainReads_[{rule_, read_.back()}];
    vainElements_ += read_.back()->constant() ? read_.back()->constant()->elementCount() : 0;
  }
  transaction_ = &transaction;
  graph_ = &transaction.graph();
  table_ = table;
  rule_ = rule;
  choices_ = items_ = calls_ = 0;
  trail.clear();
  claims.clear();
  replacements.clear();
  arena_.Reset();
}

const Facts& Attempt::facts(const Value& value) {
  if (!shapes_) shapes_ = &Shapes::of(model_);
  return shapes_->facts(value);
}

void Match::read(const Node& node) {
  if (rewrite::Watch* watch = Attempt::of(*this).watch) watch->read(node);
}

bool Match::spendCall() { return ++Attempt::of(*this).calls_ <= maxCalls; }

Datum Attempt::elementsOf(const Value& constant) {
  if (constant.isLive() && static_cast<size_t>(constant.constant()->elementCount()) > fewElements) {
    if (vainElements_ > size_t{1} << 20 && vainReads_.lookup({rule_, &constant}) >= maxVainReads) {
      readAnything();
      return Datum::unknown();
    }
    read_.push_back(&constant);
  }
  return match::elementsOf(*this, *constant.constant());
}

bool Attempt::isPositive(Dim size) {
  if (size.isStatic()) return size.value() > 0;
  const auto [symbols, isNew] = positiveSymbols_.try_emplace(graph_, 0);
  if (isNew)
    for (const Value* output : graph_->outputs())
      symbols->second |= facts(*output).positiveSymbols;
  if (!size.isUnknown() && shape::isPositive(size, symbols->second)) return true;
  readAnything();
  return false;
}

const Node* Attempt::stepInTheWay() {
  if (!table_ || !table_->avoidsSteps || rule_->info.precision != Precision::Rounding) return nullptr;
  if (!steps_) steps_.emplace(model_);
  for (const rewrite::Replacement& replacement : replacements) {
    const Node* step = steps_->stepAfter(*replacement.old);
    if (!step) continue;
    const ElementType type = facts(*replacement.old).elementType;
    if (isFloat(type) || !isKnown(type)) return step;
  }
  return nullptr;
}

Datum Attempt::fromDim(Dim dim) {
  if (dim.isStatic()) return dim.value();
  if (dim.isUnknown()) return Datum::unknown();
  return Datum(make<Dim>(dim));
}

Datum Attempt::fromText(std::string_view text) {
  return std::string_view(copy<char>(text).data(), text.size());
}

Datum Attempt::fromArgument(const rewrite::Argument& argument) {
  // Attributes hold floats in single precision.
  if (const auto* number = argument.get<double>()) return {*number, ElementType::Float};
  if (const auto* numbers = argument.get<std::vector<double>>())
    return makeList(numbers->size(),
                    [&](size_t index) { return Datum((*numbers)[index], ElementType::Float); });
  if (const auto* value = argument.get<Value*>()) return *value;
  if (const auto* values = argument.get<std::vector<Value*>>()) return listOf(*values);
  if (const auto* number = argument.get<int64_t>()) return *number;
  if (const auto* numbers = argument.get<std::vector<int64_t>>()) return listOf(*numbers);
  if (const auto* truth = argument.get<bool>()) return *truth;
  if (const auto* type = argument.get<ElementType>()) return *type;
  if (const auto* text = argument.get<std::string>()) return fromText(*text);
  if (const auto* texts = argument.get<std::vector<std::string>>())
    return makeList(texts->size(), [&](size_t index) { return fromText((*texts)[index]); });
  if (const auto* opaque = argument.get<const Attribute*>()) return Datum(*opaque);
  return argument.isAbsent() ? Datum::none() : Datum::unknown();
}

void Attempt::noteRefusal() {
  readAnything();
  if (onRefusal && rule_) onRefusal(rule_->info, transaction_->refusal());
}

Value* firstResultOf(const Node& node) {
  for (Value* output : node.outputs())
    if (output) return output;
  return nullptr;
}

} // namespace graft::match
