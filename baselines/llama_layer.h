// The inputs, in order:
//
//   x                  [batch, seq, embed]
//   cosines, sines     [seq, dim / 2], which get no gradient
//   attention's norm   [embed]
//   q                  [kv_head, group, dim, embed]
//   k, v               [kv_head, dim, embed]
//   out                [embed, kv_head, group, dim]
//   the MLP's norm     [embed]
//   gate, up           [mlp, embed]
//   down               [embed, mlp]
#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench {

namespace baselines {
Tensors llamaLayer(const Tensors& inputs);
}  // namespace baselines

namespace references {
Tensors llamaLayer(const Tensors& inputs);
}  // namespace references

}  // namespace nvfuser_bench
