#include "utils/devices/host_memory.h"

#include <fstream>
#include <optional>

#include "base/algorithms.h"

namespace nvfuser_bench {

namespace fs = std::filesystem;

namespace {

// The number after the word `key`, or the first in the file.
std::optional<int64_t> readNumber(const fs::path& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  int64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

struct ControlGroups {
  const char* marker;  // in /proc/self/cgroup, before the group's path
  const char* mount;
  const char* limit;
  const char* unreclaimable;  // in memory.stat
};

constexpr ControlGroups kVersion1{":memory:/", "sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                  "total_rss"};
constexpr ControlGroups kVersion2{"::/", "sys/fs/cgroup", "memory.max", "anon"};

// A limit on any group above ours binds too.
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

}  // namespace nvfuser_bench
