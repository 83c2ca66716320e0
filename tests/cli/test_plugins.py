"""Python variants: their rows, their faults, and the files that hold them."""

import shutil
import subprocess
from pathlib import Path

from module import EXAMPLES, MODULE, PYTHON, ModuleTest, prepare_module
from program import BENCH, BUILD, ProgramTest, names, strict_json

prepare_module()

QUICK = ["--benchmark_min_time=2x", "--shapes=16x64"]
SWIGLU = ["--benchmark_filter=SwiGLU(_BWD)?_fp32", *QUICK]
EXAMPLE = f"--plugin={EXAMPLES / 'swiglu.py'}"

FAULTS = """
    def right(gate, up):
        return torch.nn.functional.silu(gate) * up

    @nb.variant("SwiGLU", "Raises")
    def raises(gate, up):
        raise ValueError("no luck")

    class Broken(torch.autograd.Function):
        forward = staticmethod(lambda context, x: x.clone())

        @staticmethod
        def backward(context, dy):
            return {}["gradient"]

    nb.variant("SwiGLU", "Gradient")(lambda *x: Broken.apply(right(*x)))
    nb.variant("SwiGLU", "Nothing")(lambda *x: None)
    nb.variant("SwiGLU", "Type")(lambda *x: right(*x).double())
    nb.variant("SwiGLU", "Shape")(lambda *x: right(*x).t())
    nb.variant("SwiGLU", "Count")(lambda *x: (right(*x), right(*x)))
    nb.variant("SwiGLU", "Writes")(lambda gate, up: (right(gate, up), up.data.zero_())[0])
    answers = {}
    nb.variant("SwiGLU", "Keeps")(lambda *x: answers.setdefault(x[0].requires_grad, right(*x)))
    nb.variant("SwiGLU", "Exits")(lambda *x: __import__("sys").exit(0))
    nb.variant("SwiGLU", "Right")(right)
    """


