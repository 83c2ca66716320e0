# Defines LibTorch::cpu and TORCH_LIBRARY_DIR from torch_root. The libraries are imported directly,
# because find_package(Torch) on a CUDA build insists on nvcc.

set(TORCH_LIBRARY_DIR ${torch_root}/lib)
set(version_header ${torch_root}/include/torch/headeronly/version.h)
if(NOT EXISTS ${TORCH_LIBRARY_DIR}/libtorch_cpu.so OR NOT EXISTS ${version_header})
  message(FATAL_ERROR "${torch_root} holds no LibTorch 2.10 or newer: "
    "expected lib/libtorch_cpu.so and include/torch/headeronly/version.h")
endif()
file(STRINGS ${version_header} version_lines REGEX "^#define TORCH_VERSION_(MAJOR|MINOR|PATCH) ")
string(REGEX MATCHALL "[0-9]+" torch_version "${version_lines}")
list(JOIN torch_version . torch_version)
if(torch_version VERSION_LESS 2.10)
  message(FATAL_ERROR "LibTorch 2.10 or newer is needed, but ${torch_root} is ${torch_version}")
endif()
message(STATUS "LibTorch ${torch_version}: ${torch_root}")

add_library(LibTorch::cpu INTERFACE IMPORTED GLOBAL)
target_include_directories(LibTorch::cpu INTERFACE
  ${torch_root}/include ${torch_root}/include/torch/csrc/api/include)
target_link_libraries(LibTorch::cpu INTERFACE
  ${TORCH_LIBRARY_DIR}/libtorch_cpu.so ${TORCH_LIBRARY_DIR}/libc10.so)
# This folder is searched first, so that -fopenmp links the OpenMP library that LibTorch uses, and a
# conda environment's libstdc++ is found.
target_link_directories(LibTorch::cpu INTERFACE ${TORCH_LIBRARY_DIR})

# OpenMP is added as a flag, because OpenMP::OpenMP_CXX would link the system's library, which
# conflicts with LibTorch's.
find_package(OpenMP REQUIRED)
separate_arguments(openmp_flags NATIVE_COMMAND "${OpenMP_CXX_FLAGS}")
target_compile_options(LibTorch::cpu INTERFACE ${openmp_flags})
target_link_options(LibTorch::cpu INTERFACE ${openmp_flags})
