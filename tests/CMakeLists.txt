find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# Optimising the tests would double their build time.
add_compile_options(-O0)

# Adds a test. Tests run in parallel, so OpenMP's idle threads are told to sleep and not to spin.
function(nvfuser_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1500 ENVIRONMENT
    "NVFUSER_BENCH_CACHE=${PROJECT_BINARY_DIR}/kernel_cache;ASAN_OPTIONS=detect_leaks=0;OMP_WAIT_POLICY=passive")
endfunction()

nvfuser_executable(compiler_tests
  fusions/compiler/anonymous_source_test.cpp
  fusions/compiler/attention_test.cpp
  fusions/compiler/differentiate_test.cpp
  fusions/compiler/ir_test.cpp
  fusions/compiler/kernel_cache_test.cpp
  fusions/compiler/machine_code_test.cpp
  fusions/compiler/missed_attention_test.cpp
  fusions/compiler/pass_dump_test.cpp
  fusions/compiler/passes_test.cpp
  fusions/compiler/schedule_test.cpp
  fusions/compiler/size_rules_test.cpp
  fusions/compiler/tuner_test.cpp)
target_link_libraries(compiler_tests PRIVATE nvfuser_fusions GTest::gmock GTest::gtest_main)
nvfuser_unite_folders(compiler_tests)
nvfuser_test(Compiler compiler_tests)
nvfuser_test(Compiler.enumerators ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}
  -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/new_enumerators -DCXX=${CMAKE_CXX_COMPILER}
  "-DFLAGS=$<JOIN:$<TARGET_PROPERTY:nvfuser_compiler,COMPILE_OPTIONS>, >"
  -P ${CMAKE_CURRENT_SOURCE_DIR}/fusions/compiler/new_enumerators.cmake)

add_library(fake_nvml MODULE utils/fake_nvml.cpp)
nvfuser_executable(harness_tests
  base/hash_test.cpp
  base/json_test.cpp
  baselines/transformer_test.cpp
  training/first_step_test.cpp
  training/job_test.cpp
  training/nnc_fuser_test.cpp
  utils/cases_test.cpp
  utils/check_test.cpp
  utils/chunking_test.cpp
  utils/console_test.cpp
  utils/cost_test.cpp
  utils/devices_test.cpp
  utils/inputs_test.cpp
  utils/profile_test.cpp
  utils/quantised_check_test.cpp
  utils/report_test.cpp
  utils/roofline_test.cpp
  utils/rounds_test.cpp
  utils/runner_test.cpp
  utils/timing_test.cpp)
target_link_libraries(harness_tests PRIVATE nvfuser_training GTest::gmock GTest::gtest_main)
nvfuser_use_json(harness_tests)
nvfuser_precompile(harness_tests <gmock/gmock.h>)
nvfuser_unite_folders(harness_tests)
target_compile_definitions(harness_tests PRIVATE FAKE_NVML="$<TARGET_FILE:fake_nvml>")
add_dependencies(harness_tests fake_nvml)
nvfuser_test(Harness harness_tests)

nvfuser_executable(nvrtc_tests benchmarks/figures_test.cpp benchmarks/nvrtc_test.cpp)
target_include_directories(nvrtc_tests PRIVATE ${PROJECT_BINARY_DIR}/utils/embedded)
target_link_libraries(nvrtc_tests PRIVATE nvfuser_families GTest::gtest_main)
foreach(target sm_80 sm_90 sm_100)
  nvfuser_test(Nvrtc.${target} nvrtc_tests --gtest_filter=*/${target})
endforeach()
target_sources(nvrtc_tests PRIVATE training/nvrtc_models_test.cpp)

# The same kernel tests run on every back end. They are linked with and without sanitizers, because
# a GPU's driver cannot run under ASan.
add_library(kernel_test_objects OBJECT
  emulator/backend.cpp
  emulator/fibre.cpp
  emulator/grid.cpp
  emulator/tensor_cores.cpp
  kernels/attention_test.cpp
  kernels/autograd_test.cpp
  kernels/batch_norm_test.cpp
  kernels/candidates_test.cpp
  kernels/captured_test.cpp
  kernels/dropout_test.cpp
  kernels/emulator_test.cpp
  kernels/functions_test.cpp
  kernels/graph_test.cpp
  kernels/grouped_attention_test.cpp
  kernels/index_families_test.cpp
  kernels/indexing_test.cpp
  kernels/large_rows_test.cpp
  kernels/llm_families_test.cpp
  kernels/model_kernels_test.cpp
  kernels/numerics_test.cpp
  kernels/product_test.cpp
  kernels/random_graph_test.cpp
  kernels/reshaping_test.cpp
  kernels/row_families_test.cpp
  kernels/short_runs_test.cpp
  kernels/storage_types_test.cpp
  kernels/streaming_test.cpp
  kernels/training_test.cpp
  kernels/transformer_test.cpp
  support/interpreter.cpp
  support/kernel_test.cpp
  support/random_graph.cpp)
