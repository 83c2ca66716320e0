#pragma once

#include <ATen/core/Tensor.h>

#include <span>

#include "nvfuser_bench/benchmark.h"
#include "utils/check/chunking.h"
#include "utils/check/verdict.h"
#include "utils/operation/operation.h"

namespace nvfuser_bench {

// Compares variants of one operation, on one set of inputs, with a float64 reference.
class Checker {
 public:
  Checker(const Operation& operation, const Tensors& inputs);

  // Calls `variant` on its own copy of the updated inputs. Returns Operation::results() and then
  // the masks. Throws Error if they have the wrong number, sizes, types or device.
  Tensors resultsOf(const Implementation& variant) const;

  // Returns false once a variant has written to an input that it may only read.
  bool inputsAreIntact() const { return checksums() == checksums_; }

  // Checks every element of each variant's results, one chunk at a time. `reference` computes the
  // forward pass. The variants share one run of it, unless each has masks of its own.
  std::vector<Verdict> judge(std::vector<Tensors> results, const Implementation& reference,
                             int64_t elementsPerPart) const;

 private:
  struct Part {
    std::string axis;
    int64_t start;
    int64_t length;

    at::Tensor of(const at::Tensor& tensor, const Axes& axes) const;
  };

  // One run of the reference, and the variants that are compared with it. It uses the first
  // variant's masks.
  struct ReferencePass {
    const Implementation& reference;
    const Tensors& inputs;
    std::span<const Tensors> results;
    std::span<Verdict> verdicts;
  };

  std::vector<int64_t> checksums() const;
  Tensors call(const Implementation& implementation, Tensors inputs, size_t extras) const;
  Tensors expectedIn(const Part& part, const ReferencePass& pass) const;
  double roundingAllowance() const;
  void compare(size_t index, const at::Tensor& expected, const Part& part,
               const ReferencePass& pass) const;
  void checkMasks(const Tensors& expected, const Part& part, const ReferencePass& pass) const;
  void compareWithReference(const ReferencePass& pass, const Chunking& chunking,
                            int64_t elementsPerPart) const;

  const Operation& operation_;
  const Tensors& inputs_;
  std::vector<TensorForm> inputForms_;
  std::vector<TensorForm> forms_;  // The results, and then the masks.
  size_t resultCount_;
  compiler::Extents extents_;
  std::vector<int64_t> checksums_;
};

}  // namespace nvfuser_bench