class Variants(ModuleTest):
    def test_a_short_file_adds_checked_and_profiled_rows(self):
        self.run_program(EXAMPLE, EXAMPLE, *SWIGLU, "--benchmark_operators")
        rows = self.results()["benchmarks"]
        own = [row for row in rows if row["name"].startswith("Mine_")]
        whole = [row for row in own if row["name"].endswith("/manual_time")]
        self.assertEqual(
            names(whole), [f"Mine_SwiGLU{part}_fp32/16/64/manual_time" for part in ("", "_BWD")]
        )
        for row in whole:
            self.assertEqual(row.keys(), rows[0].keys())
            self.assertGreater(row["speedup"], 0)
            self.assertTrue(0 < row["max_error"] < 1e-5)
        self.assertIn("silu_backward", " ".join(names(own)))

    def test_a_fault_fails_its_own_rows_and_names_its_line(self):
        self.run_program(self.plugin(FAULTS), *SWIGLU, status=1)
        failures = self.reasons("failures")
        for row, reason in {
            "Raises_SwiGLU": r"ValueError: no luck, at mine.py:8 \(the variant at mine.py:6\)",
            "Gradient_SwiGLU_BWD": "KeyError: 'gradient', at mine.py:15",
            "Nothing_SwiGLU": "it returned NoneType in place of a tensor.*mine.py:18",
            "Type_SwiGLU": "Double.*mine.py:19",
            "Shape_SwiGLU": r"64, 16.*mine.py:20",
            "Count_SwiGLU": "it returned 2 tensors.*mine.py:21",
            "Writes_SwiGLU": "wrote to an input.*mine.py:22",
            "Keeps_SwiGLU": "wrong result.*after timing.*mine.py:24",
            "Exits_SwiGLU": "SystemExit",
        }.items():
            self.assertRegex(failures[f"{row}_fp32"], reason)
        passed = {name for name in self.rows() if not name.startswith(("NvFuser", "Baseline"))}
        passed.discard("Type_SwiGLU_BWD_fp32")  # Its gradients are right.
        self.assertEqual(
            passed, {"Gradient_SwiGLU_fp32", "Right_SwiGLU_fp32", "Right_SwiGLU_BWD_fp32"}
        )

    def test_types_devices_and_directions_limit_the_rows(self):
        plugin = self.plugin("""
            f = lambda x: x.softmax(1)
            nb.variant("Softmax_Inner", "A", dtypes=[torch.bfloat16], directions="backward")(f)
            nb.variant("Softmax_Inner", "B", dtypes="fp16", devices=["cpu"])(f)
            nb.variant("Softmax_Inner", "C", devices="cuda")(f)
            """)
        flags = ["--device=cpu", "--benchmark_filter=^[ABC]_", "--benchmark_list_tests", *QUICK]
        listed = self.run_program(plugin, *flags).stdout.split()
        self.assertCountEqual(
            [name.split("/")[0] for name in listed],
            ["A_Softmax_BWD_Inner_bf16", "B_Softmax_Inner_fp16", "B_Softmax_BWD_Inner_fp16"],
        )

    def test_a_variant_returns_its_mask_or_is_checked_without_dropout(self):
        plugin = self.plugin("""
            def sublayer(p, x, weight, bias, x_bias, residual):
                dropped, kept = torch.native_dropout(x + x_bias, p, True)
                return torch.layer_norm(dropped + residual, weight.shape, weight, bias), kept

            stem = "BiasDropoutAddLayerNorm"
            hidden = lambda *x: sublayer(0.1, *x)[0]
            nb.variant(stem, "Shows")(lambda *x: sublayer(0.1, *x))
            nb.variant(stem, "Hides", without_dropout=lambda *x: sublayer(0.0, *x)[0])(hidden)
            nb.variant(stem, "Wrong", without_dropout=hidden)(hidden)
            scores = lambda x, mask: (x / 8 + mask[:, None, None]).softmax(3)
            nb.variant("ScaleMaskSoftmaxDropout", "Hides", without_dropout=scores)(scores)
            """)
        flags = ["--benchmark_filter=^(Shows|Hides|Wrong).*fp32", "--shapes=2x3x8", *QUICK]
        self.run_program(plugin, *flags, status=1)
        self.assertEqual([name[:5] for name in sorted(self.rows())], ["Hides"] * 4 + ["Shows"] * 2)
        self.assertEqual([name[:5] for name in self.reasons("failures")], ["Wrong"] * 2)

    def test_a_slow_variant_takes_no_other_row_with_it(self):
        plugin = self.plugin("""
            import time
            nb.variant("SwiGLU")(lambda gate, up: time.sleep(0.3) or gate)
            """)
        flags = ["--verify=false", "--max_call_seconds=0.2", "--benchmark_filter=SwiGLU_fp32"]
        self.run_program(plugin, *QUICK, *flags)
        self.assertEqual(list(self.reasons("skipped")), ["Python_SwiGLU_fp32"])
        self.assertEqual(len(self.rows()), 2)

    def test_ctrl_c_leaves_a_valid_file(self):
        plugin = self.plugin("""
            import os, signal

            @nb.variant("SwiGLU")
            def swiglu(gate, up):
                if len(gate) == 17 and not hasattr(swiglu, "has_signalled"):
                    swiglu.has_signalled = os.kill(os.getpid(), signal.SIGINT)
                return torch.nn.functional.silu(gate) * up
            """)
        self.run_program(plugin, *SWIGLU, "--shapes=17x64", status=130)
        self.assertEqual(len(self.results()["benchmarks"]), 3)
        self.assertEqual(set(self.reasons("skipped").values()), {"interrupted"})
        self.assertEqual(self.results()["failures"], [])

    def test_the_triton_example_is_right_in_the_interpreter(self):
        flags = [f"--plugin={EXAMPLES / 'triton_layer_norm.py'}", "--benchmark_filter=Triton"]
        flags += ["--shapes=260x33", "--benchmark_dry_run", "--device=cpu"]
        self.run_program(*flags, env={"TRITON_INTERPRET": "1"})
        self.assertEqual(len(self.rows()), 4)


