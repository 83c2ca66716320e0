# The baselines link nothing of the compiler, so that they are an independent check on it.
nvfuser_library(nvfuser_baselines
  attention.cpp batch_norm.cpp bias_gelu.cpp cross_entropy.cpp gated_activation.cpp group_norm.cpp
  layer_norm.cpp llama_layer.cpp lookup.cpp model_blocks.cpp reduction.cpp rope.cpp softmax.cpp
  transformer.cpp transpose.cpp)
target_link_libraries(nvfuser_baselines PUBLIC LibTorch::cpu)
nvfuser_precompile(nvfuser_baselines)
if(TARGET Cuda::cudnn)
  target_sources(nvfuser_baselines PRIVATE softmax_cudnn.cpp)
  target_link_libraries(nvfuser_baselines PRIVATE Cuda::cudnn)
else()
  target_sources(nvfuser_baselines PRIVATE softmax_cudnn_absent.cpp)
endif()
