#include "compiler/check/prove/original.h"

#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace graft::check::prove {
namespace {

using sema::isRepeated;
using sema::NodePattern;
using sema::Pattern;
using sema::VariableId;
using Kind = Pattern::Kind;
using Patterns = std::span<const Pattern* const>;

void require(bool holds) {
  if (!holds) throw DeadEnd{};
}

/// `Reshape(x, _) | Squeeze(x, _) | …` needs no path for each operator, since the first can do what the
/// others do. Gives the pattern of `x`, or null.
const Pattern* reshapedIn(const Pattern& alternatives) {
  const Pattern* data = nullptr;
  bool hasReshape = false;
  for (const Pattern* child : alternatives.children) {
    const NodePattern& node = child->node;
    if (child->kind != Kind::Node || !hasTrait(node.op.schema->op, Trait::Reshaping) ||
        !node.outputs.empty() || node.others == NodePattern::Others::Bound || node.parameters.empty() ||
        node.parameters[0].parameter != 0)
      return nullptr;
    for (const sema::ParameterPattern& other : llvm::drop_begin(node.parameters))
      if (other.pattern->kind != Kind::Wildcard) return nullptr;
    const Pattern* own = node.parameters[0].pattern;
    if (!data) data = own;
    if (own->kind != data->kind || own->variable != data->variable ||
        (own->kind != Kind::Bind && own->span != data->span))
      return nullptr;
    hasReshape = hasReshape || node.op.schema->op == Op::Reshape;
  }
  return hasReshape ? data : nullptr;
}

/// The constant that `~number` stands for.
Term intendedBy(double number) {
  const std::pair<double, Term> constants[] = {{M_SQRT2, sqrt(Term(2))},
                                               {M_SQRT1_2, inverse(sqrt(Term(2)))},
                                               {M_2_SQRTPI * M_SQRT1_2, rootOfTwoOverPi()},
                                               {1.0 / 3, inverse(3)},
                                               {1.0 / 6, inverse(6)}};
  for (const auto& [value, term] : constants)
    if (std::abs(number - value) <= 1e-6 * value) return term;
  return real(number);
}

/// Where a value stands.
struct Place {
  OpenType type;
  /// A number there may have rank 1, or any shape that does not enlarge the result.
  bool allowsShapedNumber = false;
  bool isNamed = false;
};

class PatternWalk {
public:
  PatternWalk(Scene& scene, const sema::Rule& rule, Evaluator& evaluator)
      : scene_(scene), world_(scene.world), evaluator_(evaluator), definitions_(rule.variables.size()) {}

  void run(const sema::Rule& rule) {
    for (const sema::MatchClause& clause : rule.matches)
      if (!clause.siblings) resolve(*clause.pattern);
    for (const sema::MatchClause& clause : rule.matches)
      clause.siblings ? siblings(clause) : static_cast<void>(value(*clause.pattern, {}));
  }

private:
  /// Takes the alternatives, and notes which pattern says what each named value is.
  void resolve(const Pattern& pattern) {
    built_.erase(&pattern);
    if (pattern.kind == Kind::Each) return;
    if (pattern.kind == Kind::Alternatives) {
      const Pattern* data = reshapedIn(pattern);
      return resolve(
          *(taken_[&pattern] = data ? data : pattern.children[world_.choose(pattern.children.size())]));
    }
    if (pattern.kind == Kind::As && pattern.type.is(sema::Type::Kind::Value) &&
        !definitions_[pattern.variable])
      definitions_[pattern.variable] = &pattern;
    for (const Pattern* child : pattern.children)
      resolve(*child);
    for (const sema::ParameterPattern& parameter : pattern.node.parameters) {
      const OpSchema& schema = *pattern.node.op.schema;
      // Under `auto_pad`, `pads` has no default.
      const bool mayLack = proseDefault(schema, parameter.parameter) == ProseDefault::NoSpatialPadding ||
                           (parameter.optional && !hasDefault(schema, parameter.parameter));
      absent_[&parameter] = mayLack && world_.choose(2) == 0;
      if (!absent_[&parameter]) resolve(*parameter.pattern);
    }
    for (const sema::Slot& output : pattern.node.outputs) {
      resolve(*output.pattern);
      const Pattern& name =
          output.pattern->kind == Kind::Run ? *output.pattern->children[0] : *output.pattern;
      if (name.kind == Kind::Bind) definitions_[name.variable] = &pattern;
    }
  }

