// Boxes and arrows, which Graphviz lays out.
#pragma once

#include "graft/result.h"

#include <cstdint>
#include <span>

namespace graft::draw {

class Picture {
public:
  using Box = size_t;

  enum class Style : uint8_t {
    Operator,
    /// An operator that a rewrite takes away, or makes.
    Removed,
    Added,
    /// The operator that a picture of a model is about.
    Focus,
    Value,
    Constant,
    /// Where a pattern has alternatives, or an expression a condition.
    Choice,
  };

  /// Boxes added from now on are framed together, under a title.
  void beginPanel(std::string title);
  /// Any bytes may be in the lines. They stay text, and long ones are cut short.
  Box add(Style style, std::vector<std::string> lines);
  void connect(Box from, Box to, std::string label = {});

  size_t size() const { return boxes_.size(); }
  std::string dot() const;

  /// Below the picture.
  std::vector<std::string> caption;

private:
  struct BoxEntry {
    Style style;
    std::vector<std::string> lines;
    size_t panel;
  };
  struct Arrow {
    Box from, to;
    std::string label;
  };

  std::vector<BoxEntry> boxes_;
  std::vector<Arrow> arrows_;
  std::vector<std::string> panels_;
};

/// An <svg> element for each picture, from one run of Graphviz's `dot`.
Result<std::vector<std::string>> renderSvg(std::span<const Picture> pictures);

} // namespace graft::draw
