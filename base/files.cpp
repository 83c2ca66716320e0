#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <random>
#include <tuple>

#include "base/errors.h"

namespace nvfuser_bench {

namespace fs = std::filesystem;

namespace {

bool tryWrite(const fs::path& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  file << content;
  file.close();
  return !file.fail();
}

// Writes a new file with the access rights of `like`, if that exists. Until it has them it is
// private, so that the content of a private file is never exposed.
bool tryWriteLike(const fs::path& path, std::string_view content, const fs::path& like) {
  struct stat old {};
  if (stat(like.c_str(), &old) != 0) {
    return tryWrite(path, content);
  }
  const int file = creat(path.c_str(), S_IRUSR | S_IWUSR);
  if (file < 0 || close(file) != 0 || !tryWrite(path, content)) {
    return false;
  }
  // Only root may give a file away, and some file systems have neither owners nor modes.
  std::ignore = chown(path.c_str(), geteuid() == 0 ? old.st_uid : geteuid(), old.st_gid);
  chmod(path.c_str(), old.st_mode & ACCESSPERMS);
  return true;
}

}  // namespace

std::string readFile(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    refuse("cannot read ", path, ": ", std::strerror(errno));
  }
  return concat(file.rdbuf());
}

void writeFile(const fs::path& path, std::string_view content) {
  if (!tryWrite(path, content)) {
    refuse("cannot write ", path, ": ", std::strerror(errno));
  }
}

void replaceFile(const fs::path& path, std::string_view content, const fs::path& like) {
  const fs::path draft = path.parent_path() / concat(".draft-", std::random_device()());
  if (!tryWriteLike(draft, content, like.empty() ? path : like) ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    const std::string reason = std::strerror(errno);
    std::error_code ignored;
    fs::remove(draft, ignored);
    refuse("cannot write ", path, ": ", reason);
  }
}

TemporaryDirectory::TemporaryDirectory() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  std::string name = parent / "nvfuser_bench-XXXXXX";
  if (error || mkdtemp(name.data()) == nullptr) {
    refuse("cannot create a temporary folder in TMPDIR: ",
           error ? error.message() : std::strerror(errno));
  }
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace nvfuser_bench
