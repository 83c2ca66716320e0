#include "tests/emulator/fibre.h"

#include <sys/mman.h>

#include "base/errors.h"

namespace nvfuser_bench::emulator {

namespace {

constexpr size_t kStackBytes = size_t{256} * 1024;
constexpr size_t kGuardBytes = size_t{64} * 1024;

Fibre* starting = nullptr;

// The jump must not be in the function that set its buffer.
[[gnu::noinline]] void jumpTo(void** buffer) { __builtin_longjmp(buffer, 1); }

}  // namespace

Fibre::Fibre()
    : stack_(
          mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
  internalCheck(stack_ != MAP_FAILED, "no memory for a fibre");
  mprotect(stack_, kGuardBytes, PROT_NONE);
  getcontext(&start_);
  start_.uc_stack.ss_sp = stack_;
  start_.uc_stack.ss_size = kStackBytes;
  makecontext(&start_, serve, 0);
}

Fibre::~Fibre() { munmap(stack_, kStackBytes); }

void Fibre::serve() {
  Fibre& self = *starting;
  while (true) {
    (*self.task_)();
    self.task_ = nullptr;
    self.pause();
  }
}

void Fibre::resume() {
  if (__builtin_setjmp(outside_.data()) == 0) {
    if (started_) {
      jumpTo(inside_.data());
    }
    started_ = true;
    starting = this;
    setcontext(&start_);
  }
}

void Fibre::pause() {
  if (__builtin_setjmp(inside_.data()) == 0) {
    jumpTo(outside_.data());
  }
}

}  // namespace nvfuser_bench::emulator
