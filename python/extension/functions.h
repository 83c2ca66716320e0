// Calls across the border between the harness and Python. The harness runs without the GIL, since
// autograd refuses to start with it held. So each call into Python takes it first.
#pragma once

#include <torch/csrc/utils/pybind.h>

#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench::python {

// Holds a Python object for C++ code that may copy and drop it without the GIL.
std::shared_ptr<pybind11::object> shared(pybind11::object object);

// `function` takes the inputs as its arguments, and returns a tensor or a tuple of them.
Implementation fromPython(pybind11::object function);
// The same form, for the first `results` results of `implementation`.
pybind11::object toPython(Implementation implementation, size_t results);

// Returns the Python exception behind the C++ one that is being handled, or None. Needs the GIL.
pybind11::object currentException();

}  // namespace nvfuser_bench::python
