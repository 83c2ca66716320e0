// Turns the files of --workload into definitions for the harness.
#pragma once

#include "utils/registry/registry.h"
#include "utils/results/region_entry.h"

namespace nvfuser_bench::capture {

struct CapturedFamilies {
  std::vector<Definition> definitions;
  std::vector<RegionEntry> entries;  // One for each definition.
  std::vector<std::string> notes;    // What the captures say that they lack.
  std::string digests;               // Differs if any file's content does.
};

CapturedFamilies defineWorkloads(const std::vector<std::string>& paths, bool onCuda);

}  // namespace nvfuser_bench::capture
