// Parses a command line with the tables of flags, and refuses flags that conflict.
#include "utils/options/options.h"

#include <algorithm>
#include <filesystem>
#include <functional>

#include "base/algorithms.h"
#include "base/errors.h"
#include "base/process.h"
#include "base/spelling.h"
#include "base/terminal.h"
#include "utils/options/flags.h"

namespace nvfuser_bench {

namespace {

// Lists the families' flags, and then the harness's own flags for operators.
std::vector<Flag> allOperatorFlags(const std::vector<FamilyOption>& familyOptions) {
  std::vector<Flag> flags = mapped(familyOptions, familyFlag);
  for (const auto* table : {&commonFlags(), &operatorFlags(), &modelFlags(), &profileFlags()}) {
    for (const Flag& own : *table) {
      if (anyOf(flags, [&](const Flag& flag) { return flag.name == own.name; })) {
        refuse("a family has the option --", own.name, ", which is already a flag of the program");
      }
    }
  }
  flags.insert(flags.end(), operatorFlags().begin(), operatorFlags().end());
  return flags;
}

const Flag& findFlag(const std::string& spelling, const std::vector<Flag>& forOperators) {
  std::string name = spelling == "-h" ? "__help" : spelling;
  std::replace(name.begin(), name.end(), '-', '_');
  std::vector<std::string> known;
  for (const auto* table :
       {&commonFlags(), &forOperators, &modelFlags(), &profileFlags(), &extensionFlags()}) {
    for (const Flag& flag : *table) {
      if (name == "__" + flag.name) {
        return flag;
      }
      known.push_back(flag.name);
    }
  }
  const auto near = namesLike(name.erase(0, name.find_first_not_of('_')), known);
  refuse("unknown flag '", spelling, "'; ",
         near.empty() || name.empty() ? "" : concat("did you mean --", near[0], "? "),
         "--help lists the flags");
}

void applyFlag(Options& options, const Flag& flag, const std::string& value) {
  try {
    if (flag.apply != nullptr) {
      flag.apply(options, value);
    } else {
      flag.validate(value);
      options.googleBenchmarkFlags.push_back(concat("--", flag.name, '=', value));
    }
  } catch (const Error& error) {
    refuse("--", flag.name, '=', value, ": ", error.what());
  }
}

void applyEnvironment(Options& options) {
  for (const Flag& flag : commonFlags()) {
    std::string variable = flag.name;
    std::transform(variable.begin(), variable.end(), variable.begin(), ::toupper);
    const std::string value = environment(variable.c_str());
    if (variable.starts_with("BENCHMARK_") && !value.empty()) {
      applyFlag(options, flag, value);
    }
  }
}

void checkFlagsApply(const std::vector<std::string>& given, bool hasModel,
                     const std::vector<Flag>& forOperators) {
  for (const Flag& flag : hasModel ? forOperators : modelFlags()) {
    if (contains(given, flag.name)) {
      refuse("--", flag.name, hasModel ? " does not apply to --model" : " needs --model=NAME");
    }
  }
}

void checkFlagsOfOverheads(const std::vector<std::string>& given) {
  auto refused = mapped(profileFlags(), std::mem_fn(&Flag::name));
  for (const std::string& name : unionOf(refused, {"shard", "dump_kernels", "cache", "axis"})) {
    if (contains(given, name)) {
      refuse("--", name, " does not apply to --overheads");
    }
  }
}

}  // namespace

std::string Options::passedOn(const std::string& flag) const {
  const std::string start = concat("--", flag, '=');
  std::string value;
  for (const std::string& given : googleBenchmarkFlags) {
    value = given.starts_with(start) ? given.substr(start.size()) : value;
  }
  return value;
}

Options parseOptions(const std::vector<std::string>& arguments,
                     const std::vector<FamilyOption>& familyOptions) {
  const std::vector<Flag> forOperators = allOperatorFlags(familyOptions);
  Options options;
  applyEnvironment(options);
  std::vector<std::string> given;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const size_t equals = arguments[i].find('=');
    const Flag& flag = findFlag(arguments[i].substr(0, equals), forOperators);
    given.push_back(flag.name);
    const bool isSwitch = flag.value.empty();
    if (equals != std::string::npos) {
      applyFlag(options, flag, arguments[i].substr(equals + 1));
    } else if (i + 1 < arguments.size() && !arguments[i + 1].starts_with(isSwitch ? "-" : "--")) {
      applyFlag(options, flag, arguments[++i]);
    } else if (isSwitch) {
      applyFlag(options, flag, "true");
    } else {
      refuse("--", flag.name, " needs a value: --", flag.name, '=', flag.value);
    }
  }
  const bool hasModel = !options.training.models.empty();
  if (!options.help) {
    checkFlagsApply(given, hasModel, forOperators);
  }
  if (options.overheads) {
    checkFlagsOfOverheads(given);
  }
  if (options.overheads && !options.peers.empty()) {
    refuse("--peers does not apply to --overheads");
  }
  for (const char* name : {"model", "overheads", "shapes", "axis"}) {
    if (!options.workloads.empty() && contains(given, name)) {
      refuse("--", name, " does not apply to --workload, whose model and sizes are its file's");
    }
  }
  options.coldCache &= !hasModel && !options.overheads;
  if (!options.target.empty() && options.dumpDirectory.empty()) {
    refuse("--target needs --dump_kernels=DIR");
  }
  if (options.resume && (options.out.empty() || options.outFormat != "json")) {
    refuse("--resume needs --benchmark_out=FILE, in JSON");
  }
  const std::string& trace = options.profile.traceOut;
  if (!trace.empty() && !options.out.empty() &&
      std::filesystem::weakly_canonical(std::filesystem::absolute(trace)) ==
          std::filesystem::weakly_canonical(std::filesystem::absolute(options.out))) {
    refuse("--trace_out and --benchmark_out name the same file");
  }
  if (options.profile.once) {
    options.profile.nvtx = true;
    options.coldCache = false;
    options.sampleCount = options.training.steps = options.repetitions = 1;
  }
  if (options.dryRun) {
    options.sampleCount = 1;
    options.repetitions = 1;
    options.warmupSeconds = 0;
  }
  return options;
}

