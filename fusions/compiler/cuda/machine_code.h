// What a kernel's machine code shows without running it.
#pragma once

#include <string>
#include <vector>

namespace nvfuser_bench::compiler {

struct MachineCode {
  struct Loop {
    int instructions;
    bool multipliesMatrices;
  };

  int instructions = 0;       // without the subroutines for rare operands
  std::vector<Loop> loops{};  // the outermost ones, in the order of the code
  int integerDivisions = 0;   // by a number that is only known at run time
  // The narrowest width, in bytes, that has a quarter or more of the code's global traffic.
  int narrowestBulkAccess = 0;
};

// From the listing that nvdisasm prints for one kernel.
MachineCode readListing(const std::string& listing);

// The build finds NVIDIA's nvdisasm, and NVFUSER_BENCH_NVDISASM can name another.
bool hasDisassembler();
MachineCode disassemble(const std::string& cubin);

}  // namespace nvfuser_bench::compiler
