// Names regions after the modules that they came from. The names do not depend on the device.
#pragma once

#include "utils/capture/regions/regions.h"

namespace nvfuser_bench::capture {

// Keeps the ASCII letters and digits of `text`, with single underscores between their runs.
std::string wordsOf(const std::string& text);

// The call that says most about a group, such as the norm after a residual add.
const Call& mainCallOf(const CapturedModel& model, const Subgraph& part);

// One name for each region, such as mlp_act for transformer.h.0.mlp.act. No two are equal.
std::vector<std::string> namesOf(const CapturedModel& model, const std::vector<Region>& regions);

// The modules of a region. Of those that differ only in their numbers, it lists the first.
std::vector<std::string> modulesOf(const CapturedModel& model, const Region& region);

}  // namespace nvfuser_bench::capture
