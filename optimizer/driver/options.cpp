#include "optimizer/driver/options.h"

#include <llvm/ADT/StringExtras.h>

namespace graft::driver {
namespace {

Field byteLimit(std::optional<uint64_t>& limit) {
  const auto read = [&limit](const std::string& text) {
    if (text == "unlimited") limit.reset();
    return text.empty() || text == "unlimited" || llvm::to_integer(text, limit.emplace(), 10);
  };
  return {read, "a number of bytes or 'unlimited'"};
}

Field assignments(std::vector<interface::InputValue>& values) {
  return {[&values](const std::string& text) { return values.push_back({text}), true; }, "",
          Field::Kind::Repeated};
}

Field namedValues(std::map<std::string, std::string>& values) {
  const auto read = [&values](const std::string& text) {
    const size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos) return false;
    values[text.substr(0, equals)] = text.substr(equals + 1);
    return true;
  };
  return {read, "NAME=VALUE", Field::Kind::Repeated};
}

} // namespace

std::vector<Setting> settingsOf(Options& options) {
  using enum Setting::Group;
  Settings& settings = options.settings;
  return {
      {Sets, "--rules", "FILE", "rules", options.ruleFiles,
       "Add the sets of a .rules file, each at its stage"},
      {Sets, "--enable", "SET,...", "enable", commaList(options.enabled),
       "Add standard sets that are off by default"},
      {Loading, "-I", "DIR", "include", options.importPaths, "Look for imported .rules files here too"},
      {Loading, "--plugin", "FILE", "plugins", options.plugins,
       "Load a plugin, or a folder of them, before those on GRAFT_PLUGIN_PATH"},
      {Loading, "-D", "NAME=VALUE", "params", namedValues(settings.params),
       "Set a param of the rules, as in lanes=32"},
      {Pipeline, "--passes", "NAME,...", "passes", options.passes,
       "Run only these passes and sets; `graft list` names them"},
      {Pipeline, "--target", "NAME|FILE", "target", options.target.name,
       "Optimize for this backend; `graft list` names the built-in ones"},
      {Pipeline, "--without", "OP,...", "without", commaList(options.target.without),
       "Lower these operators to others"},
      {Pipeline, "--keep-qdq", "", "keep_qdq", options.target.keepQdq,
       "Leave every QuantizeLinear and DequantizeLinear where it stands"},
      {Pipeline, "--partial", "", "partial", options.target.partial,
       "Write the model though the target does not take some nodes, and list them"},
      {Pipeline, "--take", "NAME[INDEX]", "take", options.take,
       "Compute only a part of an output, as in 'logits[:, -1:]'"},
      {Pipeline, "--opset", "N", "opset", options.target.opset, "Raise or lower the model to this opset"},
      {Pipeline, "--input-shape", "NAME=DIMS", "input_shapes", options.inputShapes,
       "Fix an input's shape, as in x=1,3,224,224, or free its batch: x=batch,3,224,224"},
      {Pipeline, "--dim", "NAME=SIZE", "dims", commaList(options.dims), "Fix a named dim, as in batch=1"},
      {Pipeline, "--trust-dim-names", "", "trust_dim_names", settings.trustDimNames,
       "Believe an input dim's name that is a formula, such as 'past + 1'"},
      {Pipeline, "--dtype", "TYPE,...", "dtype", commaList(options.precision.types),
       "Convert to float16, bfloat16 or float, and to int32"},
      {Pipeline, "--keep-float", "OP|NODE,...", "keep_float", commaList(options.precision.keepFloat),
       "With --dtype, leave these operators and nodes in float"},
      {Pipeline, "--retype-io", "", "retype_io", options.precision.retypeIo,
       "With --dtype, convert the inputs and outputs too"},
      {Pipeline, "--use-value-info", "", "use_value_info", options.edits.usesValueInfo,
       "Believe value_info where no shape can be derived, as behind an unknown operator"},
      {Pipeline, "--save-shapes", "", "save_shapes", options.edits.savesShapes,
       "Declare the type and shape of every value"},
      {Pipeline, "--set", "NAME=VALUE", "set", assignments(options.edits.values),
       "Fix an input to a number, a list or an .npy file, and remove it"},
      {Pipeline, "--rename", "OLD=NEW", "rename", options.edits.renames,
       "Rename an input or an output; other flags use the old name"},
      {Pipeline, "--fast-math", "", "fast_math", settings.fastMath,
       "Also apply rules that may change results by more than rounding"},
      {Pipeline, "--max-fold-growth", "BYTES", "max_fold_growth", byteLimit(settings.maxFoldGrowth),
       "How much folding may add to the file, or 'unlimited'"},
      {Pipeline, "--fold-with-ort", "", "fold_with_ort", settings.foldWithOrt,
       "Fold with ONNX Runtime what Graft has no kernel for"},
      {Pipeline, "--emit-functions", "", "emit_functions", settings.emitFunctions,
       "Write the bodies of declared operators into the model"},
      {Pipeline, "--max-rewrites", "N", "max_rewrites", settings.maxRewrites,
       "Stop applying rules after N rewrites"},
      {Passes, "--skip", "NAME,...", "skip", commaList(settings.skip),
       "Leave out these passes, sets or rules"},
      {Passes, "--verify-each", "", "verify_each", settings.verifyEach,
       "Check the IR's invariants after each pass"},
      {Passes, "--dump-dir", "DIR", "dump_dir", settings.dumpDirectory,
       "Save the model before and after each pass that changes it"},
  };
}

} // namespace graft::driver
