// One thread's share of a kernel, and its part of the workspace.
#pragma once

#include "fusions/compiler/cpu/runtime/packet.h"
#include "fusions/compiler/runtime/position.h"

namespace nvfuser_bench::runtime {

struct Share {
  Size begin;
  Size end;
};

template <class PlanType>
class Worker {
 public:
  using Plan = PlanType;
  using Place = Position<Plan, Size>;
  static constexpr int kInner = Arguments<Plan>::kInner;
  static constexpr int kRun = kInner - 1;  // the innermost of the outer loops

  Worker(const Arguments<Plan>& kernelArguments, Size worker, Size workers)
      : arguments(kernelArguments), worker_(worker), workers_(workers) {}

  Value count(int index) const { return splat(static_cast<float>(arguments.count[index])); }

  // The host first calls a kernel without a workspace. The kernel then only adds up its
  // allocations.
  bool onlyMeasures() const { return arguments.workspace == nullptr; }
  Size workspaceBytes() const { return used_; }

  template <class T>
  T* allocateShared(Size items) {
    return reinterpret_cast<T*>(take(items * sizeof(T)));
  }

  template <class T>
  T* allocatePrivate(Size items) {
    const Size bytes = padded(items * sizeof(T)) + (items > 0 ? kGapBytes : 0);
    char* all = take(bytes * workers_);
    return reinterpret_cast<T*>(onlyMeasures() ? nullptr : all + worker_ * bytes);
  }

  // Workers take equal, contiguous shares.
  Share shareOf(Size tasks) const {
    return {tasks * worker_ / workers_, tasks * (worker_ + 1) / workers_};
  }

  // The other way to share tasks: workers take turns, `length` tasks at a time.
  void forTurns(Size tasks, Size length, auto visit) const {
    for (Size first = worker_ * length; first < tasks; first += workers_ * length) {
      for (Size task = first; task < smaller(tasks, first + length); ++task) {
        visit(task);
      }
    }
  }

  const Arguments<Plan> arguments;  // a copy, so the compiler knows that no store changes it
  Size tileIndex = 0;
  Size split = 0;
  Place origin;  // of the current tile

 protected:
  Size keptCount() const { return tripCount<0, Plan::kKeptLoops>(arguments); }

  // Moves `place` on by `runs` runs through the outer loops. Returns true if it wraps around their
  // end.
  bool advanceRun(Place& place, Size runs) const {
    place.index[kRun] += runs;
#pragma GCC unroll 16
    for (int loop = kRun; loop >= Plan::kKeptLoops; --loop) {
      if (place.index[loop] < arguments.extent[loop]) {
        return false;
      }
      place.index[loop] = 0;
      if (loop > Plan::kKeptLoops) {
        ++place.index[loop - 1];
      }
    }
    return true;
  }

 private:
  // The gap between two workers' private memory. Without it, one core's hardware prefetcher runs on
  // into lines that its neighbour writes, which can halve the speed.
  static constexpr Size kGapBytes = 4096 + 128;

  // Rounds up to two cache lines, since hardware prefetchers fetch lines in pairs.
  static Size padded(Size bytes) { return ceilDiv<Size>(bytes, 128) * 128; }

  char* take(Size bytes) {
    const Size start = used_;
    used_ += padded(bytes);
    return onlyMeasures() ? nullptr : static_cast<char*>(arguments.workspace) + start;
  }

  Size worker_;
  Size workers_;
  Size used_ = 0;
};

}  // namespace nvfuser_bench::runtime
