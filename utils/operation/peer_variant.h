// Runs a family's baseline through a peer, such as Inductor.
#pragma once

#include "utils/operation/binding.h"
#include "utils/registry/extensions.h"

namespace nvfuser_bench {

// Returns a function that has `peer` compile the first `results` results of `function`, once for
// each set of input layouts that it meets. `onCompile` is called each time.
Implementation compiledOnFirstCall(const Peer& peer, Implementation function, size_t results,
                                   std::function<void()> onCompile = nullptr);

// A peer's form of one operation. The timed form returns no masks, since a user's would not, and
// storing them takes time. So an operation with masks gets a second form, for the check.
class PeerVariant {
 public:
  // Refuses an operation that the peer would change in silence.
  PeerVariant(const Peer& peer, const Operation& operation, const Implementation& baseline);

  Binding bind(const Tensors& inputs, bool withMasks) const;

 private:
  const Operation& operation_;
  Implementation timed_;
  Implementation withMasks_;
};

}  // namespace nvfuser_bench
