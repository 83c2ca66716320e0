#pragma once

#include <string>

namespace nvfuser_bench::stand_in {

enum class Api { Runtime, Driver };

// Gives a profiler that is recording the launch call and its kernel.
void traceLaunch(Api api, const std::string& kernel);

}  // namespace nvfuser_bench::stand_in
