#pragma once

namespace nvfuser_bench {

// Returns once no other thread of this process is running, or after 50 ms. OpenMP's threads spin
// for a while after their work, and would take cores from another library's pool.
void awaitIdleThreads();

}  // namespace nvfuser_bench
