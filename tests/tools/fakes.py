"""Shell scripts that stand in for nsys and nvfuser_bench, and record how they were called."""

import os
import shutil
from unittest import mock

from files import ToolTest

# Its report is a line of text, and then the database that "export" is to give.
NSYS = r"""
for word; do
  case $word in --output=*) output=${word#*=} ;; esac
done
if [ "$1" = export ]; then
  tail -n +2 "$word" >"$output"
  [ -s "$output" ] || { echo "The report is incomplete" && exit 1; }
else
  shift
  while [ "${1#-}" != "$1" ]; do shift; done
  "$@" || exit
  { echo "NVIDIA Tegra Profiler Report 2026" && cat "$FAKES/recorded.sqlite"; } >"$output.nsys-rep"
fi
"""
PROGRAM = r"""
for word; do
  case $word in
  --benchmark_list_tests) cat "$FAKES/rows" ;;
  --trace_out=*) cat "$FAKES/recorded.json" >"${word#*=}" ;;
  esac
done
"""
RECORD_CALL = r"""#!/bin/sh
{ printf '%s\t' "$@" && echo; } >>"$0.calls"
"""


class TestWithFakes(ToolTest):
    """Works in a folder of its own, with no real nsys or nvidia-smi on PATH."""

    def setUp(self):
        super().setUp()
        self.fakes = self.folder / "fake programs"
        self.fakes.mkdir()
        for tool in ("bash", "cat", "date", "dirname", "mkdir", "readlink", "tail"):
            (self.fakes / tool).symlink_to(shutil.which(tool))
        place = {"PATH": str(self.fakes), "FAKES": str(self.fakes), "CUDA_VISIBLE_DEVICES": "0"}
        environment = mock.patch.dict(os.environ, place)
        environment.start()
        self.addCleanup(environment.stop)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)

    def fake(self, name, script):
        path = self.fakes / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(RECORD_CALL + script)
        path.chmod(0o755)
        return path

    def calls(self, name):
        lines = (self.fakes / f"{name}.calls").read_text().splitlines()
        return [line.split("\t")[:-1] for line in lines]
