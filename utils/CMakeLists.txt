nvfuser_library(nvfuser_harness
  capture/families/definitions.cpp
  capture/families/region_family.cpp
  capture/families/region_inputs.cpp
  capture/families/unfused_family.cpp
  capture/file/allowed_operators.cpp
  capture/file/captured_model.cpp
  capture/file/dataflow.cpp
  capture/file/reader.cpp
  capture/file/values_in_json.cpp
  capture/lowering/arrangement.cpp
  capture/lowering/dimensions.cpp
  capture/lowering/elementwise_rules.cpp
  capture/lowering/index_rules.cpp
  capture/lowering/lowering.cpp
  capture/lowering/pooling_rules.cpp
  capture/lowering/product_rules.cpp
  capture/lowering/reduction_rules.cpp
  capture/lowering/site.cpp
  capture/lowering/table.cpp
  capture/lowering/terms.cpp
  capture/lowering/view_rules.cpp
  capture/regions/compiled_model.cpp
  capture/regions/grouping.cpp
  capture/regions/names.cpp
  capture/regions/regions.cpp
  capture/replay/replay.cpp
  capture/replay/valid_values.cpp
  capture/replay/witnesses.cpp
  cases/case.cpp
  cases/filter.cpp
  cases/limits.cpp
  cases/probes.cpp
  cases/selection.cpp
  cases/shards.cpp
  cases/sweeps.cpp
  check/checker.cpp
  check/chunk_comparison.cpp
  check/chunking.cpp
  check/comparison.cpp
  check/graph_patterns.cpp
  check/hard_inputs.cpp
  check/masks.cpp
  check/reference.cpp
  check/rounding_noise.cpp
  check/tolerance.cpp
  console/case_table.cpp
  console/columns.cpp
  console/console.cpp
  console/reasons.cpp
  console/screen.cpp
  console/step_answer.cpp
  console/units.cpp
  console/verdict.cpp
  devices/arena.cpp
  devices/block_pool.cpp
  devices/core_watch.cpp
  devices/cpu_device.cpp
  devices/gpu_choice.cpp
  devices/host_memory.cpp
  devices/idle_threads.cpp
  devices/nvml.cpp
  measure/case_check.cpp
  measure/case_run.cpp
  measure/case_runner.cpp
  measure/case_timer.cpp
  measure/compile_timer.cpp
  measure/profiler.cpp
  measure/roofline.cpp
  measure/row_error_handler.cpp
  measure/standings.cpp
  operation/binding.cpp
  operation/input_layout.cpp
  operation/input_pool.cpp
  operation/integer_inputs.cpp
  operation/needed_cost.cpp
  operation/operation.cpp
  operation/peer_variant.cpp
  options/family_flags.cpp
  options/flags.cpp
  options/model_flags.cpp
  options/options.cpp
  options/profile_flags.cpp
  options/values.cpp
  profile/chrome_trace.cpp
  profile/kineto.cpp
  profile/nvtx.cpp
  profile/profile.cpp
  profile/self_times.cpp
  program/libtorch_settings.cpp
  program/program.cpp
  program/provenance.cpp
  program/standard_output.cpp
  registry/extensions.cpp
  registry/family.cpp
  registry/family_options.cpp
  registry/registry.cpp
  registry/shape_table.cpp
  report/kernel_dump.cpp
  report/leads.cpp
  report/listing.cpp
  report/outcome.cpp
  report/progress.cpp
  report/step_estimate.cpp
  report/summary.cpp
  report/table.cpp
  results/earlier_run.cpp
  results/google_benchmark.cpp
  results/json_reporter.cpp
  results/profile_rows.cpp
  results/result_file.cpp
  timing/event_timer.cpp
  timing/ratio.cpp
  timing/sampler.cpp
  timing/statistics.cpp
  workloads/operators.cpp
  workloads/overheads.cpp)
target_link_libraries(nvfuser_harness PUBLIC nvfuser_executor benchmark::benchmark)
nvfuser_use_json(nvfuser_harness)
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
set_source_files_properties(program/provenance.cpp PROPERTIES
  COMPILE_DEFINITIONS NVFUSER_BENCH_VERSION="${PROJECT_VERSION}")
