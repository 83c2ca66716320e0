#pragma once

#include <span>

#include "utils/check/chunking.h"
#include "utils/check/comparison.h"
#include "utils/check/reference.h"

namespace nvfuser_bench {

// Runs one reference over the chunks of a case, and compares the results of variants with it.
struct ChunkComparison {
  const Operation& operation;
  Reference& reference;
  const Chunking& chunking;
  std::vector<Part> parts;           // All the chunks, or a sample of them.
  std::span<const Tensors> results;  // Of each variant: its results, and then its masks.
  std::span<Verdict> verdicts;
  bool isLoose;
  std::vector<TensorForm> forms = operation.results();

  void run(int64_t elementsPerPart);

 private:
  bool isSummed(size_t index) const;
  void checkSizes(size_t index, const at::Tensor& expected, const Part& part) const;
  Judging judgingOf(const TensorForm& form, size_t index, const Part& part);
  void compare(size_t index, const Expectation& expectation, const Part& part,
               const Judging& judging);
  void compareWhole(size_t index, const at::Tensor& expected);
  void checkRelus(const Part& part);
};

// Says that `other` disagrees with the setup function about a result's type or sizes.
[[noreturn]] void refuseForm(const TensorForm& form, c10::IntArrayRef sizes,
                             const std::string& other, const at::Tensor& got, bool comparesType);

}  // namespace nvfuser_bench
