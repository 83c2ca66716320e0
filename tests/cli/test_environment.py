"""The program on an awkward machine: limits, full disks, noexec mounts and private files."""

import os
import shlex
import stat
import subprocess

from program import BASELINE, BENCH, FUSED, ONE_CASE, ProgramTest, names, strict_json

GIB_IN_KIB = 1 << 20


class ShellTest(ProgramTest):
    def shell(self, script, *flags, prefix=(), env=None):
        """Runs a script in which "$@" is the program with its flags."""
        return subprocess.run(
            [*prefix, "bash", "-c", script, "bash", *self.command(*flags)],
            capture_output=True,
            text=True,
            env={**os.environ, **(env or {})},
            check=False,
        )

    def with_mount(self, mount, variables, env=None):
        """Runs one case with `variables` naming a private mount, which `mount` makes at $PLACE."""
        unshare = ["unshare", "--user", "--map-root-user", "--mount"]
        place = self.folder / "mount"
        place.mkdir(exist_ok=True)
        env = {**dict.fromkeys(["PLACE", *variables], str(place)), **(env or {})}
        if self.shell(mount, prefix=unshare, env=env).returncode != 0:
            self.skipTest("this system lets no user make a private mount")
        flags = [*ONE_CASE, "--device=cpu"]
        return self.shell(f'{mount} && exec "$@"', *flags, prefix=unshare, env=env)


class LostOutput(ShellTest):
    def test_is_an_error_and_the_result_file_is_still_written(self):
        for form in ("json", "csv", "console"):
            with self.subTest(form):
                self.out.unlink(missing_ok=True)
                done = self.shell('"$@" >/dev/full', *ONE_CASE, f"--benchmark_format={form}")
                self.assertEqual(done.returncode, 2)
                self.assertIn("standard output: No space left", done.stderr.splitlines()[-1])
                self.assertEqual(names(self.results()["benchmarks"]), [FUSED, BASELINE])

    def test_is_an_error_for_help_and_lists_too(self):
        for flag, redirection in (("--help", ">/dev/full"), ("--list_families", ">&-")):
            done = self.shell(f'"$@" {redirection}', flag)
            self.assertEqual(done.returncode, 2)
            self.assertIn("cannot write to standard output", done.stderr)


class MemoryLimits(ShellTest):
    def test_runs_what_fits_and_leaves_out_the_rest(self):
        # LibTorch's CUDA libraries take several GiB of address space, but little data.
        for limit in (f"-d {2 * GIB_IN_KIB}", f"-v {8 * GIB_IN_KIB}"):
            with self.subTest(limit):
                flags = [*ONE_CASE, "--shapes=64x32x16,128x512x64", "--threads=2", "--device=cpu"]
                done = self.shell(f'ulimit {limit}; "$@"', *flags)
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertEqual(len(self.results()["benchmarks"]), 4)
                reasons = [row["reason"] for row in self.results()["skipped"]]
                self.assertEqual([reason[:11] for reason in reasons], ["needs about"] * 2)


class Mounts(ShellTest):
    def with_noexec_cache(self, *variables):
        # The mount shows the tests' usual cache, whose entries spare the run the compiler.
        usual = shlex.quote(os.environ["NVFUSER_BENCH_CACHE"])
        mount = f'mkdir -p -m 700 {usual} && mount -o bind,noexec {usual} "$PLACE"'
        return self.with_mount(mount, ["NVFUSER_BENCH_CACHE", *variables])

    def test_a_noexec_cache_costs_only_a_warning(self):
        done = self.with_noexec_cache()
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(done.stderr.count("is on a noexec mount"), 1)
        self.assertEqual(names(self.results()["benchmarks"]), [FUSED, BASELINE])

    def test_nowhere_to_run_code_from_is_named(self):
        done = self.with_noexec_cache("TMPDIR")
        self.assertEqual(done.returncode, 2)
        self.assertRegex(done.stderr, r"\A.*noexec mount, and so is TMPDIR.*\n\Z")

    def test_a_full_temporary_folder_gets_one_line(self):
        # These sizes run out while the headers are written, and while the compiler writes.
        for size in ("4k", "1500k"):
            with self.subTest(size):
                mount = f'mount -t tmpfs -o size={size} none "$PLACE"'
                cache = {"NVFUSER_BENCH_CACHE": str(self.folder / "cache")}
                done = self.with_mount(mount, ["TMPDIR"], env=cache)
                if done.returncode == 0 and size != "4k":
                    self.skipTest("this compiler needs less room")
                self.assertEqual(done.returncode, 2)
                self.assertRegex(done.stderr, r"\A.*No space left on device\n\Z")


class PrivateFiles(ProgramTest):
    def mode(self, path):
        return stat.S_IMODE(path.stat().st_mode)

    def test_a_replaced_file_and_its_backup_keep_its_mode(self):
        self.out.write_text("earlier results")
        self.out.chmod(0o600)
        self.interrupt_program("--benchmark_min_time=0.3s")
        backup = self.folder / "out.json.before-run"
        self.assertEqual((self.mode(self.out), self.mode(backup)), (0o600, 0o600))


class UserContext(ProgramTest):
    def test_the_flag_wins_over_the_variable(self):
        flags = [*ONE_CASE, '--benchmark_context=a=first,c=é"\\', "--benchmark_context=a=flag"]
        done = self.run_program(*flags, env={"BENCHMARK_CONTEXT": "a=variable,b=variable"})
        context = self.results()["context"]
        self.assertEqual([context[key] for key in "abc"], ["flag", "variable", 'é"\\'])
        self.assertNotIn("Failed to add", done.stderr)

    def test_keys_that_a_run_records_are_refused(self):
        for key in ("device", "date", "shard"):
            with self.subTest(key):
                done = self.run_program(*ONE_CASE, f"--benchmark_context={key}=x", status=2)
                self.assertIn(f"records '{key}' itself", done.stderr)
        self.run_program(*ONE_CASE, status=2, env={"BENCHMARK_CONTEXT": "date=x"})
        self.assertFalse(self.out.exists())

    def test_the_json_is_always_utf8(self):
        done = self.run_program(*ONE_CASE, b"--benchmark_context=a=caf\xe9", status=2)
        self.assertIn("UTF-8", done.stderr)
        link = self.folder / os.fsdecode(b"caf\xe9")
        link.symlink_to(BENCH)
        self.run_program(*ONE_CASE, program=link)
        self.assertIn("caf\ufffd", strict_json(self.out.read_bytes())["context"]["executable"])
