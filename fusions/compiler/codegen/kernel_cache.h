#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "base/files.h"

namespace nvfuser_bench::compiler {

// Compiled kernels on disk. Entries are written atomically and carry a checksum, so runs can share
// a cache, and a damaged entry is only compiled again.
class KernelCache {
 public:
  // A directory that is not private to the user is ignored, since its entries would be executed.
  explicit KernelCache(const std::filesystem::path& directory);

  // In $NVFUSER_BENCH_CACHE, or else in nvfuser_bench under the user's cache directory.
  static KernelCache& standard();

  // A file that starts with the binary for `key`, which must hold all that the binary depends on.
  std::filesystem::path fetch(const std::string& key, const std::function<std::string()>& compile);

  // The binary itself.
  std::string fetchContent(const std::string& key, const std::function<std::string()>& compile);

  int compilations() const { return compilations_; }

 private:
  std::optional<std::filesystem::path> directory_;
  std::optional<TemporaryDirectory> overflow_;  // takes what the directory cannot
  int compilations_ = 0;
  std::mutex mutex_;  // not held while compiling
};

}  // namespace nvfuser_bench::compiler
