# shellcheck shell=bash disable=SC2034,SC2154
# The steps of gpu_check, which sources this file and sets the variables that are not set here.
# A step is a function, whose output goes to its log and whose commands run through `limited`.

# The most telling come first. Each has its share of the time, in seconds of a ten-minute run.
steps=(
  schedules:35 timer:15 kernels:75
  headline_resnet:75 headline_rows:35 headline_attention:25 headline_llm:50
  bert:40 inductor:40 triton:15 ncu:25 autotune:30
  sanitizer_memory:20 sanitizer_races:20 sanitizer_cluster_memory:10 sanitizer_cluster_races:10
  engines:35 planted_faults:30
)

# A case is a family, a type and a shape. It stands for the forward and the backward rows.
# These are small and ragged, and between them have every kind of schedule.
schedule_cases=(
  "BiasGelu bf16 41x1023"
  "LayerNorm fp16 108x32"
  "LayerNorm fp16 4096x1024"
  "BiasDropoutAddLayerNorm fp32 600x16384"
  "Softmax_Inner fp16 70000x3"
  "BatchNorm fp16 9x37x7"
  "BatchNorm fp16 700x8x7"
  "BatchNorm fp16 3x4x56"
  "BatchNorm fp16 8x2x512"
  "BatchNorm_nhwc fp16 64x40x28"
  "Attention_Causal fp16 1x2x200x64"
)

# Large, and each with another schedule.
resnet_cases=(
  "ResNet_BatchNorm fp16 256x64x112"
  "ResNet_BatchNorm fp16 256x1024x14"
  "ResNet_BatchNorm_nhwc fp16 256x128x28"
)

# One for each operator of language and image models. The memory-bound ones move 64 MiB or more.
llm_cases=(
  "SwiGLU bf16 8192x14336"
  "GeGLU bf16 2048x6912"
  "BiasGeluTanh bf16 8192x4096"
  "AddRMSNorm bf16 8192x4096"
  "RMSNormQuant bf16 8192x7168"
  "RoPE bf16 2x8192x32x8x128"
  "QKNormRoPE bf16 1x4096x32x8x128"
  "CrossEntropy bf16 8192x32064"
  "LinearCrossEntropy bf16 4096x576x49152"
  "Embedding bf16 32768x32064x3072"
  "MoeCombine fp16 8192x8x2048"
  "Attention_GQA bf16 1x32x8x2048x128"
  "Attention_Decode bf16 16x32x8x8192x128"
  "LlamaLayer bf16 1x2048x2048x32x8x8192"
  "GroupNorm fp16 8x128x256"
  "GroupNorm_nhwc fp16 8x128x256"
  "BatchNorm_Eval fp16 32x256x56x56"
  "Transpose bf16 1x8192x8192"
  "Reduction_Inner fp16 1024x65536"
  "Reduction_Outer fp16 1024x65536"
)

# select_cases CASE...: sets `selection` to the flags for their rows, baselines included.
select_cases() {
  local each family dtype shape stem patterns=() shapes=()
  for each in "$@"; do
    read -r family dtype shape <<<"$each"
    stem="$family(_BWD)?"
    [[ $family != Softmax_* ]] || stem="Softmax(_BWD)?${family#Softmax}"
    patterns+=("$stem(_cuDNN|_EmbeddingBag)?_$dtype/${shape//x//}/")
    [[ " ${shapes[*]} " == *" $shape "* ]] || shapes+=("$shape")
  done
  selection=(--benchmark_filter="^[A-Za-z]+_($(IFS='|' && echo "${patterns[*]}"))"
    --shapes="$(IFS=, && echo "${shapes[*]}")")
}

