#include "runtime/io/graph_reader.h"

#include "runtime/io/attribute_reader.h"
#include "runtime/io/fields.h"
#include "runtime/io/kept_fields.h"
#include "runtime/io/limits.h"
#include "runtime/io/node_message.h"
#include "runtime/ir/name_table.h"
#include "runtime/ir/repeats.h"
#include "runtime/ir/verifier.h"
#include "runtime/support/interrupt.h"
#include "runtime/support/text.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

namespace graft::io {
namespace {

using Messages = std::vector<std::string_view>;
using Inputs = llvm::SmallVector<Value*, 8>;

/// About as many bytes as a node has.
void prefetch(std::string_view bytes) {
  for (size_t offset = 0; offset < 320; offset += 64)
    __builtin_prefetch(bytes.data() + offset);
}

/// Whether `node` fits its schema as surely as the precedent that it was made like.
bool hasOperandsLike(const Node& node, const Node& precedent) {
  return node.inputs().size() == precedent.inputs().size() && !llvm::is_contained(node.inputs(), nullptr) &&
         !llvm::is_contained(node.outputs(), nullptr);
}

/// Reads one graph or function. A name that is not found makes it define the outputs of all its remaining
/// nodes and look again, so the order of the nodes does not matter.
class GraphReader {
public:
  GraphReader(Graph& graph, ReadContext& context, GraphReader* parent, int depth)
      : graph_(graph), context_(context), parent_(parent), depth_(depth) {}

  Status readGraph(Pieces message) {
    namespace tags = fields::graph;
    if (depth_ > maxNesting)
      return failure("", concat("subgraphs are nested more than ", maxNesting, " deep"));
    Messages inputs, outputs, initializers, sparseInitializers;
    NotesReader notes({tags::docString, tags::metadataProps});
    for (const std::string_view piece : message) {
      FieldReader field(piece);
      while (field.next()) {
        if (field.bytes().size() > smallTensorBytes) context_.source.skip(field.bytes().size());
        // Each field says where the next begins, so the processor cannot look ahead by itself.
        if (field.rest().size() > 2048) prefetch(field.rest().substr(2048));
        switch (field.tag()) {
        case tags::node: nodeMessages_.push_back(field.bytes()); break;
        case tags::name: graph_.name = field.bytes(); break;
        case tags::input: inputs.push_back(field.bytes()); break;
        case tags::output: outputs.push_back(field.bytes()); break;
        case tags::initializer: initializers.push_back(field.bytes()); break;
        case tags::sparseInitializer: sparseInitializers.push_back(field.bytes()); break;
        case tags::valueInfo: valueInfos_.push_back(field); break;
        default: notes.add(field);
        }
      }
      GRAFT_TRY(field.status());
    }

    // With room for the names that rewrites add.
    if (isMain()) names_.expect(3 * (inputs.size() + initializers.size() + nodeMessages_.size()) / 2);
    for (const std::string_view input : inputs) {
      GRAFT_ASSIGN(Declaration declaration, readDeclaration(input));
      GRAFT_TRY(addInput(std::move(declaration)));
    }
    for (const std::string_view initializer : initializers)
      GRAFT_TRY(addInitializer(initializer));
    for (const std::string_view initializer : sparseInitializers)
      GRAFT_TRY(addSparseInitializer(initializer));
    if (isMain() && context_.source.mergesRepeats && valueInfos_.empty()) {
      repeats_.emplace(graph_);
      // An output keeps its node, since only a new name may stand for another value.
      for (const std::string_view output : outputs)
        names_.names.try_emplace(findField(output, fields::declaration::name));
    }
    GRAFT_TRY(readNodes());
    for (const std::string_view output : outputs)
      GRAFT_TRY(addDeclaredOutput(output));
    GRAFT_TRY(readValueInfos(notes));
    graph_.notes = notes.finish();
    return {};
  }

