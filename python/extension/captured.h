// What the Python module does with recorded graphs: nb.family, and the torch.compile back end.
#pragma once

#include "python/extension/functions.h"

namespace nvfuser_bench::python {

// `family` is a _families.Family.
void addFamily(const py::object& family);

// Takes the text of a workload. Returns a function from a list of its inputs to a list of its
// outputs, and the reason of each region that is unsupported.
py::tuple compileModel(const std::string& text, const std::string& device);

}  // namespace nvfuser_bench::python
