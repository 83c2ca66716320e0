// The help text and the effect of the flags for every run, and of those for operators.
#include "utils/options/flags.h"

#include "base/algorithms.h"
#include "base/errors.h"
#include "base/terminal.h"
#include "fusions/compiler/cuda/description.h"
#include "fusions/compiler/ir/extents.h"
#include "utils/options/values.h"
#include "utils/timing/sampler.h"

namespace nvfuser_bench {

namespace {

using Text = const std::string&;

void setDevice(Options& options, Text value) {
  using Kind = DeviceRequest::Kind;
  if (value.starts_with("cuda:")) {
    options.device = {Kind::Cuda, static_cast<int>(parseInteger(value.substr(5), 0, 127))};
    return;
  }
  parseChoice(value, {"auto", "cpu", "cuda", "cuda:N"});
  options.device = {value == "auto" ? Kind::Auto : value == "cpu" ? Kind::Cpu : Kind::Cuda};
}

void addShapes(Options& options, Text value) {
  for (const std::string& text : split(value, ',')) {
    const std::vector<int64_t> shape = parseSizes(text, 'x');
    double product = 1;
    for (const int64_t size : shape) {
      product *= static_cast<double>(size);
    }
    if (product > static_cast<double>(compiler::kMaxElements)) {
      refuse(text, " is past the limit of 2^48 elements");
    }
    appendUnique(options.shapes, shape);
  }
}

void addAxis(Options& options, Text value) {
  const std::vector<std::string> sides = split(value, '=');
  if (sides.size() != 2 || sides[0].empty()) {
    refuse("expected a name and its sizes, such as batch=32,64");
  }
  options.axes[sides[0]] = unionOf(options.axes[sides[0]], parseSizes(sides[1], ','));
}

void setShard(Options& options, Text value) {
  const std::vector<std::string> parts = split(value, '/');
  if (parts.size() != 2) {
    refuse("expected a part, from 0, and the number of parts, such as 0/4");
  }
  const auto count = static_cast<int>(parseInteger(parts[1], 1, 10'000));
  options.shard = {static_cast<int>(parseInteger(parts[0], 0, count - 1)), count};
}

void setMinTime(Options& options, Text value) {
  options.sampleCount.reset();
  options.sampleSeconds.reset();
  if (value.ends_with('x')) {
    options.sampleCount = parseInteger(value.substr(0, value.size() - 1), 1, kMaxSamples);
  } else {
    options.sampleSeconds = parseSeconds(value);
  }
}

void setTarget(Options& options, Text value) {
  compiler::describeArchitecture(value);
  options.target = value;
}

std::string parseFormat(Text value) { return parseChoice(value, {"console", "json", "csv"}); }

void setFormat(Options& options, Text value) {
  options.format = parseFormat(value);
  options.formatIsGiven = true;
}

void validateBool(Text value) { parseBool(value); }

void addContext(Options& options, Text value) {
  for (const std::string& pair : split(value, ',')) {
    const std::vector<std::string> sides = split(pair, '=');
    if (sides.size() != 2 || sides[0].empty() || printable(pair) != pair) {
      refuse("expected key=value pairs of printable UTF-8 text, with commas between them");
    }
    options.context[sides[0]] = sides[1];
  }
}

void refuseCounters(Options& /*options*/, Text value) {
  if (!value.empty()) {
    refuse("the counters would include the flush and the check; run under `perf record` instead");
  }
}

}  // namespace

const std::vector<Flag>& operatorFlags() {
  static const std::vector<Flag> kFlags{
      {"overheads", "", "times the host's cost of a call, and compilation, in place of kernels",
       [](Options& o, Text v) { o.overheads = parseBool(v); }},
      {"shard", "I/N", "runs part I, from 0, of N parts of about equal cost", setShard},
      {"cache", "cold|warm", "whether caches are flushed before each call; default cold",
       [](Options& o, Text v) {
         o.coldCache = parseChoice(v, {"cold", "warm"}) == "cold";
       }},
  };
  return kFlags;
}

const std::vector<Flag>& extensionFlags() {
  static const std::vector<Flag> kFlags{
      {"workload", "FILE.json",
       "runs the regions of a captured model in place of the families; repeat it for more",
       [](Options& o, Text v) { appendUnique(o.workloads, v); }},
      {"plugin", "FILE",
       "runs a Python file that adds variants or families, or loads a shared library of families; "
       "repeat it for more",
       [](Options& o, Text v) { appendUnique(o.plugins, v); }},
      {"peers", "inductor,onnxruntime", "adds rows of those, traced from each baseline",
       [](Options& o, Text v) {
         for (const std::string& name : split(v, ',')) {
           appendUnique(o.peers, parseChoice(name, {"inductor", "onnxruntime"}));
         }
       }},
  };
  return kFlags;
}

const std::vector<Flag>& commonFlags() {
  static const std::vector<Flag> kFlags{
      {"device", "auto|cpu|cuda[:N]", "auto is the GPU, or the CPU on a machine without one",
       setDevice},
      {"model", "NAME,...", "times whole training steps in place of operators",
       [](Options& o, Text v) { o.training.models = unionOf(o.training.models, split(v, ',')); }},
      {"list_families", "", "prints each stem's arguments, types and number of shapes",
       [](Options& o, Text v) { o.listsFamilies = parseBool(v); }},
      {"shapes", "256x64x56,8x32x7", "replaces the table of each family with that many arguments",
       addShapes},
      {"axis", "batch=32,64", "replaces one named argument; repeat it for a product", addAxis},
      {"max_bytes", "SIZE", "leaves out larger cases; default 2GiB for a CPU's own tables",
       [](Options& o, Text v) { o.maxBytes = parseBytes(v); }},
      {"max_gflop", "N",
       "leaves out more arithmetic; default 40, or 80 backward, for a CPU's own tables",
       [](Options& o, Text v) { o.maxGflop = parseInteger(v, 1, 1'000'000'000); }},
      {"max_call_seconds", "S", "leaves out slower cases; default 2, except for shapes you name",
       [](Options& o, Text v) { o.maxCallSeconds = parseSeconds(v); }},
      {"resume", "", "keeps the finished rows in --benchmark_out, and runs the others",
       [](Options& o, Text v) { o.resume = parseBool(v); }},
      {"threads", "N", "CPU threads, for every variant",
       [](Options& o, Text v) { o.threads = parseInteger(v, 1, 1024); }},
      {"verify", "", "checks each row against float64 first; default true",
       [](Options& o, Text v) { o.verify = parseBool(v); }},
      {"autotune", "", "times every candidate schedule, and caches the fastest",
       [](Options& o, Text v) { o.autotune = parseBool(v); }},
      {"statistics", "", "adds each row's least, mean, greatest and spread, and stores its samples",
       [](Options& o, Text v) { o.statistics = parseBool(v); }},
      {"dump_kernels", "DIR", "writes the IR and the generated source of the selected rows",
       [](Options& o, Text v) { o.dumpDirectory = v; }},
      {"target", "sm_90", "with --dump_kernels: compiles for that GPU and times nothing",
       setTarget},
      {"help", "", "prints this text", [](Options& o, Text v) { o.help = parseBool(v); }},

      {"benchmark_filter", "REGEX", "selects rows by name; a leading - selects the others",
       [](Options& o, Text v) { o.filter = v; }},
      {"benchmark_list_tests", "", "prints the selected names and runs nothing",
       [](Options& o, Text v) { o.listOnly = parseBool(v); }},
      {"benchmark_min_time", "0.5s|100x", "samples each row for that long, or that many times",
       setMinTime},
      {"benchmark_min_warmup_time", "S", "warms each row up for at least that long",
       [](Options& o, Text v) { o.warmupSeconds = parseSeconds(v); }},
      {"benchmark_repetitions", "N", "measures each row N times, and adds statistics",
       [](Options& o, Text v) { o.repetitions = static_cast<int>(parseInteger(v, 1, 100000)); }},
      {"benchmark_dry_run", "", "checks each row and takes one sample",
       [](Options& o, Text v) { o.dryRun = parseBool(v); }},
      {"benchmark_format", "console|json|csv",
       "of standard output; console gives Google Benchmark's rows on a terminal too", setFormat},
      {"benchmark_out", "FILE", "also writes the results to FILE",
       [](Options& o, Text v) { o.out = v; }},
      {"benchmark_out_format", "json|console|csv", "of that file",
       [](Options& o, Text v) { o.outFormat = parseFormat(v); }},
      {"benchmark_perf_counters", "NAMES", "is refused, since it would count the harness too",
       refuseCounters},
      {"benchmark_enable_random_interleaving", "", "runs rows and repetitions in random order",
       [](Options& o, Text v) { o.interleaves = parseBool(v); }},
      {"benchmark_report_aggregates_only", "", "keeps only the statistics of repetitions", nullptr,
       validateBool},
      {"benchmark_display_aggregates_only", "", "the same, for standard output alone", nullptr,
       validateBool},
      {"benchmark_counters_tabular", "", "prints counters in columns", nullptr, validateBool},
      {"benchmark_color", "auto|true|false", "colours the rows", nullptr,
       [](Text v) { validateBool(v == "auto" ? "true" : v); }},
      {"benchmark_time_unit", "ns|us|ms|s",
       "default us, or on a terminal whichever suits each time", nullptr,
       [](Text v) {
         parseChoice(v, {"ns", "us", "ms", "s"});
       }},
      {"benchmark_context", "KEY=VALUE,...", "adds to the results' context", addContext},
      {"v", "LEVEL", "Google Benchmark's verbosity", nullptr,
       [](Text v) { parseInteger(v, 0, 100); }},
  };
  return kFlags;
}

}  // namespace nvfuser_bench
