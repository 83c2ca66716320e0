"""The profile command and the two scripts, with a fake nsys and a fake nvfuser_bench."""

import os
import re
import subprocess
from pathlib import Path

from fakes import NSYS, PROGRAM, TestWithFakes
from files import baseline, fused
from traces import Range, launched, write_kineto, write_sqlite

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
TRACING = ["profile", "--trace=cuda,nvtx", "--cuda-graph-trace=node", "--sample=none"]
AFTER_WARM_UP = ["--capture-range=cudaProfilerApi", "--capture-range-end=none"]
STAMP = r"\.logs/\d{8}-\d{6}-\d+"


class ProfileTest(TestWithFakes):
    def setUp(self):
        super().setUp()
        self.program = str(self.fake("bench", PROGRAM))
        self.list_rows(*(f"{e}_Model_bert_fp32/1/128/8/manual_time" for e in ("Eager", "LTC")))
        steps = [Range("iteration", 0, 50), Range("aten::mm", 9, 29), Range("iteration", 50, 100)]
        write_kineto(self.fakes / "recorded.json", steps)
        write_sqlite(self.fakes / "recorded.sqlite", [*steps, *launched(1, 20, 600)])

    def list_rows(self, *names):
        (self.fakes / "rows").write_text("\n".join(names))

    def profile(self, *words, status=0):
        return self.tool("profile", "--program", self.program, *words, status=status)

    def kept(self):
        return sorted(path.name.split("-", 3)[3] for path in Path(".logs").iterdir())


class OurRows(ProfileTest):
    def test_each_engine_runs_alone_at_one_shape(self):
        engines = ["--compiler", "eager", "--compiler", "ltc"]
        flags = ["--amp", "--axis", "batch=1"]
        text = self.profile(*engines, "--model", "bert", "--iteration", 7, *flags)
        listing, eager, lazy = self.calls("bench")
        self.assertEqual(listing, ["--model=bert", *flags, "--ltc", "--benchmark_list_tests"])
        shared = ["--model=bert", "--amp", "--shapes=1x128x8", "--steps=7"]
        self.assertEqual(eager[:-1], shared)
        self.assertEqual(lazy[:-1], [*shared, "--ltc", "--skip_eager"])
        self.assertRegex(lazy[-1], rf"^--trace_out={STAMP}-2-ltc\.json$")
        self.assertEqual(self.kept(), ["1-eager.json", "1-eager.log", "2-ltc.json", "2-ltc.log"])
        self.assertIn("nsys is missing, so the traces come from --trace_out", text)
        self.assertIn("2 iterations", text)
        self.assertIn("Self time on the host, per iteration", text)

    def test_with_a_gpu_nsys_records_after_warm_up(self):
        folder = self.fake("bin/nsys", NSYS).parent
        self.fake("nvidia-smi", "echo 'GPU 0: Chip'")
        text = self.profile("--model=bert", "--nsys-path", folder)
        recording, export, _, _ = self.calls("bin/nsys")
        stem = recording[6].removeprefix("--output=")
        ours = [self.program, "--model=bert", "--shapes=1x128x8", "--steps=20"]
        expected = [*TRACING, *AFTER_WARM_UP, f"--output={stem}", *ours, "--profile_with_nvtx"]
        self.assertEqual(recording, expected)
        expected = ["export", "--type=sqlite", "--force-overwrite=true", "--quiet=true"]
        expected += [f"--output={stem}.sqlite", f"{Path.cwd() / stem}.nsys-rep"]
        self.assertEqual(export, expected)
        self.assertIn("2-aot_autograd.nsys-rep", self.kept())
        self.assertIn("Kernel time, per iteration", text)
        self.assertNotIn("--trace_out", text)

    def test_without_a_gpu_nsys_is_not_used(self):
        self.fake("nsys", "exit 1")
        self.assertIn("no GPU is in use", self.profile("--model=bert"))
        self.fake("nvidia-smi", "echo 'GPU 0: Chip'")
        self.assertIn("no GPU is in use", self.profile("--model=bert", "--device", "cpu"))
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        self.assertIn("no GPU is in use", self.profile("--model=bert"))

    def test_a_filter_is_divided_among_the_engines(self):
        families = {"eager": "A+B_fp32", "cudnn": "A+B_cuDNN_fp32"}
        rows = {name: [baseline(8, each), baseline(80, each)] for name, each in families.items()}
        rows["nvfuser"] = [fused(8, "A+B_fp32"), fused(80, "A+B_fp32")]
        everything = [name for own in rows.values() for name in own]
        self.list_rows(*everything)
        text = self.profile("--benchmark_filter=A", *(f"--compiler={name}" for name in rows))
        listing, *runs = self.calls("bench")
        self.assertEqual(listing, ["--benchmark_filter=A", "--benchmark_list_tests"])
        for own, (count, selection, _) in zip(rows.values(), runs, strict=True):
            pattern = selection.removeprefix("--benchmark_filter=")
            self.assertEqual([name for name in everything if re.search(pattern, name)], own)
            self.assertEqual(count, "--benchmark_min_time=20x")
        self.assertEqual(text.count("Old: "), 2)

    def test_refusals_come_before_any_run(self):
        self.list_rows(fused())
        causes = {
            (): "exactly one of",
            ("--model=a", "--benchmark_filter=b"): "exactly one of",
            ("--model=a", "--compiler=cudnn"): "choose from eager, jit_script",
            ("--model=a", "--trace-out=x"): "drop --trace-out=x",
            ("--model=a", "--program=absent"): "which is no program",
            ("--model=a", "--nsys-path=absent"): "holds no nsys",
            ("--benchmark_filter=Nv",): "0 for eager, 1 for aot_autograd",
        }
        for words, cause in causes.items():
            self.assertIn(cause, self.profile(*words, status=2))
        self.list_rows()
        self.assertIn("listed no rows", self.profile("--model=a", status=2))
        self.assertFalse(Path(".logs").exists())

    def test_a_failed_run_shows_its_last_words(self):
        self.fake("bench", f'{PROGRAM}\ncase "$*" in *--steps*) echo no memory >&2; exit 3;; esac')
        text = self.profile("--model=bert", status=2)
        self.assertRegex(text, r"ended with status 3\. .*\nno memory")


