// A model in ONNX's text syntax. libonnx's own printer rounds floats and drops float16 data.
#include "graft/io.h"
#include "runtime/io/fields.h"
#include "runtime/io/kept_fields.h"
#include "runtime/io/model_writer.h"
#include "runtime/io/saved_names.h"
#include "runtime/io/text_writer.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>

namespace graft {
namespace io {
namespace {

/// In an attribute, a graph's name cannot be quoted, and must not start as a number or a type does.
bool canNameSubgraph(llvm::StringRef name) {
  const llvm::StringRef word = name.take_while(llvm::isAlpha);
  const bool isNumber =
      word.equals_insensitive("inf") || word.equals_insensitive("infinity") || word.equals_insensitive("nan");
  const bool digitFollows = word.size() < name.size() && llvm::isDigit(name[word.size()]);
  return isIdentifier(name) && !isTypeKeyword(name) && (!isNumber || digitFollows);
}

bool isTypeOf(const Type* type, const Tensor& tensor) {
  return type && type->isTensor() && type->elementType == tensor.elementType() && type->shape &&
         llvm::equal(*type->shape, tensor.dims(),
                     [](const DeclaredDim& dim, int64_t size) { return dim.size == size; });
}

/// Whether it is written where the input is declared.
bool isInlineDefault(const Value& value) {
  return value.isGraphInput() && value.initializer() && isTypeOf(value.type(), *value.initializer());
}

class Printer {
public:
  explicit Printer(const Model& model) : model_(model), names_(model), origin_(model.extension<Origin>()) {}

  Result<std::string> print() && {
    header();
    out_.name(model_.graph().name);
    graph(model_.graph());
    out_ << "\n";
    for (const Function* each : model_.functions())
      function(*each);
    return std::move(out_).finish();
  }

private:
  template <class Range, class Print>
  void list(const Range& items, const Print& print) {
    llvm::ListSeparator separator;
    for (const auto& item : items) {
      out_ << llvm::StringRef(separator);
      print(item);
    }
  }

  void newLine() { out_ << "\n" << std::string(2 * depth_, ' '); }

  void refuseOtherFields(const Notes& notes) {
    if (!notes->otherFields.empty()) out_.refuse("fields that it does not know");
  }

  void setting(std::string_view key, std::string_view value) {
    if (value.empty()) return;
    out_ << ", " << key << ": ";
    out_.string(value);
  }

  void opsets(std::span<const OpsetImport> imports) {
    out_ << "opset_import: [";
    list(imports, [&](const OpsetImport& opset) {
      out_.string(opset.domain);
      out_ << " : " << concat(opset.version);
    });
    out_ << "]";
  }

  void header() {
    if (!model_.trainingInfo.empty()) out_.refuse("training_info");
    if (!model_.notes->otherFields.empty())
      out_.refuse("device configurations, or fields that it does not know");
    out_ << concat("<ir_version: ", model_.irVersion, ", ");
    opsets(statedOpsets(model_));
    setting("producer_name", model_.producerName);
    setting("producer_version", model_.producerVersion);
    setting("domain", model_.domain);
    if (model_.modelVersion != 0) out_ << concat(", model_version: ", model_.modelVersion);
    setting("doc_string", model_.notes->docString);
    if (!model_.notes->metadata.empty()) {
      out_ << ", metadata_props: [";
      list(model_.notes->metadata, [&](const auto& entry) {
        out_.string(entry.first);
        out_ << " : ";
        out_.string(entry.second);
      });
      out_ << "]";
    }
    out_ << ">\n";
  }

  /// All of it but its name.
  void graph(const Graph& graph) {
    signatureAndBody(graph);
    out_.locate([&] { return graph.place(); });
  }

  void function(const Function& function) {
    out_ << "\n<domain: ";
    out_.string(function.name().domain);
    setting("overload", function.name().overload);
    out_ << ", ";
    opsets(function.opsets());
    setting("doc_string", function.notes->docString);
    out_ << ">\n";
    out_.name(function.name().type);
    if (!function.parameters.empty()) {
      out_ << " <";
      list(function.parameters, [&](const Attribute& parameter) {
        out_.name(parameter.name);
        if (!parameter.get<std::monostate>()) assignment(parameter, true);
      });
      out_ << ">";
    }
    graph(function.body());
    out_ << "\n";
  }

