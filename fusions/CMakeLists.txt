add_subdirectory(compiler)

nvfuser_library(nvfuser_fusions
  attention.cpp batch_norm.cpp bias_gelu.cpp blocks.cpp cross_entropy.cpp gated_activation.cpp
  group_norm.cpp layer_norm.cpp llama_layer.cpp lookup.cpp model_blocks.cpp optimizers.cpp
  reduction.cpp rope.cpp softmax.cpp transformer.cpp transpose.cpp)
target_link_libraries(nvfuser_fusions PUBLIC nvfuser_compiler)
