#include "optimizer/interface/edits.h"

#include "graft/pipeline.h"
#include "graft/shape_inference.h"
#include "runtime/shape/value_info.h"

namespace graft::interface {

PassPtr withEdits(PassPtr pipeline, const Edits& edits) {
  if (edits.savesShapes) pipeline = sequence({pipeline, createInferShapesPass()});
  if (edits.usesValueInfo) pipeline = shape::usingValueInfo(pipeline);
  if (!edits.values.empty()) pipeline = sequence({createSetInputPass(edits.values), pipeline});
  if (!edits.renames.empty()) pipeline = sequence({pipeline, createRenamePass(edits.renames)});
  return pipeline;
}

} // namespace graft::interface
