#pragma once

#include "utils/capture/file/captured_model.h"

namespace nvfuser_bench::capture {

// Works out what the file leaves unsaid: which calls are pinned by writes in place, which tensors
// are constant, and which get a gradient on the way from the loss to the inputs that want one.
void analyseDataflow(CapturedModel& model);

// The running statistics that a batch norm changes, although its schema does not say so.
std::vector<TensorId> statisticsUpdatedBy(const Call& call);

}  // namespace nvfuser_bench::capture