nvfuser_configure(kernel_test_objects)
nvfuser_embed(kernel_test_objects intrinsics.inc ${CMAKE_CURRENT_SOURCE_DIR}/emulator/intrinsics.h)
set_source_files_properties(emulator/fibre.cpp emulator/grid.cpp emulator/tensor_cores.cpp
  PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
nvfuser_precompile(kernel_test_objects <gmock/gmock.h>)
nvfuser_unite_folders(kernel_test_objects)
target_link_libraries(kernel_test_objects PUBLIC nvfuser_training GTest::gmock)

nvfuser_executable(kernel_tests)
nvfuser_executable(sanitised_kernel_tests)
target_link_libraries(kernel_tests PRIVATE kernel_test_objects nvfuser_families)
target_link_libraries(sanitised_kernel_tests PRIVATE kernel_test_objects nvfuser_families)
target_link_options(sanitised_kernel_tests PRIVATE
  LINKER:--no-as-needed -fsanitize=address,undefined LINKER:--export-dynamic)
nvfuser_test(Kernels.cpu kernel_tests cpu)
nvfuser_test(Kernels.cuda kernel_tests cuda)
nvfuser_test(Kernels.emulated-h100 sanitised_kernel_tests emulated-h100
  --gtest_filter=-Autograd.*:Training.*:Training/*Step/*:Training/*Batch*)
# These two run only the tests that their back end affects most, which keeps CI within its time.
nvfuser_test(Kernels.emulated-small sanitised_kernel_tests emulated-small
  --gtest_filter=Attention.*:*Shapes.*:*LongRows/*)
nvfuser_test(Kernels.portable-cpu sanitised_kernel_tests portable-cpu
  --gtest_filter=Attention.*:Products.*:Functions.*:Numerics.*:ShortRows.*:ShortRuns.*:*Shapes.*:*OddRows/*-*.AGroupNorm*)
# These run one after the other, so that the second finds most of its kernels in the cache.
set_tests_properties(Kernels.emulated-h100 Kernels.emulated-small PROPERTIES RESOURCE_LOCK emulator COST 100)

if(TARGET LibTorch::cuda)
  find_cuda_library(cupti_library cupti)
  find_cuda_file(cupti_header include cupti_activity.h)
endif()
if(cupti_library AND cupti_header)
  nvfuser_executable(gpu_timer_tests gpu/timer_test.cpp)
  cmake_path(GET cupti_header PARENT_PATH cupti_include)
  target_include_directories(gpu_timer_tests SYSTEM PRIVATE ${cupti_include})
  target_link_libraries(gpu_timer_tests PRIVATE nvfuser_harness ${cupti_library} GTest::gtest_main)
  add_subdirectory(cuda_stand_in)
endif()

if(NVTX_INCLUDE_DIR)
  add_library(nvtx_recorder MODULE cli/nvtx_recorder.cpp)
  target_include_directories(nvtx_recorder SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
endif()

nvfuser_executable(planted_faults cli/faulty_setups.cpp cli/older_family.cpp
  cli/planted_backward_faults.cpp cli/planted_faults.cpp cli/planted_shortcuts.cpp
  ${PROJECT_SOURCE_DIR}/examples/group_norm_silu.cpp)
target_link_libraries(planted_faults PRIVATE nvfuser_families nvfuser_main)
add_library(plugin_families MODULE cli/awkward_baselines.cpp
  ${PROJECT_SOURCE_DIR}/examples/group_norm_silu.cpp)
nvfuser_configure(plugin_families)
target_link_libraries(plugin_families PRIVATE nvfuser_plugin)
set(cli_python ${CMAKE_COMMAND} -E env NVFUSER_BENCH_BUILD=${PROJECT_BINARY_DIR}
  NVFUSER_BENCH_HAS_NVRTC=$<TARGET_EXISTS:Cuda::nvrtc> PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/cli
  ${Python3_EXECUTABLE} -B)
foreach(module console cuda environment families faulty_setups listing folders gpu_check kernels
    long_runs models package peers planted_faults plugins profiling random_cases refusals results setup
    streams transformers)
  nvfuser_test(Cli.${module} ${cli_python} -m unittest --verbose test_${module})
endforeach()
foreach(module backend capture workload_files workloads)
  nvfuser_test(Cli.${module} ${cli_python} -m in_module test_${module})
endforeach()

nvfuser_test(Tools ${CMAKE_CURRENT_SOURCE_DIR}/tools/run)
