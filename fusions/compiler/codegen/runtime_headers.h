// The headers that generated kernels include. The build embeds them, so a binary needs no sources.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace nvfuser_bench::compiler {

struct RuntimeHeader {
  const char* path;  // as #include spells it
  const char* text;
};

const std::vector<RuntimeHeader>& runtimeHeaders();

// Writes the headers under `directory`, which then serves as an include path for generated kernels.
void writeRuntimeHeaders(const std::filesystem::path& directory);

// All headers as one string. Cache keys include it, so that a changed header recompiles the
// kernels.
const std::string& allRuntimeHeaderText();

}  // namespace nvfuser_bench::compiler
