#include "training/jobs/planning.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_strided.h>

#include <set>

#include "base/text.h"
#include "fusions/compiler/executor/torch_types.h"
#include "training/engines/fused_blocks.h"
#include "training/optimizers/fused.h"

namespace nvfuser_bench::training {

namespace {

using compiler::Layout;
using compiler::scalarType;

// Walks the model with uninitialised tensors, and plans each block instead of running it.
class Planner {
 public:
  Planner(const Job& job, const compiler::Target& target) : job_(job), target_(target) {}

  std::vector<PlannedFusion> run() && {
    const Model model = job_.model();
    const Tensors parameters = mapped(model.parameters, [&](const Parameter& parameter) {
      return at::empty(parameter.sizes, scalarType(parameter.typeIn(job_.precision.model)))
          .requires_grad_(parameter.takesGradient());
    });
    at::Generator generator = at::detail::createCPUGenerator();
    const c10::ScalarType inputType = scalarType(job_.precision.input);
    const auto inputs = mapped(model.draw(job_.sizes.seq, generator).inputs, [&](const auto& x) {
      return x.is_floating_point() ? x.to(inputType) : x;
    });
    model.forward({parameters, {0, inputType}, std::bind_front(&Planner::planBlock, this)}, inputs);
    for (const at::Tensor& parameter : parameters) {
      if (parameter.requires_grad()) {
        planUpdate(parameter);
      }
    }
    return std::move(planned_);
  }

 private:
  void add(const std::string& name, const Shape& shape, const compiler::Plan& plan) {
    const std::string stem = concat(job_.family(), '_', name);
    if (const std::string title = concat(stem, '/', join(shape, "/"));
        titles_.insert(title).second) {
      planned_.push_back({title, stem, shape, plan});
    }
  }

  at::Tensor planBlock(const Block& block, const Tensors& inputs) {
    const c10::ScalarType source = sourceTypeOf(inputs);
    const compiler::Graph graph =
        graphOf(block, source, job_.precision, kDropout,
                std::holds_alternative<compiler::GpuDescription>(target_));
    std::vector<int> wanted;
    std::vector<Layout> layouts;
    for (const at::Tensor& input : inputs) {
      if (input.requires_grad()) {
        wanted.push_back(static_cast<int>(layouts.size()));
      }
      layouts.push_back({input.sizes().vec(), input.strides().vec()});
    }
    const compiler::Derivative derivative = differentiate(graph, wanted).value();
    const compiler::Plan forward = plan(lower(derivative.forward), layouts, target_);
    const Layout& output = forward.buffers[inputs.size()];
    // Under autocast, one block can get a 16-bit input in one layer and a float32 input in another,
    // so the latter gets its own name.
    const std::string name =
        concat(block.name, source == scalarType(job_.precision.input) ? "" : "_Wide");
    add(name, job_.shape(), forward);
    add(name + "_BWD", job_.shape(), planBackward(derivative, forward, {output}, target_));
    return at::empty_strided(output.sizes, output.strides,
                             scalarType(graph[graph.outputs[0].value].dtype))
        .requires_grad_();
  }

  void planUpdate(const at::Tensor& parameter) {
    const DataType dtype = job_.precision.keepsMasterWeights()
                               ? DataType::Float
                               : compiler::dataTypeOf(parameter.scalar_type());
    for (const auto& [name, graph] : optimizerGraphs(job_.entry->optimizer, dtype)) {
      const auto layouts = mapped(graph.inputs, [&, &graph = graph](compiler::NodeId input) {
        return graph[input].axes.empty() ? Layout() : Layout{{parameter.numel()}, {1}};
      });
      add(name, {layouts[0].sizes.empty() ? 1 : parameter.numel()},
          plan(lower(graph), layouts, target_));
    }
  }

  const Job& job_;
  const compiler::Target& target_;
  std::set<std::string> titles_;
  std::vector<PlannedFusion> planned_;
};

}  // namespace

std::vector<PlannedFusion> planJob(const Job& job, const compiler::Target& target) {
  return Planner(job, target).run();
}

}  // namespace nvfuser_bench::training
