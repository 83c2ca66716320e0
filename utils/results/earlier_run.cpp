#include "utils/results/earlier_run.h"

#include "base/algorithms.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/json.h"
#include "utils/results/listed_row.h"

namespace nvfuser_bench {

namespace {

// Returns an empty string if the object lacks `key`.
std::string textAt(const Json& object, const std::string& key) {
  const Json value = object.value(key, Json(""));
  return value.is_string() ? value.get<std::string>() : jsonLine(value);
}

// Cuts off what follows a row's name in the entries of its profile, such as "/operator_aten::add".
std::string rowOf(const std::string& name) {
  const size_t suffix = name.find(kManualTime);
  return suffix == std::string::npos ? name : name.substr(0, suffix + kManualTime.size());
}

const Json& entriesAt(const Json& file, const char* key) {
  const auto list = file.find(key);
  if (list == file.end() || !list->is_array() || !allOf(*list, std::mem_fn(&Json::is_object))) {
    refuse("its \"", key, "\" is no list of objects");
  }
  return *list;
}

void checkContext(const Json& file, Context context) {
  const auto stored = file.find("context");
  if (stored == file.end() || !stored->contains("nvfuser_bench_schema")) {
    refuse("it holds no results of nvfuser_bench");
  }
  if (!anyOf(context, [](const auto& entry) { return entry.first == "shard"; })) {
    context.emplace_back("shard", "");
  }
  for (const auto& [key, value] : context) {
    if (textAt(*stored, key) != value) {
      refuse("its ", key, " is '", textAt(*stored, key), "', and this run's is '", value, "'");
    }
  }
}

void addFigures(const Json& row, EarlierRun& run) {
  static const std::map<std::string, double> kUnits{
      {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  const auto unit = kUnits.find(textAt(row, "time_unit"));
  const auto hasNumber = [&](const char* key) { return row.value(key, Json()).is_number(); };
  if (contains(std::array{"", "median"}, textAt(row, "aggregate_name")) && unit != kUnits.end() &&
      hasNumber("real_time") && hasNumber("roofline")) {
    EarlierRun::Figures& figures = run.figures[textAt(row, "run_name")];
    figures.seconds.push_back(row["real_time"].get<double>() * unit->second);
    figures.rooflines.push_back(row["roofline"]);
  }
}

EarlierRun earlierRunOf(Json file, const Context& context) {
  checkContext(file, context);
  file.emplace("samples", Json::array());  // Only --statistics writes this section.
  file.emplace("axes", Json::object());

  EarlierRun run;
  for (const Json& row : entriesAt(file, "benchmarks")) {
    run.benchmarks.push_back({rowOf(textAt(row, "run_name")), jsonLines(row, kEntryMargin)});
    run.timed.insert(run.benchmarks.back().row);
    addFigures(row, run);
  }
  for (const Json& row : entriesAt(file, "failures")) {
    run.failures.push_back({rowOf(textAt(row, "name")), jsonLine(row)});
    if (!run.timed.contains(run.failures.back().row)) {
      run.failed.insert(run.failures.back().row);
    }
  }
  for (const Json& row : entriesAt(file, "skipped")) {
    run.skipped[textAt(row, "name")] = jsonLine(row);
  }
  for (const Json& row : entriesAt(file, "samples")) {
    run.samples.push_back({textAt(row, "name"), jsonLine(row)});
  }
  if (!file["axes"].is_object()) {
    refuse("its \"axes\" is no object");
  }
  for (const auto& family : file["axes"].items()) {
    run.axes[family.key()] = jsonLine(family.value());
  }
  return run;
}

}  // namespace

void EarlierRun::forget(const std::set<std::string>& rows) {
  for (std::vector<Entry>* entries : {&benchmarks, &failures, &samples}) {
    std::erase_if(*entries, [&](const Entry& entry) { return rows.contains(entry.row); });
  }
  std::erase_if(timed, [&](const std::string& row) { return rows.contains(row); });
}

EarlierRun readEarlierRun(const std::filesystem::path& path, const Context& context) {
  if (!std::filesystem::exists(path)) {
    return {};
  }
  try {
    if (!std::filesystem::is_regular_file(path)) {
      refuse("it is no regular file");
    }
    const std::string text = readFile(path);
    return text.empty() ? EarlierRun() : earlierRunOf(parseJson(text), context);
  } catch (const std::exception& error) {
    refuse("--resume: cannot go on from ", path, ": ", error.what());
  }
}

}  // namespace nvfuser_bench