# on_every_core FUNCTION: calls it with a shard's index and their number. Prints the failed logs.
on_every_core() {
  local shard status=0 jobs=() shards=$(($(nproc) < 16 ? $(nproc) : 16))
  for ((shard = 0; shard < shards; ++shard)); do
    "$1" "$shard" "$shards" >"$scratch/shard_$shard.log" 2>&1 &
    jobs+=($!)
  done
  for shard in "${!jobs[@]}"; do
    wait "${jobs[shard]}" || { status=$? && cat "$scratch/shard_$shard.log"; }
  done
  return "$status"
}

# Compiles the selected rows for this GPU's architecture, and prints their schedules.
compile_for_target() {
  local capability
  capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader --id=0) || return
  limited "$build/nvfuser_bench" "${selection[@]}" "${extra_flags[@]}" "$@" \
    --target="sm_${capability/./}" --dump_kernels="$(mktemp -d -p "$scratch")"
}

compile_shard() { compile_for_target --shard="$1/$2"; }

# A run compiles its kernels one after another while the GPU idles, so this fills the kernel cache
# first. If that fails, the run still compiles what it needs, or says why it cannot.
compile_selection() { on_every_core compile_shard >/dev/null || true; }

# --foreground sends one signal only, after which the program still prints its finished rows.
benchmark() {
  limited --foreground "${program[@]:-$build/nvfuser_bench}" --device=cuda --benchmark_out="$logs/$step.json" \
    "$@" "${extra_flags[@]}"
}

# With a fixed number of samples, a row that never becomes stable takes no longer than the others.
benchmark_selection() {
  compile_selection
  benchmark "${selection[@]}" --benchmark_min_time=50x "$@"
}

benchmark_through_module() {
  local interpreter=$python
  [[ ! -f $build/python/interpreter ]] || interpreter=$(<"$build/python/interpreter")
  if ! compgen -G "$build/python/nvfuser_bench/_harness.$("$interpreter" -c \
    'import sysconfig; print(sysconfig.get_config_var("SOABI"))').so" >/dev/null; then
    echo "the Python module was not built for $interpreter"
    return "$not_possible"
  fi
  local program=(env PYTHONPATH="$build/python" "$interpreter" -B -m nvfuser_bench)
  benchmark_selection "$@"
}

# find_cuda_tool NAME: sets `tool`.
find_cuda_tool() {
  tool=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v "$1") && return
  echo "$1 is not installed"
  return "$not_possible"
}

step_schedules() {
  select_cases "${schedule_cases[@]}"
  benchmark_selection
}

step_timer() { limited "$build/tests/gpu_timer_tests" --gtest_brief=1; }

kernel_test_shard() {
  GTEST_SHARD_INDEX=$1 GTEST_TOTAL_SHARDS=$2 limited "$build/tests/kernel_tests" cuda --gtest_brief=1
}

# The kernel tests mostly wait for the compiler.
step_kernels() { on_every_core kernel_test_shard; }

step_headline_resnet() {
  selection=(--benchmark_filter='ResNet_BatchNorm.*_fp16')
  benchmark_selection
}

step_headline_rows() {
  select_cases {LayerNorm,RMSNorm,BiasGelu,BiasDropoutAddLayerNorm}" bf16 8192x4096" \
    "LayerNorm fp16 8192x"{1024,8192} Softmax_{Inner,Outer}" fp16 4096x8192" \
    "ResNet_BatchNorm bf16 256x256x56"
  benchmark_selection
}

step_headline_attention() {
  select_cases "Attention fp16 8x16x2048x128" "Attention_Causal bf16 8x16x2048x128" \
    "EncoderLayer bf16 8x512x1024x16"
  benchmark_selection
}

step_headline_llm() {
  select_cases "${llm_cases[@]}"
  benchmark_selection
}

step_bert() { benchmark --model=bert_model_adam_opt --amp --aot_autograd --benchmark_operators; }

step_inductor() {
  select_cases "ResNet_BatchNorm fp16 256x256x56" "LayerNorm bf16 8192x4096"
  benchmark_through_module --peers=inductor
}

