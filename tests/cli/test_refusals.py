"""Bad input gets one line that names the cause, and costs nothing."""

from pathlib import Path

from program import ONE_CASE, ProgramTest

REFUSALS = [
    (["--shapes=8xx2"], "expected a whole number"),
    (["--shapes=8x0x2"], "not '0'"),
    (["--shapes=8x-3x2"], "not '-3'"),
    (["--shapes=99999999999999999999x2x2"], "expected a whole number"),
    (["--shapes=100000000x100000000x2"], "past the limit"),
    (["--shapes=2x2x100000000", "--benchmark_filter=BatchNorm"], "past the limit"),
    (["--shapes=65536x65536x64", "--benchmark_filter=BatchNorm"], "of memory"),
    (["--shapes=1x3x1", "--benchmark_filter=BatchNorm"], "more than one value per channel"),
    (["--shapes=1x2x3x4x5x6x7"], "as many arguments"),
    (["--shapes"], "needs a value"),
    (["--axis=depth=3"], "no selected family has 'depth'"),
    (["--mask", "--benchmark_filter=LayerNorm"], "no selected family has that option"),
    (["--activation=swish"], "expected one of"),
    (["--shapes=2x8x10x4", "--benchmark_filter=MHA"], "not divisible by 4 heads"),
    (["--frobnicate"], "unknown flag '--frobnicate'"),
    (["--benchmark_filter=NoSuchRow"], "no row matches"),
    (["--benchmark_filter=("], "no regular expression"),
    (["--benchmark_filter=LayerNrom"], "did you mean LayerNorm?"),
    (["--benchmark_filter=layernorm"], "did you mean LayerNorm?"),
    (["--benchmark_filter=^Baseline_RMSnorm_fp16/8"], "did you mean Baseline_RMSNorm_fp16?"),
    (["--benchmark_filter=Hostcall_BiasGelu", "--overheads"], "did you mean HostCall_BiasGelu?"),
    (["--benchmark_filter=eager", "--model=simple_model"], "did you mean Eager?"),
    (["--benchmark_filter=LayerNorm_fp16/7/7"], "--list_families lists"),
    (["--benchmark_filter=*Norm*"], "a filter is a regular expression, so write '.*Norm.*'"),
    (["--benchmark_filter=RMS*fp16"], "so write 'RMS.*fp16'"),
    (["--benchmark_filter=RMSNorm,BiasGelu"], "so write 'RMSNorm|BiasGelu'"),
    (["--benchmark_fliter=x"], "did you mean --benchmark_filter?"),
    (["--repetitions=3"], "did you mean --benchmark_repetitions?"),
    (["--benchmark_context==x"], "expected key=value"),
    (["--benchmark_format=xml"], "expected one of"),
    (["--benchmark_min_time=nan"], "expected seconds"),
    (["--benchmark_time_unit=h"], "expected one of"),
    (
        ["--max_bytes=1", "--benchmark_filter=_BatchNorm", "--shapes=4x6x8"],
        "--max_bytes=1MiB brings it back",
    ),
    (["--threads=0"], "from 1 to"),
    (["--device=cuda:99"], "GPU"),
    (["--target=sm_90"], "needs --dump_kernels"),
    (["--target=sm_1"], "the targets are"),
    (["--benchmark_out=/no/such/folder/out.json"], "No such file or directory"),
    (["--shard=4/4"], "from 0 to 3"),
    (["--shard=1"], "such as 0/4"),
    (["--resume", "--benchmark_out_format=csv"], "--resume needs"),
    (["--benchmark_out=."], "Is a directory"),
    (["--dump_kernels=/dev/null/kernels"], "cannot create"),
]


class Refusals(ProgramTest):
    def assert_refused(self, flags, words):
        self.out.write_text("earlier results")
        done = self.run_program(*flags, status=2)
        self.assertIn(words, done.stderr.splitlines()[-1])
        self.assertEqual(self.out.read_text(), "earlier results")
        return done

    def test_each_comes_before_any_work(self):
        for flags, words in REFUSALS:
            with self.subTest(flags):
                done = self.assert_refused(flags, words)
                self.assertEqual((done.stdout, len(done.stderr.splitlines())), ("", 1))

    def test_cuda_without_a_gpu(self):
        if Path("/dev/nvidiactl").exists():
            self.skipTest("this machine has a GPU")
        self.assert_refused(["--device=cuda"], "GPU")

    def test_every_call_too_slow(self):
        done = self.assert_refused([*ONE_CASE, "--max_call_seconds=1e-9"], "nothing was timed")
        self.assertIn("--max_call_seconds=1 brings it back", done.stdout)

    def test_help_lists_our_flags_and_the_librarys(self):
        printed = self.run_program("--help").stdout
        self.assertIn("--max_bytes", printed)
        self.assertIn("--benchmark_repetitions", printed)
