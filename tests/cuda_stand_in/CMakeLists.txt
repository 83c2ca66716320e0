# It is preloaded into every process of a test, so it links none of the libraries that it replaces.
add_library(cuda_stand_in SHARED
  calls.cpp
  cubin.cpp
  cublas.cpp
  cudnn.cpp
  cudnn_graphs.cpp
  cupti.cpp
  device.cpp
  driver.cpp
  kernel.cpp
  memory.cpp
  ordering.cpp
  runtime_kernels.cpp
  scalars.cpp
  streams.cpp)
nvfuser_configure(cuda_stand_in)
nvfuser_unite_folders(cuda_stand_in)
target_include_directories(cuda_stand_in SYSTEM PUBLIC
  $<TARGET_PROPERTY:Cuda::cudnn,INTERFACE_INCLUDE_DIRECTORIES> ${cupti_include})
# Under the driver's name, so that dlopen("libcuda.so.1") finds the preloaded copy.
set_target_properties(cuda_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

nvfuser_executable(stand_in_tests strictness_test.cpp)
target_link_libraries(stand_in_tests PRIVATE cuda_stand_in Cuda::nvrtc GTest::gtest_main)
nvfuser_test(StandIn stand_in_tests)
nvfuser_test(StandIn.check ${CMAKE_COMMAND} -E env LD_PRELOAD=$<TARGET_FILE:cuda_stand_in>
  $<TARGET_FILE:harness_tests> --gtest_filter=CheckOnCuda.*)