  /// Builds the pattern that defines the variable, if that is still to come.
  const std::optional<Item>& lookUp(VariableId variable) {
    const Pattern* definition = std::exchange(definitions_[variable], nullptr);
    if (definition && !evaluator_.variables[variable] && !built_.contains(definition)) value(*definition, {});
    return evaluator_.variables[variable];
  }

  void bind(VariableId variable, const Item& item) {
    std::optional<Item>& bound = evaluator_.variables[variable];
    bound ? assumeSame(*bound, item) : static_cast<void>(bound = item);
  }

  /// Of two values, only the type and the shape are tied, which proves more than is asked.
  void assumeSame(const Item& a, const Item& b) {
    if (a.isUnknown() || b.isUnknown()) return;
    if (a.array && b.array && a.array != b.array) {
      a.array->type.assumeSame(b.array->type);
      world_.assume(equal(a.array->dims(), b.array->dims()));
    } else if (a.type && b.type) {
      a.type->assumeSame(*b.type);
    } else {
      const Item same = areEqual(world_, a, b);
      world_.assume(same.is(Item::Kind::Bool) ? same.term : truth(false));
    }
  }

  Array& value(const Pattern& pattern, Place place) {
    if (Array* made = built_.lookup(&pattern)) return *made;
    built_[&pattern] = nullptr;
    Array& made = newValue(pattern, std::move(place));
    built_[&pattern] = &made;
    return made;
  }

  Array& newValue(const Pattern& pattern, Place place) {
    switch (pattern.kind) {
    case Kind::Wildcard: return world_.leaf(place.type);
    case Kind::Bind:
      if (!lookUp(pattern.variable)) bind(pattern.variable, world_.leaf(place.type));
      require(lookUp(pattern.variable)->array != nullptr);
      return *lookUp(pattern.variable)->array;
    case Kind::Literal: return literal(pattern, place);
    case Kind::List: return constantList(pattern, place);
    case Kind::Node: return node(pattern.node);
    case Kind::Alternatives: {
      Array& inner =
          value(*taken_[&pattern], llvm::is_contained(pattern.children, taken_[&pattern]) ? place : Place{});
      return llvm::is_contained(pattern.children, taken_[&pattern]) ? inner : anyReshape(scene_, inner);
    }
    case Kind::Graph: throw Unsupported{"it matches a subgraph"};
    default: {
      place.isNamed = place.isNamed || pattern.kind == Kind::As || pattern.kind == Kind::Typed;
      Array& inner = value(*pattern.children[0], place);
      constrain(pattern, inner);
      return inner;
    }
    }
  }

  /// What a pattern says beyond its first child.
  void constrain(const Pattern& pattern, const Item& item) {
    if (pattern.kind == Kind::As) bind(pattern.variable, item);
    if (pattern.kind == Kind::Guarded) evaluator_.assume(*pattern.guard);
    if (pattern.kind == Kind::Const) item.array->isConstant = truth(true);
    if (pattern.kind != Kind::Typed) return;
    match(*pattern.children[1], item.array->type);
    if (pattern.children.size() < 3) return;
    if (const std::optional<size_t> rank = lengthOf(*pattern.children[2]))
      require(item.array->takesRank(*rank));
    match(*pattern.children[2], Item::listOf(item.array->dims()));
  }

