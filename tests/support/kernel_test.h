// For tests that run generated kernels. The program's one argument chooses the back end.
#pragma once

#include "baselines/tensors.h"
#include "nvfuser_bench/benchmark.h"
#include "tests/emulator/backend.h"
#include "tests/support/graphs.h"
#include "tests/support/refusal.h"
#include "utils/operation/operation.h"

namespace nvfuser_bench {

constexpr DataType kFloat = DataType::Float;
constexpr DataType kHalf = DataType::Half;

compiler::Backend& testBackend();

// Returns null unless the tests run on the GPU emulator.
emulator::EmulatedBackend* testEmulator();

// The emulator fails a test whose kernel would spill registers, unless this turns that off.
void refuseSpills(bool refuses);

bool testsCudaSource();
bool testsClusters();

void reseed(uint64_t seed);

// Normally distributed values from the test's seed, on the back end's device.
at::Tensor randomTensor(c10::IntArrayRef sizes, DataType dtype = DataType::Float);
at::Tensor tensorOf(const std::vector<float>& values, c10::IntArrayRef sizes,
                    DataType dtype = DataType::Float);
// Drawn evenly from [0, end).
at::Tensor randomIndices(c10::IntArrayRef sizes, int64_t end, DataType dtype = DataType::Int64);
at::Tensor integersOf(const Shape& values, c10::IntArrayRef sizes);
// An uninitialised tensor. On a back end that runs on the host it takes memory only where it is
// touched, so it can be huge.
at::Tensor untouchedTensor(int64_t elements, DataType dtype);
std::vector<float> valuesOf(const at::Tensor& tensor);

Tensors runFused(const compiler::Graph& graph, const Tensors& inputs);
std::string labelOf(const compiler::Graph& graph, const Tensors& inputs);

// Adds the gradients that a backward pass starts from.
Tensors withRandomGradients(const Operation& operation, Tensors inputs);

// The fused results, which for a backward pass are the gradients.
Tensors runFused(const Operation& operation, const Tensors& inputs);

// Checks the fused results against float64, and that they are the same to the bit in each of three
// runs. The emulator takes another order of threads and blocks in each.
// The default reference is the interpreter.
testing::AssertionResult matchesReference(const Operation& operation, const Tensors& inputs,
                                          const Implementation& reference = nullptr);
testing::AssertionResult matchesReference(const compiler::Graph& graph, const Tensors& inputs,
                                          const Implementation& reference = nullptr);

// The same for the forward pass, and then for the backward pass.
testing::AssertionResult matchesBothWays(const compiler::Graph& graph, const Tensors& inputs,
                                         const Implementation& reference = nullptr);

}  // namespace nvfuser_bench
