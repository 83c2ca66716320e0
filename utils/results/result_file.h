#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "utils/timing/clock.h"

namespace nvfuser_bench {

// An output file, such as that of --benchmark_out. It is replaced atomically, so it is valid at
// every moment. Its old content is kept as <file>.before-run until a run has completed.
class ResultFile {
 public:
  // Refuses a path that cannot be written. It does not touch the file yet.
  ResultFile(const char* flag, const std::filesystem::path& path, bool resumes, Clock& clock);

  // Saves the rows so far. It does nothing if the file is written in place, or if a slow save was
  // too recent.
  void checkpoint(const std::function<std::string()>& content);

  void save(std::string_view content, bool isWhole);

 private:
  std::filesystem::path path_;
  bool mustKeepOld_;
  bool replaces_ = true;  // False if the file is written in place, as a pipe or a device must be.
  Clock& clock_;
  double nextCheckpoint_ = 0;
};

}  // namespace nvfuser_bench
