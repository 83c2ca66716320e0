// Shortcuts that the author of a fast kernel might take. Each is planted in every type, and each
// variant named Right is the same code without its shortcut.
#include <ATen/ops/gelu.h>
#include <ATen/ops/rand.h>

#include <cmath>
#include <map>

#include "baselines/attention.h"
#include "baselines/layer_norm.h"
#include "baselines/softmax.h"
#include "baselines/transformer.h"
#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench {
namespace {

using Function = std::function<at::Tensor(const at::Tensor&)>;

constexpr double kEps = 1e-5;

// Computes in float32, and rounds the first result once, as a fused kernel does.
Implementation inFloat(const Implementation& implementation) {
  return [=](Tensors inputs) {
    const c10::ScalarType type = inputs[0].scalar_type();
    for (at::Tensor& input : inputs) {
      input = input.to(c10::kFloat);
    }
    Tensors results = implementation(inputs);
    results[0] = results[0].to(type);
    return results;
  };
}

void plantAsItIs(const std::string& prefix, const std::vector<std::string>& stems,
                 const Implementation& implementation) {
  for (const std::string& stem : stems) {
    for (const char* type : {"_fp32", "_fp16", "_bf16"}) {
      detail::addVariant(stem + type, prefix, implementation);
    }
  }
}

void plant(const std::string& prefix, const std::vector<std::string>& stems,
           const Implementation& implementation) {
  plantAsItIs(prefix, stems, inFloat(implementation));
}

// Returns `x` itself, but multiplies the gradient that reaches it by `factor`.
at::Tensor scalingItsGradient(const at::Tensor& x, const at::Tensor& factor) {
  return x.detach().add(x.sub(x.detach()).mul(factor));
}

Implementation withGradientOff(const Implementation& right, int input, double factor) {
  return [=](Tensors inputs) {
    inputs[input] = scalingItsGradient(inputs[input], inputs[input].new_full({}, factor));
    return right(inputs);
  };
}

Implementation withOutputOff(const Implementation& right, double factor) {
  return [=](const Tensors& inputs) { return Tensors{right(inputs)[0].mul(factor)}; };
}

at::Tensor normalisedRows(const at::Tensor& x) { return x.div(x.sum(-1, true)); }

Implementation attentionWith(const Function& softmax) {
  return [=](const Tensors& x) {
    return Tensors{softmax(x[0].matmul(x[1].mT()).div(std::sqrt(x[0].size(3)))).matmul(x[2])};
  };
}

void plantSoftmaxes() {
  const std::map<std::string, Function> softmaxes{
      {"Right", [](const at::Tensor& x) { return x.softmax(-1); }},
      {"NoMaximum", [](const at::Tensor& x) { return normalisedRows(x.exp()); }},
      {"FixedMaximum", [](const at::Tensor& x) { return normalisedRows(x.sub(60).exp()); }},
      {"OneMaximumForAllRows",
       [](const at::Tensor& x) { return normalisedRows(x.sub(x.detach().max()).exp()); }},
      {"MaximumStartsAtZero",
       [](const at::Tensor& x) {
         return normalisedRows(x.sub(x.detach().amax(-1, true).clamp_min(0)).exp());
       }},
      {"ClampedScores", [](const at::Tensor& x) { return x.clamp(-80, 80).softmax(-1); }},
      {"SmallWeightsSkipped", [](const at::Tensor& x) {
         const at::Tensor weights = x.softmax(-1);
         return weights.mul(weights.gt(weights.amax(-1, true).div(100)));
       }}};
  for (const auto& [prefix, softmax] : softmaxes) {
    plant(prefix, {"Softmax_Inner", "Softmax_BWD_Inner"},
          [function = softmax](const Tensors& x) { return Tensors{function(x[0])}; });
    plant(prefix, {"Attention", "Attention_BWD"}, attentionWith(softmax));
  }
  const Implementation right = attentionWith(softmaxes.at("Right"));
  plant("OutputOff", {"Attention"}, withOutputOff(right, 1.02));
  plant("OutputOff", {"Softmax_Inner"}, withOutputOff(baselines::softmaxInner, 0.98));
  plant("GradientOff", {"Attention_BWD"}, withGradientOff(right, 0, 1.02));
  plant("GradientOff", {"Softmax_BWD_Inner"}, withGradientOff(baselines::softmaxInner, 0, 0.98));
}

void plantCausalTails() {
  const Implementation right = [](const Tensors& x) { return references::attention(x, true, 0); };
  plant("Right", {"Attention_Causal_BWD"}, right);
  for (const int input : {1, 2}) {
    plant(input == 1 ? "LastKeyLeftOut" : "LastValueLeftOut", {"Attention_Causal_BWD"},
          [=](Tensors x) {
            const at::Tensor factors = x[0].new_ones({x[0].size(2), 1});
            factors[-1].zero_();
            x[input] = scalingItsGradient(x[input], factors);
            return right(x);
          });
  }
}

at::Tensor varianceOf(const at::Tensor& x) { return x.var(-1, /*unbiased=*/false, true); }

// `spreadOf` gives what each centred row is divided by.
Implementation layerNormWith(const Function& spreadOf) {
  return [=](const Tensors& x) {
    return Tensors{x[0].sub(x[0].mean(-1, true)).div(spreadOf(x[0])).mul(x[1]).add(x[2])};
  };
}

// Keeps something of the first call on each buffer, and hands that to `use` ever after.
Implementation remembering(const Implementation& compute,
                           const std::function<Tensors(const Tensors&, const Tensors&)>& use) {
  const auto kept = std::make_shared<std::map<std::pair<void*, c10::ScalarType>, Tensors>>();
  return [=](const Tensors& x) {
    Tensors& memory = (*kept)[{x[0].data_ptr(), x[0].scalar_type()}];
    memory = memory.empty() ? compute(x) : memory;
    return use(x, memory);
  };
}

void plantNorms() {
  const std::map<std::string, Function> spreads{
      {"Right", [](const at::Tensor& x) { return varianceOf(x).add(kEps).sqrt(); }},
      {"NoEps", [](const at::Tensor& x) { return varianceOf(x).sqrt(); }},
      {"EpsOutsideTheRoot", [](const at::Tensor& x) { return varianceOf(x).sqrt().add(kEps); }},
      {"OtherEps", [](const at::Tensor& x) { return varianceOf(x).add(kEps / 10).sqrt(); }},
      {"VarianceOfHalfTheRow",
       [](const at::Tensor& x) { return varianceOf(x.chunk(2, -1)[0]).add(kEps).sqrt(); }},
      {"UnbiasedVariance",
       [](const at::Tensor& x) { return x.var(-1, /*unbiased=*/true, true).add(kEps).sqrt(); }},
      {"DifferenceOfSquares", [](const at::Tensor& x) {
         return x.square().mean(-1, true).sub(x.mean(-1, true).square()).add(kEps).sqrt();
       }}};
  for (const auto& [prefix, spreadOf] : spreads) {
    plant(prefix, {"LayerNorm", "LayerNorm_BWD"}, layerNormWith(spreadOf));
  }
  const Implementation right = layerNormWith(spreads.at("Right"));
  plant("OutputOff", {"LayerNorm"}, withOutputOff(right, 1.02));
  plant("GradientOff", {"LayerNorm_BWD"}, withGradientOff(right, 0, 1.02));
  plant("WeightGradientOff", {"LayerNorm_BWD"}, withGradientOff(right, 1, 0.98));
  plant("NoEps", {"RMSNorm", "RMSNorm_BWD"}, [](const Tensors& x) {
    return Tensors{x[0].mul(x[0].square().mean(-1, true).rsqrt()).mul(x[1])};
  });
  plantAsItIs("KeepsItsAnswer", {"LayerNorm"},
              remembering(inFloat(right), [](const Tensors& /*x*/, const Tensors& kept) {
                return Tensors{kept[0].clone()};
              }));
  plantAsItIs("KeepsItsWeight", {"LayerNorm"},
              remembering([](const Tensors& x) { return Tensors{x[1].clone()}; },
                          [=](const Tensors& x, const Tensors& kept) {
                            return inFloat(right)({x[0], kept[0], x[2]});
                          }));
}

// `draw` gives uniform numbers for a matrix of this size.
void plantDropout(const std::string& prefix,
                  const std::function<at::Tensor(int64_t rows, int64_t columns)>& draw) {
  plant(prefix, {"BiasDropoutAddLayerNorm", "BiasDropoutAddLayerNorm_BWD"}, [=](Tensors x) {
    x.push_back(draw(x[0].size(0), x[0].size(1)).gt(0.1).to(x[0].device()));
    return Tensors{references::biasDropoutAddLayerNorm(x)[0], x.back()};
  });
}

// Evenly spread numbers in a random order, which give exactly the right keep rate.
at::Tensor shuffled(int64_t count) { return at::rand({count}).argsort().add(0.5).div(count); }

void plantDropouts() {
  plantDropout("Right", [](int64_t rows, int64_t columns) { return at::rand({rows, columns}); });
  plantDropout("SameColumns", [](int64_t rows, int64_t columns) {
    return shuffled(columns).repeat({rows, 1});
  });
  plantDropout("WholeRows", [](int64_t rows, int64_t columns) {
    return shuffled(rows).unsqueeze(1).repeat({1, columns});
  });
  plantDropout("ShortPeriod", [](int64_t rows, int64_t columns) {
    return shuffled(1009).repeat({rows}).narrow(0, 0, rows * columns).view({rows, columns});
  });
  plantDropout("OneNumberForTwo", [](int64_t rows, int64_t columns) {
    return at::rand({rows, columns / 2, 1}).repeat({1, 1, 2}).flatten(1);
  });
  plantDropout("SameMaskEachCall", [](int64_t rows, int64_t columns) {
    static const at::Tensor kNumbers = at::rand({rows, columns});
    return kNumbers;
  });
}

void plantGelus() {
  const std::map<std::string, Function> gelus{
      {"Right", [](const at::Tensor& x) { return at::gelu(x); }},
      {"TanhGelu", [](const at::Tensor& x) { return at::gelu(x, "tanh"); }},
      {"SigmoidGelu", [](const at::Tensor& x) { return x.mul(x.mul(1.702).sigmoid()); }}};
  for (const auto& [prefix, gelu] : gelus) {
    plant(prefix, {"BiasGelu", "BiasGelu_BWD"},
          [function = gelu](const Tensors& x) { return Tensors{function(x[0].add(x[1]))}; });
  }
}

void plantLayers() {
  const Module module{.kind = Module::Kind::FeedForward, .usesGelu = true};
  const Implementation right = [=](const Tensors& x) { return baselines::transformer(module, x); };
  plant("Right", {"FeedForward_BWD"}, right);
  plant("GradientOff", {"FeedForward_BWD"}, withGradientOff(right, 0, 1.02));
  plant("WeightGradientOff", {"FeedForward_BWD"}, withGradientOff(right, 1, 0.98));
}

[[maybe_unused]] const bool kPlanted = [] {
  plantSoftmaxes();
  plantCausalTails();
  plantNorms();
  plantDropouts();
  plantGelus();
  plantLayers();
  return true;
}();

}  // namespace
}  // namespace nvfuser_bench
