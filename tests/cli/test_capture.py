"""`scripts/tools capture` and nb.capture."""

import json
import os
import subprocess
import textwrap
from unittest import mock

import nvfuser_bench as nb
import tiny_models
import torch
from module import ROOT
from nvfuser_bench._capture.models import capture_example
from nvfuser_bench._capture.sources import from_program
from nvfuser_bench._errors import Refusal
from program import ProgramTest
from torch import nn

MODEL = """
import torch

def build():
    return torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.GELU()), (torch.randn(4, 8),)
"""


class Picky(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.LayerNorm(8), nn.Linear(8, 8)

    def forward(self, x):
        x = self.first(x)
        return self.second(x[x[:, 0] > 0])


@torch.library.custom_op("tests::double", mutates_args=())
def double(x: torch.Tensor) -> torch.Tensor:
    return x * 2


double.register_fake(torch.empty_like)


def operators(workload):
    return [call["op"].removeprefix("aten::") for call in workload["calls"]]


class Capture(ProgramTest):
    def tool(self, *words, status=0):
        command = [ROOT / "scripts" / "tools", "capture", *words]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def captured(self, model, *args, **kwargs):
        nb.capture(model, args, kwargs, path=self.folder / "model.json")
        return json.loads((self.folder / "model.json").read_text())

    def from_hub(self, kind, **flags):
        return json.loads(tiny_models.capture(kind, self.folder, **flags).read_text())

    def test_the_command_writes_the_same_file_each_time(self):
        first = tiny_models.capture("bert", self.folder, batch=3, layers=1, amp=True)
        self.tool("hf:bert", "--batch", "3", "--seq=16", "--layers=1", "--amp", "-o", "again.json")
        self.assertEqual((self.folder / "again.json").read_text(), first.read_text())
        self.assertEqual(first.read_text().count('"op":"aten::scaled_dot_product_attention"'), 1)

    def test_a_function_and_its_exported_program_give_the_same_calls(self):
        (self.folder / "model.py").write_text(MODEL)
        self.tool("model.py:build", "-o", "function.json")
        names = {}
        exec(MODEL, names)
        torch.export.save(torch.export.export(*names["build"]()), self.folder / "saved.pt2")
        self.tool("saved.pt2", "-o", "program.json")
        for file, name in (("function.json", "build"), ("program.json", "saved")):
            workload = json.loads((self.folder / file).read_text())
            self.assertEqual((workload["name"], operators(workload)), (name, ["linear", "gelu"]))
            self.assertEqual([call["module"] for call in workload["calls"]], ["0", "1"])
            self.assertEqual([each.get("grad") for each in workload["inputs"]], [None, True, True])

    def test_wrong_sources_are_refused_and_leave_the_old_file(self):
        (self.folder / "old.json").write_text("old")
        (self.folder / "text.pt2").write_text("text")
        (self.folder / "model.py").write_text(MODEL)
        for words, cause in (
            (["bert"], "expected hf:NAME"),
            (["model.py:build", "--batch=2"], "--batch applies only to an hf: model"),
            (["model.py:other"], "has no function 'other'"),
            (["text.pt2"], "no program of torch.export"),
        ):
            self.assertIn(cause, self.tool(*words, "-o", "old.json", status=2).stderr)
        self.assertEqual((self.folder / "old.json").read_text(), "old")

    def test_remote_code_runs_only_when_asked(self):
        folder, mark = self.folder / "llama", self.folder / "ran"
        automatic = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
        tiny_models.folder_of("llama", self.folder, model_type="own", auto_map=automatic)
        (folder / "own.py").write_text(
            textwrap.dedent(f"""
                import transformers
                open({str(mark)!r}, "w").close()
                class Config(transformers.LlamaConfig):
                    model_type = "own"
                class Model(transformers.LlamaForCausalLM):
                    config_class = Config
            """)
        )
        self.assertIn("--trust-remote-code", self.tool("hf:llama", "-o", "x.json", status=2).stderr)
        self.assertFalse(mark.exists())
        with mock.patch.dict(os.environ, HF_HOME=str(self.folder / "home")):
            self.tool("hf:llama", "--trust-remote-code", "-o", "x.json")
        self.assertTrue(mark.exists())

    def test_each_kind_of_model_gets_its_inputs_and_a_loss(self):
        for kind, names in {
            "llama": {"labels"},  # They are the token ids too.
            "bert": {"input_ids", "attention_mask", "labels"},
            "t5": {"input_ids", "attention_mask", "labels"},
            "resnet": {"pixel_values", "labels"},
            "whisper": {"input_features", "labels"},
        }.items():
            workload = self.from_hub(kind, layers=1)
            given = {x["name"][6:-1] for x in workload["inputs"] if x["name"].startswith("input[")}
            self.assertEqual(given, names)
            self.assertEqual((workload["loss"], workload["notes"]), (workload["outputs"][0], []))

    def test_the_type_is_fp32_whatever_the_configuration_says(self):
        tiny_models.CONFIGS["llama"][1]["dtype"] = "bfloat16"
        self.addCleanup(tiny_models.CONFIGS["llama"][1].pop, "dtype")
        for flag, dtype in ((None, "fp32"), ("fp16", "fp16")):
            inputs = self.from_hub("llama", dtype=flag)["inputs"]
            self.assertEqual({each["dtype"] for each in inputs if each.get("grad")}, {dtype})

    def test_inference_has_no_gradients_and_no_dropout(self):
        workload = self.from_hub("gpt2", mode="infer")
        self.assertFalse(any("grad" in each for each in workload["inputs"]))
        self.assertNotIn("dropout", operators(workload))

    def test_a_sequence_past_the_models_positions_is_refused(self):
        with self.assertRaisesRegex(Refusal, "--seq 600 is past the model's 512 positions"):
            self.from_hub("bert", seq=600)

    def test_a_model_and_the_random_numbers_are_left_as_they_were(self):
        model = nn.Sequential(nn.BatchNorm1d(8, momentum=None), nn.Dropout(), Picky())
        before = {name: each.clone() for name, each in model.state_dict().items()}
        x = torch.randn(16, 8)
        state = torch.get_rng_state()
        with self.assertWarns(UserWarning):
            self.captured(model, x)
        torch.testing.assert_close(dict(model.state_dict()), before, rtol=0, atol=0)
        self.assertTrue(torch.get_rng_state().equal(state))

    def test_a_run_with_values_changes_no_weight_argument_or_attribute(self):
        class Rude(Picky):
            def forward(self, x):
                self.cache = self.first.weight.detach().mul_(2)
                return super().forward(x.add_(1))

        model, x = Rude(), torch.ones(4, 8)
        with self.assertWarns(UserWarning):
            self.captured(model, x)
        self.assertEqual({*x.flatten().tolist(), *model.first.weight.tolist()}, {1})
        self.assertFalse(hasattr(model, "cache"))

    def test_a_program_that_was_exported_on_the_meta_device(self):
        class Positions(nn.Linear):
            def forward(self, x):
                return super().forward(x) + torch.arange(8, device=x.device)

        with torch.device("meta"):
            model, x = Positions(8, 8), torch.randn(4, 8)
        torch.export.save(torch.export.export(model, (x,)), self.folder / "saved.pt2")
        workload = capture_example(from_program(self.folder / "saved.pt2"), "saved", {})
        self.assertEqual(operators(workload), ["linear", "arange", "add.Tensor"])

    def test_torchs_own_transformer_layer_shows_its_operators_in_inference(self):
        layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True).eval()
        with torch.no_grad():
            workload = self.captured(layer, torch.randn(2, 4, 8))
        self.assertIn("scaled_dot_product_attention", operators(workload))

    def test_views_of_real_weights_are_known_as_views(self):
        weight = nn.Parameter(torch.randn(8, 8))
        workload = self.captured(lambda x: x @ weight.t(), torch.randn(4, 8))
        self.assertTrue(workload["calls"][0]["results"][0]["view"])

    def test_large_whole_numbers_keep_their_range_and_their_ignored_share(self):
        labels = torch.arange(2000) % 7 + 1
        labels[:500] = -100
        workload = self.captured(nn.functional.cross_entropy, torch.randn(2000, 8), labels)
        stored = {key: workload["inputs"][1][key] for key in ("range", "besides")}
        self.assertEqual(stored, {"range": [1, 7], "besides": {"value": -100, "share": 0.25}})
        self.run_program(f"--workload={self.folder / 'model.json'}", "--benchmark_dry_run")

    def test_data_dependent_shapes_are_captured_whole_with_weights_and_in_part_without(self):
        with self.assertWarnsRegex(
            UserWarning, "aten::index.Tensor in the model depends on values"
        ):
            self.assertEqual(operators(self.captured(Picky(), torch.randn(16, 8)))[-1], "linear")
        with torch.device("meta"):
            model, x = Picky(), torch.randn(16, 8)
        with self.assertWarnsRegex(UserWarning, "only the first 3 calls .* needs values"):
            self.assertEqual(operators(self.captured(model, x))[0], "layer_norm")
        done = self.run_program(f"--workload={self.folder / 'model.json'}", "--benchmark_dry_run")
        self.assertIn("only the first 3 calls", done.stderr)

    def test_a_custom_operator_is_named_and_the_rest_is_captured(self):
        with self.assertWarnsRegex(UserWarning, "tests::double is left out"):
            workload = self.captured(lambda x: double(x.sin()).cos(), torch.randn(4))
        self.assertEqual(operators(workload), ["sin", "cos"])
