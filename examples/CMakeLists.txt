# A project of its own, with one fusion and a hand-written kernel beside it.
cmake_minimum_required(VERSION 3.22)
project(my_bench LANGUAGES CXX)

set(NVFUSER_BENCH_GIT "" CACHE STRING "A git URL to build nvfuser_bench from. Empty: the installed one")
if(NVFUSER_BENCH_GIT)
  include(FetchContent)
  FetchContent_Declare(nvfuser_bench GIT_REPOSITORY ${NVFUSER_BENCH_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(nvfuser_bench)
else()
  find_package(nvfuser_bench 0.1 REQUIRED)
endif()

add_executable(my_bench group_norm_silu.cpp by_hand.cpp)
# Add nvfuser_bench::families for the suite's own rows.
target_link_libraries(my_bench PRIVATE nvfuser_bench::main)

# The same family for --plugin=libmy_plugin.so, which also gives it peers and Python variants.
add_library(my_plugin MODULE group_norm_silu.cpp)
target_link_libraries(my_plugin PRIVATE nvfuser_bench::plugin)
