nvfuser_library(nvfuser_training
  data.cpp
  engine_run.cpp
  engines/ahead_of_time.cpp
  engines/engine.cpp
  engines/lazy.cpp
  engines/torch_script.cpp
  first_step.cpp
  job.cpp
  job_limits.cpp
  job_runner.cpp
  models/bert.cpp
  models/catalogue.cpp
  models/model.cpp
  models/simple.cpp
  models/transformer.cpp
  optimizers/fused.cpp
  optimizers/library.cpp
  optimizers/loss_scaler.cpp
  optimizers/primitive.cpp
  planning.cpp
  precision.cpp
  summary.cpp
  trainer.cpp
  workload.cpp)
target_link_libraries(nvfuser_training PUBLIC nvfuser_fusions nvfuser_baselines nvfuser_harness)
target_precompile_headers(nvfuser_training PRIVATE <ATen/core/Tensor.h> <benchmark/benchmark.h>)