  Status readFunction(std::string_view message, Function& function) {
    namespace tags = fields::function;
    Messages outputs;
    NotesReader notes({tags::docString, tags::metadataProps});
    FieldReader field(message);
    while (field.next()) {
      switch (field.tag()) {
      case tags::name:
      case tags::domain:
      case tags::overload:
      case tags::opsetImport: break;
      case tags::node: nodeMessages_.push_back(field.bytes()); break;
      case tags::input: GRAFT_TRY(addInput({field.bytes()})); break;
      case tags::output: outputs.push_back(field.bytes()); break;
      case tags::attribute: function.parameters.emplace_back(field.bytes(), std::monostate()); break;
      case tags::attributeProto: GRAFT_TRY(addParameter(field.bytes(), function)); break;
      case tags::valueInfo: valueInfos_.push_back(field); break;
      default: notes.add(field);
      }
    }
    GRAFT_TRY(field.status());
    if (function.parameters.size() > maxAttributes) return tooManyAttributes();

    GRAFT_TRY(readNodes());
    for (const std::string_view output : outputs)
      GRAFT_TRY(addOutput(output));
    GRAFT_TRY(readValueInfos(notes));
    function.notes = notes.finish();
    return {};
  }

private:
  static constexpr size_t largestPrecedent = 192, mostPrecedents = 2048;

  bool isMain() const { return &graph_ == &graph_.model().graph(); }

  /// The record of a name that some value has, or null.
  const NameTable::Record* recordOf(std::string_view name) const {
    const auto entry = names_.names.find(name);
    return entry == names_.names.end() ? nullptr : &entry->second;
  }

  Value* findHere(const NameTable::Record* name) const {
    return !name ? nullptr : isMain() ? name->definition : values_.lookup(name);
  }

  Result<Value*> resolve(std::string_view role, std::string_view name) {
    const NameTable::Record* record = recordOf(name);
    for (GraphReader* scope = this; scope; scope = scope->parent_) {
      Value* value = scope->findHere(record);
      if (!value && scope->drafts_.size() < scope->nodeMessages_.size()) {
        GRAFT_TRY(scope->addRemainingDrafts());
        value = scope->findHere(record = recordOf(name));
      }
      if (!value) continue;
      context_.isUnsorted |= !value->isLive();
      return value;
    }
    return undefined(role, name);
  }

  Status undefined(std::string_view role, std::string_view name) const {
    std::vector<std::string_view> visible;
    for (const GraphReader* scope = this; scope; scope = scope->parent_)
      for (const auto& known : names_.names)
        if (scope->findHere(&known.second)) visible.push_back(known.first());
    std::sort(visible.begin(), visible.end());
    return failure("", concat(role, ' ', quote(name), " is not defined by any node, input or initializer",
                              didYouMean(name, visible)));
  }

  Status define(Value& value) {
    const std::string_view name = value.name();
    NameTable::Record& record = NameTable::recordOf(name);
    Value*& definition = isMain() ? record.definition : values_[&record];
    if (!definition) {
      definition = &value;
      return {};
    }
    const Value& first = *definition;
    const std::string firstPlace = first.name() != name    ? "by a copy of " + first.producer()->place()
                                   : first.producer()      ? "by " + first.producer()->place()
                                   : first.isInitializer() ? "as an initializer"
                                                           : "as an input";
    return failure("", concat(quote(name), " is defined twice, first ", firstPlace));
  }

  Status addInput(Declaration declaration) {
    if (declaration.name.empty()) return failure("", "an input has no name");
    Value& input = graph_.addInput(declaration.name, std::move(declaration.type));
    input.notes = std::move(declaration.notes);
    return define(input);
  }

  /// The value that is to hold an initializer: the input of that name, or a new one that holds `tensor`.
  Result<Value*> initialize(std::string_view name, Tensor tensor) {
    if (name.empty()) return failure("", "an initializer has no name");
    if (Value* input = findHere(recordOf(name)); input && !input->isInitializer()) {
      graph_.setInitializer(*input, std::move(tensor));
      return input;
    }
    Value& value = graph_.addInitializer(name, std::move(tensor));
    GRAFT_TRY(define(value));
    return &value;
  }

  Status addInitializer(std::string_view message) {
    std::string_view name;
    GRAFT_ASSIGN(Tensor tensor, readTensor(message, context_.source, &name));
    return initialize(name, std::move(tensor)).status();
  }

  Status addSparseInitializer(std::string_view message) {
    std::string_view name;
    GRAFT_ASSIGN(SparseTensor sparse, readSparseTensor(message, context_.source, &name));
    GRAFT_ASSIGN(Value * value, initialize(name, sparse.values));
    graph_.setInitializer(*value, std::move(sparse));
    return {};
  }

  Result<Graph*> readSubgraph(Pieces message, GraphReader* scope) {
    Graph& subgraph = graph_.createSubgraph();
    const Status status = GraphReader(subgraph, context_, scope, depth_ + 1).readGraph(message);
    if (status) return &subgraph;
    // A place that names every level would bury the cause.
    constexpr size_t longestPlace = 400;
    if (depth_ == 0 && status.error().place.size() > longestPlace)
      return failure("...", status.error().message);
    return status;
  }

