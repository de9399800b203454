#include "compiler/emit/layout.h"
#include "compiler/emit/rule.h"
#include "graft/function_ref.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <algorithm>

namespace graft::emit {
namespace {

Status addNative(Layout& layout, const sema::Function& native) {
  const auto earlier = std::ranges::find(layout.natives, native.name, &sema::Function::name);
  if (earlier == layout.natives.end())
    layout.natives.push_back(&native);
  else if (plan::signatureOf(**earlier) != plan::signatureOf(native))
    return failure(native.span.place(), concat("native function ", quote(native.name), " has two signatures"))
        .withNote((*earlier)->span.place(), "the other one is here");
  return {};
}

/// With a label, no folder of the machine shows: a file is named from the folder of the one that imports it,
/// or else by its own name.
std::string labelOf(llvm::StringRef path, const sema::Program& program, const EmitOptions& options) {
  namespace paths = llvm::sys::path;
  const llvm::StringRef folder = paths::parent_path(program.file->path());
  const bool isBeneath = folder.empty() ? paths::is_relative(path) : path.starts_with((folder + "/").str());
  if (options.label.empty() || (!isBeneath && path.starts_with("std/"))) return path.str();
  return concat(options.label, "/",
                (isBeneath ? path.substr(folder.size()).ltrim('/') : paths::filename(path)).str());
}

Status addUnit(Layout& layout, const sema::Program& program, const EmitOptions& options, Names& scopes) {
  const std::string& path = program.file->path();
  Unit unit{&program, labelOf(path, program, options), llvm::sys::path::stem(path).str()};
  for (const SourceFile* source : program.sources)
    unit.globals.labels[source] = labelOf(source->path(), program, options);
  if (std::ranges::find(layout.units, unit.stem, &Unit::stem) != layout.units.end())
    return failure(path, concat("another file is also called ", quote(unit.stem), "; rename one of them"));
  unit.scope = scopes.take(unit.stem + "_file");

  Names names;
  for (const sema::DeclaredOperator* declared : program.operators)
    unit.globals.operators[declared] = "op::" + names.take(declared->schema.name);
  for (const sema::Function* function : plan::functionsUsedBy(program)) {
    if (function->isNative()) GRAFT_TRY(addNative(layout, *function));
    unit.globals.functions[function] =
        function->isNative() ? concat("::", layout.cppNamespace, "::", identifierFor(function->name))
                             : "fn::" + names.take(function->name);
  }
  for (const sema::Function* function : program.functions)
    if (function->isNative() && function->span.file == program.file) GRAFT_TRY(addNative(layout, *function));
  for (const plan::SetPlan& set : layout.plan.sets)
    for (const plan::RulePlan& rule : set.rules)
      if (rule.rule->span.file == program.file)
        unit.rules.emplace_back(&rule, names.take(concat(set.name, "_", rule.rule->name)));
  layout.units.push_back(std::move(unit));
  return {};
}

Result<Layout> layOut(const plan::Plan& plan, const EmitOptions& options) {
  Layout layout{plan,
                options.cppNamespace.empty() ? identifierFor(options.name + "_rules") : options.cppNamespace};
  for (const llvm::StringRef part : llvm::split(layout.cppNamespace, "::"))
    if (part != "graft" && identifierFor(part) != part)
      return failure("", concat(quote(layout.cppNamespace), " cannot be the name of a namespace"));
  Names names;
  for (const plan::SetPlan& set : plan.sets)
    layout.setFunctions.push_back(names.take(
        llvm::convertToCamelFromSnakeCase(identifierFor(set.name + (set.target ? "_target" : "_rules")))));
  for (const auto& program : plan.programs)
    GRAFT_TRY(addUnit(layout, *program, options, names));
  return layout;
}

std::string_view withoutScope(std::string_view name) { return name.substr(name.rfind(':') + 1); }

void writeFunction(Code& code, const sema::Function& function, const Globals& globals) {
  Names names;
  ExpressionWriter expressions(code, globals, function.variables, names);
  code.comment(function.span.text());
  code.open(concat("static Datum ", withoutScope(globals.functions.lookup(&function)),
                   "(Match& match, Datums arguments)"));
  if (function.callCount != 0) code.line("if (!match.spendCall()) return Datum::unknown();");
  for (unsigned parameter = 0; parameter < function.parameterCount; ++parameter)
    code.line(concat("const Datum ", expressions.nameOf(parameter), " = arguments[", parameter, "];"));
  for (const sema::VariableId let : plan::letsNeededBy({&function.body, 1}, function.variables))
    expressions.writeLet(let);
  expressions.writeReturn(*function.body);
  code.origin();
  code.close();
  code.line();
}

std::string initializerOf(const OperandSchema& operand) {
  constexpr std::string_view arities[] = {"Single", "Optional", "Variadic"};
  return concat("{", stringLiteral(operand.name), ", ", stringLiteral(operand.typeVariable),
                ", OperandSchema::Arity::", arities[static_cast<size_t>(operand.arity)],
                operand.homogeneous ? ", true" : ", false", operand.allowsContainers ? ", true" : ", false",
                ", 0x", llvm::utohexstr(operand.tensorTypes), "}");
}

/// Writes the constants of one declared operator.
class SchemaWriter {
public:
  SchemaWriter(Code& code, std::string_view name) : code_(code), name_(name) {}

