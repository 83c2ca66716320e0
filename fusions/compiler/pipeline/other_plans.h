// The plans that --autotune chooses among. Each differs from a given one in a single decision.
#pragma once

#include "fusions/compiler/pipeline/pipeline.h"

namespace nvfuser_bench::compiler {

// What is being tuned: a lowered graph, at given input layouts, on one device.
struct Subject {
  const Programs& programs;
  const std::vector<Layout>& inputs;
  Target target;
};

// The default plan of each form after that of `plan`, unless a scheduler declines it.
std::vector<Plan> otherForms(const Subject& subject, const Plan& plan);

// A plan for each other candidate of one kernel. Earlier kernels keep their choices, and later ones
// take their first.
std::vector<Plan> otherChoices(const Subject& subject, const Plan& plan, size_t kernel);

// A string that is equal for plans which run the same code in the same launches on the same
// layouts.
std::string fingerprint(const Plan& plan);

// For --dump_kernels: every kernel's candidates, and all that was declined with its reason.
std::string describeDecisions(const Plan& plan);

}  // namespace nvfuser_bench::compiler
