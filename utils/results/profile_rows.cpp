#include "utils/results/profile_rows.h"

#include "base/algorithms.h"
#include "utils/timing/statistics.h"

namespace nvfuser_bench {

namespace {

benchmark::UserCounters countersOf(const std::vector<double>& seconds, double calls, double share) {
  return {{"profiled_p50_us", percentile(seconds, 0.5) * 1e6},
          {"profiled_p90_us", percentile(seconds, 0.9) * 1e6},
          {"profiled_p100_us", percentile(seconds, 1) * 1e6},
          {"profiled_calls", calls},
          {"profiled_share", share}};
}

}  // namespace

Runs operatorRows(const benchmark::BenchmarkReporter::Run& row, const Profile& profile) {
  return mapped(profile.operators, [&](const OperatorTime& each) {
    const std::vector<double>& seconds = each.time.seconds;
    const auto iterations = static_cast<double>(seconds.size());
    benchmark::BenchmarkReporter::Run run;
    run.run_name.function_name = row.run_name.str() + "/operator_" + each.key;
    run.family_index = row.family_index;
    run.per_family_instance_index = 0;
    run.repetition_index = 0;
    run.repetitions = 1;
    run.time_unit = row.time_unit;
    run.iterations = std::ssize(seconds);
    run.real_accumulated_time = run.cpu_accumulated_time =
        distributionOf(seconds).mean * iterations;
    run.counters =
        countersOf(seconds, static_cast<double>(each.time.calls) / iterations, each.share);
    return run;
  });
}

benchmark::UserCounters profileCounters(const Profile* profile) {
  return profile == nullptr ? countersOf({0}, 0, 0) : countersOf(profile->seconds, 1, 1);
}

}  // namespace nvfuser_bench
