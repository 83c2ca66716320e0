#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {

void setupLayerNorm(Fusion& fusion, DataType dtype);
void setupRmsNorm(Fusion& fusion, DataType dtype);

// LayerNorm(dropout(x + x_bias) + residual), the end of a transformer's sublayer.
void setupBiasDropoutAddLayerNorm(Fusion& fusion, DataType dtype);

inline namespace built_in {
// BiasDropoutAddLayerNorm without its dropout.
void setupBiasAddLayerNorm(Fusion& fusion, DataType dtype);
// Returns RMSNorm(x + residual) and the sum itself, as between the sublayers of a Llama.
void setupAddRmsNorm(Fusion& fusion, DataType dtype);
// An RMS norm, quantised to e4m3. Returns the values, and a float32 scale for each 128 of them.
void setupRmsNormQuant(Fusion& fusion, DataType dtype);
}  // namespace built_in

}  // namespace nvfuser_bench
