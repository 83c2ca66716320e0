#include "tests/emulator/warpgroups.h"

#include <cstring>

namespace nvfuser_bench::emulator {

namespace {

constexpr size_t kSwizzleBytes = 128;

// Bits 7 to 9 of an address flip its bits 4 to 6.
size_t swizzled(size_t address) { return address ^ (address >> 7 & 7) << 4; }

// A matrix in shared memory with a swizzle of 128 bytes. Any other descriptor reads as NaN.
class DescribedMatrix {
 public:
  DescribedMatrix(uint64_t descriptor, const std::vector<char>& shared, bool isBFloat16)
      : start_(field(descriptor, 0)),
        leading_(field(descriptor, 16)),
        stride_(field(descriptor, 32)),
        isKnown_(descriptor >> 46 == uint64_t{1} << (62 - 46)),
        shared_(shared),
        isBFloat16_(isBFloat16) {}

  // `index` is the row of a left side, or the column of a right side.
  float alongDepth(size_t index, size_t depth) const {
    return at(index / 8 * stride_ + index % 8 * kSwizzleBytes + 2 * depth);
  }

  float acrossDepth(size_t index, size_t depth) const {
    return at(index / 64 * leading_ + index % 64 * 2 + depth / 8 * stride_ +
              depth % 8 * kSwizzleBytes);
  }

 private:
  static size_t field(uint64_t descriptor, int bit) { return (descriptor >> bit & 0x3fff) << 4; }

  float at(size_t offset) const {
    uint16_t bits = 0xffff;
    if (isKnown_) {
      std::memcpy(&bits, &shared_.at(swizzled(start_ + offset)), sizeof(bits));
    }
    return valueOf(bits, isBFloat16_);
  }

  size_t start_;
  size_t leading_;
  size_t stride_;
  bool isKnown_;
  const std::vector<char>& shared_;
  bool isBFloat16_;
};

// Each warp has 16 rows. Within those, the sums lie in tiles of 8 columns as they do for mma.sync.
void multiply(const Product& product, const std::vector<char>& shared) {
  const int lane = product.thread % kWarpThreads;
  const DescribedMatrix a(product.a, shared, product.isBFloat16);
  const DescribedMatrix b(product.b, shared, product.isBFloat16);
  Product::Rows left = product.left.value_or(Product::Rows{});
  for (int i = 0; !product.left && i < 32; ++i) {
    const int row = product.thread / kWarpThreads * 16 + i / 16 * 8 + lane / 4;
    left[i / 16][i % 16] = a.alongDepth(row, i % 16);
  }
  if (!product.adds) {
    std::fill_n(product.sums, product.columns / 2, 0.0f);
  }
  for (int i = 0; i < product.columns / 4; ++i) {
    const int column = i / 2 * 8 + lane % 4 * 2 + i % 2;
    float* sums = product.sums + (i / 2 * 4 + i % 2);
    for (int depth = 0; depth < 16; ++depth) {
      const float right = product.left ? b.acrossDepth(column, depth) : b.alongDepth(column, depth);
      sums[0] += left[0][depth] * right;
      sums[2] += left[1][depth] * right;
    }
  }
}

}  // namespace

int copyBox(const TensorMap& map, const int* at, std::vector<char>& shared, size_t offset) {
  const auto& [sizes, byteStrides, boxSize] = map.shape;
  for (size_t row = 0; row < boxSize; ++row) {
    const char* from = map.data;
    bool isInside = true;
    for (size_t axis = 1; axis < sizes.size(); ++axis) {
      const size_t index = at[axis] + (axis == 1 ? row : 0);
      isInside &= index < sizes[axis];
      from += isInside ? index * byteStrides[axis - 1] : 0;
    }
    for (size_t column = 0; column < boxSize; ++column) {
      uint16_t bits = 0;
      if (isInside && at[0] + column < sizes[0]) {
        std::memcpy(&bits, from + 2 * (at[0] + column), sizeof(bits));
      }
      std::memcpy(&shared.at(swizzled(offset + 2 * (row * boxSize + column))), &bits, sizeof(bits));
    }
  }
  return static_cast<int>(2 * boxSize * boxSize);
}

Product::Rows rowsOfLane(const Offers& operands, int lane, bool isBFloat16) {
  Product::Rows rows;
  for (int i = 0; i < 32; ++i) {
    rows[i / 16][i % 16] = valueOf(elementOfA(operands, i / 16 * 8 + lane / 4, i % 16), isBFloat16);
  }
  return rows;
}

void ProductQueue::await(int pendingGroups, const std::vector<char>& shared) {
  for (; !empty() && products_.front().second < groups_ - pendingGroups; products_.pop_front()) {
    multiply(products_.front().first, shared);
  }
}

}  // namespace nvfuser_bench::emulator
