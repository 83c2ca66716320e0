#include <ATen/ops/_foreach_addcmul.h>
#include <ATen/ops/_foreach_mul.h>
#include <ATen/ops/_foreach_norm.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/stack.h>

#include "training/optimizers/optimizer.h"

namespace nvfuser_bench::training {

namespace {

std::optional<at::Tensor> ifDefined(const at::Tensor& tensor) {
  return tensor.defined() ? std::optional(tensor) : std::nullopt;
}

class Sgd final : public Optimizer {
 public:
  explicit Sgd(Tensors parameters) : parameters_(std::move(parameters)) {}

  // The parameters are grouped by type, since one call of _fused_sgd_ takes only one.
  void update(const Tensors& gradients, const at::Tensor& overflowed) override {
    std::map<c10::ScalarType, std::pair<Tensors, Tensors>> groups;
    for (size_t i = 0; i < gradients.size(); ++i) {
      groups[gradients[i].scalar_type()].first.push_back(parameters_[i]);
      groups[gradients[i].scalar_type()].second.push_back(gradients[i]);
    }
    for (const auto& [type, group] : groups) {
      at::_fused_sgd_(group.first, group.second, {}, /*weight_decay=*/0, /*momentum=*/0, kSgdRate,
                      /*dampening=*/0, /*nesterov=*/false, /*maximize=*/false,
                      /*is_first_step=*/false, std::nullopt, ifDefined(overflowed));
    }
  }

 private:
  Tensors parameters_;
};

class Adam : public Optimizer {
 public:
  explicit Adam(const Tensors& parameters)
      : parameters_(parameters), moments_(parameters), updates_(zeroBeside(parameters.at(0))) {}

 protected:
  void countUpdate(const at::Tensor& overflowed) {
    overflowed.defined() ? updates_.add_(overflowed.eq(0)) : updates_.add_(1);
  }

  // Applies one AdamW step to `targets`, with the gradients and moments of the parameters from
  // index `first` on.
  void move(at::TensorList targets, const Tensors& gradients, size_t first,
            const AdamOptions& options, const at::Tensor& divisor, const at::Tensor& overflowed) {
    const auto part = [&](at::TensorList all) { return all.slice(first, targets.size()); };
    at::_fused_adamw_(targets, part(gradients), part(moments_.first), part(moments_.second), {},
                      Tensors(targets.size(), updates_), options.rate, options.beta1, options.beta2,
                      options.decay, options.eps, /*amsgrad=*/false, /*maximize=*/false,
                      ifDefined(divisor), ifDefined(overflowed));
  }

  Tensors parameters_;

 private:
  Moments moments_;
  at::Tensor updates_;
};

class AdamW final : public Adam {
 public:
  using Adam::Adam;

  void update(const Tensors& gradients, const at::Tensor& overflowed) override {
    countUpdate(overflowed);
    move(parameters_, gradients, 0, kAdamW, {}, overflowed);
  }
};

// LibTorch has no LAMB, so this builds it from the fused AdamW. Run with a rate of -1 on a tensor
// that holds the weight decay term, that adds Adam's direction to it.
class Lamb final : public Adam {
 public:
  using Adam::Adam;

  void update(const Tensors& gradients, const at::Tensor& overflowed) override {
    countUpdate(overflowed);
    const at::Tensor excess = normsOf(gradients).norm().div_(kLambMaxNorm).clamp_min_(1);
    // A CPU updates one parameter at a time, so that its direction is still in cache for the norm.
    const size_t group = parameters_[0].is_cuda() ? parameters_.size() : 1;
    for (size_t first = 0; first < parameters_.size(); first += group) {
      const auto parameters = at::TensorList(parameters_).slice(first, group);
      const Tensors directions = at::_foreach_mul(parameters, kLamb.decay);
      move(directions, gradients, first, {-1, kLamb.beta1, kLamb.beta2, kLamb.eps, 0}, excess,
           overflowed);
      const at::Tensor sizes = normsOf(parameters);
      const at::Tensor lengths = normsOf(directions);
      const at::Tensor trusts = sizes.div(lengths).masked_fill_(sizes.minimum(lengths).eq(0), 1);
      if (overflowed.defined()) {
        trusts.masked_fill_(overflowed.ne(0), 0);
      }
      at::_foreach_addcmul_(parameters, directions, trusts.to(parameters[0].scalar_type()).unbind(),
                            -kLamb.rate);
    }
  }

 private:
  static at::Tensor normsOf(at::TensorList tensors) {
    return at::stack(at::_foreach_norm(tensors)).to(c10::kFloat);
  }
};

}  // namespace

std::unique_ptr<Optimizer> makeLibTorchOptimizer(OptimizerKind kind, const Tensors& parameters) {
  if (kind == OptimizerKind::Sgd) {
    return std::make_unique<Sgd>(parameters);
  }
  if (kind == OptimizerKind::AdamW) {
    return std::make_unique<AdamW>(parameters);
  }
  return std::make_unique<Lamb>(parameters);
}

}  // namespace nvfuser_bench::training
