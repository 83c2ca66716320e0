// Makes a family of a region that is left to the library, or unsupported.
#pragma once

#include "utils/capture/file/captured_model.h"

namespace nvfuser_bench::capture {

// A family with nothing but a baseline, which runs on `device`.
Family unfusedFamily(const SharedModel& model, const Subgraph& part, c10::Device device,
                     bool isBackward);

}  // namespace nvfuser_bench::capture
