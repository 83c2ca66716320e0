#include "base/files.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <random>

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

void replaceFile(const fs::path& path, std::string_view content) {
  const fs::path draft = path.parent_path() / concat(".draft-", std::random_device()());
  if (!tryWrite(draft, content) || std::rename(draft.c_str(), path.c_str()) != 0) {
    const std::string reason = std::strerror(errno);
    std::error_code ignored;
    fs::remove(draft, ignored);
    refuse("cannot write ", path, ": ", reason);
  }
}

TemporaryDirectory::TemporaryDirectory() {
  std::string name = fs::temp_directory_path() / "nvfuser_bench-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    refuse("cannot create ", name, ": ", std::strerror(errno));
  }
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace nvfuser_bench
