// Turns a profile into rows of Google Benchmark, named <row>/operator_<key>.
#pragma once

#include <benchmark/benchmark.h>

#include "utils/profile/profile.h"

namespace nvfuser_bench {

using Runs = std::vector<benchmark::BenchmarkReporter::Run>;

// Returns one row for each operator. They take their name, family index and time unit from `row`,
// but belong to none of its repetitions.
Runs operatorRows(const benchmark::BenchmarkReporter::Run& row, const Profile& profile);

// Returns the same counters as an operator's row has, for the profiled calls as a whole. They are
// zero if `profile` is null.
benchmark::UserCounters profileCounters(const Profile* profile);

}  // namespace nvfuser_bench
