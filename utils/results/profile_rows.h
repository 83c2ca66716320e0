// A profile as rows of Google Benchmark, named <row>/operator_<key>.
#pragma once

#include <benchmark/benchmark.h>

#include "utils/profile/profile.h"

namespace nvfuser_bench {

using Runs = std::vector<benchmark::BenchmarkReporter::Run>;

// They stand for no repetition of `row`, of which they take the name, the place and the unit.
Runs operatorRows(const benchmark::BenchmarkReporter::Run& row, const Profile& profile);

// What an operator's row has, for the profiled calls as a whole.
benchmark::UserCounters profileCounters(const Profile* profile);

}  // namespace nvfuser_bench
