// Makes an ordinary family of a region, so that the harness checks and times it like any other.
#pragma once

#include "utils/capture/regions/regions.h"
#include "utils/registry/family_description.h"

namespace nvfuser_bench::capture {

// `inputs` are in the fusion's shapes. A variant takes ATen's, and only the first `variantInputs`.
Family fusedFamily(const SharedModel& model, const Subgraph& part,
                   const std::shared_ptr<const LoweredRegion>& lowered,
                   const std::vector<Input>& inputs, size_t variantInputs);

// The family of a whole recorded function, whose first inputs the user has described. Refuses one
// that is no single fusion.
Family familyOfFunction(const SharedModel& model, std::vector<Input> described);

// False if no output has a gradient for an input that needs one.
bool hasBackwardPass(const Family& family);

}  // namespace nvfuser_bench::capture
