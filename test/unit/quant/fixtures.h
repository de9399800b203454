#pragma once

#include "graft/encodings.h"
#include "runtime/quant/encodings.h"
#include "test/unit/support/models.h"

#include <gtest/gtest.h>

namespace graft::test {

inline std::string errorOf(const Status& status) {
  return status ? "" : status.error().place + ": " + status.error().message;
}

inline std::unique_ptr<Model> encodedModel(std::string_view text, std::string_view json) {
  std::unique_ptr<Model> model = modelFrom(text);
  if (const Status status = attachEncodings(*model, json, "e"); !status)
    throw std::runtime_error(errorOf(status));
  return model;
}

inline std::string encodingsOf(const Model& model) { return valueOf(serializeEncodings(model)); }

inline const quant::Encoding* encodingOf(const Model& model, std::string_view name) {
  return model.extension<quant::Encodings>()->find(valueNamed(model, name));
}

} // namespace graft::test

#define EXPECT_CONTAINS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)
