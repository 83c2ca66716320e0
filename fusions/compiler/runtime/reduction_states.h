// The running state of each kind of reduction, written once for a CUDA thread's float and a CPU's
// vector. Include it after the back end has defined Value and its functions.
//
//   anchor(x)     is called with the first value of a block of values
//   add(x)        takes one value
//   emptied()     starts a block; absorb(block) ends it. Short blocks keep rounding errors small.
//   recount(n)    says how many values a block took, so that add need not count them
//   recentre()    is called between blocks
//   merge(other)  joins two states that were built apart
//   mergeSmaller(other)  does that more cheaply, where this state is recentred and at least as
//   large
#pragma once

namespace nvfuser_bench::runtime {

struct Sum {
  Value total = splat(0.0f);

  void anchor(Value /*first*/) {}
  void add(Value x) { total = total + x; }
  static Sum emptied() { return {}; }
  void absorb(const Sum& block) { add(block.total); }
  void recount(Value /*values*/) {}
  void recentre() {}
  void merge(const Sum& other) { absorb(other); }
  void mergeSmaller(const Sum& other) { absorb(other); }

  template <class Visit>
  void forFields(const Sum& other, Visit visit) {
    visit(total, other.total);
  }

  Value sum() const { return total; }
};

struct Max {
  Value largest = splat(-infinity());

  void anchor(Value /*first*/) {}
  // Only the first operand is tested for NaN, so this order keeps the test out of the chain.
  void add(Value x) { largest = maximum(x, largest); }
  static Max emptied() { return {}; }
  void absorb(const Max& block) { add(block.largest); }
  void recount(Value /*values*/) {}
  void recentre() {}
  void merge(const Max& other) { absorb(other); }
  void mergeSmaller(const Max& other) { absorb(other); }

  template <class Visit>
  void forFields(const Max& other, Visit visit) {
    visit(largest, other.largest);
  }

  Value max() const { return largest; }
};

// The largest value and the sum of exponentials, in one sweep. The terms are exp(x - pivot). The
// pivot moves only when a value is far above it, so nearly every value costs a single exponential.
struct Exponentials {
  static constexpr float kLargestFloat = 0x1.fffffep127f;
  // A larger exponent would carry more of its rounding error into the term.
  static constexpr float kLargestExponent = 12;

  Value largest = splat(-infinity());
  Value pivot = splat(-kLargestFloat);  // always finite
  Value total = splat(0.0f);

  static Value nearestFinite(Value x) {
    return -maximum(-maximum(x, splat(-kLargestFloat)), splat(-kLargestFloat));
  }

  void anchor(Value /*first*/) {}

  void add(Value x) {
    largest = maximum(x, largest);
    if (__builtin_expect(anyGreater(x - pivot, splat(kLargestExponent)), false)) {
      moveTo(nearestFinite(maximum(x, pivot)));
    }
    total = total + exponential(x - pivot);
  }

  void moveTo(Value newPivot) {
    total = total * exponential(pivot - newPivot);
    pivot = newPivot;
  }

  Exponentials emptied() const { return {splat(-infinity()), pivot, splat(0.0f)}; }

  void absorb(Exponentials block) {
    if (__builtin_expect(anyGreater(block.pivot, pivot) || anyGreater(pivot, block.pivot), false)) {
      moveTo(maximum(pivot, block.pivot));
      block.moveTo(pivot);
    }
    largest = maximum(largest, block.largest);
    total = total + block.total;
  }

  void recount(Value /*values*/) {}
  void recentre() {}
  void merge(const Exponentials& other) { absorb(other); }
  void mergeSmaller(const Exponentials& other) { absorb(other); }

  template <class Visit>
  void forFields(const Exponentials& other, Visit visit) {
    visit(largest, other.largest);
    visit(pivot, other.pivot);
    visit(total, other.total);
  }

  Value max() const { return largest; }
  Value sum() const { return total * exponential(pivot - nearestFinite(largest)); }
};

// Sums of x - pivot and of its square. The pivot follows the mean, so the variance never is the
// difference of two large numbers. Unlike Welford's update this needs no division per element.
struct Moments {
  Value count = splat(0.0f);
  Value pivot = splat(0.0f);
  Value offsets = splat(0.0f);
  Value squares = splat(0.0f);

  void anchor(Value first) { pivot = where(count, pivot, first); }

  void add(Value x) {
    const Value offset = addByMultiplier(x, -pivot);
    count = count + splat(1.0f);
    offsets = addByMultiplier(offset, offsets);
    squares = multiplyAdd(offset, offset, squares);
  }

  Moments emptied() const {
    Moments block;
    block.pivot = pivot;
    return block;
  }

  void absorb(const Moments& block) {
    count = count + block.count;
    offsets = offsets + block.offsets;
    squares = squares + block.squares;
  }

  void recount(Value values) { count = values; }

  // Exact for any pivot, so a rounded or approximate mean costs no accuracy.
  void moveTo(Value newPivot) {
    const Value shift = pivot - newPivot;
    const Value moved = offsets + count * shift;
    squares = squares + shift * (offsets + moved);
    offsets = moved;
    pivot = newPivot;
  }

  // The step has few bits. Otherwise x - pivot would drop the same low bits of the pivot for each
  // x, and that error does not average out of the mean.
  void recentre() { moveTo(pivot + roundTo<BFloat16>(offsets * roughInverse(count))); }

  void merge(Moments other) {
    // Stepping from one pivot keeps the new one within the spread, however rough the inverse.
    const Value start = where(count, pivot, other.pivot);
    const Value distance = offsets + other.offsets + other.count * (other.pivot - start);
    const Value common = start + distance * roughInverse(count + other.count);
    moveTo(common);
    other.moveTo(common);
    absorb(other);
  }

  // The mean of one of n equal parts lies within sqrt(n) deviations, so it serves as their pivot.
  void mergeSmaller(Moments other) {
    other.moveTo(pivot);
    absorb(other);
  }

  template <class Visit>
  void forFields(const Moments& other, Visit visit) {
    visit(count, other.count);
    visit(pivot, other.pivot);
    visit(offsets, other.offsets);
    visit(squares, other.squares);
  }

  Value mean() const { return pivot + offsets / count; }

  // NaN if the squares have overflowed. An infinity would make a norm's results plausible zeros.
  Value variance() const {
    const Value drift = offsets / count;
    const Value zeroIfFinite = squares * splat(0.0f);
    return maximum(squares / count - drift * drift, splat(0.0f)) + zeroIfFinite;
  }
};

}  // namespace nvfuser_bench::runtime
