#pragma once

#include <string>
#include <vector>

namespace nvfuser_bench {

struct ProcessResult {
  int status = 0;      // the exit code, or 128 plus the signal
  std::string output;  // standard output and error together
};

// Runs a program found on PATH, with no shell in between.
ProcessResult runProcess(const std::vector<std::string>& command);

// Returns the value of an environment variable, or `fallback` if it is unset or empty.
std::string environment(const char* name, const std::string& fallback = "");

}  // namespace nvfuser_bench
