#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "base/files.h"

namespace nvfuser_bench::compiler {

// Keeps compiled kernels on disk. Entries are written atomically and carry a checksum, so
// concurrent runs can share a cache, and a damaged entry is simply compiled again.
class KernelCache {
 public:
  // Ignores a directory that other users can write, since the program executes its entries.
  explicit KernelCache(const std::filesystem::path& directory);

  // The process's cache, in $NVFUSER_BENCH_CACHE or else in nvfuser_bench under the user's cache
  // directory.
  static KernelCache& standard();

  // Returns the path of a file that starts with the binary for `key`, and calls `compile` if there
  // is none yet. The key must contain everything that the binary depends on.
  std::filesystem::path fetch(const std::string& key, const std::function<std::string()>& compile);

  // Like fetch, for a shared library. If the cache is on a mount that forbids running code, it
  // returns a temporary copy.
  std::filesystem::path fetchLibrary(const std::string& key,
                                     const std::function<std::string()>& compile);

  // Like fetch, but returns the binary itself.
  std::string fetchContent(const std::string& key, const std::function<std::string()>& compile);

  int compilations() const { return compilations_; }

 private:
  std::optional<std::filesystem::path> directory_;
  std::optional<TemporaryDirectory> overflow_;  // Used if directory_ cannot be written.
  std::optional<TemporaryDirectory> copies_;    // Used if directory_ is on a noexec mount.
  int compilations_ = 0;
  std::mutex mutex_;  // Released while compiling, so that kernels compile in parallel.
};

}  // namespace nvfuser_bench::compiler
