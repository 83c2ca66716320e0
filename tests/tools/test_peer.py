"""peer's choice of cases, its flags and its refusals. Cli.peers takes a real case through it."""

from files import ToolTest, baseline, fused, row
from nvfuser_tools.peer.flags import flags_for
from nvfuser_tools.results.run import read_run

FAMILY = "BiasGelu_fp32"
CACHES = [{"level": 2, "size": 1 << 20, "num_sharing": 1}]
TWO_PEERS = [("Inductor", 3), ("OnnxRuntime", 2.5)]


class Peer(ToolTest):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "with peer.json"

    def run_file(self, *rows):
        context = {"threads": "1", "caches": CACHES, "num_cpus": 1, "libtorch_version": "2.11.0"}
        work = {"bytes": 1024, "bytes_per_second": 512e6, "roofline": 0.5}
        own = [row(fused("4/32", FAMILY), 2, **work), row(baseline("4/32", FAMILY), 1e9, **work)]
        return self.file([*own, *rows], context)

    def test_refusals_come_before_any_work(self):
        run = self.run_file()
        done = self.run_file(row(f"Inductor_{FAMILY}/4/32/manual_time", 3))
        for words, path, more in (
            ("no run of nvfuser_bench", self.file([row(fused(), 1)]), []),
            ("no selected case", run, ["--filter=Softmax"]),
            ("without an Inductor row", done, []),
            ("also the input", run, ["-o", run]),
            ("cannot write", run, ["-o", self.folder / "missing" / "out.json"]),
        ):
            self.assertIn(words, self.tool("peer", path, "-o", self.out, *more, status=2))
            self.assertFalse(self.out.exists())

    def test_the_report_measures_against_the_faster_rival(self):
        run = self.run_file(row(f"Inductor_{FAMILY}/4/32/manual_time", 3))
        self.tool("report", run, "-o", self.folder / "report.html")
        page = (self.folder / "report.html").read_text()
        self.assertRegex(page, "1.50. the faster of the baseline and Inductor")

    def test_the_report_takes_the_best_of_all_peers(self):
        peers = [(f"{name}_{FAMILY}/4/32/manual_time", us) for name, us in TWO_PEERS]
        self.tool("report", self.run_file(*(row(*each) for each in peers)), "-o", self.out)
        self.assertRegex(
            self.out.read_text(), "1.25. the fastest of the baseline, Inductor and ONNX Runtime"
        )

    def test_a_rows_name_gives_the_flags_that_made_it(self):
        for family, expected in {
            "MHA_Self_Mask_NoBias_BWD_bf16": ["--mask", "--no_bias"],
            "EncDecLayer_NoBias_Gelu_fp32": ["--no_attn_bias", "--activation=gelu"],
            "DecoderLayer_NoDropout_fp32": ["--no_attn_dropout", "--cache=cold"],
            "Model_bert_model_Accum2_amp_unscaled": [
                *("--model=bert_model", "--grad_accum_steps=2"),
                *("--input_dtype=fp16", "--grad_scaler=false"),
            ],
            "Model_simple_model_bf16_scaled": ["--model_dtype=bf16", "--grad_scaler=true"],
        }.items():
            run = read_run(self.run_file(row(fused("2/8", family), 1)))
            flags = flags_for(run.rows[fused("2/8", family)], run)
            self.assertLessEqual({*expected, "--shapes=2x8", "--threads=1"}, set(flags))
