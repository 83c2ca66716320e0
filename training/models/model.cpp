#include "training/models/model.h"

#include <numeric>

namespace nvfuser_bench::training {

double Parameter::elements() const {
  return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies());
}

at::Tensor Pass::run(const Layer& layer, Tensors sources) const {
  for (const int index : layer.parameters) {
    sources.push_back(parameters[index]);
  }
  return runBlock(*layer.block, sources);
}

int Model::add(const std::string& layer, Parameter parameter) {
  parameter.layer = layer;
  parameters.push_back(std::move(parameter));
  return static_cast<int>(parameters.size()) - 1;
}

Layer Model::addLayer(const std::string& name, const Block& block,
                      const std::vector<Parameter>& own) {
  Layer layer{&block, {}};
  for (const Parameter& parameter : own) {
    layer.parameters.push_back(add(name, parameter));
  }
  return layer;
}

std::vector<Parameter> Model::linear(const std::string& name, const Shape& to, const Shape& from) {
  Shape both = to;
  both.insert(both.end(), from.begin(), from.end());
  return {{name + "_weight", both}, {name + "_bias", to}};
}

std::vector<Parameter> Model::norm(int64_t size) {
  return {{"norm_weight", {size}, 1}, {"norm_bias", {size}}};
}

std::vector<Parameter> joined(const std::vector<std::vector<Parameter>>& lists) {
  std::vector<Parameter> all;
  for (const std::vector<Parameter>& list : lists) {
    all.insert(all.end(), list.begin(), list.end());
  }
  return all;
}

}  // namespace nvfuser_bench::training
