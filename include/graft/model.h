// A model, its functions, and the listeners that follow its changes.
#pragma once

#include "graft/ir.h"

namespace graft {

struct OpsetImport {
  /// "" for the default domain.
  std::string domain;
  int64_t version = 0;

  friend bool operator==(const OpsetImport&, const OpsetImport&) = default;
};

/// How a new value's elements come from an old one's. Encodings and the trace follow it.
struct Derivation {
  enum class Kind : uint8_t {
    /// The same elements in the same order, under the same or another shape.
    Copy,
    /// The elements from `begin` to `end` along `axis`.
    Slice,
    /// The same elements, with axis i taken from axis permutation[i].
    Transpose,
  };
  Kind kind = Kind::Copy;
  int64_t axis = 0, begin = 0, end = 0;
  std::vector<int64_t> permutation;
};

/// Hears of each change to the live IR. It must not change the IR itself.
class Listener {
public:
  virtual ~Listener() = default;

  virtual void nodeInserted(Node& /*node*/) {}
  /// The node is no longer live and no longer a user, but still shows its inputs and outputs.
  virtual void nodeErased(Node& /*node*/) {}
  /// Its attributes, its number of inputs or its outputs changed, or it moved to another graph.
  virtual void nodeChanged(Node& /*node*/) {}
  /// `use` read `previous` before; either value may be null.
  virtual void useChanged(Use& /*use*/, Value* /*previous*/) {}
  /// The uses of `old` are about to move to `replacement`, which holds the same result.
  virtual void valueReplaced(Value& /*old*/, Value& /*replacement*/) {}
  /// An input or initializer got another declared type or other data, or changed between the two roles.
  virtual void sourceChanged(Value& /*value*/) {}
  virtual void valueDerived(Value& /*derived*/, Value& /*origin*/, const Derivation& /*how*/) {}
  /// `constants`, one for each output and null where it is omitted, are the results of `node`. Any of them
  /// may be a draft.
  virtual void nodeFolded(Node& /*node*/, std::span<Value* const> /*constants*/) {}
};

/// Something that stays with a model and follows its changes, such as inferred shapes.
class Extension : public Listener {
public:
  /// Vetoes, asked before a rewrite. Whether the uses of `old` may move to `replacement`; whether a value may
  /// be fused away, or have its numbers folded into another constant.
  virtual bool allowsReplacing(const Value& /*old*/, const Value& /*replacement*/) const { return true; }
  virtual bool allowsAbsorbing(const Value& /*value*/) const { return true; }
  /// Whether draft constants may stand for the results of a node over constants.
  virtual bool allowsFolding(const Node& /*node*/, std::span<Value* const> /*constants*/) const {
    return true;
  }

  /// The extension for a clone of the model, or null if the clone should start without one.
  virtual std::unique_ptr<Extension> cloneFor(Model& /*clone*/,
                                              FunctionRef<Value*(const Value&)> /*counterpart*/) const {
    return nullptr;
  }
};

class Function {
public:
  Function(detail::ModelKey, Model& model, const OperatorName& name);

  const OperatorName& name() const { return *name_; }
  /// Its inputs and outputs are the function's. It has no initializers.
  Graph& body() const { return *body_; }

  std::span<const OpsetImport> opsets() const { return opsets_; }
  void setOpsets(std::vector<OpsetImport> opsets);

  /// The attributes that a call may give. One without a default holds std::monostate.
  std::vector<Attribute> parameters;
  Notes notes;

private:
  friend class Graph;
  const OperatorName* name_;
  Graph* body_;
  std::vector<OpsetImport> opsets_;
};

/// Owns all of its IR. Two models share nothing that can change, so two threads may work on two models.
class Model {
public:
  Model();
  Model(const Model&) = delete;
  ~Model();

  Graph& graph() const { return *graph_; }

  std::span<const OpsetImport> opsets() const { return opsets_; }
  /// Nodes are not converted; they only look up their schemas anew.
  void setOpsets(std::vector<OpsetImport> opsets);

  /// Oldest first. It is a copy, so a loop may add and remove functions.
  std::vector<Function*> functions() const;
  Function* findFunction(const OperatorName& name) const;
  /// Null if the model has a function of that name.
  Function* addFunction(const OperatorName& name);
  /// Calls that remain become unknown operators.
  void removeFunction(Function& function);

  /// `hint`, with a suffix if need be, as a name that no value in any scope has or has had.
  std::string_view uniqueName(std::string_view hint);

  /// One more than the highest id so far.
  size_t nodeIdLimit() const;
  size_t valueIdLimit() const;
  /// Goes up with each change to live nodes, values, opsets and functions. Public members do not count.
  uint64_t revision() const { return revision_; }

  /// The listener must be removed before it dies.
  void addListener(Listener& listener);
  void removeListener(Listener& listener);
  /// Tells the listeners that `derived` is a copy, slice or transpose of `origin`.
  void markDerived(Value& derived, Value& origin, const Derivation& how = {});
  void markFolded(Node& node, std::span<Value* const> constants);

  /// The model keeps the extension, as a listener, until it is detached.
  template <class E>
  E& attach(std::unique_ptr<E> extension) {
    return static_cast<E&>(attachExtension(std::move(extension)));
  }
  void detach(Extension& extension);
  template <class E>
  E* extension() const {
    for (const auto& candidate : extensions_)
      if (auto* found = dynamic_cast<E*>(candidate.get())) return found;
    return nullptr;
  }
  std::span<const std::unique_ptr<Extension>> extensions() const { return extensions_; }
  /// Whether no extension objects.
  bool allowsReplacing(const Value& old, const Value& replacement) const;
  bool allowsAbsorbing(const Value& value) const;
  bool allowsFolding(const Node& node, std::span<Value* const> constants) const;

  int64_t irVersion = 10;
  std::string producerName, producerVersion, domain;
  int64_t modelVersion = 0;
  /// TrainingInfoProto messages, in wire format. They name values that the IR does not know them to use.
  std::vector<std::string> trainingInfo;
  Notes notes;

private:
  friend class Function;
  friend class Graph;
  friend class NameTable;
  friend class Node;
  friend class Use;
  friend class Value;
  friend void replaceAllUses(Value& old, Value& replacement);
  struct Storage;

  Extension& attachExtension(std::unique_ptr<Extension> extension);
  const OperatorName& intern(const OperatorName& name);
  static void resolveSchemas(Graph& graph);

  template <class... Parameters, class... Arguments>
  void notify(void (Listener::*event)(Parameters...), Arguments&&... arguments) {
    ++revision_;
    for (Listener* listener : listeners_)
      (listener->*event)(arguments...);
  }

  std::unique_ptr<Storage> storage_;
  Graph* graph_;
  std::vector<OpsetImport> opsets_;
  std::vector<Listener*> listeners_;
  std::vector<std::unique_ptr<Extension>> extensions_;
  uint64_t revision_ = 0;
};

} // namespace graft
