#include "fusions/compiler/cpu/host_compiler.h"

#include <cstring>

#include "base/errors.h"
#include "base/process.h"
#include "fusions/compiler/codegen/runtime_headers.h"

namespace nvfuser_bench::compiler {

HostCompiler::HostCompiler(std::vector<std::string> flags, KernelCache& cache)
    : command_(std::move(flags)), cache_(cache) {
  command_.insert(command_.begin(), environment("NVFUSER_BENCH_CXX", NVFUSER_BENCH_BUILD_CXX));
  command_.insert(command_.end(), {"-std=c++20", "-shared", "-fPIC", "-fvisibility=hidden"});
  // For the cache's keys. The predefined macros give the compiler's version and the instruction
  // sets that -march=native chose.
  identity_ = join(command_, " ") + run({"-dM", "-E", "-x", "c++", "/dev/null"});
}

std::vector<std::string> HostCompiler::flagsFor(const std::string& march) {
  return {"-march=" + march, "-O2", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"};
}

std::vector<std::string> HostCompiler::nativeFlags() {
  return flagsFor(environment("NVFUSER_BENCH_MARCH", "native"));
}

std::string HostCompiler::run(const std::vector<std::string>& arguments) const {
  std::vector<std::string> command = command_;
  command.insert(command.end(), arguments.begin(), arguments.end());
  const ProcessResult result = runProcess(command);
  if (result.status != 0) {
    for (const int fullDisk : {ENOSPC, EDQUOT}) {
      if (result.output.find(std::strerror(fullDisk)) != std::string::npos) {
        refuse("cannot compile a kernel in TMPDIR: ", std::strerror(fullDisk));
      }
    }
    refuse(command_[0], ", which compiles the CPU kernels, ended with status ", result.status,
           ":\n", result.output.substr(0, 4000));
  }
  return result.output;
}

std::string HostCompiler::build(const std::filesystem::path& folder, const std::string& source,
                                const std::string& language) const {
  writeFile(folder / "kernel.cpp", source);
  run({"-I", folder, "-x", language, folder / "kernel.cpp", "-o", folder / "built"});
  return readFile(folder / "built");
}

bool HostCompiler::defines(const char* macro) const {
  return identity_.find(concat("#define ", macro, ' ')) != std::string::npos;
}

int HostCompiler::vectorBytes() const {
  return defines("__AVX512DQ__") && defines("__AVX512BW__") ? 64 : defines("__AVX2__") ? 32 : 16;
}

// Puts a precompiled <immintrin.h> into `folder`, since parsing it would take half of a kernel's
// compile time. GCC uses it only if the source starts with its #include, so this returns that line.
std::string HostCompiler::offerIntrinsics(const std::filesystem::path& folder) const {
  if (!defines("__AVX2__") || defines("__clang__")) {
    return "";
  }
  std::string line = "#include <immintrin.h>\n";
  const auto precompile = [&] { return build(folder, line, "c++-header"); };
  std::filesystem::create_symlink(cache_.fetch(identity_ + line, precompile),
                                  folder / "immintrin.h.gch");
  writeFile(folder / "immintrin.h", "#include_next <immintrin.h>\n");  // for later includes
  return line;
}

std::filesystem::path HostCompiler::compile(const std::string& source) const {
  return cache_.fetchLibrary(identity_ + allRuntimeHeaderText() + source, [&] {
    const TemporaryDirectory directory;
    writeRuntimeHeaders(directory.path());
    return build(directory.path(), offerIntrinsics(directory.path()) + source, "c++");
  });
}

std::string HostCompiler::describe() const {
  const std::string version = run({"--version"});
  return concat(version.substr(0, version.find('\n')), ' ', command_.at(1));
}

}  // namespace nvfuser_bench::compiler
