// The inputs are the gate, and the values that it multiplies.
#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench {

namespace baselines {
Tensors swiGlu(const Tensors& inputs);
Tensors geGlu(const Tensors& inputs);
}  // namespace baselines

namespace references {
Tensors swiGlu(const Tensors& inputs);
Tensors geGlu(const Tensors& inputs);
}  // namespace references

}  // namespace nvfuser_bench
