// ldmatrix and mma.sync, after the figures of the PTX manual ("Warp Level Matrix
// Multiply-Accumulate Instructions"). They share nothing with the kernels' own indexing.
#pragma once

#include <array>
#include <cstdint>

namespace nvfuser_bench::emulator {

constexpr int kWarpThreads = 32;

// What a lane brings to an instruction of its whole warp.
using Offer = std::array<uint32_t, 6>;
using Offers = std::array<Offer, kWarpThreads>;

// Each lane offers the 16 bytes at its address.
void loadMatrices(const Offers& rows, int lane, bool transposed, uint32_t* words);

// m16n8k16. Each lane offers its four words of A and its two of B.
void multiplyMatrices(const Offers& operands, int lane, bool isBFloat16, float* sums);

}  // namespace nvfuser_bench::emulator
