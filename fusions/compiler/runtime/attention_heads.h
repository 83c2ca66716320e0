// The heads of an attention kernel, on both back ends. With grouped queries, the last
// Plan::kGroupLoops of the kept loops run over the heads of q that share a head of k and v.
#pragma once

#include "fusions/compiler/runtime/position.h"

namespace nvfuser_bench::runtime {

template <class Plan>
constexpr int kKeyHeadLoops = Plan::kKeptLoops - Plan::kGroupLoops;

template <class Plan>
Size groupSize(const Arguments<Plan>& arguments) {
  return tripCount<kKeyHeadLoops<Plan>, Plan::kGroupLoops>(arguments);
}

template <class Plan>
void locateKeyHead(Position<Plan, Size>& place, const Arguments<Plan>& arguments, Size head) {
  place.template locate<0, kKeyHeadLoops<Plan>>(arguments, head);
}

template <class Plan>
void locateInGroup(Position<Plan, Size>& place, const Arguments<Plan>& arguments, Size member) {
  if constexpr (Plan::kGroupLoops > 0) {
    place.template locate<kKeyHeadLoops<Plan>, Plan::kGroupLoops>(arguments, member);
  }
}

// How many of `keys` positions lie before `length`, which can be any number, or NaN.
template <class Index>
Index keysBefore(float length, Index keys) {
  if (length >= static_cast<float>(keys)) {
    return keys;
  }
  const Index whole = length > 0 ? static_cast<Index>(length) : 0;
  return whole + (length > static_cast<float>(whole) ? 1 : 0);
}

}  // namespace nvfuser_bench::runtime
