#include "utils/devices/host_memory.h"

#include <sys/resource.h>

#include <fstream>
#include <optional>

#include "base/algorithms.h"

namespace nvfuser_bench {

namespace fs = std::filesystem;

namespace {

// Reads the number that follows the word `key`, or the file's first number if `key` is empty.
std::optional<int64_t> readNumber(const fs::path& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  int64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

struct ControlGroups {
  const char* marker;  // Precedes the group's path in /proc/self/cgroup.
  const char* mount;
  const char* limit;
  const char* unreclaimable;  // The key in memory.stat of the memory that cannot be reclaimed.
};

constexpr ControlGroups kVersion1{":memory:/", "sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                  "total_rss"};
constexpr ControlGroups kVersion2{"::/", "sys/fs/cgroup", "memory.max", "anon"};

// Returns the least free memory in our control group and its ancestors, since all their limits
// apply.
int64_t headroom(const fs::path& root, const ControlGroups& groups, fs::path group) {
  int64_t least = INT64_MAX;
  for (;; group = group.parent_path()) {
    const fs::path folder = root / groups.mount / group;
    if (const auto limit = readNumber(folder / groups.limit)) {
      const int64_t used = readNumber(folder / "memory.stat", groups.unreclaimable).value_or(0);
      least = std::min(least, *limit - used);
    }
    if (group.empty()) {
      return least;
    }
  }
}

}  // namespace

int64_t availableHostBytes(const fs::path& root) {
  int64_t bytes = readNumber(root / "proc/meminfo", "MemAvailable:").value() * kKiB;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    for (const ControlGroups& groups : {kVersion1, kVersion2}) {
      const std::string_view marker = groups.marker;
      if (const size_t start = line.find(marker); start != std::string::npos) {
        bytes = std::min(bytes, headroom(root, groups, line.substr(start + marker.size())));
      }
    }
  }
  return std::max<int64_t>(bytes, 0);
}

int64_t mappableBytes() {
  int64_t bytes = INT64_MAX;
  for (const auto& [resource, used] : {std::pair(RLIMIT_AS, "VmSize:"), {RLIMIT_DATA, "VmData:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur < INT64_MAX) {
      bytes = std::min(bytes, static_cast<int64_t>(limit.rlim_cur) -
                                  readNumber("/proc/self/status", used).value_or(0) * kKiB);
    }
  }
  return std::max<int64_t>(bytes, 0);
}

}  // namespace nvfuser_bench
