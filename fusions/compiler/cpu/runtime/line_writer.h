// Streaming stores for runs that do not start on a cache line. A streaming store must be aligned,
// so elements wait in a register until they complete a line. Only the two ends of a contiguous
// stretch are written with ordinary stores.
#pragma once

#include "fusions/compiler/cpu/runtime/packet.h"
#include "fusions/compiler/runtime/position.h"

namespace nvfuser_bench::runtime {

// With AVX2, only floats have line writers. It has no shuffle of 16-bit elements across a vector.
template <class T>
constexpr bool kHasLineWriter = kVectorFillsLine
                                    ? sizeof(T) > 1 && !kIsInteger<T>
                                    : sizeof(Packet<T>) == kCacheLine && __is_same(T, float);

template <class Tile, class T, bool kIsUsed>
struct LineWriters {
  explicit LineWriters(Tile& /*tile*/) {}
};

#if defined(NVFUSER_AVX512) || defined(NVFUSER_AVX2)

template <class T>
class LineWriter {
  using Line = native::Line;

 public:
  template <bool kPartial>
  void store(T* to, const Packet<T>& packet, int count) {
    if (__builtin_expect(to != end_, false)) {
      flush();
      moveTo(to);
      foreign_ = waiting();
    }
    if constexpr (kPerLine == kLanes) {
      append<kPartial>(native::joined(packet.low, packet.high), count);
    } else {
      append<kPartial>(packet.low, smaller(count, kPerLine));
      append<kPartial>(packet.high, count - smaller(count, kPerLine));
    }
  }

  void flush() const { storeOwn(nextLine(last_), waiting()); }

 private:
  static constexpr int kPerLine = kCacheLine / sizeof(T);

  int waiting() const { return reinterpret_cast<unsigned long>(end_) / sizeof(T) % kPerLine; }
  T* line() const { return end_ - waiting(); }

  void moveTo(T* end) {
    end_ = end;
    shift_ = native::countingFrom<T>(kPerLine - waiting());
  }

  // One cache line: the waiting elements, followed by the first elements of `more`.
  Line nextLine(Line more) const { return native::pickElements<T>(last_, more, shift_); }

  // Writes the current line up to `end` with a masked store, and spares elements that are not ours.
  void storeOwn(Line elements, int end) const {
    if (end > foreign_) {
      native::storeBytes(line(), elements, foreign_ * sizeof(T), end * sizeof(T));
    }
  }

  template <bool kPartial>
  void append(Line more, int count) {
    if (!kPartial || waiting() + count >= kPerLine) {
      if (__builtin_expect(foreign_ == 0, true)) {
        native::stream(line(), nextLine(more));
      } else {
        storeOwn(nextLine(more), kPerLine);
        foreign_ = 0;
      }
    }
    if constexpr (kPartial) {
      last_ = native::pickElements<T>(last_, more, native::countingFrom<T>(count));
      moveTo(end_ + count);
    } else {
      last_ = more;
      end_ += kPerLine;
    }
  }

  Line last_{};  // the elements before `end_`
  native::LineShift shift_{};
  T* end_ = nullptr;
  int foreign_ = 0;  // elements at the start of the current line that are not this stretch's
};

// One writer for each run that a step has open at once. They write their last lines when the kernel
// ends.
template <class Tile, class T>
class LineWriters<Tile, T, true> {
 public:
  explicit LineWriters(Tile& tile) {
    if constexpr (!Tile::kSweepsAlongRuns) {
      many_ = tile.template allocatePrivate<LineWriter<T>>(tile.arguments.tiling.stepLength);
      count_ = tile.onlyMeasures() ? 0 : tile.arguments.tiling.stepLength;
      for (Size run = 0; run < count_; ++run) {
        many_[run] = {};
      }
    }
  }

  ~LineWriters() {
    for (Size run = 0; run < count_; ++run) {
      (*this)[run].flush();
    }
  }

  LineWriter<T>& operator[](Size run) { return Tile::kSweepsAlongRuns ? only_ : many_[run]; }

 private:
  LineWriter<T> only_;  // in registers
  LineWriter<T>* many_ = nullptr;
  Size count_ = 1;
};

#endif

}  // namespace nvfuser_bench::runtime
