#include "fusions/compiler/cuda/machine_code.h"

#include <map>
#include <regex>

#include "base/errors.h"
#include "base/files.h"
#include "base/process.h"
#include "fusions/compiler/codegen/kernel_cache.h"

namespace nvfuser_bench::compiler {

namespace {

std::string disassembler() {
  return environment("NVFUSER_BENCH_NVDISASM", NVFUSER_BENCH_BUILD_NVDISASM);
}

struct Instruction {
  std::string opcode;  // with its modifiers, as in LDG.E.128
  int loopStart;       // where it branches back to, or -1

  bool is(const char* name) const { return (opcode + '.').starts_with(concat(name, '.')); }
  bool has(const char* modifier) const {
    return (opcode + '.').find(concat('.', modifier, '.')) != std::string::npos;
  }
};

std::vector<Instruction> instructionsIn(const std::string& listing) {
  static const std::regex kInstruction(R"(\s+/\*[0-9a-f]+\*/\s+(?:@\S+\s+)?([A-Z][\w.]*)(.*))");
  static const std::regex kTarget(R"(`\((\S+)\))");
  std::vector<Instruction> all;
  std::map<std::string, int> labels;
  std::istringstream lines(listing);
  for (std::string line; std::getline(lines, line);) {
    if (std::smatch parts; std::regex_match(line, parts, kInstruction)) {
      std::smatch target;
      const bool loops = parts.str(1).starts_with("BRA") &&
                         std::regex_search(parts[2].first, parts[2].second, target, kTarget) &&
                         labels.contains(target[1]);
      all.push_back({parts[1], loops ? labels.at(target[1]) : -1});
    } else if (line.ends_with(':')) {
      labels[line.substr(0, line.size() - 1)] = static_cast<int>(all.size());
    }
  }
  return all;
}

int narrowestBulkAccess(const std::vector<Instruction>& code) {
  std::map<int, int> bytesByWidth;
  int total = 0;
  for (const Instruction& each : code) {
    if (each.is("LDG") || each.is("STG") || each.is("LDGSTS")) {
      const int width = each.has("128")                      ? 16
                        : each.has("64")                     ? 8
                        : each.has("U16") || each.has("S16") ? 2
                        : each.has("U8") || each.has("S8")   ? 1
                                                             : 4;
      bytesByWidth[width] += width;
      total += width;
    }
  }
  for (const auto& [width, bytes] : bytesByWidth) {
    if (4 * bytes >= total) {
      return width;
    }
  }
  return 0;
}

}  // namespace

MachineCode readListing(const std::string& listing) {
  std::vector<Instruction> code = instructionsIn(listing);
  MachineCode result;
  // Each integer division starts by converting the divisor to a float, rounding up.
  result.integerDivisions = static_cast<int>(std::ranges::count_if(
      code, [](const Instruction& each) { return each.is("I2F") && each.has("RP"); }));
  // Subroutines and padding follow the last exit.
  while (!code.empty() && !code.back().is("EXIT")) {
    code.pop_back();
  }
  result.instructions = static_cast<int>(code.size());
  result.narrowestBulkAccess = narrowestBulkAccess(code);
  for (int end = result.instructions - 1; end >= 0; --end) {
    if (const int start = code[end].loopStart; start >= 0) {
      const bool multiplies = std::any_of(code.begin() + start, code.begin() + end,
                                          [](const Instruction& each) { return each.is("HMMA"); });
      result.loops.insert(result.loops.begin(), {end - start + 1, multiplies});
      end = start;
    }
  }
  return result;
}

bool hasDisassembler() { return std::filesystem::exists(disassembler()); }

// The disassembler takes half a second to start, and a table of shapes shares few kernels.
MachineCode disassemble(const std::string& cubin) {
  return readListing(KernelCache::standard().fetchContent("listing " + cubin, [&] {
    const TemporaryDirectory folder;
    const std::filesystem::path file = folder.path() / "kernel.cubin";
    writeFile(file, cubin);
    ProcessResult result = runProcess({disassembler(), "--print-code", file});
    if (result.status != 0) {
      refuse(disassembler(), " ended with status ", result.status, ": ", result.output);
    }
    return std::move(result.output);
  }));
}

}  // namespace nvfuser_bench::compiler
