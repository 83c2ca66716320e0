// What the hardware keeps for a block beside its threads, and for a thread beside its registers.
#pragma once

#include <array>
#include <cstring>
#include <deque>
#include <map>
#include <vector>

namespace nvfuser_bench::emulator {

// Asynchronous copies land as late as they may.
class CopyQueue {
 public:
  void start(void* to, const void* from, int bytes) {
    copies_.push_back({to, {}, bytes, groups_});
    std::memcpy(copies_.back().data.data(), from, bytes);
  }

  void endGroup() { ++groups_; }

  void await(int pendingGroups) {
    for (; !copies_.empty() && copies_.front().group < groups_ - pendingGroups;
         copies_.pop_front()) {
      std::memcpy(copies_.front().to, copies_.front().data.data(), copies_.front().bytes);
    }
  }

  bool empty() const { return copies_.empty(); }

 private:
  struct Copy {
    void* to;
    std::array<char, 16> data;
    int bytes;
    int group;
  };

  std::deque<Copy> copies_;
  int groups_ = 0;
};

// An mbarrier that expects one arrival in each phase.
class ByteCounter {
 public:
  void expect(int bytes) {
    announced_ = true;
    receive(-bytes);
  }

  void receive(int bytes) {
    missing_ -= bytes;
    if (announced_ && missing_ == 0) {
      announced_ = false;
      ++phase_;
    }
  }

  bool hasEnded(int parity) const { return phase_ % 2 != parity; }

 private:
  bool announced_ = false;
  int missing_ = 0;
  int phase_ = 0;
};

struct BlockState {
  std::vector<char> shared;
  std::map<ptrdiff_t, ByteCounter> counters{};  // by their place in shared memory
  bool hasEnded = false;

  ptrdiff_t offsetOf(const void* address) const {
    return static_cast<const char*>(address) - shared.data();
  }
};

}  // namespace nvfuser_bench::emulator
