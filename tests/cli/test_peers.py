"""Inductor and ONNX Runtime, traced from the baselines."""

import json
import os
import shlex
import subprocess

from module import MODULE, ROOT, ModuleTest, prepare_module
from program import BUILD

prepare_module("--peers=onnxruntime")
# Skips Inductor's probes of the compiler, which take longer than a small case.
os.environ["TORCHINDUCTOR_VEC_ISA_OK"] = "1"

BOTH = ["--peers=inductor,onnxruntime", "--benchmark_min_time=3x"]
LIBRARY = f"--plugin={BUILD / 'tests' / 'libplugin_families.so'}"


class Peers(ModuleTest):
    def test_a_librarys_family_gets_both_peers_and_a_lead(self):
        flags = ["--benchmark_filter=GroupNormSilu(_BWD)?_fp32", "--shapes=2x3x4x50"]
        done = self.run_program(LIBRARY, *BOTH, *flags)
        rows = self.rows()
        peers = [
            "Inductor_GroupNormSilu",
            "OnnxRuntime_GroupNormSilu",
            "Inductor_GroupNormSilu_BWD",
        ]
        self.assertEqual(len(rows), 4 + len(peers))
        for peer in peers:
            self.assertTrue(0 < rows[f"{peer}_fp32"]["max_error"] < 3e-5)
            self.assertEqual(rows[f"{peer}_fp32"]["lead"], 0)
        self.assertGreater(rows["NvFuserScheduler_GroupNormSilu_fp32"]["lead"], 0)
        self.assertRegex(done.stdout, r"Lead over the fastest.*\nFamily +Cases +Lead")

    def test_only_inductor_takes_dropout_and_updates(self):
        stems = "BiasDropoutAddLayerNorm_fp32|ResNet_BnAddRelu_nhwc_fp16"
        self.run_program(*BOTH, f"--benchmark_filter=^[IO].*({stems})", "--shapes=64x64,4x8x6")
        self.assertEqual([row["label"][:8] for row in self.rows().values()], ["Inductor"] * 2)
        self.assertNotIn(
            "inaccurate", self.rows()["Inductor_BiasDropoutAddLayerNorm_fp32"]["label"]
        )
        self.assertCountEqual(
            [reason.split(",")[0] for reason in self.reasons("skipped").values()],
            ["it has dropout", "it has updates"],
        )

    def test_onnx_runtime_takes_channels_last_and_integers(self):
        stems = "GroupNorm_nhwc_fp32/2/64/5|Embedding_fp32/2/64/5"
        self.run_program(*BOTH, f"--benchmark_filter=OnnxRuntime_({stems})", "--shapes=2x64x5")
        self.assertEqual(len(self.rows()), 2)

    def test_what_a_peer_cannot_reproduce_is_skipped_even_unchecked(self):
        self.run_program(LIBRARY, *BOTH, "--verify=false", "--benchmark_filter=Pointers|Item")
        self.assertEqual(
            {name.split("_")[0] for name in self.rows()}, {"NvFuserScheduler", "Baseline"}
        )
        skipped = self.reasons("skipped")
        self.assertEqual(len(skipped), 4)
        self.assertIn("wrong result", skipped["Inductor_Pointers_fp32"])
        self.assertIn("get value out of a tracing tensor", skipped["OnnxRuntime_Item_fp32"])

    def test_a_model_gets_a_checked_row(self):
        self.run_program("--model=simple_model", *BOTH[:1], "--steps=2", "--warmup_steps=1")
        row = self.rows()["Inductor_Model_simple_model_fp32"]
        self.assertEqual((len(self.rows()), row["late_compilations"]), (2, 0))
        self.assertGreater(row["compile_seconds"], 0)
        self.assertLess(row["max_error"], 1e-4)

    def test_a_peer_that_would_not_be_itself_is_refused(self):
        for message, flags, env in (
            ("no vector instruction set", ["--device=cpu"], {"TORCHINDUCTOR_VEC_ISA_OK": "0"}),
            ("torch.compile is turned off", [], {"TORCH_COMPILE_DISABLE": "1"}),
            ("inductor.*onnxruntime", ["--peers=tvm"], {}),
            ("does not apply to --overheads", ["--overheads"], {}),
        ):
            done = self.run_program("--peers=inductor", *flags, status=2, env=env)
            self.assertRegex(done.stderr, message)
            self.assertFalse(self.out.exists())

    def test_the_peer_command_adds_rows_to_a_finished_run(self):
        program = self.folder / "program"
        program.write_text(f'#!/bin/sh\nexec {shlex.join(MODULE)} "$@"\n')
        program.chmod(0o755)
        flags = ["--benchmark_filter=_BiasGelu_fp32|Item", "--shapes=4x32,64", *BOTH[1:]]
        self.run_program(LIBRARY, *flags)
        before = self.results()["benchmarks"]
        both = self.folder / "with peer.json"
        command = [ROOT / "scripts" / "tools", "peer", self.out, "-o", both, "--program", program]
        printed = subprocess.check_output(command, text=True)
        self.assertRegex(printed, "Inductor_BiasGelu_fp32/4/32/manual_time: .*; eager ")
        document = json.loads(both.read_text())
        *kept, added = document["benchmarks"]
        self.assertEqual((kept, added["name"]), (before, "Inductor_BiasGelu_fp32/4/32/manual_time"))
        self.assertGreater(added["eager_us"], 0)
        self.assertIn("peer_torch_version", document["context"])
        self.assertEqual(document["skipped"][0]["name"], "Inductor_Item_fp32/64/manual_time")
