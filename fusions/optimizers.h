// The fusions that update one parameter. Tensors are flat, and scalars are float32 tensors without
// axes. If the scalar `overflowed` is not 0, the step is skipped: no parameter, moment or count
// changes.
#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {

struct AdamOptions {
  double rate;
  double beta1;
  double beta2;
  double eps;
  double decay;
};

// Takes the parameter, its gradient and `overflowed`.
void setupSgd(Fusion& fusion, DataType dtype, double rate);

// Takes the number of steps so far, which it advances, and `overflowed`. Returns Adam's two bias
// corrections.
void setupAdamClock(Fusion& fusion, const AdamOptions& options);

// Takes the parameter, its gradient, both moments, both corrections and `overflowed`.
void setupAdamW(Fusion& fusion, DataType dtype, const AdamOptions& options);

// Takes a gradient, and the scalar to which its squares are added.
void setupSquareTotal(Fusion& fusion, DataType dtype);

// Takes what AdamW takes, and then the total of all gradients' squares.
void setupLamb(Fusion& fusion, DataType dtype, const AdamOptions& options, double maxNorm);

}  // namespace nvfuser_bench
