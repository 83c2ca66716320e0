#include "utils/program/libtorch_settings.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <torch/version.h>

#include "base/text.h"

namespace nvfuser_bench {

Context configureLibTorch(const Options& options) {
  // This is called even with the default count, because only it gives MKL and OpenMP the same
  // number of threads.
  at::set_num_threads(options.threads.value_or(at::get_num_threads()));
  at::globalContext().setBenchmarkCuDNN(true);
  at::globalContext().setAllowTF32CuBLAS(false);
  at::globalContext().setAllowTF32CuDNN(false);
  return {{"libtorch_version", TORCH_VERSION},
          {"threads", concat(at::get_num_threads())},
          {"tf32", "false"}};
}

}  // namespace nvfuser_bench
