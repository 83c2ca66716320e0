"""torch.compile(model, backend="nvfuser_bench") against eager mode."""

import copy
import os
import tempfile
import unittest
import warnings
from functools import partial
from pathlib import Path

import tiny_models
import torch
from nvfuser_bench._capture.command import from_hub
from random_programs import random_program
from torch import nn
from torch.testing import assert_close


def compiled(function, **options):
    return torch.compile(function, backend="nvfuser_bench", **options)


def kernels_of(work):
    with torch.profiler.profile() as profile:
        work()
    return [event.name for event in profile.events() if event.name.startswith("fused_")]


def weighted_sum(tensor):
    return (tensor * torch.arange(tensor.numel()).cos().view(tensor.shape)).sum()


def tiny(kind, mode):
    with tempfile.TemporaryDirectory() as folder:
        source = f"hf:{tiny_models.folder_of(kind, Path(folder))}"
        return from_hub(tiny_models.FLAGS | {"source": source, "mode": mode}, with_weights=True)


@torch.library.custom_op("tests::halve", mutates_args=())
def halve(x: torch.Tensor) -> torch.Tensor:
    return x / 2


halve.register_fake(torch.empty_like)
halve.register_autograd(lambda _, gradient: gradient / 2)


class Reversed(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x.clone()

    @staticmethod
    def backward(context, gradient):
        return -gradient


class Backend(unittest.TestCase):
    def setUp(self):
        torch.compiler.reset()
        torch.manual_seed(0)
        # A graph that falls back to eager mode would pass every comparison.
        caught = warnings.catch_warnings()
        caught.__enter__()
        self.addCleanup(caught.__exit__, None, None, None)
        warnings.filterwarnings("error", "nvfuser_bench")

    def assert_matches(self, function, *inputs):
        """Compares the results, the gradients and what was done to the inputs."""
        outcomes = []
        for each in (function, compiled(function)):
            own = copy.deepcopy(inputs)
            result = each(*own)
            if result.requires_grad:
                weighted_sum(result).backward()
            outcomes.append((result, own, [x.grad for x in own], result.requires_grad))
        assert_close(outcomes[1], outcomes[0], rtol=1e-4, atol=1e-4)
        self.assertEqual(outcomes[1][0].stride(), outcomes[0][0].stride())

    def test_a_training_step_gives_eagers_loss_gradients_and_buffers(self):
        def step(model, example, outcomes):
            loss = model(**example.kwargs).loss
            loss.backward()
            outcomes.append((loss, [each.grad for each in model.parameters()], [*model.buffers()]))

        for kind in ("llama", "resnet"):
            example, outcomes = tiny(kind, "train"), []
            step(copy.deepcopy(example.model), example, outcomes)
            kernels = kernels_of(partial(step, compiled(example.model), example, outcomes))
            assert_close(outcomes[1], outcomes[0], rtol=1e-4, atol=1e-5)
            self.assertGreater(len(kernels), 20)

    def test_generation_with_a_cache_gives_eagers_tokens(self):
        example = tiny("llama", "infer")
        model, prompt = example.model, example.kwargs["input_ids"][:1, :5]
        settings = {"max_new_tokens": 4, "do_sample": False, "use_cache": True}
        expected = model.generate(prompt, **settings)
        model.forward = compiled(model.forward)
        self.assertEqual(model.generate(prompt, **settings).tolist(), expected.tolist())

    def test_autocast_gives_eagers_types(self):
        model = nn.Sequential(nn.Linear(16, 16), nn.GELU(), nn.LayerNorm(16), nn.Linear(16, 4))
        x = torch.randn(8, 16)
        with torch.autocast("cpu", torch.bfloat16), torch.inference_mode():
            assert_close(compiled(model)(x), model(x), rtol=0.03, atol=0.03)

    def test_dropout_follows_the_seed_and_its_gradient_follows_the_mask(self):
        function = compiled(lambda x: nn.functional.dropout(x * 2, 0.5))
        x = torch.ones(1000, requires_grad=True)
        draws = []
        for seed in (1, 1, 2):
            torch.manual_seed(seed)
            draws.append(function(x))
        self.assertTrue(draws[0].equal(draws[1]) and not draws[0].equal(draws[2]))
        self.assertTrue(torch.autograd.grad(draws[2].sum(), x)[0].equal(draws[2]))

    def test_writes_in_place_reach_every_view_and_the_inputs(self):
        def function(x, state):
            y = x.exp()
            before = y.sum(0) + state
            z = x * 2
            z[0] *= 3
            z[:, 1:].add_(before[1:])
            state.mul_(0.5)
            return z.sin() + state

        self.assert_matches(function, torch.randn(4, 6, requires_grad=True), torch.randn(6))

    def test_corners_that_a_fusion_could_get_wrong(self):
        def overwritten_positions(x):
            positions = torch.arange(6)
            first = x + positions
            positions += 1
            return first + x * positions

        def teacher(x):
            with torch.inference_mode():
                target = x.sin()
            return x + target

        def outer_product_with_a_join(x):
            h = x[0].tanh()
            return (torch.cat([h, -h])[:, None] * h[None, :]).sum(1)

        for function in (
            overwritten_positions,
            teacher,
            outer_product_with_a_join,
            lambda x: x / ((x * 0).std(-1, keepdim=True) + 1),
            lambda x: x.data * x,
            lambda x: torch.empty_like(x).copy_(x * 2),
        ):
            with self.subTest(function.__name__):
                self.assert_matches(function, torch.randn(4, 6, requires_grad=True))
        mask = torch.tensor([-10000, 0], dtype=torch.bfloat16)
        self.assert_matches(lambda x: (x == -10000.0).float(), mask)

    def test_a_returned_view_stays_a_view(self):
        x = torch.ones(4)
        compiled(lambda x: (lambda a, b: (a * 2, b))(*x.chunk(2)))(x)[1].zero_()
        self.assertEqual(x.tolist(), [1, 1, 0, 0])

    def test_what_cannot_be_replayed_runs_in_eager_mode_with_a_warning(self):
        def foreach(x):
            torch._foreach_mul_([x], 2)
            return x + 1

        def with_gradients(x):
            with torch.enable_grad():
                return x * 2

        def aliased(a, b):
            doubled = b * 2
            a.add_(1)
            return doubled + a

        with self.assertWarnsRegex(UserWarning, "only writes to its operands"):
            self.assert_matches(foreach, torch.ones(3))
        with self.assertWarnsRegex(UserWarning, "inside no_grad"), torch.no_grad():
            self.assertTrue(compiled(with_gradients)(torch.ones(3).requires_grad_()).requires_grad)
        with self.assertWarnsRegex(UserWarning, "eager mode"):
            drawing = compiled(lambda x: x * torch.rand(()).item(), fullgraph=True)
            self.assertFalse(drawing(torch.ones(3)).equal(drawing(torch.ones(3))))
        fast, x = compiled(aliased), torch.ones(3)
        fast(torch.ones(3), torch.ones(3))
        with self.assertWarnsRegex(UserWarning, "shares its memory"):
            self.assertEqual(fast(x, x.view(3)).tolist(), [4] * 3)

    def test_a_constant_is_new_in_each_call(self):
        function = compiled(lambda x: torch.tensor([1.0, 2.0]).add_(x))
        self.assertEqual([function(torch.ones(2)).tolist() for _ in range(2)], [[2, 3]] * 2)

    def test_no_grad_and_detach_stop_gradients(self):
        def function(x):
            with torch.no_grad():
                scale = x.abs().amax(1, keepdim=True)
            return (x / scale + x.detach()).t()

        self.assert_matches(function, torch.randn(4, 6, requires_grad=True))

    def test_a_graph_break_and_a_data_dependent_shape_leave_the_rest_compiled(self):
        def function(x):
            y = x.sigmoid() * 2
            y = y[y > 1] if y.sum() > 0 else y
            return y.tanh() + 1

        x = torch.randn(4, 6, requires_grad=True)
        self.assert_matches(function, x)
        self.assertEqual(len(kernels_of(lambda: compiled(function)(x))), 3)

    def test_changing_sizes_and_numbers_each_get_their_own_kernels(self):
        def function(x, factor):
            return (x * factor).view(-1).softmax(0) * x.shape[0]

        fast = compiled(function)
        for rows, factor in ((3, 0.5), (5, 1.5), (7, 2.5), (5, 3.5)):
            x = torch.randn(rows, 4)
            assert_close(fast(x, factor), function(x, factor))

    def test_a_custom_operator_and_an_autograd_function_run_as_they_are(self):
        def function(x):
            return Reversed.apply(halve(x.sin() * 2).cos()) + x

        x = torch.randn(4, 6, requires_grad=True)
        with self.assertWarnsRegex(UserWarning, "rest is compiled: autograd_function.*tests.halve"):
            self.assert_matches(function, x)
        self.assertEqual(len(kernels_of(lambda: compiled(function)(x))), 3)

    def test_random_programs_give_eagers_results_and_gradients(self):
        first = int(os.environ.get("NVFUSER_BENCH_FIRST_GRAPH", 0))
        for seed in range(first, first + int(os.environ.get("NVFUSER_BENCH_GRAPHS", 4))):
            source, inputs = random_program(seed)
            names = {"torch": torch}
            exec(source, names)
            outcomes = []
            with self.subTest(seed=seed, source=source):
                for function in (names["f"], compiled(names["f"], fullgraph=True)):
                    own = [each.clone().requires_grad_() for each in inputs]
                    results = function(*own)
                    sum(map(weighted_sum, results)).backward()
                    gradients = [torch.zeros_like(x) if x.grad is None else x.grad for x in own]
                    outcomes.append((results, gradients))
                assert_close(outcomes[1], outcomes[0], rtol=1e-3, atol=1e-3)
            torch.compiler.reset()

    def test_an_index_out_of_range_raises(self):
        table = nn.Embedding(5, 8)
        with self.assertRaisesRegex(RuntimeError, "index"):
            compiled(lambda ids: table(ids) * 2)(torch.tensor([1, 5]))