  std::optional<size_t> lengthOf(const Pattern& list) {
    if (list.kind == Kind::Bind && evaluator_.variables[list.variable])
      return evaluator_.variables[list.variable]->items().size();
    return list.kind == Kind::List && llvm::none_of(list.children, isRepeated)
               ? std::optional(list.children.size())
               : std::nullopt;
  }

  Term numberOf(const Pattern& literal) {
    world_.usesApproximation = world_.usesApproximation || literal.approximate;
    return literal.approximate ? intendedBy(std::get<double>(literal.literal))
                               : Item::of(literal.literal).number();
  }

  /// A shape that does not enlarge the result shows only to a name for the constant.
  Array& literal(const Pattern& pattern, const Place& place) {
    if (std::holds_alternative<std::string>(pattern.literal))
      throw Unsupported{"it matches a constant of strings"};
    // `~1.00001` is no integer, but it matches the float 1.
    place.type.assumeIn(typesHolding(Item::of(pattern.literal).number()) |
                        (pattern.approximate ? floatTypes() : 0));
    if (!place.type.isSurely(~floatTypes())) world_.usesReals = true;
    Array& made = world_.leaf(place.type);
    if (!place.isNamed || !place.allowsShapedNumber) made.takesRank(0);
    world_.assume(made.count() > 0);
    made.name.clear();
    made.elements = [number = numberOf(pattern)](const Terms&) { return number; };
    made.isConstant = truth(true);
    return made;
  }

  Array& constantList(const Pattern& pattern, const Place& place) {
    Array& made = world_.leaf(place.type);
    made.isConstant = truth(true);
    made.takesRank(1);
    if (made.type.isIn(world_, floatTypes())) world_.usesReals = true;
    if (const std::optional<size_t> length = lengthOf(pattern)) world_.assume(equal(made.count(), *length));
    match(pattern, Item::listOf(made.flat()));
    return made;
  }

  /// For what is there already: an attribute, a type, a shape or an output.
  void match(const Pattern& pattern, const Item& item) {
    switch (pattern.kind) {
    case Kind::Wildcard: return;
    case Kind::Bind: return bind(pattern.variable, item);
    case Kind::Literal:
      return assumeSame(pattern.approximate ? numberOf(pattern) : Item::of(pattern.literal), item);
    case Kind::List: return matchList(pattern.children, item.items());
    case Kind::Alternatives: return match(*taken_[&pattern], item);
    case Kind::Node:
    case Kind::Graph: throw Unsupported{"it says more of an output than its name and type"};
    default: match(*pattern.children[0], item); constrain(pattern, item);
    }
  }

  void matchList(Patterns patterns, std::span<const Item> items) {
    for (; !patterns.empty(); patterns = patterns.subspan(1)) {
      const Pattern& pattern = *patterns.front();
      const size_t needed = patterns.size() - llvm::count_if(patterns, isRepeated);
      require(needed <= items.size());
      size_t length = 1;
      if (isRepeated(&pattern))
        length = llvm::any_of(patterns.subspan(1), isRepeated) ? world_.choose(items.size() - needed + 1)
                                                               : items.size() - needed;
      if (pattern.kind == Kind::Each)
        repeat(*pattern.children[0], pattern.captures, length,
               [&](size_t at) { match(*pattern.children[0], items[at]); });
      else if (pattern.kind == Kind::Run)
        match(*pattern.children[0], Items(items.begin(), items.begin() + length));
      else
        match(pattern, items[0]);
      items = items.subspan(length);
    }
    require(items.empty());
  }

  void repeat(const Pattern& pattern, std::span<const sema::Capture> captures, size_t count,
              FunctionRef<void(size_t)> visit) {
    std::vector<Items> lists(captures.size());
    for (size_t at = 0; at < count; ++at) {
      for (const auto& [element, list] : captures) {
        const std::optional<Item>& whole = lookUp(list);
        require(!whole || whole->items().size() == count);
        evaluator_.variables[element] = whole ? std::optional(whole->items()[at]) : std::nullopt;
        definitions_[element] = nullptr;
      }
      resolve(pattern);
      visit(at);
      for (auto [list, capture] : llvm::zip(lists, captures))
        list.push_back(evaluator_.variables[capture.element].value_or(Item::Kind::None));
    }
    for (const auto& [list, capture] : llvm::zip(lists, captures))
      bind(capture.list, list);
  }

