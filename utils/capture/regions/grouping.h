// Decides which calls should run as one fusion. It does not yet know whether they lower together.
#pragma once

#include "utils/capture/file/captured_model.h"

namespace nvfuser_bench::capture {

using Group = std::vector<CallId>;  // in the order of the calls

// Every call is in one group, and no two groups depend on each other.
std::vector<Group> groupCalls(const CapturedModel& model);

// Takes out the views at a group's borders, which cost ATen nothing and would cost a kernel a copy.
// Returns each as a group of its own, and then what is left, if anything is.
std::vector<Group> withoutBorderViews(const CapturedModel& model, Group group);

// Sorts groups so that each comes after those that it needs, and otherwise as their calls came.
std::vector<size_t> orderOfRunning(const CapturedModel& model, const std::vector<Group>& groups);

}  // namespace nvfuser_bench::capture
