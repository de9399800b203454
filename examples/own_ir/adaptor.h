#pragma once

#include "graft/host.h"
#include "toy.h"

graft::Result<graft::host::Outcome> runOnToy(const graft::Pass& pass, toy::Block& program,
                                             std::vector<graft::OpsetImport> opsets);

/// The importer needs these too.
std::unique_ptr<toy::Variable> toVariable(const graft::Type& type);
graft::Result<toy::Parameter> toParameter(const graft::Attribute& attribute);
