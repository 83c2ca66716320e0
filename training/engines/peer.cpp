// The engine of --peers. The peer compiles the model's ATen form, and the optimizer stays
// LibTorch's fused one.
#include "training/engines/engine.h"
#include "utils/operation/peer_variant.h"

namespace nvfuser_bench::training {

namespace {

// A larger model is compiled block by block, so that its layers share one compilation.
constexpr size_t kMostParametersCompiledWhole = 64;

class ThroughPeer final : public Engine {
 public:
  using Engine::Engine;

  std::string label() const override { return setup().peer->label; }

  at::Tensor forward(const Tensors& parameters, const Tensors& inputs) override {
    return withAutocast([&] {
      return parameters.size() <= kMostParametersCompiledWhole ? runWhole(parameters, inputs)
                                                               : runInBlocks(parameters, inputs);
    });
  }

  int64_t compilations() const override { return compilations_; }

 private:
  Implementation compiled(Implementation function) {
    return compiledOnFirstCall(*setup().peer, std::move(function), 1, [this] { ++compilations_; });
  }

  at::Tensor runWhole(const Tensors& parameters, const Tensors& inputs) {
    if (!whole_) {
      whole_ = compiled([this, count = std::ssize(parameters)](const Tensors& all) {
        const Tensors own(all.begin(), all.begin() + count);
        return Tensors{setup().model.forward(throughAten(own, {setup().dropout}),
                                             {all.begin() + count, all.end()})};
      });
    }
    Tensors all = parameters;
    all.insert(all.end(), inputs.begin(), inputs.end());
    return whole_(all)[0];
  }

  at::Tensor runInBlocks(const Tensors& parameters, const Tensors& inputs) {
    const auto runBlock = [this](const Block& block, const Tensors& operands) {
      Implementation& function = blocks_[&block];
      if (!function) {
        function = compiled([this, &block](const Tensors& given) {
          return Tensors{block.throughAten(given, {setup().dropout})};
        });
      }
      return function(operands)[0];
    };
    return setup().model.forward({parameters, {}, runBlock}, inputs);
  }

  Implementation whole_;
  std::map<const Block*, Implementation> blocks_;
  int64_t compilations_ = 0;
};

}  // namespace

std::unique_ptr<Engine> makeThroughPeer(const EngineSetup& setup) {
  return std::make_unique<ThroughPeer>(setup);
}

}  // namespace nvfuser_bench::training
