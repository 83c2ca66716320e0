#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nvfuser_bench/fusion.h"
#include "utils/registry/family_options.h"

namespace nvfuser_bench {

struct DeviceRequest {
  enum class Kind { Auto, Cpu, Cuda };

  Kind kind = Kind::Auto;
  int index = 0;
};

struct ShardRequest {
  int index;
  int count;
};

struct TrainingOptions {
  std::vector<std::string> models;  // Empty in a run of operators.
  bool skipEager = false;
  bool jitScript = false;
  bool aotAutograd = false;
  bool ltc = false;

  std::optional<int64_t> warmupSteps;
  std::optional<int64_t> steps;
  std::optional<int64_t> accumulationSteps;
  int64_t seed = 42;

  bool amp = false;
  bool maxFp16Perf = false;
  std::optional<bool> gradScaler;
  std::optional<DataType> inputType;
  std::optional<DataType> modelType;
};

struct ProfileOptions {
  bool operators = false;
  std::optional<int64_t> limit;
  std::vector<std::string> targets;
  std::string traceOut;
  bool nvtx = false;
  bool once = false;
};

struct Options {
  bool help = false;

  DeviceRequest device;
  std::optional<int> threads;
  bool coldCache = true;
  bool verify = true;
  bool autotune = false;
  bool overheads = false;

  std::vector<std::string> workloads;
  std::vector<std::string> plugins;
  std::vector<std::string> peers;

  std::string filter;
  bool listOnly = false;
  bool listsFamilies = false;
  std::vector<std::vector<int64_t>> shapes;
  std::map<std::string, std::vector<int64_t>> axes;
  std::map<std::string, bool> conditions;  // The families' options, as Family::onlyIf names them.
  std::optional<ShardRequest> shard;
  std::optional<int64_t> maxBytes;
  std::optional<int64_t> maxGflop;
  std::optional<double> maxCallSeconds;

  TrainingOptions training;
  ProfileOptions profile;

  std::optional<double> sampleSeconds;
  std::optional<int64_t> sampleCount;
  double warmupSeconds = 0;
  int repetitions = 1;
  bool interleaves = false;
  bool dryRun = false;

  bool statistics = false;
  std::string format = "console";
  bool formatIsGiven = false;
  std::map<std::string, std::string> context;  // From --benchmark_context.
  std::string out;
  std::string outFormat = "json";
  bool resume = false;
  std::string dumpDirectory;
  std::string target;

  std::vector<std::string> googleBenchmarkFlags;  // Passed on to Google Benchmark.

  // Returns the last value of a flag that is passed on, or an empty string if it is not given.
  std::string passedOn(const std::string& flag) const;
};

// Reads the command line, without the program's name, and Google Benchmark's BENCHMARK_* variables.
Options parseOptions(const std::vector<std::string>& arguments,
                     const std::vector<FamilyOption>& familyOptions = {});

// Returns the values of --plugin. They are needed first, since a plug-in's families can add flags.
std::vector<std::string> pluginsIn(const std::vector<std::string>& arguments);

std::string helpText(const std::vector<FamilyOption>& familyOptions, int columns = 100);

}  // namespace nvfuser_bench
