"""The public Python API."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path

from dweomer.checker.loader import Loader
from dweomer.odds.analysis import Analysis, Method
from dweomer.odds.results import Odds


def scenario_odds(
    file: str | os.PathLike[str],
    *,
    exact: bool = False,
    samples: int | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    path: Sequence[str | os.PathLike[str]] = (),
) -> list[Odds]:
    """The odds of a scenario file, one entry for each case of its `vary` lines.

    They are exact where that is feasible, and else sampled. `exact` refuses to sample, and `samples` always does.
    Sampling is shared out through the `executor`, if one is given, and its result is the same for a seed either way.
    `path` adds folders in which `use` looks. Raises ScriptError if the script is at fault.
    """
    if samples is not None and (exact or samples < 1):
        raise ValueError("`samples` must be at least 1, and cannot be given with `exact`")
    analysis = Analysis(Loader([Path(folder) for folder in path]).load(Path(file)))
    method = Method(exact, samples, seed=seed, executor=executor)
    return [analysis.odds(case, method) for case in analysis.cases()]
