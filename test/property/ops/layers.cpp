#include "test/property/ops/layers.h"

#include "test/unit/support/models.h"

#include <llvm/ADT/StringExtras.h>

#include <fstream>

namespace graft::test {
namespace {

std::unique_ptr<Model> modelOf(llvm::StringRef row, std::mt19937_64& random) {
  llvm::SmallVector<llvm::StringRef> columns, operands;
  row.split(columns, " | ");
  std::string initializers;
  columns[1].split(operands, ", ");
  for (const llvm::StringRef operand : operands) {
    initializers += (initializers.empty() ? "" : ", ") + operand.str();
    if (operand.contains('=')) continue;
    int64_t count = 1;
    for (const llvm::StringRef size : llvm::split(operand.split('[').second.split(']').first, ','))
      count *= size.empty() ? 1 : std::stoi(size.str());
    for (int64_t i = 0; i < count; ++i)
      initializers += (i == 0 ? " = {" : ",") + std::to_string(random() % 5) +
                      (operand.starts_with("float") ? ".25" : "");
    initializers += '}';
  }
  return modelFrom("<ir_version: 10, opset_import: [\"\" : " + columns[0].str() +
                   ", \"com.microsoft\" : 1]> row () => () <" + initializers + "> { " + columns[2].str() +
                   " }");
}

} // namespace

std::vector<std::unique_ptr<Model>> layerModels(const std::string& file, std::mt19937_64& random) {
  std::vector<std::unique_ptr<Model>> models;
  std::ifstream rows("test/property/ops/" + file);
  for (std::string row; std::getline(rows, row);)
    if (!row.starts_with('#')) models.push_back(modelOf(row, random));
  return models;
}

} // namespace graft::test
