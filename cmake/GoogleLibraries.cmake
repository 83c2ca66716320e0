# Finds Google Benchmark and GoogleTest, or downloads a pinned release of each.
include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

find_package(benchmark 1.7.1 QUIET HINTS ${NVFUSER_BENCH_TORCH})
if(benchmark_FOUND)
  message(STATUS "Google Benchmark ${benchmark_VERSION}: ${benchmark_DIR}")
else()
  message(STATUS "Downloading Google Benchmark; without a network, install libbenchmark-dev")
  set(BENCHMARK_ENABLE_TESTING OFF)
  set(BENCHMARK_ENABLE_INSTALL ${PROJECT_IS_TOP_LEVEL})  # Our installed libraries need it.
  if(SKBUILD)
    set(BENCHMARK_ENABLE_INSTALL OFF)
  endif()
  set(BENCHMARK_INSTALL_DOCS OFF)
  set(BENCHMARK_INSTALL_TOOLS OFF)
  set(BENCHMARK_ENABLE_WERROR OFF)
  FetchContent_Declare(benchmark
    URL https://github.com/google/benchmark/archive/refs/tags/v1.9.5.tar.gz)
  FetchContent_MakeAvailable(benchmark)
endif()

if(NVFUSER_BENCH_TESTS)
  find_package(GTest 1.11 QUIET CONFIG HINTS ${NVFUSER_BENCH_TORCH})
  if(NOT TARGET GTest::gtest)
    message(STATUS "Downloading GoogleTest; without a network, install libgtest-dev")
    set(INSTALL_GTEST OFF)
    FetchContent_Declare(googletest
      URL https://github.com/google/googletest/archive/refs/tags/v1.17.0.tar.gz)
    FetchContent_MakeAvailable(googletest)
  endif()
endif()
