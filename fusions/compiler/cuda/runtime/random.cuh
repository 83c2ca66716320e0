// A random tensor. An aligned packet lies within one Philox block.
#pragma once

#include "fusions/compiler/cuda/runtime/operands.cuh"
#include "fusions/compiler/runtime/philox.h"

namespace nvfuser_bench::runtime {

template <class Tile, int kTensor, Access kAccess>
class Random : public Operand {
  static constexpr int kLanes = kAccess == Access::Repeated ? 1 : Tile::Plan::kLanes;

 public:
  explicit Random(Tile& tile) : tile_(tile) {}

  template <class Where>
  void enter(int /*item*/, const Where& where) {
    const Size stride = laneStride<kAccess>(tile_.arguments, kTensor);
    const Bits64 index = where.place.offsetIn(tensor()) + where.column * stride;
    const PhiloxBlock block(key(), index / kElementsPerCounter);
    const unsigned first = index % kElementsPerCounter / kLanes * kLanes;
#pragma unroll
    for (int lane = 0; lane < kLanes; ++lane) {
      lanes_[lane] = kAccess == Access::Strided ? randomElement(key(), index + lane * stride)
                                                : block.halfword(first | lane);
    }
  }

  float load(ElementAt at) const { return lanes_[at.lane % kLanes]; }
  float load(SliceAt /*at*/) const {
    return randomElement(key(), tile_.slicePlace.offsetIn(tensor()));
  }

 private:
  const auto& tensor() const { return tile_.arguments.tensor[kTensor]; }

  Bits64 key() const {
    auto bits = reinterpret_cast<Bits64>(tensor().data);
    forget(bits);  // otherwise Philox's round keys would stay in registers
    return bits;
  }

  Tile& tile_;
  float lanes_[kLanes];
};

}  // namespace nvfuser_bench::runtime
