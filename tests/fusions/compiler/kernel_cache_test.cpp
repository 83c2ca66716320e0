#include "fusions/compiler/codegen/kernel_cache.h"

#include "fusions/compiler/cpu/host_compiler.h"
#include "tests/support/refusal.h"

namespace nvfuser_bench::compiler {
namespace {

namespace fs = std::filesystem;

class KernelCacheTest : public testing::Test {
 protected:
  std::string fetch(const std::string& key) {
    return KernelCache(folder).fetchContent(key, [&] {
      ++compilations;
      return "binary of " + key;
    });
  }

  fs::path onlyEntry() const { return *fs::directory_iterator(folder); }

  TemporaryDirectory parent;
  fs::path folder = parent.path() / "cache";
  int compilations = 0;
};

TEST_F(KernelCacheTest, CompilesEachKeyOnceAndIsPrivate) {
  EXPECT_EQ(fetch("a"), "binary of a");
  EXPECT_EQ(fetch("b"), "binary of b");
  EXPECT_EQ(fetch("a"), "binary of a");
  EXPECT_EQ(compilations, 2);
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
}

TEST_F(KernelCacheTest, NamesAnEntryAlikeInEveryBuild) {
  fetch("a");
  EXPECT_EQ(onlyEntry().filename(), "af63dc4c8601ec8c");
}

TEST_F(KernelCacheTest, CompilesADamagedEntryAgain) {
  fetch("a");
  const std::string entry = readFile(onlyEntry());
  for (const std::string& damaged : {std::string(), entry.substr(0, 20), "X" + entry.substr(1)}) {
    writeFile(onlyEntry(), damaged);
    EXPECT_EQ(fetch("a"), "binary of a");
  }
  fetch("a");
  EXPECT_EQ(compilations, 4);
}

TEST_F(KernelCacheTest, GoesOnWhereAnEntryCannotBeWritten) {
  fetch("a");
  const fs::path entry = onlyEntry();
  fs::remove(entry);
  fs::create_directories(entry / "in the way");
  EXPECT_EQ(fetch("a"), "binary of a");

  fs::permissions(folder, fs::perms::owner_read | fs::perms::owner_exec);
  EXPECT_EQ(fetch("b"), "binary of b");
  fs::permissions(folder, fs::perms::owner_all);
}

TEST_F(KernelCacheTest, IgnoresAFolderThatOthersCanWrite) {
  fetch("a");
  fs::permissions(folder, fs::perms::all);
  EXPECT_EQ(fetch("a"), "binary of a");
  EXPECT_EQ(compilations, 2);
}

TEST_F(KernelCacheTest, TheHostCompilerKeysOnItsFlagsAndReportsErrors) {
  KernelCache cache(folder);
  const HostCompiler plain({"-O0"}, cache);
  EXPECT_EQ(plain.compile("int x;"), plain.compile("int x;"));
  EXPECT_NE(plain.compile("int x;"), HostCompiler({"-O1"}, cache).compile("int x;"));
  EXPECT_EQ(cache.compilations(), 2);
  EXPECT_REFUSAL("nonsense", plain.compile("nonsense"));
}

}  // namespace
}  // namespace nvfuser_bench::compiler
