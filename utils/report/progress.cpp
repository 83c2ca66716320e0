#include "utils/report/progress.h"

#include <cmath>
#include <iomanip>

#include "base/text.h"

namespace nvfuser_bench {

namespace {

constexpr const char* kClearLine = "\r\033[K";

}  // namespace

Progress::Progress(std::ostream* out, Clock& clock, int steps, double totalWeight, int columns)
    : out_(out),
      clock_(clock),
      steps_(steps),
      totalWeight_(totalWeight),
      columns_(columns),
      start_(clock.now()) {}

void Progress::begin(const std::string& name) {
  if (out_ == nullptr) {
    return;
  }
  std::string left;
  if (weightDone_ > 0) {
    const int64_t seconds =
        std::llround((clock_.now() - start_) * (totalWeight_ / weightDone_ - 1));
    left = concat(", ", seconds / 60, ':', std::setfill('0'), std::setw(2), seconds % 60, " left");
  }
  // The line is cut to the terminal's width, since a line that wraps could not be cleared.
  const std::string line = concat('[', stepsDone_ + 1, '/', steps_, left, "] ", name);
  *out_ << line.substr(0, columns_ - 1) << std::flush;
}

void Progress::end(double weight) {
  ++stepsDone_;
  weightDone_ += weight;
  if (out_ != nullptr) {
    *out_ << kClearLine << std::flush;
  }
}

}  // namespace nvfuser_bench