  /// Any length that the search goes to, for a list that has `least` elements anyway.
  size_t extraLength(size_t least) {
    world_.usesListLength = true;
    return world_.choose(std::max<int64_t>(world_.limits.size - static_cast<int64_t>(least), 0) + 1);
  }

  void siblings(const sema::MatchClause& clause) {
    std::optional<Item> key;
    repeat(*clause.pattern, clause.captures, 1 + extraLength(1), [&](size_t) {
      value(*clause.pattern, {});
      if (!clause.groupKey) return;
      const Item own = evaluator_.evaluate(*clause.groupKey);
      key ? assumeSame(*key, own) : static_cast<void>(key = own);
    });
  }

  std::vector<Array*> operands(const Pattern& list, const Place& place) {
    if (list.kind != Kind::List)
      throw Unsupported{"it names a list of operands in a way that proofs do not follow"};
    std::vector<Array*> made;
    size_t total = list.children.size() - llvm::count_if(list.children, isRepeated);
    const auto add = [&](const Pattern& pattern) { made.push_back(&value(pattern, place)); };
    for (const Pattern* child : list.children) {
      const Pattern& inner = isRepeated(child) ? *child->children[0] : *child;
      const bool isBound = child->kind == Kind::Run && inner.kind == Kind::Bind && lookUp(inner.variable);
      const size_t length = isRepeated(child) && !isBound ? extraLength(total) : 0;
      total += length;
      if (child->kind == Kind::Each) {
        repeat(inner, child->captures, length, [&](size_t) { add(inner); });
      } else if (child->kind == Kind::Run) {
        Items run;
        while (run.size() < length)
          run.emplace_back(world_.leaf(place.type));
        if (!isBound) match(inner, run);
        for (const Item& item : isBound ? lookUp(inner.variable)->items() : std::span<const Item>(run))
          made.push_back(item.array);
      } else {
        add(inner);
      }
    }
    require(!llvm::is_contained(made, nullptr));
    return made;
  }

  Array& anyAttribute(const AttributeSchema& attribute) {
    using enum AttributeKind;
    if (!llvm::is_contained({Float, Int, String, Tensor, Floats, Ints, Strings}, attribute.kind))
      throw Unsupported{"it matches a subgraph"};
    const bool isOpen = attribute.kind == Tensor || holdsElementType(attribute);
    const bool isFloat = attribute.kind == Float || attribute.kind == Floats;
    Array& made = world_.leaf(isOpen ? OpenType() : isFloat ? ElementType::Float : ElementType::Int64);
    made.isConstant = truth(true);
    if (attribute.kind != Tensor) made.takesRank(attribute.kind < Floats ? 0 : 1);
    return made;
  }

  /// One node in the making.
  struct Draft {
    const NodePattern& pattern;
    const OpSchema& schema;
    std::vector<Argument> arguments;
    std::map<std::string_view, OpenType> types;
    /// Lists whose length the operator decides.
    std::vector<std::pair<const Pattern*, Array*>> pending;

    Place placeOf(ParameterIndex parameter) {
      const OperandSchema& input = schema.inputs[parameter];
      const OpenType own = input.allowsContainers ? allTypes : allowedTypes(schema, input);
      return {input.homogeneous ? types.try_emplace(input.typeVariable, own).first->second : own,
              inputBroadcasts(schema.op, parameter) || ignoresRankOfOneElement(schema, parameter)};
    }
    Array& add(ParameterIndex parameter, Array& array) {
      return *arguments.emplace_back(Argument{parameterName(schema, parameter), &array}).array;
    }
  };

