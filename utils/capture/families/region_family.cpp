#include "utils/capture/families/region_family.h"

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/ir/graph_access.h"
#include "fusions/compiler/passes/differentiate.h"
#include "utils/capture/families/region_inputs.h"
#include "utils/capture/replay/witnesses.h"
#include "utils/check/chunking.h"
#include "utils/registry/recorded.h"

namespace nvfuser_bench::capture {

namespace {

using SharedRegion = std::shared_ptr<const LoweredRegion>;

const compiler::Graph& graphOf(const LoweredRegion& lowered) {
  return compiler::GraphAccess::graph(lowered.fusion);
}

// Wraps a function of ATen's tensors, which takes the first `count` inputs.
Implementation inFusionShapes(const SharedRegion& lowered, const Implementation& function,
                              size_t count) {
  const compiler::Graph& graph = graphOf(*lowered);
  const auto isCopy =
      mapped(graph.outputs, [&](const auto& output) { return isLayoutCopy(graph[output.value]); });
  return [=](const Tensors& inputs) {
    Tensors arguments(count);
    for (size_t i = 0; i < count; ++i) {
      arguments[i] = lowered->inputs[i].toAten(inputs[i]);
    }
    Tensors results = function(arguments);
    const size_t outputs = lowered->outputs.size();
    // Masks are checked only if all are there. The checker reports a wrong number itself.
    const size_t known =
        results.size() == outputs + lowered->masks.size() ? results.size() : outputs;
    for (size_t i = 0; i < std::min(known, results.size()); ++i) {
      const Arrangement& wanted = i < outputs ? lowered->outputs[i] : lowered->masks[i - outputs];
      if (const Shape sizes = wanted.sizesInAten(wanted.sizes()); results[i].sizes() != sizes) {
        refuse("result ", i, " must have the sizes ", c10::IntArrayRef(sizes), ", not ",
               results[i].sizes());
      }
      results[i] = wanted.toFusion(results[i]);
      results[i] = i < outputs && isCopy[i] ? results[i].contiguous() : results[i];
    }
    return results;
  };
}

// The checker passes slices, so the sizes of all axes are read from the inputs at each call.
Implementation slicedInFusionShapes(const SharedRegion& lowered, const SlicedReference& reference) {
  return [=](const Tensors& inputs) {
    std::map<std::string, int64_t> extents;
    Tensors arguments;
    for (const at::Tensor& input : inputs) {
      const size_t i = arguments.size();
      const size_t own = lowered->inputs.size();
      const Arrangement& given = i < own ? lowered->inputs[i] : lowered->masks[i - own];
      for (int64_t axis = 0; axis < input.dim(); ++axis) {
        extents[given.axes()[axis]] = input.size(axis);
      }
      arguments.push_back(given.toAten(input));
    }
    const auto sizesOf = [&](const Arrangement& tensor) {
      Shape sizes = tensor.sizes();
      for (size_t i = 0; i < sizes.size(); ++i) {
        sizes[i] = extents.emplace(tensor.axes()[i], sizes[i]).first->second;
      }
      return sizes;
    };
    Tensors results = reference(arguments, [&](TensorId id) {
      return lowered->tensors.at(id).sizesInAten(sizesOf(lowered->tensors.at(id)));
    });
    std::vector<Arrangement> wanted = lowered->outputs;
    for (size_t i = 0; i < lowered->masks.size(); ++i) {
      if (!graphOf(*lowered).masks[i].keepRate) {
        wanted.push_back(lowered->masks[i]);
      }
    }
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = wanted.at(i).toFusion(results[i], sizesOf(wanted[i]));
    }
    return results;
  };
}

Family familyOf(const SharedModel& model, const Subgraph& part, const SharedRegion& lowered,
                const std::vector<Input>& inputs, size_t variantInputs, bool dropsInAttention) {
  RecordedRegion recorded{differentiatedInputs(*model, part), lowered->wholeAxes};
  recorded.adaptVariant = [=](const Implementation& variant) {
    return inFusionShapes(lowered, variant, variantInputs);
  };
  Family family =
      Family([=](Fusion& fusion, DataType /*dtype*/) { fusion = lowered->fusion; },
             [=](const Shape& /*shape*/) { return inputs; })
          .baseline(
              inFusionShapes(lowered, baselineOf(model, part, dropsInAttention), inputs.size()))
          .reference(slicedInFusionShapes(lowered, referenceOf(model, part, dropsInAttention)));
  if (const auto& mean = lowered->mean) {
    family = family.meanAlong(mean->axis, [loss = *mean](const Tensors& given) {
      return given[loss.labels].ne(loss.ignored).sum().item<int64_t>();
    });
  }
  return withRecording(family, std::move(recorded));
}

}  // namespace

Family fusedFamily(const SharedModel& model, const Subgraph& part, const SharedRegion& lowered,
                   const std::vector<Input>& inputs, size_t variantInputs) {
  Family family = familyOf(model, part, lowered, inputs, variantInputs, true);
  const auto hidesMask = [&](CallId id) {
    return ruleFor(model->calls[id])->role == Role::Attention && dropoutOf(model->calls[id]) > 0;
  };
  if (!anyOf(part.calls, hidesMask)) {
    return family;
  }
  const auto plain = std::make_shared<LoweredRegion>(
      std::get<LoweredRegion>(lower(*model, part, /*dropsInAttention=*/false)));
  return family.baselinesCheckedAs(familyOf(model, part, plain, inputs, variantInputs, false));
}

Family familyOfFunction(const SharedModel& model, std::vector<Input> described) {
  // What follows from constants alone, such as a causal mask, becomes a further input.
  std::vector<CallId> calls;
  for (CallId id = 0; id < std::ssize(model->calls); ++id) {
    if (!model->tensors[model->calls[id].results[0]].isConstant) {
      calls.push_back(id);
    }
  }
  Subgraph part = subgraphOf(*model, calls);
  const size_t own = described.size();
  part.inputs =
      unionOf({model->inputs.begin(), model->inputs.begin() + std::ssize(described)}, part.inputs);
  part.outputs = model->outputs;
  if (!allOf(part.outputs,
             [&](TensorId id) { return contains(calls, model->tensors[id].producer); })) {
    refuse("it must compute each of its results from its inputs");
  }
  const auto outcome = lower(*model, part);
  if (const Obstacle* obstacle = std::get_if<Obstacle>(&outcome)) {
    refuse("it cannot be fused at ", model->calls[calls[obstacle->call]].fullName(), ": ",
           obstacle->reason);
  }
  const auto lowered = std::make_shared<LoweredRegion>(std::get<LoweredRegion>(outcome));
  for (size_t i = 0; i < part.inputs.size(); ++i) {
    if (i < own) {
      described[i].sizes = lowered->inputs[i].sizes();
    } else {
      described.push_back(inputOf(model, part, i, lowered->inputs[i]));
    }
  }
  return fusedFamily(model, part, lowered, described, own);
}

bool hasBackwardPass(const Family& family) {
  const RecordedRegion& recorded = *family.description().recorded;
  if (recorded.differentiated.empty() || recorded.unfused) {
    return !recorded.differentiated.empty();
  }
  Fusion fusion;
  family.description().setup(fusion, DataType::Float);
  return differentiate(compiler::GraphAccess::graph(fusion), recorded.differentiated).has_value();
}

}  // namespace nvfuser_bench::capture
