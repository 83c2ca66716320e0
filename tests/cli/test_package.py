"""The installed program, and another project that links the installed libraries."""

import subprocess

from module import HAS_MODULE, MODULE
from program import BASELINE, BUILD, FUSED, ONE_CASE, ProgramTest, names


def cmake(*arguments):
    subprocess.run(["cmake", *arguments], check=True)


class Package(ProgramTest):
    def test_a_users_family_keeps_a_name_that_a_built_in_one_has_too(self):
        flags = ["--benchmark_filter=SwiGLU", "--benchmark_min_time=1x", "--device=cpu"]
        self.run_program(*flags, program=BUILD / "tests" / "planted_faults")
        rows = [
            f"{prefix}_SwiGLU_fp32/77/manual_time" for prefix in ("NvFuserScheduler", "Baseline")
        ]
        self.assertEqual(names(self.results()["benchmarks"]), rows)

    def test_an_installation_works_after_it_is_moved(self):
        cmake("--install", BUILD, "--prefix", self.folder / "first")
        prefix = (self.folder / "first").rename(self.folder / "moved here")
        self.run_program(*ONE_CASE, program=prefix / "bin" / "nvfuser_bench")
        self.assertEqual(names(self.results()["benchmarks"]), [FUSED, BASELINE])

        build = self.folder / "build"
        example = prefix / "share" / "doc" / "nvfuser_bench" / "examples"
        cmake("-S", example, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
        cmake("--build", build)
        flags = ["--benchmark_filter=Silu_fp32", "--shapes=2x3x4x50", "--benchmark_min_time=1x"]
        self.run_program(*flags, "--device=cpu", program=build / "my_bench")
        prefixes = [name.split("_")[0] for name in names(self.results()["benchmarks"])]
        self.assertEqual(prefixes, ["NvFuserScheduler", "Baseline", "ByHand"])

        if HAS_MODULE:
            plugin = f"--plugin={build / 'libmy_plugin.so'}"
            subprocess.run([*MODULE, plugin, *self.command(*flags)[1:]], check=True)
            self.assertEqual(len(self.results()["benchmarks"]), 2)
