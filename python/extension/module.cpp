// The private module nvfuser_bench._harness. _harness.pyi gives its types.
#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/ir/data_type.h"
#include "python/extension/captured.h"
#include "python/extension/functions.h"
#include "utils/registry/extensions.h"
#include "utils/registry/registry.h"

namespace nvfuser_bench::python {

namespace {

using Words = std::vector<std::string>;

// `variant` is a _variants.Variant.
void addVariant(const py::object& variant) {
  const auto wordsOf = [&](const char* field) { return variant.attr(field).cast<Words>(); };
  const py::object withoutDropout = variant.attr("without_dropout");
  const Availability availability = [devices = wordsOf("devices"), dtypes = wordsOf("dtypes")](
                                        bool onCuda, DataType dtype) {
    return contains(devices, std::string(onCuda ? "cuda" : "cpu")) &&
           (dtypes.empty() || contains(dtypes, std::string(compiler::info(dtype).name)));
  };
  Registry::global().addVariant(StemVariant{
      .stem = variant.attr("stem").cast<std::string>(),
      .variant = {.prefix = variant.attr("prefix").cast<std::string>(),
                  .implementation = fromPython(variant.attr("function")),
                  .availability = availability,
                  .withoutDropout = withoutDropout.is_none() ? nullptr : fromPython(withoutDropout),
                  .origin = variant.attr("origin").cast<std::string>()},
      .hasForward = contains(wordsOf("directions"), std::string("forward")),
      .hasBackward = contains(wordsOf("directions"), std::string("backward"))});
}

// `peer` is a _peers.Peer.
Peer peerOf(const py::object& peer) {
  return {.name = peer.attr("name").cast<std::string>(),
          .label = peer.attr("label").cast<std::string>(),
          .trains = peer.attr("trains").cast<bool>(),
          .hasOwnThreads = peer.attr("has_own_threads").cast<bool>(),
          .compile = [held = shared(peer)](const Implementation& function, const Tensors& example,
                                           size_t results) {
            const py::gil_scoped_acquire gil;
            return fromPython(held->attr("compile")(toPython(function, results), example));
          }};
}

int run(Words arguments, const py::function& loadPlugin, const py::function& makePeer,
        const py::function& describe) {
  const auto describeException = [&] {
    const py::gil_scoped_acquire gil;
    const py::object error = currentException();
    return error.is_none() ? std::string() : describe(error).cast<std::string>();
  };
  // Before the first row, an exception refuses the whole run.
  const auto orRefuse = [&](const std::string& flag, const auto& work) {
    const py::gil_scoped_acquire gil;
    try {
      return work();
    } catch (const py::error_already_set&) {
      refuse(flag, ": ", describeException());
    }
  };
  Extensions::global() = {[&](const std::string& path) {
                            orRefuse("--plugin=" + path, [&] { loadPlugin(py::bytes(path)); });
                          },
                          [&](const std::string& name, bool onCuda) {
                            return orRefuse("--peers=" + name,
                                            [&] { return peerOf(makePeer(name, onCuda)); });
                          },
                          describeException};
  std::vector<char*> pointers;
  for (std::string& argument : arguments) {
    pointers.push_back(argument.data());
  }
  const py::gil_scoped_release released;
  const int status = runBenchmarks(static_cast<int>(pointers.size()), pointers.data());
  Extensions::global() = {};
  return status;
}

}  // namespace

}  // namespace nvfuser_bench::python

PYBIND11_MODULE(_harness, module) {
  module.def("add_family", nvfuser_bench::python::addFamily);
  module.def("compile_model", nvfuser_bench::python::compileModel);
  module.def("add_variant", nvfuser_bench::python::addVariant);
  module.def("registrations", [] { return nvfuser_bench::Registry::global().size(); });
  module.def("run", nvfuser_bench::python::run);
}
