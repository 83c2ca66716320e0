#pragma once

#include <filesystem>

#include "fusions/compiler/pipeline/pipeline.h"

namespace nvfuser_bench::compiler {

// For --dump_kernels: creates `folder`, and writes what each pass made on the way to `plan`. The
// files are numbered in the order of the passes, from 1_fusion.ir to 8_loops.txt, and each starts
// with a comment that says how to read it.
void dumpPasses(const Plan& plan, const std::filesystem::path& folder);

}  // namespace nvfuser_bench::compiler
