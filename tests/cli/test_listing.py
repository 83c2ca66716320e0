"""What the program says about itself without running a row."""

import csv

from program import BASELINE, FUSED, ONE_CASE, ProgramTest, strict_json


class Listing(ProgramTest):
    def printed(self, *flags):
        return self.run_program("--device=cpu", *flags).stdout

    def test_rows_follow_the_format(self):
        flags = [*ONE_CASE, "--benchmark_list_tests"]
        rows = [{"name": FUSED}, {"name": BASELINE}]
        self.assertEqual(self.printed(*flags).split(), [FUSED, BASELINE])
        as_json = self.printed(*flags, "--benchmark_format=json")
        self.assertEqual(strict_json(as_json), {"benchmarks": rows})
        as_csv = self.printed(*flags, "--benchmark_format=csv")
        self.assertEqual(list(csv.DictReader(as_csv.splitlines())), rows)

    def test_families_have_a_line_each(self):
        lines = self.printed("--list_families").splitlines()
        self.assertLessEqual(max(map(len, lines)), 100)
        words = {line.split()[0]: " ".join(line.split()[1:]) for line in lines[1:]}
        rows = self.printed("--benchmark_list_tests", "--benchmark_filter=^NvFuser").split()
        stems = {row.split("/")[0].split("_", 1)[1].rsplit("_", 1)[0] for row in rows}
        self.assertEqual((words.keys(), len(lines)), (stems, len(stems) + 1))
        self.assertEqual(words["LayerNorm_BWD"], "rows hidden fp32 fp16 bf16 30")
        self.assertEqual(words["ResNext_BatchNorm"], "batch channels size fp16 9")
        self.assertFalse(self.out.exists())

    def test_families_follow_the_filter_and_the_format(self):
        flags = ["--list_families", "--benchmark_filter=_RMSNorm_.*(fp|bf)16"]
        expected = {
            "stem": "RMSNorm",
            "arguments": ["rows", "hidden"],
            "types": ["fp16", "bf16"],
            "shapes": 30,
        }
        listed = strict_json(self.printed(*flags, "--benchmark_format=json"))["families"]
        self.assertEqual((listed[0], listed[1]["stem"]), (expected, "RMSNorm_BWD"))
        as_csv = self.printed(*flags, "--benchmark_format=csv").splitlines()
        self.assertEqual(next(csv.DictReader(as_csv))["types"], "fp16 bf16")

    def test_help_fits_100_columns(self):
        self.assertLessEqual(max(map(len, self.printed("--help").splitlines())), 100)