  /// Returns the name of the OpSchema.
  std::string write(const OpSchema& schema) {
    const std::string inputs = array("OperandSchema", join(schema.inputs, ", ", initializerOf));
    const std::string outputs = array("OperandSchema", join(schema.outputs, ", ", initializerOf));
    const std::string attributes =
        array("AttributeSchema",
              join(schema.attributes, ", ", [&](const AttributeSchema& each) { return attribute(each); }));
    code_.line(concat("constexpr OpSchema ", name_, "_schema{", stringLiteral(schema.domain), ", ",
                      stringLiteral(schema.name), ", Op::Unknown, ", schema.sinceVersion, ", false, ", inputs,
                      ", ", outputs, ", ", attributes, ", ", schema.minInputs, ", ", schema.maxInputs, ", ",
                      schema.minOutputs, ", ", schema.maxOutputs, "};"));
    return concat(name_, "_schema");
  }

private:
  std::string array(std::string_view type, const std::string& items) {
    if (items.empty()) return "{}";
    std::string name = concat(name_, "_part", ++arrays_);
    code_.line(concat("constexpr ", type, " ", name, "[] = {", items, "};"));
    return name;
  }

  std::string attribute(const AttributeSchema& schema) {
    const std::string ints = array("int64_t", join(schema.defaultInts, ", ", integerLiteral));
    const std::string floats = array("float", join(schema.defaultFloats, ", ", floatLiteral));
    const std::string strings = array("std::string_view", join(schema.defaultStrings, ", ", stringLiteral));
    return concat("{", stringLiteral(schema.name), ", AttributeKind{", static_cast<int>(schema.kind), "}",
                  schema.required ? ", true" : ", false", schema.hasDefault ? ", true, " : ", false, ", ints,
                  ", ", floats, ", ", strings, "}");
  }