step_triton() {
  select_cases "LayerNorm bf16 8192x4096"
  benchmark_through_module --plugin="$root/examples/triton_layer_norm.py" \
    --plugin="$root/examples/libraries.py"
}

step_ncu() {
  find_cuda_tool ncu || return
  select_cases "${resnet_cases[@]}"
  local status=0
  limited "$tool" --clock-control none --profile-from-start off --kernel-name regex:fused_ \
    --section SpeedOfLight --section ComputeWorkloadAnalysis --section MemoryWorkloadAnalysis \
    --section Occupancy --section WarpStateStats \
    --log-file "$logs/ncu_details.txt" "$build/nvfuser_bench" --device=cuda "${selection[@]}" \
    --profile_once --verify=false "${extra_flags[@]}" >"$logs/ncu_run.txt" || status=$?
  ((status == 0)) || tail "$logs"/ncu_{run,details}.txt
  # One line for each launch, in the order of the rows.
  awk 'BEGIN { print "Kernel  Time  DRAM %  Issue slots %  Occupancy %" }
       /^ *fused_/ { line = $1 " " $2; sub(/\(/, "x", line); sub(/,/, "", line) }
       /^ *Duration / { time = $NF " " $(NF - 1) }
       /^ *DRAM Throughput / { memory = $NF }
       /^ *Issue Slots Busy / { issue = $NF }
       /^ *Achieved Occupancy / { print line "  " time "  " memory "  " issue "  " $NF }' \
    "$logs/ncu_details.txt"
  return "$status"
}

step_autotune() {
  select_cases "${resnet_cases[@]}"
  benchmark_selection --autotune
}

# sanitize TOOL with|without: checks the rows of `schedules` that run with or without clusters.
# Cluster kernels end without a cluster barrier. Reports about that must not use up the tool's limit
# and hide those about other kernels.
sanitize() {
  find_cuda_tool compute-sanitizer || return
  select_cases "${schedule_cases[@]}"
  local rows shapes plans=$scratch/plans.txt
  # From the plans, since a run would stop at the very fault that is looked for.
  if [[ ! -f $plans ]]; then
    compile_selection
    compile_for_target >"$plans.part" && mv "$plans.part" "$plans" || return
  fi
  rows=$(awk -F '[:;]' -v wanted="$2" '/^NvFuserScheduler/ { clusters[$1] += $2 ~ /cluster/ }
    END { for (row in clusters) if ((clusters[row] > 0) == (wanted == "with")) print row }' "$plans")
  if [[ -z $rows ]]; then
    echo "no row runs $2 clusters on this GPU"
    return "$not_possible"
  fi
  shapes=$(sed -E 's|^[^/]*/(.*)/manual_time|\1|; y|/|x|' <<<"$rows" | sort -u | paste -sd ,)
  # Without the caching allocator, every tensor has bounds of its own.
  PYTORCH_NO_CUDA_MEMORY_CACHING=1 limited "$tool" --tool "$1" --error-exitcode 1 \
    --kernel-name kns=fused_ "$build/nvfuser_bench" --device=cuda --shapes="$shapes" \
    --benchmark_filter="${rows//$'\n'/|}" --verify=false --benchmark_dry_run "${extra_flags[@]}"
}

step_sanitizer_memory() { sanitize memcheck without; }
step_sanitizer_races() { sanitize racecheck without; }
step_sanitizer_cluster_memory() { sanitize memcheck with; }
step_sanitizer_cluster_races() { sanitize racecheck with; }

step_engines() {
  benchmark --model=bert_model --axis=layers=2 --amp --jit_script --ltc --aot_autograd \
    --trace_out="$logs/$step.trace.json"
}

step_planted_faults() {
  NVFUSER_BENCH_BUILD=$build NVFUSER_BENCH_TEST_DEVICE=cuda PYTHONPATH=$root/tests/cli \
    limited "$python" -B -m unittest test_planted_faults
}
