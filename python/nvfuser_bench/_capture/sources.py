"""Finds the model and its example inputs in a Python file, or in a program of torch.export."""

import runpy
import sys
from collections.abc import Mapping
from pathlib import Path

import torch
from torch.utils._pytree import tree_leaves

from nvfuser_bench._capture.models import Example
from nvfuser_bench._errors import Refusal, describe


def require_file(path: Path) -> None:
    if not path.is_file():
        raise Refusal(f"there is no file {path}")


def from_function(path: Path, function: str) -> Example:
    require_file(path)
    sys.path.append(str(path.resolve().parent))  # for the modules beside it
    names = runpy.run_path(str(path), run_name="nvfuser_bench_model")
    if not callable(names.get(function)):
        raise Refusal(f"{path} has no function {function!r}")
    match names[function]():
        case (model, Mapping() as kwargs) if callable(model):
            return Example(model, (), kwargs)
        case (model, [*args], Mapping() as kwargs) if callable(model):
            return Example(model, args, kwargs)
        case (model, [*args]) | (model, *args) if callable(model) and args:
            return Example(model, args)
    raise Refusal(f"{function} must return a model, and then its args, its kwargs or both")


def from_program(path: Path) -> Example:
    require_file(path)
    try:
        program = torch.export.load(path)
    except Exception as error:
        raise Refusal(f"{path} is no program of torch.export: {describe(error)}") from error
    if program.example_inputs is None:
        raise Refusal(f"{path} was saved without its example inputs")
    graph = program.module(check_guards=False)
    graph.graph.set_codegen(torch.fx.graph.CodeGen())  # so that it takes a flat list of inputs
    return Example(graph, tree_leaves(program.example_inputs))
