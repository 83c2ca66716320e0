"""The lint of the folders' order, on planted files and the project's own table."""

import re
import subprocess
import sys
from pathlib import Path

from program import ProgramTest

ROOT = Path(__file__).parents[2]
TABLE = (ROOT / "docs" / "folders.md").read_text()


class Folders(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("docs/folders.md", TABLE)
        for folder in re.findall(r"^\| `(.*?)`", TABLE, re.MULTILINE):
            self.write(f"{folder}a.h", "")

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def faults(self, folder, header):
        self.write(f"{folder}/planted.cpp", f"#include <vector>\n#include {header}\n")
        done = subprocess.run(
            [sys.executable, ROOT / "scripts" / "check_folders.py", f"{folder}/planted.cpp"],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, int(bool(done.stderr)), done.stderr)
        return done.stderr

    def test_an_include_that_follows_the_order_passes(self):
        self.assertEqual(self.faults("utils/cases", '"utils/check/a.h"'), "")
        self.assertEqual(self.faults("baselines", '"baselines/a.h"'), "")
        self.assertEqual(self.faults("fusions", "<nvfuser_bench/a.h>"), "")

    def test_an_include_against_the_order_is_refused_in_any_spelling(self):
        for header in ('"utils/cases/a.h"', "<utils/cases/a.h>", '"../cases/a.h"'):
            self.assertRegex(
                self.faults("utils/check", header),
                "^utils/check/planted.cpp:2: .* utils/cases/ comes after utils/check/",
            )

    def test_the_table_keeps_the_compiler_apart(self):
        for folder, header in [
            ("baselines", "fusions/compiler/ir/a.h"),
            ("baselines", "nvfuser_bench/a.h"),
            ("fusions", "fusions/compiler/ir/a.h"),
            ("fusions", "baselines/a.h"),
            ("fusions/compiler/passes", "fusions/compiler/cpu/a.h"),
            ("fusions/compiler/passes", "fusions/compiler/cuda/runtime/a.h"),
        ]:
            self.assertRegex(self.faults(folder, f'"{header}"'), f"cannot include .*{header}")

    def test_the_table_must_match_the_folders(self):
        self.assertIn("utils/new/ holds C++ files", self.faults("utils/new", "<map>"))
        self.write("docs/folders.md", TABLE + "| `gone/` | | |\n| `base/` | | |\n")
        faults = self.faults("utils/check", "<map>")
        self.assertIn("gone/ has a row, but does not exist", faults)
        self.assertIn("base/ has two rows", faults)
