"""`dweomer odds`"""

import argparse
import csv
import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from fractions import Fraction

from dweomer.cli.loading import loader_for, ruleset_package, with_mods
from dweomer.cli.usage import FINE, scenario_file
from dweomer.console.printing import complain, show_json, show_problems
from dweomer.console.progress import showing_progress
from dweomer.odds.analysis import Analysis, Method
from dweomer.odds.results import NOT_OBSERVED, Given, Odds, Outcome, Summary
from dweomer.support.system import collector_paused
from dweomer.syntax.diagnostics import in_reading_order, render

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def command(options: argparse.Namespace) -> int:
    sys.set_int_max_str_digits(0)  # an exact fraction can have many thousands of digits
    loader = loader_for(options)
    package = with_mods(loader, loader.load(scenario_file(options)), options)
    versions = [package]
    if options.against:
        versions.append(package.using(ruleset_package(loader, options.against, options.file.resolve())))
    work = [(analysis, analysis.cases()) for analysis in map(Analysis.of, versions)]
    show_problems(in_reading_order({each for analysis, _ in work for each in analysis.warnings}))
    with _pool(options.jobs) as executor, showing_progress(sum(len(cases) for _, cases in work)) as progress:
        method = Method(
            options.exact,
            options.samples,
            seed=options.seed,
            executor=executor,
            interpret=options.interpret,
            on_progress=progress.advance,
            on_search=progress.search,
        )
        before, *after = [[analysis.odds(case, method) for case in cases] for analysis, cases in work]

    reasons = (odds.why_sampled for cases in (before, *after) for odds in cases if odds.samples and odds.why_sampled)
    for reason in {reason.span: reason for reason in reasons}.values():
        complain(render(reason, "note") + "\n")
    if not any(odds.observations for odds in before):
        complain("note: this scenario observes nothing; add a line such as `observe total = roll(2d6)`")
    if options.json:
        against = {"against": {"overlay": options.against, **_as_json(after[0])}} if after else {}
        with collector_paused():
            show_json({**_as_json(before), **against})
    elif options.csv:
        _write_csv({"before": before, "after": after[0]} if after else {"": before})
    else:
        from dweomer.console.charts import show_odds

        show_odds(before, after[0] if after else None, options.seed)
    return FINE


@contextmanager
def _pool(jobs: int | None) -> Iterator[Executor | None]:
    """No process starts until there is something to sample."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if (jobs or cores) == 1 or sys.platform == "emscripten":  # Pyodide has no processes
        yield None
        return
    context = multiprocessing.get_context("spawn")  # forking is unsafe beside the progress bar's thread
    pool = ProcessPoolExecutor(min(jobs or cores, 61), context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    try:
        yield pool
    except BaseException:
        for worker in multiprocessing.active_children():
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _as_json(cases: list[Odds]) -> dict[str, object]:
    objects = [_case_as_json(odds) for odds in cases]
    return {"cases": objects} if cases[0].vary else objects[0]


def _case_as_json(odds: Odds) -> dict[str, object]:
    return {
        **({"vary": odds.vary} if odds.vary else {}),
        "method": odds.method,
        **({} if odds.samples is None else {"samples": odds.samples}),
        **({"rest": odds.rest} if odds.method == "bounded" else {}),
        **({"why_sampled": {**odds.why_sampled.as_json(), "severity": "note"}} if odds.why_sampled else {}),
        **({"given": _given_as_json(odds.given)} if odds.given else {}),
        "observations": {name: [_outcome_as_json(o) for o in outcomes] for name, outcomes in odds.observations.items()},
        "summaries": {name: _summary_as_json(summary) for name, summary in odds.summaries.items()},
    }


def _given_as_json(given: Given) -> dict[str, object]:
    return {
        "p": float(given.p),
        **({"interval": given.interval} if given.interval else {"exact": str(given.p)}),
        **({} if given.runs is None else {"runs": given.runs}),
    }


def _outcome_as_json(outcome: Outcome) -> dict[str, object]:
    return {
        "value": outcome.value,
        "p": float(outcome.p),
        **({"interval": outcome.interval} if outcome.interval else {"exact": str(outcome.p)}),
        **({"observed": False} if outcome.observed == NOT_OBSERVED else {}),
    }


def _summary_as_json(summary: Summary) -> dict[str, object]:
    def number(value: Fraction | None) -> float | None:
        if value is None:
            return None
        return value.numerator if value.denominator == 1 else float(value)

    accuracy = {"exact_mean": str(summary.mean)} if summary.margin is None else {"margin": summary.margin}
    unsure = {"unsure": True} if summary.unsure else {}
    return {
        "mean": float(summary.mean),
        **accuracy,
        **unsure,
        "min": number(summary.low),
        "max": number(summary.high),
        "deviation": summary.deviation,
        "median": number(summary.median),
        "percentiles": {str(rank): number(value) for rank, value in summary.percentiles.items()},
    }


def _write_csv(versions: dict[str, list[Odds]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    varied = list(next(iter(versions.values()))[0].vary)
    writer.writerow(
        [*(["rules"] if len(versions) > 1 else []), *varied, "observation", "value", "p", "exact", "low", "high"]
    )
    for version, cases in versions.items():
        for odds in cases:
            start = [*([version] if version else []), *map(_cell, odds.vary.values())]
            for name, outcomes in odds.observations.items():
                for outcome in outcomes:
                    value = outcome.value if outcome.observed.is_number else outcome.observed.label
                    accuracy = ["", *outcome.interval] if outcome.interval else [outcome.p, "", ""]
                    writer.writerow([*start, name, _cell(value), float(outcome.p), *accuracy])


def _cell(value: object) -> object:
    """A spreadsheet must not take a script's text for a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
