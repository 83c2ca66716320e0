# This is an object library, because a linker drops those members of an archive that nothing refers
# to, and these files only register themselves.
add_library(nvfuser_families OBJECT
  attention.cpp batch_norm.cpp bias_gelu.cpp cross_entropy.cpp gated_activation.cpp group_norm.cpp
  layer_norm.cpp llama_layer.cpp lookup.cpp models.cpp reduction.cpp rope.cpp shapes.cpp softmax.cpp
  transformer.cpp transformer_inputs.cpp transpose.cpp)
nvfuser_configure(nvfuser_families)
target_link_libraries(nvfuser_families PUBLIC nvfuser_training)
nvfuser_precompile(nvfuser_families)

nvfuser_library(nvfuser_main main.cpp)
target_link_libraries(nvfuser_main PUBLIC nvfuser_harness)

# For a shared library that --plugin loads. It gets the headers alone, and finds their functions in
# the program that loads it.
add_library(nvfuser_plugin INTERFACE)
target_include_directories(nvfuser_plugin INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(nvfuser_plugin INTERFACE cxx_std_20)
target_link_libraries(nvfuser_plugin INTERFACE LibTorch::cpu $<TARGET_NAME_IF_EXISTS:LibTorch::cuda>
  benchmark::benchmark)

# Other projects link these names, whether from an installation or from the source.
foreach(name families main plugin)
  add_library(nvfuser_bench::${name} ALIAS nvfuser_${name})
  set_target_properties(nvfuser_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()

nvfuser_executable(nvfuser_bench)
target_link_libraries(nvfuser_bench PRIVATE nvfuser_families nvfuser_main)
set_target_properties(nvfuser_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
