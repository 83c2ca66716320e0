#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "fusions/compiler/codegen/kernel_cache.h"

namespace nvfuser_bench::compiler {

// Builds generated source into a shared library with the system's C++ compiler: the one in
// $NVFUSER_BENCH_CXX, or else the one that built this program.
class HostCompiler {
 public:
  HostCompiler(std::vector<std::string> flags, KernelCache& cache);

  // For this processor, or for the -march value in $NVFUSER_BENCH_MARCH.
  static std::vector<std::string> nativeFlags();
  static std::vector<std::string> flagsFor(const std::string& march);

  std::filesystem::path compile(const std::string& source) const;

  // For example "c++ 12.2.0 -march=native".
  std::string describe() const;

  int vectorBytes() const;

 private:
  bool defines(const char* macro) const;
  std::string run(const std::vector<std::string>& arguments) const;
  std::string build(const std::filesystem::path& folder, const std::string& source,
                    const std::string& language) const;
  std::string offerIntrinsics(const std::filesystem::path& folder) const;

  std::vector<std::string> command_;
  std::string identity_;
  KernelCache& cache_;
};

}  // namespace nvfuser_bench::compiler
