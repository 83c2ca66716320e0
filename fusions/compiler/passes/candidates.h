// The schedules that --autotune chooses among.
#pragma once

#include "fusions/compiler/passes/pipeline.h"

namespace nvfuser_bench::compiler {

// The rules' own plan first, and then those for a few devices like `target` that differ from it.
// Each can run on `target`.
std::vector<Plan> candidatePlans(const Programs& programs, const std::vector<Layout>& inputs,
                                 const Target& target);

// Equal for plans that run the same code in the same launches on the same sizes.
std::string fingerprint(const Plan& plan);

}  // namespace nvfuser_bench::compiler