  void signatureAndBody(const Graph& graph) {
    out_ << " (";
    list(graph.inputs(), [&](const Value* input) {
      if (isInlineDefault(*input)) return initializer(*input);
      declaration(names_(input), input->type(), input->notes);
    });
    out_ << ") => (";
    list(graph.outputs(), [&](const Value* output) {
      const auto [type, notes] = outputDeclarationOf(graph, *output, origin_);
      // In a function, each type makes a value_info.
      const bool isDeclared = isFunctionBody(graph) && output->isGraphInput();
      declaration(names_(output), isDeclared ? nullptr : type, *notes);
    });
    out_ << ")";
    locals(graph);
    newLine();
    out_ << "{";
    ++depth_;
    for (const Node& each : graph.nodes()) {
      if (out_.failed()) break;
      newLine();
      node(each);
    }
    --depth_;
    newLine();
    out_ << "}";
  }

  /// Initializers and value_info, one a line.
  void locals(const Graph& graph) {
    bool isFirst = true;
    const auto startEntry = [&] {
      if (isFirst) newLine();
      out_ << (std::exchange(isFirst, false) ? "<" : ",");
      newLine();
      out_ << "  ";
    };
    for (const Value* value : graph.initializers()) {
      if (isInlineDefault(*value)) continue;
      startEntry();
      initializer(*value);
    }
    forEachDefinition(graph, [&](const Value& value) {
      if (!value.type() || isInInterface(value)) return;
      startEntry();
      declaration(names_(&value), value.type(), value.notes);
    });
    const KeptFields kept = keptFieldsOf(graph);
    for (FieldReader field(kept.fields); field.next();) {
      if (field.tag() != valueInfoTagOf(graph)) {
        out_.refuse("quantization annotations, or fields that it does not know");
      } else if (const Result<Declaration> loose = readDeclaration(field.bytes())) {
        startEntry();
        declaration(loose->name, loose->type ? &*loose->type : nullptr, loose->notes);
      }
    }
    if (isFirst) return;
    newLine();
    out_ << ">";
  }

  void declaration(std::string_view name, const Type* type, const Notes& notes) {
    refuseOtherFields(notes);
    const bool isTyped = type && *type != Type();
    if (isTyped) {
      out_.type(*type);
      out_ << " ";
    }
    if (!isTyped && isTypeKeyword(name))
      out_.string(name);
    else
      out_.name(name);
    out_.locate([&] { return "value " + quote(name); });
  }

  void initializer(const Value& value) {
    if (value.sparseInitializer())
      out_.refuse("a sparse tensor");
    else
      tensor(*value.initializer(), names_(&value));
    out_.locate([&] { return "initializer " + quote(value.name()); });
  }

  /// An attribute's tensor has the name that is among its notes, which nothing refers to.
  void tensor(const Tensor& tensor, std::string_view name = {}) {
    for (FieldReader field(tensor.notes()->otherFields); field.next();) {
      if (field.tag() != fields::tensor::name) out_.refuse("fields that it does not know");
      if (name.empty() && isIdentifier(field.bytes())) name = field.bytes();
    }
    out_.typeOf(tensor);
    out_ << " ";
    if (!name.empty()) {
      out_.name(name);
      out_ << " = ";
    }
    out_.elements(tensor);
  }

  void node(const Node& node) {
    if (!keptFieldsOf(node).fields.empty())
      out_.refuse("device configurations, or fields that it does not know");
    if (!node.name().empty()) {
      out_ << "[";
      out_.name(node.name());
      out_ << "] ";
    }
    const auto operand = [&](const Value* value) { out_.name(names_(value)); };
    list(node.outputs(), operand);
    out_ << " = ";
    operatorName(node.operatorName());
    if (!node.attributes().empty()) {
      out_ << "<";
      list(node.attributes(), [&](const Attribute& attribute) {
        identifier("the attribute name ", attribute.name);
        assignment(attribute, false);
      });
      out_ << ">";
    }
    out_ << "(";
    list(node.inputs(), operand);
    out_ << ")";
    out_.locate([&] { return node.place(); });
  }