std::vector<std::string> pluginsIn(const std::vector<std::string>& arguments) {
  const std::string flag = "--plugin";
  std::vector<std::string> plugins;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].starts_with(flag + '=')) {
      plugins.push_back(arguments[i].substr(flag.size() + 1));
    } else if (arguments[i] == flag && i + 1 < arguments.size() &&
               !arguments[i + 1].starts_with("--")) {
      plugins.push_back(arguments[++i]);
    }
  }
  return plugins;
}

std::string helpText(const std::vector<FamilyOption>& familyOptions, int columns) {
  constexpr int kHelpColumn = 34;
  const std::vector<Flag> forOperators = allOperatorFlags(familyOptions);
  std::ostringstream text;
  text << "Usage: nvfuser_bench [flags]\n\n"
       << wrap("",
               "Times fused operators beside ATen and cuDNN. Flags take --name=value or --name "
               "value.",
               0, columns);
  for (const auto& [heading, table] :
       {std::pair("", &commonFlags()),
        {"For operators:\n", &forOperators},
        {"With --model:\n", &modelFlags()},
        {"Your own models and kernels, and the peers:\n", &extensionFlags()},
        {"Profiling:\n", &profileFlags()}}) {
    text << '\n' << heading;
    for (const Flag& flag : *table) {
      const std::string usage =
          concat("  --", flag.name, flag.value.empty() ? "[=false]" : "=", flag.value);
      const bool sharesLine = widthOf(usage) + 2 <= kHelpColumn;
      std::string lead = sharesLine ? usage : "";
      lead.resize(kHelpColumn, ' ');
      text << (sharesLine ? "" : usage + '\n') << wrap(lead, flag.help, kHelpColumn, columns);
    }
  }
  text << '\n'
       << wrap("Exit status: ",
               "0 success; 1 a row failed; 2 a wrong flag or path, nothing to run, or lost output.",
               2, columns);
  return text.str();
}

}  // namespace nvfuser_bench