  /// A graph that is a parameter's default belongs to no node, and so sees no values.
  Status addParameter(std::string_view message, Function& function) {
    GRAFT_ASSIGN(Attribute parameter, readAttribute(message, context_.source, [&](Pieces graph) {
                   return readSubgraph(graph, nullptr);
                 }));
    function.parameters.push_back(std::move(parameter));
    return {};
  }

  Status readNodes() {
    drafts_.reserve(nodeMessages_.size());
    // Each node is parsed a little early, so that its name's place in the table can be fetched meanwhile.
    constexpr size_t lead = 3;
    std::array<std::pair<NodeMessage, Status>, lead + 1> parsed;
    for (size_t i = 0, next = 0; i < nodeMessages_.size(); ++i) {
      InterruptScope::poll();
      for (; next <= i + lead && next < nodeMessages_.size(); ++next) {
        auto& [message, status] = parsed[next % parsed.size()];
        if (next + lead < nodeMessages_.size()) prefetch(nodeMessages_[next + lead]);
        status = message.parse(nodeMessages_[next]);
        names_.names.prefetch(message.hash);
      }
      const auto& [message, status] = parsed[i % parsed.size()];
      if (!status) return status.within(placeOfNode(nodeMessages_[i]));
      const Result<const Node*> toVerify = readNode(i, message);
      if (!toVerify)
        return draftStatus_ ? toVerify.status().within(placeOfNode(nodeMessages_[i])) : draftStatus_;
      if (*toVerify) GRAFT_TRY(verifyNode(**toVerify));
    }
    return {};
  }

  /// Gives the node if it is to be verified now, and otherwise null.
  Result<const Node*> readNode(size_t index, const NodeMessage& message) {
    Inputs inputs;
    for (const std::string_view name : message.inputs) {
      Value*& input = inputs.emplace_back();
      if (name.empty()) continue;
      // Most nodes read what the one before them wrote.
      if (name == last_.name) {
        input = last_.value;
        continue;
      }
      GRAFT_ASSIGN(input, resolve("input", name));
    }
    const Node* precedent = nullptr;
    if (index < drafts_.size()) {
      for (const auto [position, input] : llvm::enumerate(inputs))
        drafts_[index]->setInput(position, input);
    } else {
      precedent = precedentOf(message);
      if (precedent && repeats_ && leaveOut(message, *precedent, inputs)) return nullptr;
      GRAFT_TRY(addDraft(message, precedent, inputs));
    }
    Node& node = *drafts_[index];
    if (node.attributes().empty())
      for (const std::string_view attribute : message.attributes)
        GRAFT_TRY(addAttribute(attribute, node));
    graph_.append(node);

    if (!node.schema()) context_.nodesWithoutSchema.push_back(&node);
    if (!precedent) addPrecedent(message, node);
    if (repeats_) repeats_->add(node);
    if (node.output()) last_ = {message.outputs[0], node.output()};
    return isMain() && !(precedent && hasOperandsLike(node, *precedent)) ? &node : nullptr;
  }

  /// If the node repeats an earlier one, makes its result's name stand for that one's.
  bool leaveOut(const NodeMessage& message, const Node& precedent, std::span<Value* const> inputs) {
    Value* twin = repeats_->find(precedent, inputs);
    if (!twin || !message.notes.empty() || message.outputs[0].empty() ||
        !names_.names
             .try_emplace_with_hash(message.outputs[0], message.hash, NameTable::Record{.definition = twin})
             .second)
      return false;
    last_ = {message.outputs[0], twin};
    ++context_.origin.leftOut[precedent.op()];
    drafts_.push_back(nullptr);
    return true;
  }

  Status addRemainingDrafts() {
    NodeMessage message;
    while (drafts_.size() < nodeMessages_.size()) {
      const std::string_view bytes = nodeMessages_[drafts_.size()];
      Status status = message.parse(bytes);
      if (status) status = addDraft(message, precedentOf(message), Inputs(message.inputs.size()));
      if (!status) return draftStatus_ = status.within(placeOfNode(bytes));
    }
    return {};
  }

  /// An export repeats a few operators and attributes thousands of times, its Constants' above all. Such
  /// nodes are made like the first, and share its attributes.
  const Node* precedentOf(const NodeMessage& message) const {
    if (message.operation.size() > largestPrecedent) return nullptr;
    const Node* node = context_.precedents.lookup(message.operation);
    return node && node->outputs().size() == message.outputs.size() ? node : nullptr;
  }

