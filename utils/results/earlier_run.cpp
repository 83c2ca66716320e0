#include "utils/results/earlier_run.h"

#include "base/algorithms.h"
#include "base/errors.h"
#include "base/files.h"
#include "utils/results/json_parts.h"

namespace nvfuser_bench {

namespace {

void checkContext(std::map<std::string, std::string> stored, Context context) {
  if (!stored.contains("nvfuser_bench_schema")) {
    refuse("it holds no results of nvfuser_bench");
  }
  if (!anyOf(context, [](const auto& entry) { return entry.first == "shard"; })) {
    context.emplace_back("shard", "");
  }
  for (const auto& [key, value] : context) {
    if (jsonText(stored[key]) != value) {
      refuse("its ", key, " is '", jsonText(stored[key]), "', and this run's is '", value, "'");
    }
  }
}

EarlierRun parse(std::string_view text, const Context& context) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  auto file =
      jsonMembers(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
  file.insert({{"context", "{}"}, {"samples", "[]"}, {"axes", "{}"}});
  checkContext(jsonMembers(file["context"]), context);

  EarlierRun run;
  run.benchmarks = jsonElements(file["benchmarks"]);
  run.failures = jsonElements(file["failures"]);
  run.samples = jsonElements(file["samples"]);
  run.axes = jsonMembers(file["axes"]);
  for (const std::string& entry : run.benchmarks) {
    auto row = jsonMembers(entry);
    const std::string name = jsonText(row["run_name"]);
    // A row's first entry is a repetition or their mean, never their spread.
    if (run.finished.insert(name).second && row.contains("gated") && std::stod(row["gated"]) == 0) {
      run.ungated.insert(name);
    }
  }
  for (const std::string& entry : run.failures) {
    run.finished.insert(jsonText(jsonMembers(entry)["name"]));
  }
  for (const std::string& entry : jsonElements(file["skipped"])) {
    run.skipped[jsonText(jsonMembers(entry)["name"])] = entry;
  }
  return run;
}

}  // namespace

EarlierRun readEarlierRun(const std::filesystem::path& path, const Context& context) {
  if (!std::filesystem::exists(path)) {
    return {};
  }
  try {
    if (!std::filesystem::is_regular_file(path)) {
      refuse("it is no regular file");
    }
    const std::string text = readFile(path);
    return text.empty() ? EarlierRun() : parse(text, context);
  } catch (const std::exception& error) {
    refuse("--resume: cannot go on from ", path, ": ", error.what());
  }
}

}  // namespace nvfuser_bench
