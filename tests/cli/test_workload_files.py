"""A workload file is data: damaged, foreign and hostile ones."""

import copy
import json
import random
import subprocess

import tiny_models
from module import ROOT
from nvfuser_bench import _harness
from program import ProgramTest

DRY = "--benchmark_dry_run"
ODD_VALUES = [None, True, 0, 1, -1, 2, 3, -7, 65, 2**31, 2**63, -(2**63), 0.5, "", "bf16", "int64"]
ODD_VALUES += [[], [0], [1, 1], [-1, 2], [2, 3, 4], {}, {"number": "nan"}]


def tensor(name, *sizes, **more):
    return {"name": name, "dtype": "fp32", "sizes": list(sizes), **more}


def call(op, result, module="block", **args):
    return {"module": module, "op": f"aten::{op}", "args": args, "results": [tensor(result, 4, 8)]}


def workload(*calls):
    """A file of format 1, written by hand. Later releases must go on reading it."""
    return {
        "nvfuser_bench_workload": 1,
        "name": "small",
        "inputs": [tensor("x", 4, 8, grad=True)],
        "calls": list(calls) or [call("sin", "y", self="x")],
        "outputs": ["y"],
    }


def places_in(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list) and key != "values":
            yield from places_in(node[key])


def mutated(document, dice):
    document = copy.deepcopy(document)
    places = list(places_in(document))
    for node, key in dice.sample(places, dice.randint(1, 2)):
        other, other_key = dice.choice([place for place in places if place[1] == key])
        try:
            choices = [dice.choice(ODD_VALUES), other[other_key], other[other_key]]
            node[key] = copy.deepcopy(dice.choice(choices))
            if dice.random() < 0.1:
                del node[key]
        except LookupError:
            pass  # The first change has removed it.
    return document


