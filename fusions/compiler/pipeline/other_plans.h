// The plans that --autotune chooses among. Each differs from a given one in a single decision.
#pragma once

#include "fusions/compiler/pipeline/pipeline.h"

namespace nvfuser_bench::compiler {

struct Subject {
  const Programs& programs;
  const std::vector<Layout>& inputs;
  Target target;
};

// The rules' plan for each later form of the program that no schedule declines.
std::vector<Plan> otherForms(const Subject& subject, const Plan& plan);

// `plan` with each other candidate for one kernel, and the rules' choices for those after it.
std::vector<Plan> otherChoices(const Subject& subject, const Plan& plan, size_t kernel);

// Equal for plans that run the same code in the same launches on the same sizes.
std::string fingerprint(const Plan& plan);

// For --dump_kernels: every kernel's candidates, and all that was declined with its reason.
std::string describeDecisions(const Plan& plan);

}  // namespace nvfuser_bench::compiler
