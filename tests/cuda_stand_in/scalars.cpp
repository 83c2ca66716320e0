#include "tests/cuda_stand_in/scalars.h"

#include <cstdlib>
#include <cstring>
#include <map>

#include "tests/cuda_stand_in/calls.h"

namespace nvfuser_bench::stand_in {

namespace {

using Scalars = std::map<const void*, std::string>;  // their bytes, by address

}  // namespace

void rememberScalarFill(const std::string& kernel, void** parameters) {
  if (std::getenv("NVFUSER_BENCH_STAND_IN_SCALARS") == nullptr ||
      kernel.find("vectorized_elementwise_kernel") == std::string::npos) {
    return;
  }
  // The mangled names of FillFunctor<long> and <float>. The kernel takes a count, the functor,
  // which holds only the value, and an array with the output's address.
  for (const auto& [functor, bytes] : {std::pair("FillFunctorIlE", 8), {"FillFunctorIfE", 4}}) {
    if (kernel.find(functor) != std::string::npos && *static_cast<int*>(parameters[0]) == 1) {
      lasting<Scalars>()[*static_cast<void**>(parameters[2])].assign(
          static_cast<const char*>(parameters[1]), bytes);
    }
  }
}

void recallScalar(void* to, const void* from, size_t bytes) {
  const auto found = lasting<Scalars>().find(from);
  if (found != lasting<Scalars>().end() && found->second.size() == bytes) {
    std::memcpy(to, found->second.data(), bytes);
  }
}

}  // namespace nvfuser_bench::stand_in