  void addPrecedent(const NodeMessage& message, const Node& node) {
    if (!message.operation.empty() && message.operation.size() <= largestPrecedent && !node.hasSubgraphs() &&
        context_.precedents.size() < mostPrecedents)
      context_.precedents.try_emplace(message.operation, &node);
  }

  /// With its outputs.
  Status addDraft(const NodeMessage& message, const Node* precedent, std::span<Value* const> inputs) {
    Node& node = precedent ? graph_.createNodeLike(*precedent, inputs)
                           : graph_.createNode({message.domain, message.type, message.overload}, inputs, {},
                                               message.outputs.size());
    for (size_t i = 0; i < message.outputs.size(); ++i) {
      if (message.outputs[i].empty()) {
        node.omitOutput(i);
        continue;
      }
      names_.give(message.outputs[i], i == 0 ? message.hash : NameTable::Map::hash(message.outputs[i]),
                  *node.output(i));
      GRAFT_TRY(define(*node.output(i)));
    }
    node.setName(message.name);
    node.notes = message.notes;
    context_.hasNotedNodes |= !message.notes.empty();
    context_.hasDeviceConfigurations |= message.hasDeviceConfigurations;
    drafts_.push_back(&node);
    return {};
  }

  Status addAttribute(std::string_view message, Node& node) {
    GRAFT_ASSIGN(Attribute attribute, readAttribute(message, context_.source,
                                                    [&](Pieces graph) { return readSubgraph(graph, this); }));
    if (node.attribute(attribute.name))
      return failure("", concat("attribute ", quote(attribute.name), " is given twice"));
    node.setAttribute(std::move(attribute));
    return {};
  }

  Result<Value*> addOutput(std::string_view name) {
    GRAFT_ASSIGN(Value * value, resolve("output", name));
    graph_.addOutput(*value);
    return value;
  }

  Status addDeclaredOutput(std::string_view message) {
    GRAFT_ASSIGN(Declaration declaration, readDeclaration(message));
    GRAFT_ASSIGN(Value * value, addOutput(declaration.name));
    if (&value->graph() == &graph_ && !value->isGraphInput() && !value->type()) {
      declare(*value, std::move(declaration));
      return {};
    }
    const std::optional<Type> own = value->type() ? std::optional(*value->type()) : std::nullopt;
    if (own != declaration.type || !declaration.notes.empty() || !value->notes.empty())
      context_.origin.outputDeclarations[{&graph_, value}] = {declaration.type, declaration.notes, own};
    return {};
  }

  static void declare(Value& value, Declaration declaration) {
    value.setType(std::move(declaration.type));
    value.notes = std::move(declaration.notes);
  }

  /// One that describes nothing, or something that is declared already, is kept among the notes.
  Status readValueInfos(NotesReader& notes) {
    for (const FieldReader& field : valueInfos_) {
      GRAFT_ASSIGN(Declaration declaration, readDeclaration(field.bytes()));
      Value* value = findHere(recordOf(declaration.name));
      const bool isDeclared = value && (value->type() || (!isFunctionBody(graph_) && isInInterface(*value)));
      if (value && !isDeclared && declaration.type)
        declare(*value, std::move(declaration));
      else
        notes.add(field);
    }
    return {};
  }

  Graph& graph_;
  ReadContext& context_;
  GraphReader* parent_;
  int depth_;
  NameTable& names_ = NameTable::of(graph_.model());
  /// Unused in the main graph, whose values the records hold.
  llvm::DenseMap<const NameTable::Record*, Value*> values_;
  Messages nodeMessages_;
  /// Null for a node that is left out.
  std::vector<Node*> drafts_;
  /// The first result of the node before it.
  struct {
    std::string_view name;
    Value* value = nullptr;
  } last_;
  std::optional<Repeats> repeats_;
  /// Kept apart, since the failure may come up while an earlier node is looking for a name.
  Status draftStatus_;
  std::vector<FieldReader> valueInfos_;
};

} // namespace

Status readGraph(Pieces message, Graph& graph, ReadContext& context) {
  context.precedents.clear();
  return GraphReader(graph, context, nullptr, 0).readGraph(message);
}

Status readFunction(std::string_view message, Function& function, ReadContext& context) {
  context.precedents.clear();
  return GraphReader(function.body(), context, nullptr, 0).readFunction(message, function);
}

} // namespace graft::io
