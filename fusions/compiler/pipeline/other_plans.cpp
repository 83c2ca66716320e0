#include "fusions/compiler/pipeline/other_plans.h"

#include <array>
#include <bit>
#include <set>

#include "base/text.h"

namespace nvfuser_bench::compiler {

namespace {

// Plans each selection, and drops repeats. Different choices can give the same launches, such as
// two prefetch distances that round to the same number of steps.
std::vector<Plan> distinctPlans(const Subject& subject, const Plan& known,
                                const std::vector<Selection>& selections) {
  std::vector<Plan> plans;
  std::set<std::string> seen{fingerprint(known)};
  for (const Selection& selection : selections) {
    std::optional<Plan> other = plan(subject.programs, subject.inputs, subject.target, selection);
    if (other && seen.insert(fingerprint(*other)).second) {
      plans.push_back(std::move(*other));
    }
  }
  return plans;
}

}  // namespace

std::vector<Plan> otherForms(const Subject& subject, const Plan& plan) {
  std::vector<Selection> selections;
  for (size_t form = plan.form + 1; form < subject.programs.size(); ++form) {
    // Attention that is not tiled stores its scores, for which the run has set no memory aside.
    if (subject.programs[form]->tilesAttention() == plan.program->tilesAttention()) {
      selections.push_back({form});
    }
  }
  return distinctPlans(subject, plan, selections);
}

std::vector<Plan> otherChoices(const Subject& subject, const Plan& plan, size_t kernel) {
  Selection selection = plan.selection();
  selection.choices.resize(kernel + 1);
  std::vector<Selection> selections;
  for (size_t choice = 0; choice < plan.kernels[kernel].decision.candidates.size(); ++choice) {
    selection.choices[kernel] = choice;
    selections.push_back(selection);
  }
  return distinctPlans(subject, plan, selections);
}

std::string fingerprint(const Plan& plan) {
  const auto ofLayout = [](const Layout& each) {
    return concat(join(each.sizes, ","), '/', join(each.strides, ","));
  };
  const auto ofLaunch = [](const Launch& each) {
    using Words = std::array<int64_t, sizeof(each.tiling) / sizeof(int64_t)>;
    return concat(each.blocks, ':', join(std::bit_cast<Words>(each.tiling), ","));
  };
  return join(plan.buffers, " ", ofLayout) + join(plan.kernels, "\n", [&](const KernelPlan& each) {
           return each.source + join(each.schedule.launches, " ", ofLaunch);
         });
}

std::string describeDecisions(const Plan& plan) {
  std::ostringstream text;
  for (const std::string& reason : plan.declined) {
    text << "declined " << reason << '\n';
  }
  text << "form: " << plan.program->form << '\n';
  for (const KernelPlan& kernel : plan.kernels) {
    text << '\n'
         << (kernel.isLibraryCall() ? "library" : kernel.name) << ": " << kernel.schedule.label
         << '\n';
    const Decision& decision = kernel.decision;
    for (size_t index = 0; index < decision.candidates.size(); ++index) {
      text << (index == decision.chosen ? "  * " : "    ") << decision.candidates[index] << '\n';
    }
    for (const std::string& reason : decision.declined) {
      text << "  - " << reason << '\n';
    }
  }
  return text.str();
}

}  // namespace nvfuser_bench::compiler
