#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "utils/timing/clock.h"

namespace nvfuser_bench {

// A file that a flag names. It is valid at every moment, and what it held before is kept as
// <file>.before-run until a run has ended whole.
class ResultFile {
 public:
  // Refuses a path that cannot be written, and changes nothing.
  ResultFile(const char* flag, const std::filesystem::path& path, bool resumes, Clock& clock);

  // Saves the rows so far, unless the file is a pipe, or is large and was saved a moment ago.
  void checkpoint(const std::function<std::string()>& content);

  void save(std::string_view content, bool isWhole);

 private:
  std::filesystem::path path_;
  bool mustKeepOld_;
  bool replaces_ = true;  // else it is written in place, as a pipe or a device must be
  Clock& clock_;
  double nextCheckpoint_ = 0;
};

}  // namespace nvfuser_bench
