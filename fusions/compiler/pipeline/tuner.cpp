#include "fusions/compiler/pipeline/tuner.h"

#include <cmath>
#include <iterator>

#include "base/text.h"
#include "fusions/compiler/codegen/kernel_cache.h"
#include "fusions/compiler/codegen/runtime_headers.h"

namespace nvfuser_bench::compiler {

namespace {

constexpr int kRounds = 7;
// A plan that is this much slower than the best in each of its first rounds is timed no more.
constexpr int kRoundsForAll = 3;
constexpr double kHopeless = 1.25;
constexpr double kMargin = 0.03;

// In turn and by their best times, so that a stall of the machine decides nothing.
size_t fastest(const Tuner::Stopwatch& seconds, const std::vector<Tuner::Call>& calls) {
  std::vector<double> best(calls.size(), INFINITY);
  for (int round = 0; round < kRounds; ++round) {
    const double limit = round < kRoundsForAll ? INFINITY : kHopeless * std::ranges::min(best);
    for (size_t way = 0; way < calls.size(); ++way) {
      if (calls[way] && best[way] <= limit) {
        best[way] = std::min(best[way], seconds(calls[way]));
      }
    }
  }
  best[0] *= 1 - kMargin;
  return std::ranges::min_element(best) - best.begin();
}

// From new samples, since the winner of many noisy timings looks better than it is.
double gainOver(const Tuner::Stopwatch& seconds, const Tuner::Call& rules,
                const Tuner::Call& winner) {
  std::vector<double> ratios(kRounds);
  for (double& ratio : ratios) {
    const double before = seconds(rules);
    ratio = before / seconds(winner);
  }
  std::ranges::sort(ratios);
  return ratios[kRounds / 2];
}

// Returns the gain, the form and each kernel's choice, with spaces between them.
std::string search(const Tuner::Stopwatch& seconds, const Subject& subject, const Plan& rules,
                   const Tuner::Prepare& prepare) {
  Plan best = rules;
  const auto race = [&](std::vector<Plan> plans) {
    if (!plans.empty()) {
      plans.insert(plans.begin(), best);
      best = plans[fastest(seconds, prepare(plans))];
    }
  };
  race(otherForms(subject, best));
  for (size_t kernel = 0; kernel < best.kernels.size(); ++kernel) {
    race(otherChoices(subject, best, kernel));
  }
  double gain = 1;
  if (best.selection() != rules.selection()) {
    const std::vector<Tuner::Call> calls = prepare({rules, best});
    gain = gainOver(seconds, calls[0], calls[1]);
  }
  const Selection winner = (gain > 1 ? best : rules).selection();
  return concat(std::max(gain, 1.0), ' ', winner.form, ' ', join(winner.choices, " "));
}

// What `plan` does that `other` does not.
std::string difference(const Plan& plan, const Plan& other) {
  if (plan.form != other.form) {
    return plan.label();
  }
  std::vector<std::string> choices;
  for (size_t kernel = 0; kernel < plan.kernels.size(); ++kernel) {
    if (const Decision& own = plan.kernels[kernel].decision;
        own.chosen != other.kernels[kernel].decision.chosen) {
      choices.push_back(own.candidates[own.chosen]);
    }
  }
  return join(choices, " + ");
}

}  // namespace

Plan Tuner::tune(const Subject& subject, const Prepare& prepare) {
  const Plan rules = plan(subject.programs, subject.inputs, subject.target);
  const std::string key = concat("winner ", conditions_, allRuntimeHeaderText(), fingerprint(rules),
                                 describeDecisions(rules));
  std::istringstream entry(
      cache_.fetchContent(key, [&] { return search(seconds_, subject, rules, prepare); }));
  Tuning tuning;
  Selection selection;
  entry >> tuning.gain >> selection.form;
  selection.choices.assign(std::istream_iterator<size_t>(entry), {});
  Plan best = plan(subject.programs, subject.inputs, subject.target, selection).value_or(rules);
  best.declined = best.form == rules.form ? rules.declined : best.declined;
  best.shortfall = rules.shortfall;
  tuning.kernels = join(rules.generatedKernels(), " + ", std::mem_fn(&KernelPlan::name));
  tuning.rulesChoice = difference(rules, best);
  tuning.bestChoice = difference(best, rules);
  best.tuning = findings_.emplace_back(tuning);
  return best;
}

}  // namespace nvfuser_bench::compiler
