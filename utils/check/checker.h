#pragma once

#include "utils/check/chunking.h"
#include "utils/check/reference.h"
#include "utils/check/verdict.h"

namespace nvfuser_bench {

// What the second pass, on hard inputs, does differently. It judges loosely, and of a large case
// only some neighbouring slices, chosen at random after the variants have run.
struct SecondPass {
  std::string cyclingAxis{};  // The inputs' hardships take turns along this axis.
  // For each variant, its verdict from the first pass. Its masks must be new ones.
  std::vector<Verdict> earlier{};
};

// Compares variants of one operation, on one set of inputs, with a float64 reference.
class Checker {
 public:
  Checker(const Operation& operation, const Tensors& inputs);

  // Calls `variant` on its own copy of the updated inputs. Returns Operation::results() and then
  // the masks. Throws Error if they have the wrong number, sizes, types, layout or device.
  Tensors resultsOf(const Implementation& variant) const;

  // Returns false once a variant has written to an input that it may only read.
  bool inputsAreIntact() const { return checksums() == checksums_; }

  // Checks every element of each variant's results, one chunk at a time. `reference` computes the
  // forward pass. The variants share one run of it, unless each has masks of its own.
  std::vector<Verdict> judge(std::vector<Tensors> results, const Implementation& reference,
                             int64_t elementsPerPart,
                             const std::optional<SecondPass>& second = std::nullopt) const;

 private:
  std::vector<int64_t> checksums() const;
  void checkDropoutMasks(const Tensors& results, Verdict& verdict) const;

  const Operation& operation_;
  const Tensors& inputs_;
  std::vector<TensorForm> forms_;  // The results, and then the masks.
  size_t resultCount_;
  compiler::Extents extents_;
  std::vector<int64_t> checksums_;
};

}  // namespace nvfuser_bench