  void addMentioned(Draft& draft, const sema::ParameterPattern& slot) {
    const Pattern& pattern = *slot.pattern;
    const AttributeSchema* attribute = asAttribute(draft.schema, slot.parameter);
    if (absent_[&slot]) {
      if (hasDefault(draft.schema, slot.parameter)) return;
      for (const VariableId variable : slot.noneIfAbsent)
        bind(variable, Item::Kind::None);
      if (pattern.kind == Kind::Bind) bind(pattern.variable, Item::Kind::None);
    } else if (!attribute && draft.schema.inputs[slot.parameter].arity == OperandSchema::Arity::Variadic) {
      if (!draft.schema.inputs[slot.parameter].homogeneous)
        throw Unsupported{"it has operands of several types"};
      for (Array* operand : operands(pattern, draft.placeOf(slot.parameter)))
        draft.add(slot.parameter, *operand);
    } else if (!attribute || attribute->kind == AttributeKind::Tensor) {
      draft.add(slot.parameter, value(pattern, attribute ? Place{} : draft.placeOf(slot.parameter)));
    } else {
      if (attribute->hasDefault && holdsElementType(*attribute) && attribute->defaultInts[0] == 0)
        throw Unsupported{concat("it names ", quote(attribute->name), ", whose default is no type")};
      Array& made = draft.add(slot.parameter, anyAttribute(*attribute));
      const std::optional<size_t> length = made.rank() == 0 ? 1 : lengthOf(pattern);
      if (!length) return draft.pending.emplace_back(&pattern, &made), void();
      world_.assume(equal(made.count(), *length));
      match(pattern, Item::ofAttribute(made, pattern.type));
    }
  }

  /// A parameter under `**`. Where a default can be stated, stating it stands for leaving it out as well.
  void addUnmentioned(Draft& draft, ParameterIndex parameter) {
    const AttributeSchema* attribute = asAttribute(draft.schema, parameter);
    const OperandSchema* input = asInput(draft.schema, parameter);
    if (input && input->arity == OperandSchema::Arity::Variadic)
      throw Unsupported{"its operands are not written out"};
    const bool isRequired = attribute ? attribute->required : input->arity == OperandSchema::Arity::Single;
    const ProseDefault prose = proseDefault(draft.schema, parameter);
    const bool isStated =
        attribute && (defaultOf(world_, *attribute) || prose == ProseDefault::OnePerSpatialAxis ||
                      prose == ProseDefault::SpatialDimsOfWeight);
    if (isRequired || isStated || world_.choose(2) == 1)
      draft.add(parameter, attribute ? anyAttribute(*attribute) : world_.leaf(draft.placeOf(parameter).type));
  }

  void addOthers(Draft& draft) {
    const NodePattern& pattern = draft.pattern;
    if (pattern.others == NodePattern::Others::MustBeDefault) return;
    const size_t first = draft.arguments.size();
    for (ParameterIndex parameter = 0; parameter < parameterCount(draft.schema); ++parameter)
      if (llvm::none_of(pattern.parameters, [&](const auto& slot) { return slot.parameter == parameter; }))
        addUnmentioned(draft, parameter);
    if (pattern.others != NodePattern::Others::Bound) return;
    if (evaluator_.variables[pattern.rest]) throw Unsupported{"it matches one rest twice"};
    Item rest = Item::Kind::Rest;
    rest.rest = std::make_shared<Item::Rest>(
        Item::Rest{&draft.schema, {draft.arguments.begin() + first, draft.arguments.end()}});
    evaluator_.variables[pattern.rest] = rest;
  }

