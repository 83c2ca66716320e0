#include <cmath>

#include "training/optimizers/optimizer.h"

namespace nvfuser_bench::training {

namespace {

at::Tensor sumOfSquares(const at::Tensor& x) { return x.mul(x).sum().to(c10::kFloat); }

class Primitive final : public Optimizer {
 public:
  Primitive(OptimizerKind kind, const Tensors& parameters)
      : kind_(kind),
        parameters_(parameters),
        moments_(kind == OptimizerKind::Sgd ? Tensors() : parameters) {}

  void update(const Tensors& gradients, const at::Tensor& overflowed) override {
    if (overflowed.defined() && overflowed.item<float>() != 0) {
      return;
    }
    ++updates_;
    const at::Tensor excess = kind_ == OptimizerKind::Lamb ? excessOf(gradients) : at::Tensor();
    for (size_t i = 0; i < gradients.size(); ++i) {
      const at::Tensor& parameter = parameters_[i];
      if (kind_ == OptimizerKind::Sgd) {
        parameter.add_(gradients[i], -kSgdRate);
      } else if (kind_ == OptimizerKind::AdamW) {
        parameter.add_(direction(i, gradients[i], kAdamW), -kAdamW.rate);
      } else {
        const at::Tensor step = direction(i, gradients[i].div(excess), kLamb);
        const at::Tensor size = sumOfSquares(parameter).sqrt();
        const at::Tensor length = sumOfSquares(step).sqrt();
        parameter.addcmul_(step, size.div(length).masked_fill(size.minimum(length).eq(0), 1),
                           -kLamb.rate);
      }
    }
  }

 private:
  static at::Tensor excessOf(const Tensors& gradients) {
    at::Tensor total = zeroBeside(gradients.at(0));
    for (const at::Tensor& gradient : gradients) {
      total = total.add(sumOfSquares(gradient));
    }
    return total.sqrt().div(kLambMaxNorm).clamp_min(1);
  }

  at::Tensor direction(size_t index, const at::Tensor& gradient, const AdamOptions& options) const {
    const auto correction = [&](double beta) { return 1 / (1 - std::pow(beta, updates_)); };
    const at::Tensor& first = moments_.first[index];
    const at::Tensor& second = moments_.second[index];
    first.mul_(options.beta1).add_(gradient, 1 - options.beta1);
    second.mul_(options.beta2).addcmul_(gradient, gradient, 1 - options.beta2);
    const at::Tensor spread = second.mul(correction(options.beta2)).sqrt().add(options.eps);
    return parameters_[index].mul(options.decay).addcdiv(first, spread, correction(options.beta1));
  }

  OptimizerKind kind_;
  Tensors parameters_;
  Moments moments_;
  int64_t updates_ = 0;
};

}  // namespace

std::unique_ptr<Optimizer> makePrimitiveOptimizer(OptimizerKind kind, const Tensors& parameters) {
  return std::make_unique<Primitive>(kind, parameters);
}

}  // namespace nvfuser_bench::training
