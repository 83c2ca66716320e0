# Defines Cuda::nvrtc if NVRTC exists, and LibTorch::cuda and Cuda::cudnn for a CUDA build of
# LibTorch. The libraries beside LibTorch are preferred to a toolkit's, so that one process never
# loads two CUDA runtimes.

file(GLOB cuda_roots ${TORCH_LIBRARY_DIR}/../../nvidia/* ${TORCH_LIBRARY_DIR}/../targets/*)
list(TRANSFORM cuda_roots REPLACE "/torch/lib/\\.\\./\\.\\./" "/")
list(APPEND cuda_roots ${TORCH_LIBRARY_DIR}/.. ${CUDAToolkit_ROOT} $ENV{CUDA_HOME} /usr/local/cuda /usr)

# Sets `variable` to the first file that matches `pattern` in one of the roots.
function(find_cuda_file variable folders pattern)
  foreach(root IN LISTS cuda_roots)
    foreach(folder IN LISTS folders)
      file(GLOB matches ${root}/${folder}/${pattern})
      if(matches)
        list(GET matches 0 first)
        set(${variable} ${first} PARENT_SCOPE)
        return()
      endif()
    endforeach()
  endforeach()
  set(${variable} "" PARENT_SCOPE)
endfunction()

# Finds a library by pattern, because wheels hold only versioned names such as libcudart.so.13, and
# LibTorch's archives add a hash to them.
function(find_cuda_library variable name)
  find_cuda_file(found "lib;lib64;lib/${CMAKE_LIBRARY_ARCHITECTURE}" "lib${name}.so.*")
  file(GLOB bundled ${TORCH_LIBRARY_DIR}/lib${name}-????????.so.*)
  list(APPEND bundled ${found})
  list(POP_FRONT bundled first)
  set(${variable} ${first} PARENT_SCOPE)
endfunction()

function(add_cuda_header target header)
  find_cuda_file(found include ${header})
  if(NOT found)
    message(FATAL_ERROR "CUDA's ${header} is missing. Install the nvidia-cuda-crt and "
      "nvidia-cuda-cccl wheels beside torch, or set CUDA_HOME to a CUDA toolkit")
  endif()
  string(REPLACE "/${header}" "" folder ${found})
  target_include_directories(${target} INTERFACE ${folder})
endfunction()

# NVTX consists only of headers, and works without CUDA.
find_cuda_file(nvtx_header include nvtx3/nvToolsExt.h)
string(REPLACE /nvtx3/nvToolsExt.h "" NVTX_INCLUDE_DIR "${nvtx_header}")

find_cuda_library(nvrtc_library nvrtc)
if(nvrtc_library)
  message(STATUS "NVRTC: ${nvrtc_library}")
  add_library(Cuda::nvrtc INTERFACE IMPORTED GLOBAL)
  add_cuda_header(Cuda::nvrtc nvrtc.h)
  target_link_libraries(Cuda::nvrtc INTERFACE ${nvrtc_library})
  # NVRTC opens this library by name at run time, where the program's search path does not apply.
  # Linking it ensures that it is already loaded.
  find_cuda_library(nvrtc_builtins nvrtc-builtins)
  if(nvrtc_builtins)
    target_link_options(Cuda::nvrtc INTERFACE
      LINKER:--push-state,--no-as-needed,${nvrtc_builtins},--pop-state)
  endif()
endif()

if(EXISTS ${TORCH_LIBRARY_DIR}/libtorch_cuda.so)
  find_cuda_library(cudart_library cudart)
  if(NOT cudart_library OR NOT nvrtc_library)
    message(FATAL_ERROR "This LibTorch is built for CUDA, but the CUDA runtime or NVRTC is missing. "
      "Set CUDA_HOME to a CUDA toolkit of the same version")
  endif()
  add_library(LibTorch::cuda INTERFACE IMPORTED GLOBAL)
  foreach(header cuda.h cuda_runtime_api.h crt/host_defines.h)
    add_cuda_header(LibTorch::cuda ${header})
  endforeach()
  # No symbol of libtorch_cuda is used directly, so a linker would drop it, and LibTorch would have
  # no CUDA operators.
  target_link_options(LibTorch::cuda INTERFACE
    LINKER:--push-state,--no-as-needed,${TORCH_LIBRARY_DIR}/libtorch_cuda.so,--pop-state)
  target_link_libraries(LibTorch::cuda INTERFACE
    ${TORCH_LIBRARY_DIR}/libc10_cuda.so ${cudart_library} LibTorch::cpu)

  find_cuda_library(cudnn_library cudnn)
  if(NOT cudnn_library)
    message(FATAL_ERROR "This LibTorch is built for CUDA, but cuDNN is missing")
  endif()
  add_library(Cuda::cudnn INTERFACE IMPORTED GLOBAL)
  add_cuda_header(Cuda::cudnn cudnn.h)
  target_link_libraries(Cuda::cudnn INTERFACE ${cudnn_library} LibTorch::cuda)
endif()
