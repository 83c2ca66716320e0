from argparse import Namespace
from pathlib import Path

from nvfuser_tools.compare.comparison import Comparison, Rules, Verdict, compare_runs
from nvfuser_tools.compare.programs import Program, alternate, is_program
from nvfuser_tools.compare.rendering import as_markdown, as_text
from nvfuser_tools.errors import Refusal
from nvfuser_tools.output import write_json
from nvfuser_tools.results.contexts import DEVICE_KEYS, differences
from nvfuser_tools.results.run import Run, parse_run, read_run


def compare(old: Run, new: Run, arguments: Namespace) -> Comparison:
    old.require_rows()
    new.require_rows()
    mismatches = differences(old.context, new.context, DEVICE_KEYS)
    if mismatches and not arguments.allow_mismatch:
        raise Refusal(
            f"{old.source} and {new.source} are not comparable: {'; '.join(mismatches)}. "
            "--allow-mismatch compares them all the same"
        )
    for each in (old, new):
        if arguments.relative and each.rows and not each.fastest_baselines:
            raise Refusal(f"--relative needs Baseline_ rows, and {each.source} has none")
    rules = Rules(arguments.threshold, arguments.relative, arguments.allow_missing)
    comparison = compare_runs(old, new, rules)
    if not comparison.compared and not comparison.regressions:
        raise Refusal(f"no row has a time in both {old.source} and {new.source}")
    return comparison


def is_in_doubt(comparison: Comparison) -> bool:
    """True while a gross slowdown of some row is neither proven nor ruled out."""
    gross = 5 * comparison.rules.threshold
    noisy = comparison.having(Verdict.NOISY)
    could_be_gross = any((each.change or 0) + (each.margin or 0) > gross for each in noisy)
    return could_be_gross or bool(comparison.having(Verdict.DISTURBED))


def compare_programs(arguments: Namespace) -> Comparison:
    most = arguments.max_rounds or 5 * arguments.rounds
    old, new = (Program(path, arguments.program_flags) for path in (arguments.old, arguments.new))
    folder: Path | None = arguments.save
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    for count in alternate(old, new):
        # Comparing after the first round too refuses mismatched programs early.
        comparison = compare(
            parse_run(old.results(), str(old.path)),
            parse_run(new.results(), str(new.path)),
            arguments,
        )
        if count >= most or (count >= arguments.rounds and not is_in_doubt(comparison)):
            break
    if folder:
        write_json(folder / "old.json", old.results())
        write_json(folder / "new.json", new.results())
    return comparison


def run(arguments: Namespace) -> int:
    programs = [path for path in (arguments.old, arguments.new) if is_program(path)]
    if len(programs) == 2:
        comparison = compare_programs(arguments)
    else:
        runs = [read_run(path) for path in (arguments.old, arguments.new) if path not in programs]
        if programs:
            raise Refusal(f"{programs[0]} is a program; give two programs, or two result files")
        if arguments.program_flags or arguments.save:
            raise Refusal("--save and flags after -- need two programs, not result files")
        comparison = compare(runs[0], runs[1], arguments)
    print((as_markdown if arguments.markdown else as_text)(comparison, arguments.all))
    return 1 if comparison.regressions else 0
