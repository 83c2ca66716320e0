#include "tests/emulator/tensor_cores.h"

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>

namespace nvfuser_bench::emulator {

namespace {

// The lower half of a word comes first.
uint16_t element(const Offer& offer, int index) { return offer[index / 2] >> (16 * (index % 2)); }

float valueOf(uint16_t bits, bool isBFloat16) {
  return isBFloat16 ? static_cast<float>(c10::BFloat16(bits, c10::BFloat16::from_bits()))
                    : static_cast<float>(c10::Half(bits, c10::Half::from_bits()));
}

// With group = lane / 4 and t = lane % 4, element i of a lane's A is in row group (+ 8 where i is
// 2, 3, 6 or 7) and column 2 t + i % 2 (+ 8 from i = 4 on).
uint16_t elementOfA(const Offers& operands, int row, int column) {
  return element(operands[4 * (row % 8) + column % 8 / 2],
                 column % 2 + 2 * (row / 8) + 4 * (column / 8));
}

// Element i of its B is in row 2 t + i % 2 (+ 8 from i = 2 on) and column group.
uint16_t elementOfB(const Offers& operands, int row, int column) {
  return element(operands[4 * column + row % 8 / 2], 8 + row % 2 + 2 * (row / 8));
}

}  // namespace

// Each four lanes take one row, or one column, of every matrix.
void loadMatrices(const Offers& rows, int lane, bool transposed, uint32_t* words) {
  for (int matrix = 0; matrix < 4; ++matrix) {
    words[matrix] = 0;
    for (int half = 0; half < 2; ++half) {
      const int along = 2 * (lane % 4) + half;
      const uint32_t bits = transposed ? element(rows[8 * matrix + along], lane / 4)
                                       : element(rows[8 * matrix + lane / 4], along);
      words[matrix] |= bits << (16 * half);
    }
  }
}

// Element i of a lane's sums is in row group (+ 8 from i = 2 on) and column 2 t + i % 2.
void multiplyMatrices(const Offers& operands, int lane, bool isBFloat16, float* sums) {
  for (int i = 0; i < 4; ++i) {
    const int row = lane / 4 + 8 * (i / 2);
    const int column = 2 * (lane % 4) + i % 2;
    for (int k = 0; k < 16; ++k) {
      sums[i] += valueOf(elementOfA(operands, row, k), isBFloat16) *
                 valueOf(elementOfB(operands, k, column), isBFloat16);
    }
  }
}

}  // namespace nvfuser_bench::emulator
