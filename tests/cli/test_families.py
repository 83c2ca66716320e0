"""nb.family, and through it the rules that lower ATen's operators."""

import re
from pathlib import Path

from module import EXAMPLES, ROOT, ModuleTest, prepare_module

FUNCTIONS = Path(__file__).with_name("lowered_functions.py")
DECORATOR = """
@nb.family(axes=["rows", "hidden"], shapes=[(4, 8)], dtypes="fp32",
           inputs=lambda rows, hidden: [nb.normal(rows, hidden)])
"""
DRY = "--benchmark_dry_run"


def setUpModule():
    prepare_module()


class Families(ModuleTest):
    def family(self, function):
        return self.plugin(DECORATOR + function)

    def test_every_rule_matches_aten_forward_and_backward(self):
        stems = re.findall(r"^def ([A-Z]\w+)", FUNCTIONS.read_text(), re.MULTILINE)
        self.run_program(
            f"--plugin={FUNCTIONS}", f"--benchmark_filter=_({'|'.join(stems)})_(BWD_)?fp32/1/", DRY
        )
        self.assertEqual(len(self.rows()), 4 * len(stems))
        self.assertEqual([r for r in self.rows().values() if "inaccurate" in r["label"]], [])

    def test_the_manual_lists_every_rule(self):
        table = (ROOT / "utils/capture/lowering/table.cpp").read_text()
        manual = (ROOT / "docs/workload-format.md").read_text()
        names = re.findall(r'^ +\{"([a-z]\w*)",', table, re.MULTILINE)
        self.assertGreater(len(names), 90)
        self.assertEqual([name for name in names if f"`{name}`" not in manual], [])

    def test_the_example_runs_in_every_type_at_any_shape(self):
        plugin = f"--plugin={EXAMPLES / 'squared_relu.py'}"
        self.run_program(plugin, "--benchmark_filter=SquaredRelu", "--shapes=6x40,1x40", DRY)
        results = self.results()
        self.assertEqual(len(results["benchmarks"]), 2 * 2 * 3 * 2)
        self.assertEqual(results["axes"]["SquaredRelu_BWD_bf16"], ["rows", "hidden"])

    def test_a_variant_gets_the_functions_own_shapes_and_is_checked(self):
        plugin = self.family("""def Heads(x):
    return x.view(4, 2, 4).softmax(-1).view(4, 8)

@nb.variant("Heads", prefix="Right")
def right(x):
    assert x.shape == (4, 8)
    return torch.cat([half.softmax(-1) for half in x.chunk(2, -1)], -1)

@nb.variant("Heads", prefix="Wrong")
def wrong(x):
    return x.softmax(-1)
""")
        self.run_program(plugin, "--benchmark_filter=_Heads_", DRY, status=1)
        self.assertEqual(
            set(self.reasons("failures")), {"Wrong_Heads_fp32", "Wrong_Heads_BWD_fp32"}
        )
        self.assertIn("Right_Heads_BWD_fp32", self.rows())

    def test_a_function_that_is_no_fusion_fails_with_its_line_and_the_cause(self):
        causes = {
            "x.cumsum(0)": "cannot be fused at aten::cumsum: no rule lowers it",
            "x * x.sum().item()": "depend on its inputs' values",
            "x.mul_(2)": "changed in place",
            "x.nonsense": "AttributeError",
        }
        functions = DECORATOR.join(
            f"def Broken{number}(x):\n    return {body}\n" for number, body in enumerate(causes)
        )
        self.run_program(self.family(functions), "--benchmark_filter=Broken", DRY, status=1)
        for number, cause in enumerate(causes.values()):
            reason = self.reasons("failures")[f"NvFuserScheduler_Broken{number}_fp32"]
            self.assertRegex(reason, rf"the family at mine.py:\d+ failed: .*{cause}")