class Files(ModuleTest):
    def test_a_bad_file_is_refused_before_any_work(self):
        (self.folder / "notes.txt").write_text("text")
        for message, plugin in {
            "there is no such file": "--plugin=missing.py",
            "does not load as a library": f"--plugin={self.folder / 'notes.txt'}",
            "registers nothing": f"--plugin={BUILD / 'tests' / 'libfake_nvml.so'}",
            "SyntaxError.*a.py, line 2": self.plugin("def f(:", "a.py"),
            "ModuleNotFoundError.*'absent', at b.py:2": self.plugin("import absent", "b.py"),
            "c.py:2: there is no stem 'Swiglu'; did you mean SwiGLU": self.plugin(
                "nb.variant('Swiglu')(print)", "c.py"
            ),
            "dtypes takes": self.plugin("nb.variant('SwiGLU', dtypes='fp64')", "d.py"),
            "prefix 'a/b'": self.plugin("nb.variant('SwiGLU', 'a/b')", "e.py"),
            "suite's own rows": self.plugin("nb.variant('SwiGLU', 'Baseline')", "f.py"),
            "needs a stem": self.plugin("nb.variant(print)", "g.py"),
            "no form without dropout": self.plugin(
                "nb.variant('SwiGLU', without_dropout=print)(print)", "h.py"
            ),
            "none of the variant's types and directions": self.plugin(
                "nb.variant('Transpose', directions='backward')(print)", "i.py"
            ),
        }.items():
            self.assertRegex(self.run_program(plugin, *SWIGLU, status=2).stderr, message)
            self.assertFalse(self.out.exists())

    def test_a_file_as_editors_save_it_can_print_and_import_its_neighbour(self):
        (self.folder / "beside.py").write_text("from torch.nn.functional import silu")
        text = "import torch, beside, nvfuser_bench as nb\nprint('héllo')\n"
        text += "torch.set_grad_enabled(False)\n"
        text += "nb.variant('SwiGLU')(lambda gate, up: beside.silu(gate) * up)\n"
        path = self.folder / "my kernels.v2.py"
        path.write_text(text, encoding="utf-8-sig", newline="\r\n")
        done = self.run_program("--plugin", path, *SWIGLU, "--benchmark_format=json")
        self.assertEqual(len(strict_json(done.stdout)["benchmarks"]), 6)
        self.assertIn("héllo", done.stderr)

    def test_the_example_for_libraries_adds_rows_only_for_those_that_are_installed(self):
        (self.folder / "flash_attn.py").write_text(
            "from torch.nn.functional import scaled_dot_product_attention as attend\n"
            "def flash_attn_func(*qkv, dropout_p=0.0, causal=False):\n"
            "    qkv = [each.transpose(1, 2) for each in qkv]\n"
            "    y = attend(*qkv, None, dropout_p, causal, enable_gqa=True)\n"
            "    return y.transpose(1, 2)\n"
        )
        text = (EXAMPLES / "libraries.py").read_text()
        (self.folder / "libraries.py").write_text(text.replace('devices="cuda"', 'devices="cpu"'))
        flags = ["--benchmark_filter=^(Flash|Liger|Quack).*fp16", "--shapes=1x2x16x8,1x4x2x16x8"]
        self.run_program(
            f"--plugin={self.folder / 'libraries.py'}", *flags, *QUICK[:1], "--device=cpu"
        )
        self.assertEqual([name[:6] for name in self.rows()], ["Flash_"] * 8)


class Environments(ProgramTest):
    def test_the_plain_program_says_what_these_flags_need(self):
        for flag in (EXAMPLE, "--peers=inductor"):
            done = self.run_program(flag, program=BENCH, status=2)
            self.assertIn("needs the Python module", done.stderr)

    def test_another_torch_gets_a_message(self):
        (self.folder / "torch.py").write_text("__version__ = '2.3.0'")
        done = subprocess.run(MODULE, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 2)
        self.assertRegex(done.stderr, "built for torch .*, but this is torch 2.3.0; pip install")

    def test_without_pythons_headers_the_launcher_says_what_to_install(self):
        root = Path(__file__).parents[2]
        shutil.copytree(root / "scripts", self.folder / "scripts")
        shutil.copy(root / "nvfuser_bench", self.folder)
        for name in ("build", "cmake"):
            (self.folder / "scripts" / name).write_text("#!/bin/sh\n")
            (self.folder / "scripts" / name).chmod(0o755)
        path = {"PATH": f"{self.folder / 'scripts'}:/usr/bin:/bin"}
        done = self.run_program(EXAMPLE, program=self.folder / "nvfuser_bench", status=2, env=path)
        self.assertIn("python3-dev", done.stderr)

    def test_the_module_has_only_its_public_names(self):
        code = "import nvfuser_bench as nb; print([x for x in dir(nb) if x[0] != '_'])"
        self.assertEqual(
            subprocess.check_output([*MODULE[:2], PYTHON, "-c", code]),
            b"['capture', 'family', 'integers', 'normal', 'uniform', 'variant']\n",
        )
