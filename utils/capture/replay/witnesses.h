// The baseline and the float64 reference of a region. Both replay its calls, in ATen's shapes.
#pragma once

#include "utils/capture/replay/replay.h"

namespace nvfuser_bench::capture {

// The probability with which a dropout or an attention drops an element, or else 0.
double dropoutOf(const Call& call);

// Returns the outputs, and then a mask for each dropout and ReLU. Attention hides its mask, so
// without `dropsInAttention` its probability is 0.
Implementation baselineOf(const SharedModel& model, const Subgraph& part, bool dropsInAttention);

// Takes the masks after the inputs, and returns the operand of each ReLU after the outputs. The
// inputs may be slices of the captured ones, so `sizesOf` gives the sizes that views must take.
using SlicedReference =
    std::function<Tensors(const Tensors& inputs, const std::function<Shape(TensorId)>& sizesOf)>;
SlicedReference referenceOf(const SharedModel& model, const Subgraph& part, bool dropsInAttention);

}  // namespace nvfuser_bench::capture
