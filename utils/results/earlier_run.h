// What --resume finds in the result file.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "utils/devices/device.h"

namespace nvfuser_bench {

// The indentation of an entry within a section of the file, as Google Benchmark writes it.
constexpr int kEntryMargin = 4;

struct EarlierRun {
  // The file's entries, as their JSON.
  std::vector<std::string> benchmarks;
  std::vector<std::string> failures;
  std::vector<std::string> samples;
  std::map<std::string, std::string> skipped;  // by row
  std::map<std::string, std::string> axes;

  std::set<std::string> finished;  // rows that have a time, or failed
  std::set<std::string> ungated;
};

// Empty if there is no such file yet. Refuses a file of another build, device or protocol.
EarlierRun readEarlierRun(const std::filesystem::path& path, const Context& context);

}  // namespace nvfuser_bench
