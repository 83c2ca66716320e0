#include "utils/program/standard_output.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <iostream>

#include "base/errors.h"

namespace nvfuser_bench {

StandardOutput::StandardOutput() : next_(std::cout.rdbuf(this)) {
  // If the descriptor is closed, the next file to be opened takes it, and writes then succeed.
  noteFailureIf(fcntl(STDOUT_FILENO, F_GETFD) < 0);
}

StandardOutput::~StandardOutput() { std::cout.rdbuf(next_); }

void StandardOutput::finish() {
  sync();
  if (error_ != 0) {
    refuse("cannot write to standard output: ", std::strerror(error_));
  }
}

StandardOutput::int_type StandardOutput::overflow(int_type character) {
  if (error_ == 0 && character != traits_type::eof()) {
    noteFailureIf(next_->sputc(traits_type::to_char_type(character)) == traits_type::eof());
  }
  return traits_type::not_eof(character);
}

int StandardOutput::sync() {
  noteFailureIf(next_->pubsync() != 0);
  return 0;
}

void StandardOutput::noteFailureIf(bool failed) {
  if (failed && error_ == 0) {
    error_ = errno;
  }
}

}  // namespace nvfuser_bench
