#include "utils/results/earlier_run.h"

#include "base/algorithms.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/json.h"

namespace nvfuser_bench {

namespace {

// Returns an empty string if the object lacks `key`.
std::string textAt(const Json& object, const std::string& key) {
  const Json value = object.value(key, Json(""));
  return value.is_string() ? value.get<std::string>() : jsonLine(value);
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

EarlierRun earlierRunOf(Json file, const Context& context) {
  checkContext(file, context);
  file.emplace("samples", Json::array());  // Only --statistics writes this section.
  file.emplace("axes", Json::object());

  EarlierRun run;
  for (const Json& row : entriesAt(file, "benchmarks")) {
    run.benchmarks.push_back(jsonLines(row, kEntryMargin));
    const std::string name = textAt(row, "run_name");
    // Only a row's first entry is read: it is a repetition or the mean, whereas the `gated` of a
    // later standard deviation is always 0.
    if (run.finished.insert(name).second && row.contains("gated") && row["gated"] == 0) {
      run.ungated.insert(name);
    }
  }
  for (const Json& row : entriesAt(file, "failures")) {
    run.failures.push_back(jsonLine(row));
    run.finished.insert(textAt(row, "name"));
  }
  for (const Json& row : entriesAt(file, "skipped")) {
    run.skipped[textAt(row, "name")] = jsonLine(row);
  }
  run.samples = mapped(entriesAt(file, "samples"), jsonLine);
  if (!file["axes"].is_object()) {
    refuse("its \"axes\" is no object");
  }
  for (const auto& family : file["axes"].items()) {
    run.axes[family.key()] = jsonLine(family.value());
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
    return text.empty() ? EarlierRun() : earlierRunOf(parseJson(text), context);
  } catch (const std::exception& error) {
    refuse("--resume: cannot go on from ", path, ": ", error.what());
  }
}

}  // namespace nvfuser_bench
