#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace nvfuser_bench {

// These throw Error with the path and the system's reason.
std::string readFile(const std::filesystem::path& path);
void writeFile(const std::filesystem::path& path, std::string_view content);

// Replaces the file atomically: readers see the old content or the new, never a part. A failure
// leaves the old file. The new one gets its permissions and owner, or those of `like` if given.
void replaceFile(const std::filesystem::path& path, std::string_view content,
                 const std::filesystem::path& like = {});

// A private directory in $TMPDIR, which is removed with its contents.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  ~TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace nvfuser_bench
