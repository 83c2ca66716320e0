// Ctrl-C ends a run at the next safe point, so that the finished rows are still written.
#pragma once

namespace nvfuser_bench {

// Catches the first SIGINT or SIGTERM. A second one ends the process at once.
void catchInterrupts();

// Returns the number of the signal that was caught, or 0.
int caughtSignal();

// Throws Error once a signal was caught.
void stopIfInterrupted();

}  // namespace nvfuser_bench
