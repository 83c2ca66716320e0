#include "fusions/compiler/cuda/nvrtc.h"

#include <nvrtc.h>

#include <regex>

#include "base/algorithms.h"
#include "base/errors.h"
#include "base/hash.h"
#include "fusions/compiler/codegen/runtime_headers.h"

namespace nvfuser_bench::compiler {

namespace {

void check(nvrtcResult result, const char* call) {
  if (result != NVRTC_SUCCESS) {
    refuse(call, " failed: ", nvrtcGetErrorString(result));
  }
}

class NvrtcProgram {
 public:
  // A program without `headers` finds them by its include path.
  NvrtcProgram(const std::string& source, const std::string& name,
               const std::vector<RuntimeHeader>& headers) {
    const auto texts = mapped(headers, [](const RuntimeHeader& header) { return header.text; });
    const auto paths = mapped(headers, [](const RuntimeHeader& header) { return header.path; });
    check(nvrtcCreateProgram(&program_, source.c_str(), name.c_str(),
                             static_cast<int>(texts.size()), texts.data(), paths.data()),
          "nvrtcCreateProgram");
  }
  ~NvrtcProgram() { nvrtcDestroyProgram(&program_); }
  NvrtcProgram(const NvrtcProgram&) = delete;
  NvrtcProgram& operator=(const NvrtcProgram&) = delete;

  void compile(const std::vector<std::string>& options) {
    std::vector<const char*> pointers;
    pointers.reserve(options.size());
    for (const std::string& option : options) {
      pointers.push_back(option.c_str());
    }
    const nvrtcResult result =
        nvrtcCompileProgram(program_, static_cast<int>(pointers.size()), pointers.data());
    if (result != NVRTC_SUCCESS) {
      refuse("NVRTC failed with ", nvrtcGetErrorString(result), ":\n", log().substr(0, 4000));
    }
  }

  std::string log() const {
    size_t size = 0;
    check(nvrtcGetProgramLogSize(program_, &size), "nvrtcGetProgramLogSize");
    std::string text(size, '\0');
    check(nvrtcGetProgramLog(program_, text.data()), "nvrtcGetProgramLog");
    return text.substr(0, text.find('\0'));
  }

  std::string cubin() const {
    size_t size = 0;
    check(nvrtcGetCUBINSize(program_, &size), "nvrtcGetCUBINSize");
    std::string image(size, '\0');
    check(nvrtcGetCUBIN(program_, image.data()), "nvrtcGetCUBIN");
    return image;
  }

 private:
  nvrtcProgram program_ = nullptr;
};

int largestFigure(const std::string& report, const std::string& unit) {
  const std::regex figure("([0-9]+) " + unit);
  int largest = 0;
  for (std::sregex_iterator match(report.begin(), report.end(), figure), end; match != end;
       ++match) {
    largest = std::max(largest, std::stoi((*match)[1]));
  }
  return largest;
}

std::pair<int, int> version() {
  std::pair<int, int> both;
  check(nvrtcVersion(&both.first, &both.second), "nvrtcVersion");
  return both;
}

std::vector<std::string> optionsFor(int architecture) {
  std::vector<std::string> options{concat("--gpu-architecture=sm_", architecture), "--std=c++20",
                                   "--fmad=false", "--device-as-default-execution-space",
                                   "--ptxas-options=-v"};
  if (version() >= std::pair(12, 9)) {
    options.emplace_back("--no-cache");  // a hit in the driver's cache comes without the report
  }
  return options;
}

Cubin cubinOf(std::string image, const std::string& report) {
  return {std::move(image), largestFigure(report, "registers"),
          largestFigure(report, "bytes (stack frame|spill stores)")};
}

}  // namespace

bool hasNvrtc() { return true; }

std::string describeNvrtc() { return concat("NVRTC ", version().first, '.', version().second); }

Cubin compileCuda(const std::string& source, int architecture, KernelCache& cache) {
  const std::vector<std::string> options = optionsFor(architecture);
  // An entry is the assembler's report, a zero byte, and the image.
  const std::string key = describeNvrtc() + join(options, " ") + allRuntimeHeaderText() + source;
  const std::string entry = cache.fetchContent(key, [&] {
    NvrtcProgram program(source, "kernel.cu", runtimeHeaders());
    program.compile(options);
    return program.log() + '\0' + program.cubin();
  });
  const std::string report = entry.substr(0, entry.find('\0'));
  return cubinOf(entry.substr(report.size() + 1), report);
}

Cubin compileCudaWithLines(const std::string& source, int architecture,
                           const std::filesystem::path& folder) {
  const auto file = folder / concat("kernel_", stableDigest(source), ".cu");
  writeRuntimeHeaders(folder);
  writeFile(file, source);
  NvrtcProgram program(source, file, {});
  program.compile(unionOf(optionsFor(architecture),
                          {"--generate-line-info", "--include-path=" + folder.string()}));
  return cubinOf(program.cubin(), program.log());
}

}  // namespace nvfuser_bench::compiler
