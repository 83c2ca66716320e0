// The help text and the effect of the profiling flags.
#include "base/algorithms.h"
#include "base/errors.h"
#include "utils/options/flags.h"
#include "utils/options/values.h"

namespace nvfuser_bench {

namespace {

using Text = const std::string&;

void addTargets(Options& options, Text value) {
  constexpr std::string_view kPrinted = "operator_";
  for (std::string name : split(value, ',')) {
    name.erase(0, name.find_first_not_of(' '));
    name.erase(name.find_last_not_of(' ') + 1);
    if (name.empty()) {
      refuse("expected names with commas between them, such as aten::mm,aten::sigmoid");
    }
    appendUnique(options.profile.targets,
                 name.substr(name.starts_with(kPrinted) ? kPrinted.size() : 0));
  }
  options.profile.operators = true;
}

}  // namespace

const std::vector<Flag>& profileFlags() {
  static const std::vector<Flag> kFlags{
      {"benchmark_operators", "", "after each row is timed, reports the time of its operators",
       [](Options& o, Text v) { o.profile.operators = parseBool(v); }},
      {"limit_operator_results", "N", "reports the N slowest; default 10, or all targets",
       [](Options& o, Text v) {
         o.profile.limit = parseInteger(v, 1, 1'000'000);
         o.profile.operators = true;
       }},
      {"target_operators", "aten::mm,...", "reports these operators", addTargets},
      {"trace_out", "FILE", "after each row is timed, adds further calls to a Chrome trace",
       [](Options& o, Text v) { o.profile.traceOut = v; }},
      {"profile_with_nvtx", "", "marks rows, calls, phases and operators for Nsight Systems",
       [](Options& o, Text v) { o.profile.nvtx = parseBool(v); }},
      {"profile_once", "", "the same for one call without gate or flush, for Nsight Compute",
       [](Options& o, Text v) { o.profile.once = parseBool(v); }},
  };
  return kFlags;
}

}  // namespace nvfuser_bench
