"""The set-up scripts, in a copy of the checkout, with stand-ins for Python and the driver."""

import shutil
import subprocess
from pathlib import Path

from program import ProgramTest

# Makes a venv whose pip logs its arguments, and fails while the file `offline` exists.
FAKE_PYTHON = """#!/bin/sh
case "$2" in
venv) mkdir -p "$3/bin" && cp "$0" "$3/bin/python" ;;
pip)
  echo "$*" >>"$HOME/pip.log"
  test -e "$HOME/offline" && exit 1
  case "$*" in *--target=*)
    folder=$(dirname "$0")/../json/include/cudnn_frontend/thirdparty/nlohmann
    mkdir -p "$folder" && touch "$folder/json.hpp" && exit ;;
  esac
  torch=$(dirname "$0")/../lib/python3.11/site-packages/torch
  mkdir -p "$torch" && echo "cuda: Optional[str] = '13.0'" >"$torch/version.py" ;;
esac
"""


class Setup(ProgramTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(Path(__file__).parents[2] / "scripts", self.folder / "scripts")
        self.bin = self.folder / "bin"
        self.bin.mkdir()
        for tool in [
            "bash",
            "cat",
            "cp",
            "dirname",
            "flock",
            "head",
            "mkdir",
            "rm",
            "sed",
            "touch",
        ]:
            (self.bin / tool).symlink_to(shutil.which(tool))

    def install(self, name, text="#!/bin/sh\n"):
        (self.bin / name).write_text(text)
        (self.bin / name).chmod(0o755)

    def run_script(self, name, status, *arguments, **settings):
        done = subprocess.run(
            [self.folder / "scripts" / name, *arguments],
            env={"PATH": str(self.bin), "HOME": str(self.folder), **settings},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def pip_calls(self):
        return (self.folder / "pip.log").read_text().splitlines()

    def test_a_missing_prerequisite_gets_one_line(self):
        for tool in ["c++", "cmake", "make", "python3"]:
            self.assertEqual(
                self.run_script("build", 2).split("; install ")[0],
                f"nvfuser_bench: {tool} is missing",
            )
            self.install(tool)

    def test_an_interrupted_install_resumes_and_a_finished_one_stays(self):
        self.install("python3", FAKE_PYTHON)
        (self.folder / "offline").touch()
        self.assertIn("again to resume", self.run_script("setup", 2))
        (self.folder / "offline").unlink()
        self.run_script("setup", 0)
        self.assertEqual(self.run_script("setup", 0), "")
        self.assertEqual(len(self.pip_calls()), 3)
        self.assertIn("--ignore-installed torch==2.11.0", self.pip_calls()[1])
        self.assertIn("nvidia-cuda-crt", self.pip_calls()[2])

    def test_the_json_header_comes_without_libtorch_and_again_once_it_is_lost(self):
        self.install("python3", FAKE_PYTHON)
        self.run_script("setup", 0, "json")
        self.assertEqual(self.run_script("setup", 0, "json"), "")
        shutil.rmtree(self.folder / ".venv" / "json")
        self.run_script("setup", 0, "json")
        self.assertEqual(["cudnn-frontend==" in call for call in self.pip_calls()], [True, True])
        self.assertIn("usage", self.run_script("setup", 2, "yaml"))

    def test_an_old_driver_is_refused_until_another_wheel_is_chosen(self):
        self.install("python3", FAKE_PYTHON)
        self.install("nvidia-smi", "#!/bin/sh\necho 550.54.15\n")
        self.assertIn("NVFUSER_BENCH_WHEEL", self.run_script("setup", 2))
        self.run_script("setup", 0, NVFUSER_BENCH_WHEEL="torch==2.10.0")
        self.assertEqual(self.run_script("setup", 0), "")
        self.assertIn("torch==2.10.0", self.pip_calls()[0])
