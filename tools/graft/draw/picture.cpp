#include "tools/graft/draw/picture.h"

#include "runtime/support/text.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

namespace graft::draw {
namespace {

/// Keeps both ends, since exporters' names differ in their tails, and never cuts a character in two.
std::string shortened(std::string text, size_t limit) {
  if (text.size() <= limit) return text;
  const auto isContinuation = [&](size_t at) { return (text[at] & 0xC0) == 0x80; };
  size_t head = limit / 3, tail = text.size() - (limit - head);
  while (isContinuation(head))
    --head;
  while (isContinuation(tail))
    ++tail;
  return text.replace(head, tail - head, "…");
}

/// A quoted DOT string. Graphviz reads backslashes and HTML entities even there.
std::string label(std::span<const std::string> lines, size_t limit = 30) {
  std::string text;
  for (const std::string& line : lines) {
    if (!text.empty()) text += "\\n";
    for (const char character : shortened(printable(line), limit)) {
      if (character == '"' || character == '\\') text += '\\';
      text += character == '&' ? "&amp;" : std::string(1, character);
    }
  }
  return concat('"', text, '"');
}

const char* attributesOf(Picture::Style style) {
  switch (style) {
  case Picture::Style::Operator: return R"(fillcolor="#e8eef7", color="#5b7db1")";
  case Picture::Style::Removed: return R"(fillcolor="#fde8e6", color="#c0564b")";
  case Picture::Style::Added: return R"(fillcolor="#e3f4e6", color="#3f8f55")";
  case Picture::Style::Focus: return R"(fillcolor="#fff2c6", color="#b58900", penwidth=2)";
  case Picture::Style::Value: return R"(fillcolor=white, color="#999999")";
  case Picture::Style::Constant: return R"(style=filled, fillcolor="#f1f1f1", color="#f1f1f1", fontsize=9)";
  case Picture::Style::Choice: return R"(style="rounded,dashed", color="#999999")";
  }
  return "";
}

Result<std::string> runDot(const std::string& source) {
  auto program = llvm::sys::findProgramByName("dot");
  if (!program) program = llvm::sys::findProgramByName("dot", {GRAFT_GRAPHVIZ_DIR});
  if (!program) return failure("", "drawing needs Graphviz, and its `dot` is not on PATH");

  llvm::SmallString<128> input, output;
  int descriptor = -1;
  if (llvm::sys::fs::createTemporaryFile("graft", "dot", descriptor, input) ||
      llvm::sys::fs::createTemporaryFile("graft", "svg", output))
    return failure("", "cannot create a temporary file for Graphviz");
  const llvm::FileRemover removeInput(input), removeOutput(output);
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  stream << source;
  stream.close();
  const bool isWritten = !stream.has_error();
  stream.clear_error();

  const std::optional<llvm::StringRef> redirects[] = {input.str(), output.str(), std::nullopt};
  const bool ran =
      isWritten && llvm::sys::ExecuteAndWait(*program, {*program, "-Tsvg"}, std::nullopt, redirects) == 0;
  const auto svg = llvm::MemoryBuffer::getFile(output);
  if (!ran || !svg) return failure(*program, "Graphviz could not lay out the picture");
  return (*svg)->getBuffer().str();
}

} // namespace

void Picture::beginPanel(std::string title) { panels_.push_back(std::move(title)); }

Picture::Box Picture::add(Style style, std::vector<std::string> lines) {
  boxes_.push_back({style, std::move(lines), panels_.size()});
  return boxes_.size() - 1;
}

void Picture::connect(Box from, Box to, std::string label) {
  arrows_.push_back({from, to, std::move(label)});
}

std::string Picture::dot() const {
  constexpr size_t captionWidth = 110;
  std::string text = concat(
      "digraph picture {\n  graph [fontname=Helvetica, fontsize=11, ordering=in, ranksep=0.25, nodesep=0.2, "
      "label=",
      label(caption, captionWidth),
      "];\n  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=10, height=0.3, "
      "margin=\"0.1,0.04\"];\n  edge [fontname=Helvetica, fontsize=9, arrowsize=0.6, color=\"#777777\"];\n");
  for (size_t panel = 0; panel <= panels_.size(); ++panel) {
    if (panel > 0)
      text += concat("  subgraph cluster", panel,
                     " {\n  graph [color=\"#cccccc\", label=", label({&panels_[panel - 1], 1}), "];\n");
    for (Box box = 0; box < boxes_.size(); ++box)
      if (boxes_[box].panel == panel)
        text += concat("  n", box, " [label=", label(boxes_[box].lines), ", ",
                       attributesOf(boxes_[box].style), "];\n");
    if (panel > 0) text += "  }\n";
  }
  for (const Arrow& arrow : arrows_)
    text += concat("  n", arrow.from, " -> n", arrow.to,
                   arrow.label.empty() ? "" : concat(" [label=", label({&arrow.label, 1}), ']'), ";\n");
  return text + "}\n";
}

Result<std::vector<std::string>> renderSvg(std::span<const Picture> pictures) {
  std::vector<std::string> elements;
  if (pictures.empty()) return elements;
  GRAFT_ASSIGN(const std::string output,
               runDot(join(pictures, "", [](const Picture& picture) { return picture.dot(); })));
  constexpr std::string_view closing = "</svg>";
  for (size_t begin = output.find("<svg"); begin != std::string::npos; begin = output.find("<svg", begin + 1))
    elements.push_back(output.substr(begin, output.find(closing, begin) + closing.size() - begin) + '\n');
  if (elements.size() != pictures.size()) return failure("", "Graphviz did not draw every picture");
  return elements;
}

} // namespace graft::draw
