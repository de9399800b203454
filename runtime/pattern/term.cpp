#include "runtime/pattern/term_data.h"

namespace graft::pattern {

using detail::TermData;
using Kind = TermData::Kind;

Term::Term(double number) : data_(new TermData{.kind = Kind::Number, .number = number}) {}
Term::Term(std::vector<int64_t> numbers)
    : data_(new TermData{.kind = Kind::List, .list = std::move(numbers)}) {}
Term::Term(Tensor tensor) : data_(new TermData{.kind = Kind::Tensor, .tensor = std::move(tensor)}) {}
Term::Term(Value& value) : data_(new TermData{.kind = Kind::Value, .value = &value}) {}

Term::Term(Op op, std::initializer_list<Term> inputs, const std::vector<Term>& variadic) {
  TermData& data = modify();
  data = {.kind = Kind::Operator, .schema = findSchema(op, detail::signatureOpset), .inputs = inputs};
  data.inputs.insert(data.inputs.end(), variadic.begin(), variadic.end());
}

Term Term::any() {
  Term term;
  term.modify().kind = Kind::Any;
  return term;
}

Term Term::anyConstant() {
  Term term;
  term.modify().kind = Kind::AnyConstant;
  return term;
}

TermData& Term::modify() {
  const auto copy = data_ ? std::make_shared<TermData>(*data_) : std::make_shared<TermData>();
  data_ = copy;
  return *copy;
}

void Term::setAttribute(std::string_view name, Attribute::Payload value) {
  std::vector<Attribute>& attributes = modify().attributes;
  std::erase_if(attributes, [&](const Attribute& attribute) { return attribute.name == name; });
  attributes.emplace_back(name, std::move(value));
}

void Term::setIgnoresOthers() { modify().ignoresOthers = true; }
void Term::setShared() { modify().shared = true; }

} // namespace graft::pattern
