"""A Python variant's other streams, on the CUDA stand-in. That refuses to time two events if work
between them could run outside them."""

from module import MODULE, ModuleTest, prepare_module
from stand_in import ON_STAND_IN, REFUSAL

prepare_module()

ON_ANOTHER_STREAM = """
    other = torch.cuda.Stream()

    @nb.variant("SwiGLU", "Escapes", directions="forward")
    def swiglu(gate, up):
        with torch.cuda.stream(other):
            return torch.nn.functional.silu(gate) * up
    """
FLAGS = [
    "--verify=false",
    "--benchmark_filter=SwiGLU_fp16",
    "--shapes=16x64",
    "--benchmark_dry_run",
]


class OtherStreams(ModuleTest):
    def command(self, *flags, program=None):
        return [ON_STAND_IN, *MODULE, "--device=cuda", f"--benchmark_out={self.out}", *flags]

    def test_work_on_another_stream_lies_between_the_harnesss_events(self):
        done = self.run_program(self.plugin(ON_ANOTHER_STREAM), *FLAGS)
        self.assertNotIn(REFUSAL, done.stderr)
        self.assertEqual(self.rows()["Escapes_SwiGLU_fp16"]["gated"], 1)

    def test_the_same_work_escapes_plain_events(self):
        timed_plainly = """
    x = torch.empty(16, 64, device="cuda")
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record(), swiglu(x, x), stop.record(), torch.cuda.synchronize()
    start.elapsed_time(stop)
    """
        done = self.run_program(self.plugin(ON_ANOTHER_STREAM + timed_plainly), *FLAGS, status=2)
        self.assertIn("work on another stream could start before the first event", done.stderr)
