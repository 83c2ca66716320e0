#include "fusions/compiler/codegen/kernel_cache.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <iostream>

#include "base/errors.h"
#include "base/hash.h"
#include "base/process.h"

namespace nvfuser_bench::compiler {

namespace fs = std::filesystem;

namespace {

// The checksum covers the key too, so two keys that get the same file name cannot share a binary.
// The key comes last, because FNV hashes that collide still do when the same bytes are appended.
std::string checksumOf(const std::string& binary, const std::string& key) {
  return stableDigest(binary + key);
}

bool makePrivateDirectory(const fs::path& directory) {
  std::error_code ignored;
  fs::create_directories(directory.parent_path(), ignored);
  mkdir(directory.c_str(), S_IRWXU);
  struct stat status {};
  return stat(directory.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// An entry is the binary followed by its checksum. Loaders ignore those trailing bytes.
bool holdsEntry(const fs::path& path, const std::string& key) {
  if (access(path.c_str(), R_OK) != 0) {
    return false;
  }
  const std::string entry = readFile(path);
  return entry.size() > kDigestLength &&
         entry.ends_with(checksumOf(entry.substr(0, entry.size() - kDigestLength), key));
}

bool forbidsCode(const fs::path& path) {
  struct statvfs mount {};
  return statvfs(path.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0;
}

void warnUncached(const std::string& reason) {
  std::cerr << "nvfuser_bench: " << reason << "; new kernels are kept for this run only\n";
}

}  // namespace

KernelCache::KernelCache(const fs::path& directory) {
  const fs::path absolute = (fs::absolute(directory) / "").lexically_normal().parent_path();
  if (makePrivateDirectory(absolute)) {
    directory_ = absolute;
  } else {
    warnUncached(
        concat("the kernel cache ", directory, " is no directory that only you can write"));
    overflow_.emplace();
  }
}

KernelCache& KernelCache::standard() {
  const std::string caches = environment("XDG_CACHE_HOME", environment("HOME") + "/.cache");
  static KernelCache cache(environment("NVFUSER_BENCH_CACHE", caches + "/nvfuser_bench"));
  return cache;
}

fs::path KernelCache::fetch(const std::string& key, const std::function<std::string()>& compile) {
  const std::string name = stableDigest(key);
  std::unique_lock lock(mutex_);
  if (directory_ && holdsEntry(*directory_ / name, key)) {
    return *directory_ / name;
  }
  if (overflow_ && holdsEntry(overflow_->path() / name, key)) {
    return overflow_->path() / name;
  }
  lock.unlock();
  const std::string binary = compile();
  lock.lock();
  ++compilations_;
  const std::string entry = binary + checksumOf(binary, key);
  if (!overflow_) {
    try {
      replaceFile(*directory_ / name, entry);
      return *directory_ / name;
    } catch (const Error& error) {
      warnUncached(error.what());
      overflow_.emplace();
    }
  }
  replaceFile(overflow_->path() / name, entry);
  return overflow_->path() / name;
}

fs::path KernelCache::fetchLibrary(const std::string& key,
                                   const std::function<std::string()>& compile) {
  fs::path entry = fetch(key, compile);
  if (!forbidsCode(entry)) {
    return entry;
  }
  if (forbidsCode(fs::temp_directory_path())) {
    refuse(
        "cannot load a kernel from ", entry.parent_path(),
        ": it is on a noexec mount, and so is TMPDIR; NVFUSER_BENCH_CACHE can name another place");
  }
  const std::lock_guard lock(mutex_);
  if (!copies_) {
    copies_.emplace();
    std::cerr << "nvfuser_bench: the kernel cache " << entry.parent_path()
              << " is on a noexec mount; kernels run from copies, kept for this run only\n";
  }
  fs::path copy = copies_->path() / entry.filename();
  replaceFile(copy, readFile(entry));
  return copy;
}

std::string KernelCache::fetchContent(const std::string& key,
                                      const std::function<std::string()>& compile) {
  const std::string entry = readFile(fetch(key, compile));
  return entry.substr(0, entry.size() - kDigestLength);
}

}  // namespace nvfuser_bench::compiler