  Code& code_;
  std::string_view name_;
  unsigned arrays_ = 0;
};

void writeOperator(Code& code, const sema::DeclaredOperator& declared, const Globals& globals) {
  const std::string qualified = globals.operators.lookup(&declared);
  const std::string_view name = withoutScope(qualified);
  const std::string schema = SchemaWriter(code, name).write(declared.schema);
  const auto pointerTo = [&](const sema::Function* function) {
    return function ? concat("[](Match& match, const DeclaredOperator&, Datums parameters) { return ",
                             globals.functions.lookup(function), "(match, parameters); }")
                    : "nullptr";
  };
  code.line(concat("constinit const DeclaredOperator ", name, "{&", schema, ", ", pointerTo(declared.body),
                   ", ", pointerTo(declared.shapes), "};"));
  code.line();
}

void writeNamespace(Code& code, std::string_view name, FunctionRef<void()> writeContents) {
  code.line(concat("namespace ", name, " {"));
  code.line();
  writeContents();
  code.line();
  code.line(concat("} // namespace ", name));
  code.line();
}

void declareOperators(Code& code, const Unit& unit) {
  for (const sema::DeclaredOperator* declared : unit.program->operators)
    code.line(concat("namespace op { extern const DeclaredOperator ",
                     withoutScope(unit.globals.operators.lookup(declared)), "; }"));
  code.line();
}

void writeDefinitions(Code& code, const Unit& unit) {
  declareOperators(code, unit);
  std::vector<const sema::Function*> functions = plan::functionsUsedBy(*unit.program);
  std::erase_if(functions, [](const sema::Function* function) { return function->isNative(); });
  if (!functions.empty())
    writeNamespace(code, "fn", [&] {
      for (const sema::Function* function : functions)
        writeFunction(code, *function, unit.globals);
    });
  if (!unit.program->operators.empty())
    writeNamespace(code, "op", [&] {
      for (const sema::DeclaredOperator* declared : unit.program->operators)
        writeOperator(code, *declared, unit.globals);
    });
  for (const auto& [plan, function] : unit.rules) {
    code.comment(plan->rule->span.text());
    if (!plan->rule->row.empty()) code.comment("with " + plan->rule->row);
    code.open(concat("bool ", function, "(Match& match, Datum root)"));
    writeRuleBody(code, *plan, unit.globals);
    code.close();
    code.line();
  }
}

void writeDeclarations(Code& code, const Unit& unit) {
  declareOperators(code, unit);
  for (const auto& [plan, function] : unit.rules)
    code.line(concat("bool ", function, "(Match& match, Datum root);"));
}

Code startFile(std::span<const Unit> sources) {
  Code code;
  const auto nameOfUnit = [](const Unit& unit) { return llvm::sys::path::filename(unit.label).str(); };
  code.comment(concat("Generated by graftc from ", join(sources, ", ", nameOfUnit), ". Do not edit."));
  return code;
}

GeneratedFile sourceFile(const std::string& name, const Layout& layout, std::span<const Unit> sources,
                         const std::string& header, FunctionRef<void(Code&)> writeGenerated,
                         bool hasEntryPoints) {
  Code code = startFile(sources);
  code.line(concat("#include \"", header, "\""));
  code.line();
  code.line("#include \"graft/detail/match.h\"");
  code.line();
  for (const std::string_view unused : {"parameter", "variable", "but-set-variable", "function"})
    code.line(concat("#pragma GCC diagnostic ignored \"-Wunused-", unused, "\""));
  code.line();
  writeNamespace(code, layout.cppNamespace, [&] {
    writeNamespace(code, "generated", [&] {
      code.line("using namespace graft;\nusing namespace graft::match;");
      code.line();
      writeGenerated(code);
    });
    if (hasEntryPoints) writeEntryPoints(code, layout);
  });
  return {name, withLineDirectives(code.text(), name)};
}

} // namespace

Result<std::vector<GeneratedFile>> emit(const plan::Plan& plan, const EmitOptions& options) {
  if (options.name.find_first_of("\"\n/\\") != std::string::npos)
    return failure("", concat(quote(options.name), " cannot be part of the name of a header"));
  GRAFT_ASSIGN(const Layout layout, layOut(plan, options));
  const std::string headerName = options.name + ".rules.h";
  Code header = startFile(layout.units);
  writeHeader(header, layout);
  std::vector<GeneratedFile> files{{headerName, header.text()}};

  const bool isSplit = layout.units.size() > 1;
  const auto writeMain = [&](Code& code) {
    for (const Unit& unit : layout.units)
      writeNamespace(code, unit.scope, [&] { (isSplit ? writeDeclarations : writeDefinitions)(code, unit); });
    writeTables(code, layout);
  };
  files.push_back(sourceFile(options.name + ".rules.cpp", layout, layout.units, headerName, writeMain, true));
  if (!isSplit) return files;
  for (const Unit& unit : layout.units) {
    const auto writeUnit = [&](Code& code) {
      writeNamespace(code, unit.scope, [&] { writeDefinitions(code, unit); });
    };
    files.push_back(sourceFile(concat(options.name, ".", unit.stem, ".rules.cpp"), layout, {&unit, 1},
                               headerName, writeUnit, false));
  }
  return files;
}

} // namespace graft::emit
