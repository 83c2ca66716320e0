#include "python/extension/functions.h"

#include <torch/csrc/Exceptions.h>
#include <torch/csrc/autograd/python_variable.h>

#include "base/errors.h"

namespace nvfuser_bench::python {

namespace {

Tensors tensorsOf(const py::object& returned) {
  if (THPVariable_CheckExact(returned.ptr())) {
    return {THPVariable_Unpack(returned.ptr())};
  }
  const bool isSeveral = py::isinstance<py::tuple>(returned) || py::isinstance<py::list>(returned);
  Tensors tensors;
  for (const py::handle each : isSeveral ? py::tuple(returned) : py::make_tuple(returned)) {
    if (!THPVariable_Check(each.ptr())) {
      refuse("it returned ", Py_TYPE(each.ptr())->tp_name, " in place of a tensor");
    }
    tensors.push_back(THPVariable_Unpack(each.ptr()));
  }
  return tensors;
}

py::object withTraceback(const py::error_already_set& error) {
  if (error.trace()) {
    PyException_SetTraceback(error.value().ptr(), error.trace().ptr());
  }
  return error.value();
}

}  // namespace

std::shared_ptr<py::object> shared(py::object object) {
  return {new py::object(std::move(object)), [](py::object* held) {
            // The registry outlives the interpreter.
            if (Py_IsInitialized() == 0) {
              held->release();
              delete held;
              return;
            }
            const py::gil_scoped_acquire gil;
            delete held;
          }};
}

Implementation fromPython(py::object function) {
  return [held = shared(std::move(function))](const Tensors& inputs) {
    const py::gil_scoped_acquire gil;
    // After a flush every line of code misses the caches, so this avoids pybind11's unpacking.
    const py::tuple arguments(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      arguments[i] = inputs[i];
    }
    const auto returned =
        py::reinterpret_steal<py::object>(PyObject_Call(held->ptr(), arguments.ptr(), nullptr));
    if (!returned) {
      throw py::error_already_set();
    }
    return tensorsOf(returned);
  };
}

py::object toPython(Implementation implementation, size_t results) {
  return py::cpp_function(
      [implementation = std::move(implementation), results](const py::args& inputs) {
        Tensors returned = implementation(inputs.cast<Tensors>());
        returned.resize(std::min(results, returned.size()));
        return py::tuple(py::cast(returned));
      });
}

py::object currentException() {
  try {
    throw;
  } catch (const py::error_already_set& error) {
    return withTraceback(error);
  } catch (python_error& error) {  // from a Python function's backward pass
    PyErr_Clear();
    error.restore();
    return PyErr_Occurred() != nullptr ? withTraceback(py::error_already_set()) : py::none();
  } catch (...) {
    return py::none();
  }
}

}  // namespace nvfuser_bench::python
