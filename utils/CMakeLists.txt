nvfuser_library(nvfuser_harness
  attempts.cpp
  case_run.cpp
  cases/binding.cpp
  cases/case.cpp
  cases/filter.cpp
  cases/input_layout.cpp
  cases/input_pool.cpp
  cases/kernel_dump.cpp
  cases/limits.cpp
  cases/operation.cpp
  cases/probes.cpp
  cases/selection.cpp
  cases/shards.cpp
  cases/sweeps.cpp
  check/checker.cpp
  check/chunking.cpp
  check/comparison.cpp
  check/masks.cpp
  devices/arena.cpp
  devices/block_pool.cpp
  devices/choice.cpp
  devices/cpu_device.cpp
  devices/host_memory.cpp
  devices/nvml.cpp
  interrupt.cpp
  operator_workload.cpp
  options/flags.cpp
  options/model_flags.cpp
  options/options.cpp
  options/profile_flags.cpp
  options/values.cpp
  overhead_workload.cpp
  profile/chrome_trace.cpp
  profile/kineto.cpp
  profile/nvtx.cpp
  profile/profile.cpp
  profile/profiler.cpp
  profile/self_times.cpp
  program.cpp
  registry/family.cpp
  registry/registry.cpp
  registry/shape_table.cpp
  report/earlier_run.cpp
  report/json_parts.cpp
  report/json_reporter.cpp
  report/library.cpp
  report/operator_rows.cpp
  report/progress.cpp
  report/provenance.cpp
  report/result_file.cpp
  report/summary.cpp
  report/table.cpp
  runner.cpp
  timing/compile_timer.cpp
  timing/event_timer.cpp
  timing/roofline.cpp
  timing/sampler.cpp
  timing/statistics.cpp)
target_link_libraries(nvfuser_harness PUBLIC nvfuser_executor benchmark::benchmark)
nvfuser_precompile(nvfuser_harness)
nvfuser_unite_folders(nvfuser_harness)
if(TARGET LibTorch::cuda)
  target_sources(nvfuser_harness PRIVATE
    devices/cuda_device.cpp devices/cuda_stream.cpp devices/empty_kernel.cpp)
else()
  target_sources(nvfuser_harness PRIVATE devices/cuda_absent.cpp)
endif()

if(NVTX_INCLUDE_DIR)
  target_include_directories(nvfuser_harness SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
endif()

nvfuser_embed(nvfuser_harness host_roofline.inc ${CMAKE_CURRENT_SOURCE_DIR}/devices/kernels/host_roofline.h)
nvfuser_embed(nvfuser_harness harness.inc ${CMAKE_CURRENT_SOURCE_DIR}/devices/kernels/harness.cuh)

set(commit_file ${CMAKE_CURRENT_BINARY_DIR}/embedded/commit.inc)
add_custom_target(nvfuser_commit
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DOUTPUT=${commit_file}
    -P ${PROJECT_SOURCE_DIR}/cmake/WriteCommit.cmake
  BYPRODUCTS ${commit_file} COMMENT "Reading the commit" VERBATIM)
add_dependencies(nvfuser_harness nvfuser_commit)
set_source_files_properties(report/provenance.cpp PROPERTIES
  COMPILE_DEFINITIONS NVFUSER_BENCH_VERSION="${PROJECT_VERSION}")
