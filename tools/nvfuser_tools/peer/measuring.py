"""Takes cases through Inductor one at a time."""

import gc

import torch

from nvfuser_tools.messages import warn
from nvfuser_tools.peer import inductor
from nvfuser_tools.peer.check import Outcome, WrongResult
from nvfuser_tools.peer.model_case import measure_model
from nvfuser_tools.peer.operator_case import measure_operator
from nvfuser_tools.peer.protocol import Bench
from nvfuser_tools.peer.rows import CONTROL_MARGIN, control_of, entry_of, name_of
from nvfuser_tools.results.document import Json
from nvfuser_tools.results.run import Row, Run
from nvfuser_tools.spelling import spell_time


class Peer:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.bench = Bench(run.context)
        self.label = inductor.describe(self.bench.is_cuda)
        self.version = str(torch.__version__)
        if self.version.split("+")[0] != run.context.get("libtorch_version"):
            warn(f"this is torch {self.version}, and the run had {run.context['libtorch_version']}")

    def measure(self, row: Row) -> Outcome | None:
        inductor.start_afresh()
        gc.collect()
        self.bench.release_memory()
        verifies = self.run.context.get("verify") != "false"
        if row.identity.is_model:
            outcome = measure_model(
                row, self.bench, verifies, int(self.run.context.get("seed", 42))
            )
        else:
            outcome = measure_operator(row, self.bench, verifies)
        if outcome and not inductor.graph_count():
            raise WrongResult("torch.compile is turned off, so it ran eagerly")
        return outcome

    def entry_for(self, row: Row) -> tuple[str, Json]:
        """Measures the row. Returns the name of a section of the results, and the entry for it."""
        name = name_of(row)
        try:
            outcome = self.measure(row)
        except torch.OutOfMemoryError:
            return "skipped", {"name": name, "reason": "ran out of memory"}
        # Inductor raises many kinds of exception, and the other cases should still run.
        except Exception as error:
            reason = (str(error).strip() or type(error).__name__)[:2000]
            warn(f"{name} failed: {reason.splitlines()[0]}")
            return "failures", {"name": name, "reason": reason}
        if outcome is None:
            return "skipped", {"name": name, "reason": "this family has no PyTorch form"}

        timing = outcome.inductor
        control = control_of(self.run, row, outcome.eager.time_us)
        print(
            f"{name}: {spell_time(timing.time_us)}; eager {spell_time(outcome.eager.time_us)}",
            flush=True,
        )
        if control and abs(control - 1) > CONTROL_MARGIN:
            warn(f"{name}: eager from Python takes {control:.2f} times as long as the C++ baseline")
        own = {
            "iterations": len(timing.times_us),
            "cpu_time": timing.host_us,
            "label": self.label + " (inaccurate)" * (not outcome.is_accurate),
            "noise": timing.noise,
            "max_error": outcome.error,
            "eager_us": outcome.eager.time_us,
        }
        return "benchmarks", entry_of(row, timing.time_us, own)