class Files(ProgramTest):
    def flag(self, content, name="file.json"):
        text = content if isinstance(content, bytes) else json.dumps(content, indent=1).encode()
        (self.folder / name).write_bytes(text)
        return f"--workload={self.folder / name}"

    def test_each_kind_of_bad_file_is_refused_with_its_cause(self):
        huge = workload() | {"inputs": [tensor("x", 2**30, 2**30)]}
        for content, cause in (
            (b"", "cut short"),
            (json.dumps(workload()).encode()[:-20], "cut short"),
            (b"PK\x03\x04\xff", "expected JSON"),
            (b"[" * 100_000, "nested"),
            ({"benchmarks": []}, "it is no workload"),
            (workload() | {"nvfuser_bench_workload": 2}, "needs a newer nvfuser_bench"),
            (workload(call("sin", "y", self="z"), call("cos", "z", self="y")), "call 0: .*cyclic"),
            (workload(call("sin", "x", self="x")), "two tensors are named 'x'"),
            (workload(call("sin", "y", self="x", other=1)), "has no argument 'other'"),
            (workload(call("cumsum", "y", self="x", dim="x")), "'dim' .*expected a whole number"),
            (huge, r"past the limit of 2\^40"),
            (workload() | {"calls": [0] * 200_001}, "must have from 1 to 200000"),
        ):
            done = self.run_program(self.flag(content), status=2)
            self.assertRegex(done.stderr, f"--workload=.*file.json: .*{cause}")
        with (self.folder / "file.json").open("wb") as file:
            file.truncate(65 << 20)
        for path, cause in (
            ("file.json", "larger than 64 MiB"),
            (".", "no file"),
            ("no", "no file"),
        ):
            done = self.run_program(f"--workload={self.folder / path}", status=2)
            self.assertIn(cause, done.stderr)

    def test_operators_that_reach_past_their_arguments_are_never_called(self):
        target = self.folder / "made"
        from_file = call("from_file", "y", filename=str(target), shared=True, size=32)
        foreign = call("sin", "y", self="x") | {"op": "profiler::_record_function_enter"}
        for each in (from_file, call("_print", "y", s="text"), call("save", "y"), foreign):
            self.assertIn("call 0: ", self.run_program(self.flag(workload(each)), status=2).stderr)
        self.assertFalse(target.exists())
        unchecked = call("_unsafe_index.Tensor", "z", self="x", indices=["x"])
        self.run_program(self.flag(workload(unchecked, call("sin", "y", self="z"))), DRY)
        reasons = {row["reason"] for row in self.results()["skipped"]}
        self.assertEqual(reasons, {"aten::_unsafe_index is no operator that a file may call"})

    def test_a_byte_order_mark_and_crlf_change_nothing(self):
        text = json.dumps(workload(), indent=1)
        digests = []
        for content in (text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig")):
            self.run_program(self.flag(content), DRY)
            digests.append(self.results()["context"]["workloads"])
        self.assertEqual(digests[0], digests[1])
        self.assertEqual(
            self.results()["regions"][0]["row"], "Baseline_small_block_fp32/4/8/manual_time"
        )

    def test_an_unsupported_operator_costs_only_its_own_region(self):
        calls = [call("sin", "a", self="x"), call("cumsum", "b", self="a", dim=1)]
        self.run_program(self.flag(workload(*calls, call("cos", "y", self="b"))), DRY)
        regions = self.results()["regions"]
        self.assertEqual(
            [entry["kind"] for entry in regions[::2]], ["fused", "unsupported", "fused"]
        )
        self.assertEqual(regions[3]["reason"], "aten::cumsum: no rule lowers it")
        self.assertEqual(len(self.results()["benchmarks"]), 10)

    def test_joins_of_joins_are_cut_apart(self):
        calls = [call("cat", f"j{i + 1}", tensors=[f"j{i}"] * 64, dim=0) for i in range(6)]
        calls.append(call("neg", "y", self="j6"))
        for i, each in enumerate(calls):
            each["results"][0]["sizes"] = [64 ** min(i + 1, 6)]
        nested = workload(*calls) | {"inputs": [tensor("j0", 1)]}
        self.assertIn(
            "_neg_fp32", self.run_program(self.flag(nested), "--benchmark_list_tests").stdout
        )

    def test_names_stay_text_in_rows_kernels_the_console_and_the_report(self):
        module = '../<script>alert(1)</script>"*/\n#error \x1b[2J é'
        hostile = workload(call("sin", "y", module, self="x")) | {"name": module, "notes": [module]}
        kernels = self.folder / "kernels"
        done = self.run_program(self.flag(hostile), DRY, f"--dump_kernels={kernels}")
        self.assertNotIn("\x1b", done.stdout + done.stderr)
        entry = self.results()["regions"][0]
        self.assertEqual(entry["modules"], [module])
        self.assertRegex(entry["row"], r"^[A-Za-z0-9_]+/4/8/manual_time$")
        sources = [path.read_text() for path in kernels.glob("*.cpp")]
        self.assertTrue(sources and not any("alert" in source for source in sources))
        page = self.folder / "page.html"
        subprocess.run([ROOT / "scripts" / "tools", "report", self.out, "-o", page], check=True)
        self.assertIn("&lt;script&gt;alert(1)", page.read_text())
        self.assertNotIn("<script>alert(1)", page.read_text())

    def test_no_mutation_of_a_valid_file_crashes(self):
        dice = random.Random(1)
        accepted = []
        for kind in ("llama", "gpt2", "resnet"):
            valid = json.loads(tiny_models.capture(kind, self.folder, layers=1).read_text())
            for _ in range(400):
                document = mutated(valid, dice)
                try:
                    # This reads, cuts and lowers the file as the program does, in less time.
                    _harness.compile_model(json.dumps(document), "cpu")
                    accepted.append(document | {"name": f"m{len(accepted)}"})
                except RuntimeError as error:
                    self.assertNotIn("internal error", str(error))
        self.assertGreater(len(accepted), 100)
        flags = [self.flag(each, f"{each['name']}.json") for each in dice.sample(accepted, 12)]
        command = self.command(*flags, DRY, "--benchmark_filter=^Baseline", "--cache=warm")
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertIn(done.returncode, (0, 1), done.stderr)
