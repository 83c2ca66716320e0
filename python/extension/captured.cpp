#include "python/extension/captured.h"

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/ir/data_type.h"
#include "utils/capture/families/region_family.h"
#include "utils/capture/file/reader.h"
#include "utils/capture/regions/compiled_model.h"
#include "utils/registry/extensions.h"
#include "utils/registry/registry.h"

namespace nvfuser_bench::python {

namespace {

// `input` is a _families.Input.
Input describedBy(const py::handle& input) {
  const auto sizes = input.attr("sizes").cast<Shape>();
  const auto distribution = input.attr("distribution").cast<std::string>();
  if (distribution == "integers") {
    const auto [low, end] = input.attr("parameters").cast<std::pair<int64_t, int64_t>>();
    return Input::integers(sizes, low, end);
  }
  const auto [first, second] = input.attr("parameters").cast<std::pair<double, double>>();
  return distribution == "normal" ? normal(sizes, first, second) : uniform(sizes, first, second);
}

Family recordedFamily(const py::object& family, const Shape& shape, DataType dtype) {
  const py::gil_scoped_acquire gil;
  std::string cause;
  try {
    const auto [text, inputs] = family.attr("record")(shape, compiler::info(dtype).name)
                                    .cast<std::pair<std::string, std::vector<py::object>>>();
    return capture::familyOfFunction(capture::parseWorkload(text), mapped(inputs, describedBy));
  } catch (const py::error_already_set&) {
    cause = Extensions::global().describeException();
  } catch (const Error& error) {
    cause = error.what();
  }
  refuse("the family at ", family.attr("origin").cast<std::string>(), " failed: ", cause);
}

}  // namespace

void addFamily(const py::object& family) {
  const auto wordsOf = [&](const char* field) {
    return family.attr(field).cast<std::vector<std::string>>();
  };
  FamilyDescription description{.setup = nullptr, .inputs = nullptr, .axes = wordsOf("axes")};
  description.recordAt = [held = shared(family)](const Shape& shape, DataType dtype) {
    return recordedFamily(*held, shape, dtype);
  };
  std::vector<std::string> names;
  for (const std::string& direction : wordsOf("directions")) {
    description.isBackward = direction == "backward";
    for (const DataType dtype : {DataType::Float, DataType::Half, DataType::BFloat16}) {
      if (const std::string type = compiler::info(dtype).name; contains(wordsOf("dtypes"), type)) {
        names.push_back(concat(family.attr("stem").cast<std::string>(),
                               description.isBackward ? "_BWD_" : "_", type));
        Registry::global().define(names.back(), description.toFamily(), dtype);
      }
    }
  }
  ShapeTable* table = Registry::global().addTable(names);
  for (const Shape& shape : family.attr("shapes").cast<std::vector<Shape>>()) {
    table->Args(shape);
  }
}

py::tuple compileModel(const std::string& text, const std::string& device) {
  const auto model =
      std::make_shared<capture::CompiledModel>(capture::parseWorkload(text), c10::Device(device));
  std::vector<std::string> reasons;
  for (const capture::Region& region : model->parts().regions) {
    if (region.kind == capture::Region::Kind::Unsupported) {
      appendUnique(reasons, region.reason);
    }
  }
  const py::cpp_function run([model](const Tensors& inputs) { return (*model)(inputs); },
                             py::call_guard<py::gil_scoped_release>());
  return py::make_tuple(run, reasons);
}

}  // namespace nvfuser_bench::python
