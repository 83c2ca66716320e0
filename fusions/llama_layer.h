#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {
inline namespace built_in {

// A decoder layer of Llama. baselines/llama_layer.h lists its inputs.
void setupLlamaLayer(Fusion& fusion, DataType dtype);

}  // namespace built_in
}  // namespace nvfuser_bench
