# From a graph to compiled kernels. Free of LibTorch, so it builds and tests quickly.
nvfuser_library(nvfuser_compiler
  codegen/anonymous_source.cpp
  codegen/kernel_cache.cpp
  codegen/kernel_name.cpp
  codegen/kernel_source.cpp
  codegen/runtime_headers.cpp
  codegen/schedule.cpp
  codegen/spelling.cpp
  codegen/tiled_source.cpp
  cpu/bands.cpp
  cpu/candidates.cpp
  cpu/choice.cpp
  cpu/description.cpp
  cpu/host_compiler.cpp
  cpu/packed_rows.cpp
  cpu/transposed_rows.cpp
  cpu/pointwise_slices.cpp
  cpu/scheduler.cpp
  cpu/special_schedulers.cpp
  cpu/tiled_scheduler.cpp
  cuda/candidates.cpp
  cuda/choice.cpp
  cuda/description.cpp
  cuda/figures.cpp
  cuda/launch_work.cpp
  cuda/machine_code.cpp
  cuda/mapping.cpp
  cuda/packets.cpp
  cuda/rules.cpp
  cuda/scheduler.cpp
  cuda/special_schedulers.cpp
  cuda/tiled_scheduler.cpp
  ir/adjoints.cpp
  ir/attention.cpp
  ir/attention_axes.cpp
  ir/band.cpp
  ir/composites.cpp
  ir/cost.cpp
  ir/extents.cpp
  ir/functions.cpp
  ir/fusion.cpp
  ir/graph.cpp
  ir/indexing.cpp
  ir/logits.cpp
  ir/pointwise_ops.cpp
  ir/primitives.cpp
  ir/printer.cpp
  ir/products.cpp
  ir/reshaping.cpp
  ir/size_rules.cpp
  ir/verifier.cpp
  ir/views.cpp
  passes/chunks.cpp
  passes/connect.cpp
  passes/contract.cpp
  passes/differentiate.cpp
  passes/exact_comparisons.cpp
  passes/inner_sums.cpp
  passes/loops.cpp
  passes/missed_attention.cpp
  passes/online_sums.cpp
  passes/partial_sums.cpp
  passes/program_printer.cpp
  passes/segment.cpp
  passes/simplify.cpp
  passes/special_nests.cpp
  passes/spread_factors.cpp
  passes/stages.cpp
  passes/tiled.cpp
  passes/view_layout.cpp
  pipeline/kernel_planning.cpp
  pipeline/lower.cpp
  pipeline/other_plans.cpp
  pipeline/pass_dump.cpp
  pipeline/pipeline.cpp
  pipeline/range_check.cpp
  pipeline/tuner.cpp)
nvfuser_unite_folders(nvfuser_compiler)
file(GLOB runtime_headers CONFIGURE_DEPENDS runtime/*.h */runtime/*.h */runtime/*.cuh)
nvfuser_embed(nvfuser_compiler runtime_headers.inc ${runtime_headers})
set_source_files_properties(cpu/host_compiler.cpp PROPERTIES
  COMPILE_DEFINITIONS NVFUSER_BENCH_BUILD_CXX="${CMAKE_CXX_COMPILER}")
find_cuda_file(disassembler bin nvdisasm)
target_compile_definitions(nvfuser_compiler PRIVATE NVFUSER_BENCH_BUILD_NVDISASM="${disassembler}")
target_link_libraries(nvfuser_compiler PUBLIC nvfuser_base)
if(TARGET Cuda::nvrtc)
  target_sources(nvfuser_compiler PRIVATE cuda/nvrtc.cpp)
  target_link_libraries(nvfuser_compiler PRIVATE Cuda::nvrtc)
else()
  target_sources(nvfuser_compiler PRIVATE cuda/nvrtc_absent.cpp)
endif()

# Runs those kernels on tensors.
nvfuser_library(nvfuser_executor
  executor/autograd_executor.cpp
  executor/buckets.cpp
  executor/cpu_backend.cpp
  executor/executor.cpp
  executor/fused_function.cpp
  executor/library_product.cpp
  executor/range_faults.cpp
  executor/run_tensors.cpp)
nvfuser_unite_folders(nvfuser_executor)
# The name that other projects link for <nvfuser_bench/autograd.h> alone.
add_library(nvfuser_bench::autograd ALIAS nvfuser_executor)
set_target_properties(nvfuser_executor PROPERTIES EXPORT_NAME autograd)
target_link_libraries(nvfuser_executor PUBLIC nvfuser_compiler LibTorch::cpu)
if(TARGET LibTorch::cuda)
  target_sources(nvfuser_executor PRIVATE executor/cuda_backend.cpp executor/cuda_module.cpp)
  set_source_files_properties(executor/fused_function.cpp PROPERTIES
    COMPILE_DEFINITIONS NVFUSER_BENCH_HAS_CUDA)
  target_link_libraries(nvfuser_executor PUBLIC LibTorch::cuda)
endif()
