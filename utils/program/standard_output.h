#pragma once

#include <streambuf>

namespace nvfuser_bench {

// Watches std::cout while it exists. A stream only remembers that a write failed, and by the end of
// a run errno has been overwritten.
class StandardOutput final : private std::streambuf {
 public:
  StandardOutput();
  ~StandardOutput() override;
  StandardOutput(const StandardOutput&) = delete;
  StandardOutput& operator=(const StandardOutput&) = delete;

  // Flushes, and throws Error with the cause if any output was lost.
  void finish();

 private:
  int_type overflow(int_type character) override;
  int sync() override;
  void noteFailureIf(bool failed);

  std::streambuf* next_;
  int error_ = 0;
};

}  // namespace nvfuser_bench
