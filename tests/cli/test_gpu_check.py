"""scripts/gpu_check, from a packed copy of the checkout, on the CUDA stand-in."""

import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

from program import BUILD, ProgramTest
from stand_in import ON_STAND_IN, REFUSAL, ROOT

PYTHON = ROOT / ".venv" / "bin" / "python"
UNCHECKED = ["--", "--verify=false"]

# NVIDIA's tools need a GPU. These substitutes log their arguments, and run the program that those
# name.
RUNS_PROGRAM = """
printf '%s\\n' "$*" >>"$(dirname "$0")/calls"
while [ "$(basename -- "$1")" != nvfuser_bench ]; do
  [ "$1" = --log-file ] && cp "$(dirname "$0")/ncu_details" "$2"
  shift
done
exec "$@"
"""
NCU_DETAILS = """
  fused_rows_y (264, 1, 1)x(256, 1, 1), Context 1, Stream 7, Device 0, CC 9.0
    DRAM Throughput                   %        11.11
    Duration                         us        22.22
    Issue Slots Busy                  %        33.33
    Achieved Occupancy                %        44.44
"""


def write_script(path, text):
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@unittest.skipUnless(PYTHON.exists(), "a packed copy takes its libraries from a Python with torch")
class GpuCheck(ProgramTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.copy = Path(folder.name)
        shutil.copytree(ROOT / "scripts", cls.copy / "scripts")
        (cls.copy / "examples").symlink_to(ROOT / "examples")
        write_script(cls.copy / "scripts" / "build", "")
        (cls.copy / "build").symlink_to(BUILD)
        subprocess.run([cls.copy / "scripts" / "gpu_check", "--pack"], check=True)
        (cls.copy / "build").unlink()
        write_script(cls.copy / "scripts" / "build", "exit 1")

    def setUp(self):
        super().setUp()
        self.out = self.folder / "out dir"
        self.tools = self.folder / "tools"
        self.tools.mkdir()
        write_script(self.tools / "nvidia-smi", "exit 1")

    def check(self, *words, options=(), status=0):
        settings = {"PYTHON": str(PYTHON), "PATH": f"{self.tools}:{os.environ['PATH']}"}
        done = subprocess.run(
            [ON_STAND_IN, self.copy / "scripts" / "gpu_check", *options, self.out, *words],
            env={**os.environ, **settings},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def log(self, name):
        with tarfile.open(self.out / "logs.tar.gz") as archive:
            text = archive.extractfile(f"logs/{name}").read().decode()
        self.assertNotIn(REFUSAL, text)
        return text

    def replace_program(self, name, script):
        path = self.copy / "build-gpu" / "tests" / name
        kept = path.rename(path.with_suffix(".kept"))
        self.addCleanup(kept.replace, path)
        write_script(path, script)

    def test_the_packed_folder_is_small_enough_to_send(self):
        files = [path for path in (self.copy / "build-gpu").rglob("*") if path.is_file()]
        self.assertLess(sum(path.stat().st_size for path in files), 56 << 20)

    def test_every_schedule_is_launched_and_clusters_are_sanitised_apart(self):
        write_script(self.tools / "nvidia-smi", "echo 9.0")
        write_script(self.tools / "compute-sanitizer", RUNS_PROGRAM)
        self.check("sanitizer_races", "sanitizer_cluster_memory", "schedules", *UNCHECKED)
        rows = json.loads(self.log("schedules.json"))["benchmarks"]
        labels = {row["name"]: row["label"] for row in rows if "NvFuser" in row["name"]}
        kinds = ["pointwise", "rows", "channels", "columns", "rows and columns", "fold", "held"]
        for kind in [*kinds, "cluster", "split", "tiled attention", "banded"]:
            self.assertIn(kind, " ".join(labels.values()))

        calls = (self.tools / "calls").read_text().splitlines()
        self.assertEqual([call.split()[1] for call in calls], ["racecheck", "memcheck"])
        for step, has_clusters in (("races", False), ("cluster_memory", True)):
            ran = re.findall(r"(?m)^\S+/manual_time", self.log(f"sanitizer_{step}.log"))
            expected = [name for name in labels if ("cluster" in labels[name]) == has_clusters]
            self.assertCountEqual(ran, expected)

    def test_the_headline_has_cudnn_bf16_and_the_whole_resnet_table(self):
        self.check("headline", "autotune", "--", "--benchmark_list_tests")
        resnet = self.log("headline_resnet.log").split()
        for form in ("", "_BWD", "_nhwc", "_nhwc_BWD"):
            for row in ("NvFuserScheduler_{}_fp16/", "Baseline_{}_cuDNN_fp16/"):
                start = row.format(f"ResNet_BatchNorm{form}")
                self.assertEqual(sum(name.startswith(start) for name in resnet), 12)
        for stem in ("Softmax_Inner_cuDNN_fp16", "Softmax_BWD_Inner_cuDNN_fp16", "LayerNorm_bf16"):
            self.assertIn(f"Baseline_{stem}/", self.log("headline_rows.log"))
        self.assertIn("Baseline_Attention_BWD_cuDNN_fp16/", self.log("headline_attention.log"))
        self.assertIn("NvFuserScheduler_ResNet_BatchNorm_nhwc_BWD", self.log("autotune.log"))

    def test_the_headline_has_a_row_of_each_operator_of_language_and_image_models(self):
        self.check("headline_llm", "--", "--benchmark_list_tests")
        sources = "".join(path.read_text() for path in (ROOT / "benchmarks").glob("*.cpp"))
        stems = re.findall(r"NVFUSER_BUILT_IN(?:_FORWARD)?\((\w+),", sources)
        self.assertIn("CrossEntropy", stems)
        for stem in stems:
            self.assertRegex(self.log("headline_llm.log"), rf"NvFuserScheduler_{stem}_(fp|bf)16/")

    @unittest.skipUnless((BUILD / "python" / "interpreter").exists(), "needs the Python module")
    def test_the_packed_module_gives_triton_and_inductor_their_rows(self):
        self.check("triton", "inductor", "--", "--benchmark_list_tests")
        self.assertIn("Triton_LayerNorm_BWD_bf16/8192/4096/", self.log("triton.log"))
        self.assertIn("Inductor_ResNet_BatchNorm_fp16/256/256/56/", self.log("inductor.log"))

    def test_the_report_ends_with_tables_failures_and_verdicts(self):
        self.replace_program("kernel_tests", 'echo "shard $GTEST_SHARD_INDEX is wrong"; exit 3')
        write_script(self.tools / "ncu", RUNS_PROGRAM)
        (self.tools / "ncu_details").write_text(NCU_DETAILS)
        one_case = ["--benchmark_filter=^[A-Za-z]+_BatchNorm_fp16/9/", "--shapes=9x37x7"]
        printed = self.check("ncu", "headline_resnet", "kernels", *UNCHECKED, *one_case, status=1)
        parts = [
            "== ncu\nKernel .*\nfused_rows_y x264  22.22 us  11.11  33.33  44.44\n",
            "== headline_resnet\nRow .* Speed-up .*\nBatchNorm_fp16/9/37/7 .* ATen ",
            "== the end of kernels.log\nshard 0 is wrong\n",
            "device: STAND-IN",
            "kernels: FAILED with status 3.*\nheadline_resnet: passed.*\nncu: passed",
            " kernels\n$",
        ]
        summary = (self.out / "summary.txt").read_text()
        self.assertRegex(summary, r"[\s\S]*".join(parts))
        self.assertTrue(printed.stdout.endswith(summary))
        self.assertEqual(len(json.loads(self.log("headline_resnet.json"))["benchmarks"]), 2)

    def test_a_trace_stays_outside_the_archive(self):
        eager = ["--jit_script=false", "--ltc=false", "--aot_autograd=false", "--amp=false"]
        self.check("engines", *UNCHECKED, *eager, "--axis=batch=2", "--steps=1", "--warmup_steps=0")
        files = ["engines.trace.json.gz", "logs.tar.gz", "summary.txt"]
        self.assertEqual(sorted(path.name for path in self.out.iterdir()), files)
        self.assertRegex((self.out / "summary.txt").read_text(), r"== engines\n.*\nEager ")

    def test_a_step_that_hangs_is_stopped_and_later_ones_are_named(self):
        self.replace_program("gpu_timer_tests", "sleep 600")
        self.replace_program("kernel_tests", "sleep 600")
        printed = self.check("timer", "kernels", "bert", options=["--seconds=19"], status=1).stdout
        self.assertRegex(printed, "timer: (OUT OF TIME|NOT RUN)")
        self.assertIn("bert: NOT RUN, since no time was left", printed)
        self.assertTrue(printed.endswith(" timer kernels bert\n"), printed)

    def test_wrong_arguments_are_refused_before_any_work(self):
        self.assertIn("the steps are schedules timer", self.check("head", status=2).stderr)
        self.assertIn("whole number", self.check(options=["--seconds=ten"], status=2).stderr)
        self.assertFalse(self.out.exists())
