"""Runs a graph of torch.export or Dynamo under the recorder."""

from typing import Any

import torch

from nvfuser_bench._capture.recorder import Recorder


class NamingInterpreter(torch.fx.Interpreter):
    """Tells the recorder which module each node came from, since the graph calls none."""

    def __init__(self, graph: torch.fx.GraphModule, recorder: Recorder) -> None:
        super().__init__(graph)
        self.extra_traceback = False
        self._recorder = recorder

    def run_node(self, node: torch.fx.Node) -> Any:
        paths = [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
        self._recorder.module = paths[-1] if paths else ""
        return super().run_node(node)
