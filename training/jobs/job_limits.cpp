#include "training/jobs/job_limits.h"

#include "base/algorithms.h"
#include "base/text.h"
#include "fusions/compiler/ir/data_type.h"
#include "training/step/data.h"
#include "utils/options/values.h"

namespace nvfuser_bench::training {

namespace {

// These allow for the allocator's rounding and fragmentation, and for the program itself.
constexpr double kSlack = 1.2;
constexpr double kFixedBytes = 0.75 * kGiB;

// Suggests flags with which the job would fit. It halves the batch first, then the layers, and then
// the length.
std::string settingThatFits(Job job, const std::function<bool(const Job&)>& fits) {
  std::string setting;
  for (const std::string axis : {"batch", "layers", "seq"}) {
    int64_t& size = sizeNamed(job.sizes, axis);
    const int64_t asked = size;
    const int64_t granule = axis == "seq" && job.entry->isDynamic ? kLengthStep : 1;
    while (contains(job.entry->axes, axis) && size > granule && !fits(job)) {
      size = roundUp(size / 2, granule);
    }
    setting += size < asked ? concat("--axis=", axis, '=', size, ' ') : "";
  }
  return fits(job) ? setting + "would fit" : "no size of this model would fit";
}

// Estimates the peak memory with all engines alive at once if `together`, or else one at a time.
double estimateBytes(const Job& job, bool onCuda, bool verifies, bool together) {
  const Model model = job.model();
  double parameters = 0;
  double largest = 0;
  for (const Parameter& parameter : model.parameters) {
    parameters += parameter.elements();
    largest = std::max(largest, parameter.elements());
  }
  const double activations = model.demand(job.sizes.seq).activations;
  const Precision& precision = job.precision;
  const int stored = compiler::info(precision.model).bytes;
  const int updated = precision.keepsMasterWeights() ? 4 : stored;
  const OptimizerKind optimizer = job.entry->optimizer;
  const bool hasMoments = optimizer == OptimizerKind::AdamW || optimizer == OptimizerKind::Lamb;

  // The bytes for each parameter: the value and its gradient, any 16-bit or float32 copies, and the
  // optimizer's moments.
  const double state = 2 * stored + (precision.autocasts() ? 2 : 0) + (updated > stored ? 8 : 0) +
                       (hasMoments ? 2 * updated : 0) +
                       (optimizer == OptimizerKind::Lamb && onCuda ? updated : 0);
  double perActivation = precision.autocasts() ? 3 : stored;
  double copies = together ? static_cast<double>(job.rows.size()) : 1;
  if (anyOf(job.rows, [](const EngineRow& row) { return row.engine.is(makeLazy); })) {
    copies += 1.25;
    perActivation *= 2;
  }
  const double training = copies * state * parameters + perActivation * activations;
  const double checking = verifies ? 8 * parameters + 4 * activations : 0;
  const double kept = parameters * ((onCuda ? 0 : stored) + (verifies ? 4 : 0));
  return kFixedBytes + kSlack * (kept + std::max(training, checking) + 8 * largest);
}

}  // namespace

double bytesNeeded(const Job& job, bool onCuda, bool verifies) {
  return estimateBytes(job, onCuda, verifies, /*together=*/false);
}

double bytesNeededTogether(const Job& job, bool onCuda, bool verifies) {
  return estimateBytes(job, onCuda, verifies, /*together=*/true);
}

std::optional<std::string> reasonToLeaveOut(const Job& job, const Options& options, bool onCuda,
                                            int64_t freeBytes) {
  const auto fits = [&](const Job& other) {
    return bytesNeeded(other, onCuda, options.verify) <= static_cast<double>(freeBytes);
  };
  if (!fits(job)) {
    const double needed = std::min(bytesNeeded(job, onCuda, options.verify), 0x1p62);
    return concat(needed < 0x1p62 ? "needs about " : "needs over ",
                  spellBytes(static_cast<int64_t>(needed)), " of memory, and ",
                  spellBytes(freeBytes), " is free; ", settingThatFits(job, fits));
  }
  if (options.maxBytes && job.bytes() > static_cast<double>(*options.maxBytes)) {
    return concat("moves more than --max_bytes=", spellBytes(*options.maxBytes));
  }
  if (options.maxGflop && job.flops() > 1e9 * static_cast<double>(*options.maxGflop)) {
    return concat("computes more than --max_gflop=", *options.maxGflop);
  }
  return std::nullopt;
}

}  // namespace nvfuser_bench::training