  /// Without `auto_pad`, `pads` that are absent are zeros, and the path that states them covers that.
  void matchAbsentPads(const Draft& draft) {
    for (const sema::ParameterPattern& slot : draft.pattern.parameters) {
      if (!absent_[&slot] || !hasDefault(draft.schema, slot.parameter)) continue;
      Term isDerived = truth(false);
      for (const auto& [name, array] : draft.arguments) {
        if (name == "auto_pad") isDerived = isDerived || !equal(array->at({}), text("NOTSET"));
        if (name == "output_shape") isDerived = truth(true);
      }
      world_.assume(isDerived);
      require(slot.pattern->kind == Kind::Bind || slot.pattern->kind == Kind::Wildcard);
      match(*slot.pattern, {});
    }
  }

  void matchOutputs(const NodePattern& pattern, const std::vector<Array*>& results) {
    std::vector<const Pattern*> slots;
    for (const sema::Slot& slot : pattern.outputs) {
      if (slot.optional) throw Unsupported{"it has an optional output"};
      slots.push_back(slot.pattern);
    }
    const bool isVariadic = pattern.op.schema->outputs.back().arity == OperandSchema::Arity::Variadic;
    while (slots.size() > results.size() && slots.back()->kind == Kind::Wildcard)
      slots.pop_back();
    const bool hasRun = llvm::any_of(slots, isRepeated);
    if (!isVariadic && results.size() < pattern.op.schema->outputs.size() &&
        (hasRun || slots.size() > results.size()))
      throw Unsupported{concat("a later output of ", pattern.op.schema->name, " has no stated meaning")};
    Items items;
    for (Array* result : results)
      if (hasRun || items.size() < slots.size()) items.emplace_back(*result);
    matchList(slots, items);
  }

  Array& node(const NodePattern& pattern) {
    const OpSchema& schema = *pattern.op.schema;
    if (pattern.op.any) throw Unsupported{"it stands for any operator"};
    Draft draft{pattern, schema};
    for (const sema::ParameterPattern& slot : pattern.parameters)
      addMentioned(draft, slot);
    addOthers(draft);
    matchAbsentPads(draft);
    size_t count = 1;
    if (schema.outputs.back().arity == OperandSchema::Arity::Variadic) {
      const auto isNamed = [](const sema::Slot& slot) { return slot.pattern->kind == Kind::Bind; };
      count = std::max<size_t>(llvm::count_if(pattern.outputs, isNamed), 1);
      count += extraLength(count);
    }
    const auto results = applyOperator(scene_, pattern.op, Call::Side::Original, draft.arguments, count);
    require(results.has_value());
    scene_.original.push_back({&schema, draft.arguments, *results});
    for (const auto& [list, attribute] : draft.pending)
      if (list->kind != Kind::Wildcard) match(*list, Item::ofAttribute(*attribute, list->type));
    matchOutputs(pattern, *results);
    return *results->front();
  }

  Scene& scene_;
  World& world_;
  Evaluator& evaluator_;
  std::vector<const Pattern*> definitions_;
  /// Null while it is being built.
  llvm::DenseMap<const Pattern*, Array*> built_;
  llvm::DenseMap<const Pattern*, const Pattern*> taken_;
  llvm::DenseMap<const sema::Slot*, bool> absent_;
};

} // namespace

void buildOriginal(Scene& scene, const sema::Rule& rule, Evaluator& evaluator) {
  PatternWalk(scene, rule, evaluator).run(rule);
}

Array& anyReshape(Scene& scene, Array& x) {
  World& world = scene.world;
  const Term count = x.count();
  Terms dims(world.choose(world.limits.rank + 1));
  for (Term& size : dims)
    size = world.freshSize();
  world.assume(equal(productOf(dims), count));
  Array& result = world.reshaped(x, dims);
  Array& target = world.list(ElementType::Int64, dims);
  target.isConstant = truth(true);
  scene.original.push_back({findSchema(Op::Reshape, latestOpset),
                            {{"data", &x},
                             {"shape", &target},
                             {"allowzero", &world.scalar(ElementType::Int64, indicator(equal(count, 0)))}},
                            {&result}});
  return result;
}

} // namespace graft::check::prove
