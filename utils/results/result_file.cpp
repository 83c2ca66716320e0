#include "utils/results/result_file.h"

#include <unistd.h>

#include <cstring>
#include <iostream>

#include "base/errors.h"
#include "base/files.h"

namespace nvfuser_bench {

namespace fs = std::filesystem;

namespace {

// Links in /dev and /proc, such as /dev/stdout, stand for open files, so they must not be resolved
// to a name.
bool namesOpenFile(const fs::path& path) {
  const fs::path folder = fs::weakly_canonical(path.parent_path());
  return folder == "/dev" || folder.string().starts_with("/proc/");
}

}  // namespace

ResultFile::ResultFile(const char* flag, const fs::path& path, bool resumes, Clock& clock)
    : path_(fs::absolute(path)), mustKeepOld_(!resumes), clock_(clock) {
  const auto refusePath = [&](const std::string& reason) {
    refuse(flag, ": cannot write ", path, ": ", reason);
  };
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (error && error != std::errc::no_such_file_or_directory) {
    refusePath(error.message());
  }
  if (fs::is_directory(status) || !path_.has_filename()) {
    refusePath(std::strerror(EISDIR));
  }
  if (fs::exists(status) && access(path_.c_str(), W_OK) != 0) {
    refusePath(std::strerror(errno));
  }
  // Links are followed, since renaming a new file over one would replace the link itself.
  while (fs::is_symlink(path_) && !namesOpenFile(path_)) {
    path_ = path_.parent_path() / fs::read_symlink(path_);
  }
  if (fs::exists(status) && (fs::is_symlink(path_) || !fs::is_regular_file(status))) {
    replaces_ = false;
    return;
  }
  std::string trial = path_.parent_path() / ".draft-XXXXXX";
  if (const int file = mkstemp(trial.data()); file >= 0) {
    close(file);
    fs::remove(trial);
  } else if (fs::exists(status) && errno == EACCES) {
    replaces_ = false;  // The file is writable, but its folder is not.
  } else {
    refusePath(std::strerror(errno));
  }
}

void ResultFile::checkpoint(const std::function<std::string()>& content) {
  constexpr double kFreeSeconds = 0.02;
  constexpr double kWorkPerSave = 20;
  const double start = clock_.now();
  if (!replaces_ || start < nextCheckpoint_) {
    return;
  }
  try {
    save(content(), /*isWhole=*/false);
    // The run goes on, since a full disk may have room again by its end.
  } catch (const std::exception& error) {
    std::cerr << "nvfuser_bench: " << error.what() << '\n';
  }
  nextCheckpoint_ = clock_.now() + kWorkPerSave * (clock_.now() - start - kFreeSeconds);
}

void ResultFile::save(std::string_view content, bool isWhole) {
  if (!replaces_) {
    return writeFile(path_, content);
  }
  const fs::path before = path_.string() + ".before-run";
  if (!isWhole && mustKeepOld_ && fs::exists(path_) && !fs::exists(before)) {
    replaceFile(before, readFile(path_), /*like=*/path_);
  }
  replaceFile(path_, content);
  mustKeepOld_ = false;
  if (isWhole) {
    fs::remove(before);
  }
}

}  // namespace nvfuser_bench