class UsersProgram(ProfileTest):
    def test_its_words_stay_as_they_are(self):
        self.fake("nsys", NSYS)
        engines, word = ["--compiler=a", "--compiler=../b.c"], "$(date) {x} 'y'"
        command = [self.program, "--use={compiler}", word, "--", "--model"]
        text = self.tool("profile", *engines, "--iteration=3", "--", *command)
        expected = [[f"--use={name}", word, "--", "--model"] for name in ("a", "../b.c")]
        self.assertEqual(self.calls("bench"), expected)
        self.assertEqual(self.calls("nsys")[0][:4], TRACING)
        self.assertNotIn(AFTER_WARM_UP[0], self.calls("nsys")[0])
        self.assertIn("2-b-c.sqlite", self.kept())
        self.assertIn("3 iterations", text)

    def test_refusals(self):
        causes = {
            ("--", "train", "{compiler}"): "needs nsys",
            ("--", "train"): "has no {compiler}",
            ("--amp", "--", "train", "{compiler}"): "its flags go after --",
        }
        for words, cause in causes.items():
            self.assertIn(cause, self.tool("profile", *words, status=2))
        self.fake("nsys", "")
        self.assertIn("wrote no .logs", self.tool("profile", "--", "a", "{compiler}", status=2))


class Scripts(ProfileTest):
    def script(self, name, *words, status=0):
        done = subprocess.run([SCRIPTS / name, *words], capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def test_they_record_as_the_profile_command_does(self):
        self.fake("nsys", NSYS)
        for name, options in (("profile_all.sh", []), ("profile_api_start.sh", AFTER_WARM_UP)):
            (report,) = re.findall(STAMP, self.script(name, self.program, "two words"))
            expected = [*TRACING, f"--output={report}", *options, self.program, "two words"]
            self.assertEqual(self.calls("nsys")[-1], expected)
            self.assertIn("aten::mm", self.tool("trace", f"{report}.nsys-rep"))

    def test_they_need_a_command_and_nsys(self):
        for name in ("profile_all.sh", "profile_api_start.sh"):
            self.assertIn("usage: ", self.script(name, status=2))
            self.assertIn("nsys is missing", self.script(name, "true", status=2))