  void identifier(std::string_view role, std::string_view name) {
    if (!isIdentifier(name)) out_.refuse(concat(role, quote(name), ", which is not an identifier"));
    out_ << name;
  }

  void operatorName(const OperatorName& name) {
    if (!name.domain.empty()) {
      if (name.domain.ends_with('.') || !llvm::all_of(llvm::split(name.domain, '.'), isIdentifier))
        out_.refuse(concat("the domain ", quote(name.domain), ", which is not identifiers and dots"));
      out_ << name.domain << ".";
    }
    identifier("the operator name ", name.type);
    if (name.overload.empty()) return;
    out_ << ":";
    identifier("the overload ", name.overload);
  }

  /// What follows an attribute's name. The kind is stated where the value does not show it.
  void assignment(const Attribute& attribute, bool statesKind) {
    refuseOtherFields(attribute.notes);
    const auto* reference = attribute.get<AttributeReference>();
    if ((statesKind || reference || isEmptyList(attribute)) && attribute.kind() != AttributeKind::Undefined)
      out_ << ": " << nameOf(attribute.kind());
    out_ << " = ";
    if (!reference) return payload(attribute);
    out_ << "@";
    out_.name(reference->parameter);
  }

  static bool isEmptyList(const Attribute& attribute) {
    const auto isEmpty = [](const auto* items) { return items && items->empty(); };
    return isEmpty(attribute.get<std::vector<int64_t>>()) || isEmpty(attribute.get<std::vector<float>>()) ||
           isEmpty(attribute.get<std::vector<std::string>>()) ||
           isEmpty(attribute.get<std::vector<Tensor>>()) || isEmpty(attribute.get<std::vector<Graph*>>()) ||
           isEmpty(attribute.get<std::vector<SparseTensor>>()) || isEmpty(attribute.get<std::vector<Type>>());
  }

  template <class Item, class Print>
  void bracketed(const Attribute& attribute, const Print& print) {
    out_ << "[";
    list(*attribute.get<std::vector<Item>>(), print);
    out_ << "]";
  }

  void payload(const Attribute& attribute) {
    using Kind = AttributeKind;
    switch (attribute.kind()) {
    case Kind::Float: return out_.real(*attribute.get<float>());
    case Kind::Int: return out_.integer(*attribute.get<int64_t>());
    case Kind::String: return out_.string(*attribute.get<std::string>());
    case Kind::Tensor: return tensor(*attribute.get<Tensor>());
    case Kind::Graph: return subgraph(**attribute.get<Graph*>());
    case Kind::Type: return out_.type(**attribute.get<std::shared_ptr<const Type>>());
    case Kind::Floats: return bracketed<float>(attribute, [&](float number) { out_.real(number); });
    case Kind::Ints: return bracketed<int64_t>(attribute, [&](int64_t number) { out_.integer(number); });
    case Kind::Strings:
      return bracketed<std::string>(attribute, [&](const std::string& text) { out_.string(text); });
    default:
      if (!isEmptyList(attribute))
        out_.refuse(concat("the attribute ", quote(attribute.name), " of type ", nameOf(attribute.kind())));
      out_ << "[]";
    }
  }

  void subgraph(const Graph& subgraph) {
    const std::string_view name = subgraph.name.empty() ? std::string_view("graph") : subgraph.name;
    if (!canNameSubgraph(name)) out_.refuse(concat("the name ", quote(name), " for a subgraph"));
    out_ << name;
    graph(subgraph);
  }

  const Model& model_;
  SavedNames names_;
  const Origin* origin_;
  TextWriter out_;
  size_t depth_ = 0;
};

} // namespace
} // namespace io

Result<std::string> printModel(const Model& model) { return io::Printer(model).print(); }

} // namespace graft
