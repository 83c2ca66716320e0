"""Whole training steps."""

import re

from program import ProgramTest, names

SMALL = ["--axis=batch=2", "--steps=3", "--warmup_steps=2"]


class Models(ProgramTest):
    def test_every_engine_has_a_row_and_its_fields_in_the_summary_line(self):
        engines = ["Eager", "JIT_Script", "AOT_Autograd", "LTC"]
        done = self.run_program(
            "--model=simple_model", "--ltc", "--jit_script", "--aot_autograd", *SMALL
        )
        rows = self.results()["benchmarks"]
        self.assertEqual(
            names(rows), [f"{e}_Model_simple_model_fp32/2/manual_time" for e in engines]
        )
        eager = rows[0]["real_time"]
        fields = [f"Eager-Time(us): {eager:.3f}"]
        for engine, row in zip(engines[1:], rows[1:], strict=True):
            fields.append(f"{engine}-Time(us): {row['real_time']:.3f}")
            fields.append(f"{engine}-Speedup: {eager / row['real_time']:.2f}")
            self.assertEqual(
                (row["iterations"], row["updates"], row.keys()), (3, 3, rows[0].keys())
            )
            self.assertAlmostEqual(row["speedup"], eager / row["real_time"])
            self.assertTrue(0 < row["speedup_low"] <= row["speedup"] <= row["speedup_high"])
            self.assertGreater(row["compile_seconds"], 0)
            self.assertGreater(row["peak_bytes"], 2 * 4 * 1024 * 1024)
        self.assertEqual(done.stdout.splitlines()[-1], ">>> " + " ".join(fields))

    def test_without_eager_there_is_no_speedup_and_resume_times_both(self):
        flags = ["--model=simple_model", "--jit_script", *SMALL]
        self.assertRegex(self.run_program(*flags, "--skip_eager").stdout, r">>> JIT\S+ [0-9.]+\n$")
        self.run_program(*flags, "--resume")
        engines = [name.split("_")[0] for name in names(self.results()["benchmarks"])]
        self.assertEqual(engines, ["Eager", "JIT"])

    def test_a_dynamic_bert_compiles_nothing_for_lengths_that_its_warm_up_missed(self):
        model = ["--model=dynamic_bert_model_1_layer_no_opt", "--shapes=2x24", "--verify=false"]
        self.run_program(*model, "--aot_autograd", "--skip_eager", "--warmup_steps=0", "--steps=6")
        self.assertEqual(self.results()["benchmarks"][0]["late_compilations"], 0)
        self.run_program("--model=simple_model", "--aot_autograd", *SMALL, "--warmup_steps=0")
        self.assertGreater(self.results()["benchmarks"][1]["late_compilations"], 0)

    def test_refusals_say_what_would_work(self):
        bert = "--model=bert_model"
        for flags, words in (
            (["--model=bert"], r"(?s)no 'bert'.*simple_model.*dynamic_bert_model_adam_opt"),
            ([bert, "--amp", "--max_fp16_perf"], r"(?s)conflicts.*--input_dtype=bf16"),
            ([bert, "--model_dtype=int8"], "fp32, fp16 or bf16"),
            ([bert, "--axis=batch=281474976710656"], r"of memory.* would fit"),
            ([bert, "--axis=seq=513"], "512 positions"),
            ([bert, "--axis=layers=99999999999"], "at most 1000 layers"),
            ([bert, "--axis=heads=2"], "they have batch, seq, layers"),
            ([bert, "--shapes=2x8"], "no selected model takes 2 arguments"),
            (["--model=dynamic_bert_model", "--axis=seq=20"], "multiples of 8"),
            ([bert, "--skip_eager"], "nothing to run"),
            ([bert, "--steps=0"], "from 1 to"),
            ([bert, "--cache=cold"], "does not apply to --model"),
            (["--amp"], re.escape("--amp needs --model=NAME")),
        ):
            with self.subTest(flags):
                self.assertRegex(self.run_program(*flags, status=2).stderr, words)
                self.assertFalse(self.out.exists())
