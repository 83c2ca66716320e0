// Hopper's wgmma and tensor copies, after the PTX manual ("Asynchronous Warpgroup Level Matrix
// Instructions" and "Tensors"). They share nothing with the kernels' own indexing.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "fusions/compiler/codegen/tensor_map.h"
#include "tests/emulator/tensor_cores.h"

namespace nvfuser_bench::emulator {

// Takes the place of the driver's opaque 128 bytes.
struct TensorMap {
  compiler::TensorMapShape shape;
  const char* data;
  std::array<char, 128 - sizeof(shape) - sizeof(data)> padding{};
};

// Copies the box at `at` to `shared` from `offset` on, and returns its bytes.
int copyBox(const TensorMap& map, const int* at, std::vector<char>& shared, size_t offset);

// One thread's part of a wgmma of 64 x 16 times 16 x `columns`.
struct Product {
  // The thread's two rows of the left side, where that came in registers. The right side then has
  // its columns next to each other. Otherwise both sides are descriptors, and lie along the depth.
  using Rows = std::array<std::array<float, 16>, 2>;

  float* sums;
  int columns;
  int thread;  // in its warpgroup
  bool isBFloat16;
  bool adds;
  std::optional<Rows> left;
  uint64_t a;
  uint64_t b;
};

Product::Rows rowsOfLane(const Offers& operands, int lane, bool isBFloat16);

// Products read shared memory and write their sums as late as they may.
class ProductQueue {
 public:
  void start(const Product& product) { products_.emplace_back(product, groups_); }
  void endGroup() { ++groups_; }
  void await(int pendingGroups, const std::vector<char>& shared);
  bool empty() const { return products_.empty(); }

 private:
  std::deque<std::pair<Product, int>> products_;
  int groups_ = 0;
};

}  // namespace nvfuser_bench::emulator
