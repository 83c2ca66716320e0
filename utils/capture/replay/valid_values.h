// Values for the inputs of a region. Random ones would be out of range as indices, and would make
// a mask hide everything or nothing.
#pragma once

#include "utils/capture/file/captured_model.h"

namespace nvfuser_bench::capture {

// True for a tensor of whole numbers or truth values, and for a constant.
bool needsValidValues(const CapturedTensor& tensor);

// True for the product of a layer of experts. It does not check the offsets of its groups, so it
// may be timed only with those of validValuesOf(), which gives each expert an equal share of the
// rows.
bool multipliesByExperts(const CapturedModel& model, const Call& call);

// Computes such a tensor on the CPU as `user` sees it, by replaying what leads to it. That starts
// from the stored values, and from random ones where it meets a value that depends on weights.
at::Tensor validValuesOf(const SharedModel& model, TensorId tensor, CallId user);

// True if the calls of `part` take a root or a logarithm of the tensor, or divide by it.
bool mustBePositive(const CapturedModel& model, const Subgraph& part, TensorId tensor);

// The spread of normal values for the tensor. It is 1, unless attention takes it as queries that
// the model has already scaled: their scores must then still have a spread of 1.
double spreadOf(const CapturedModel& model, const Subgraph& part, TensorId tensor);

}  // namespace nvfuser_bench::capture
