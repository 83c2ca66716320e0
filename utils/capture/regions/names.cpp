#include "utils/capture/regions/names.h"

#include <set>

#include "base/algorithms.h"
#include "base/text.h"

namespace nvfuser_bench::capture {

namespace {

constexpr size_t kLongestName = 48;

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// The end of a module's path: what follows its last number, and at most two parts.
std::string tailOf(const std::string& module) {
  std::vector<std::string> parts;
  bool followsNumber = false;
  std::istringstream path(module);
  for (std::string part; std::getline(path, part, '.');) {
    if (std::exchange(followsNumber, allOf(part, isDigit)) && !followsNumber) {
      parts.clear();
    }
    if (!followsNumber) {
      parts.push_back(part);
    }
  }
  parts.erase(parts.begin(), parts.end() - std::min<int64_t>(2, std::ssize(parts)));
  return wordsOf(join(parts, "_"));
}

// Plain arithmetic says less than the function that it is in.
std::string shortNameOf(const Call& call) {
  const Rule* rule = ruleFor(call);
  if (rule != nullptr && rule->role > Role::Cast && rule->role <= Role::Join &&
      !wordsOf(call.function).empty()) {
    return wordsOf(call.function);
  }
  return call.name == "scaled_dot_product_attention" ? "sdpa"
         : call.hasName({"to", "_to_copy"})          ? "cast"
                                                     : wordsOf(call.name);
}

}  // namespace

std::string wordsOf(const std::string& text) {
  std::string words;
  for (const char c : text) {
    if (isDigit(c) || isLetter(c)) {
      words += c;
    } else if (!words.empty() && words.back() != '_') {
      words += '_';
    }
  }
  words.resize(std::min(words.size(), kLongestName));
  // The tools would take a name with this word for that of a backward row.
  for (size_t at = words.find("BWD"); at != std::string::npos; at = words.find("BWD")) {
    words.replace(at, 3, "bwd");
  }
  return words.substr(0, words.find_last_not_of('_') + 1);
}

const Call& mainCallOf(const CapturedModel& model, const Subgraph& part) {
  const auto rank = [&](CallId id) {
    const Rule* rule = ruleFor(model.calls[id]);
    return rule != nullptr                 ? rule->role
           : model.isView(model.calls[id]) ? Role::Layout
                                           : Role::Product;
  };
  return model.calls[*std::ranges::max_element(part.calls, {}, rank)];
}

std::vector<std::string> namesOf(const CapturedModel& model, const std::vector<Region>& regions) {
  const auto mains = mapped(
      regions, [&](const Region& region) { return &mainCallOf(model, region.instances[0]); });
  std::map<std::string, std::set<std::string>> operatorsByTail;
  for (const Call* call : mains) {
    operatorsByTail[tailOf(call->module)].insert(call->name);
  }
  std::set<std::string> taken;
  std::map<std::string, int> counts;
  return mapped(mains, [&](const Call* call) {
    const std::string tail = tailOf(call->module);
    const bool isEnough = !tail.empty() && operatorsByTail[tail].size() == 1;
    const std::string stem =
        isEnough ? tail : concat(tail, tail.empty() ? "" : "_", shortNameOf(*call));
    std::string name = stem;
    while (!taken.insert(name).second) {
      name = concat(stem, '_', 1 + ++counts[stem]);
    }
    return name;
  });
}

std::vector<std::string> modulesOf(const CapturedModel& model, const Region& region) {
  std::vector<std::string> modules;
  std::set<std::string> patterns;
  const auto add = [&](const Call& call) {
    std::string pattern;
    std::istringstream path(call.module);
    for (std::string part; std::getline(path, part, '.');) {
      pattern += (allOf(part, isDigit) ? "" : part) + '.';
    }
    if (patterns.insert(pattern).second) {
      modules.push_back(call.module);
    }
  };
  for (const Subgraph& part : region.instances) {
    add(mainCallOf(model, part));
  }
  for (const Subgraph& part : region.instances) {
    for (const CallId id : part.calls) {
      if (!model.isView(model.calls[id])) {
        add(model.calls[id]);
      }
    }
  }
  return modules;
}

}  // namespace nvfuser_bench::capture
