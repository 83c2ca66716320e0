#include "utils/operation/peer_variant.h"

#include <map>

#include "base/errors.h"

namespace nvfuser_bench {

namespace {

Shape signatureOf(const Tensors& inputs) {
  Shape signature;
  for (const at::Tensor& input : inputs) {
    signature.insert(signature.end(), {input.dim(), static_cast<int64_t>(input.scalar_type()),
                                       static_cast<int64_t>(input.requires_grad())});
    signature.insert(signature.end(), input.sizes().begin(), input.sizes().end());
    signature.insert(signature.end(), input.strides().begin(), input.strides().end());
  }
  return signature;
}

}  // namespace

Implementation compiledOnFirstCall(const Peer& peer, Implementation function, size_t results,
                                   std::function<void()> onCompile) {
  const auto forms = std::make_shared<std::map<Shape, Implementation>>();
  return [&peer, function = std::move(function), results, onCompile = std::move(onCompile),
          forms](const Tensors& inputs) {
    Implementation& form = (*forms)[signatureOf(inputs)];
    if (!form) {
      form = peer.compile(function, inputs, results);
      if (onCompile) {
        onCompile();
      }
    }
    return form(inputs);
  };
}

PeerVariant::PeerVariant(const Peer& peer, const Operation& operation,
                         const Implementation& baseline)
    : operation_(operation),
      timed_(compiledOnFirstCall(peer, baseline, operation.fusion.outputs.size())),
      withMasks_(timed_) {
  const compiler::Graph& fusion = operation.fusion;
  if (!peer.trains && (fusion.hasDropout() || !fusion.updates.empty())) {
    refuse("it has ", fusion.hasDropout() ? "dropout" : "updates",
           ", which an export for inference would leave out");
  }
  if (!fusion.masks.empty()) {
    withMasks_ = compiledOnFirstCall(peer, baseline, fusion.outputs.size() + fusion.masks.size());
  }
}

Binding PeerVariant::bind(const Tensors& inputs, bool withMasks) const {
  return bindLibTorch(operation_, withMasks ? withMasks_ : timed_, inputs);
}

}  // namespace nvfuser_bench
