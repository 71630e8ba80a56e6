"""`dweomer odds`"""

import argparse
import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from attrs import evolve

from dweomer.cli.loading import loader_for, ruleset_package, scenario_package
from dweomer.cli.usage import FINE, UsageError, is_one_file, require_extra, scenario_file, search_path
from dweomer.console.printing import complain, show_json, show_problems
from dweomer.console.progress import Listeners, showing_progress
from dweomer.driver.cache import scenario_build
from dweomer.odds.analysis import Analysis, Method
from dweomer.odds.figures import View
from dweomer.odds.goals import Goal, GoalError
from dweomer.reports import data
from dweomer.reports.report import Question, Report
from dweomer.reports.summaries import goal_warnings
from dweomer.support.system import collector_paused, write_whole
from dweomer.syntax.diagnostics import in_reading_order, render

_PATIENCE = 3
"""Seconds. A sweep with less than this to go is quicker in one process than by starting more."""
_PLOT_FORMS = ("svg", "png")


def command(options: argparse.Namespace) -> int:
    sys.set_int_max_str_digits(0)  # an exact fraction can have many thousands of digits
    report = answer(options, showing_progress)
    for warning in goal_warnings(report.versions):
        complain(f"note: {warning}")
    if not report.observed:
        complain("note: this scenario observes nothing; add a line such as `observe total = roll(2d6)`")
    if options.json:
        with collector_paused():
            show_json(data.as_json(report))
    elif options.csv:
        summary = data.grid_rows if len(report.varied) == 2 else data.summary_rows
        data.write_csv((summary if options.summary else data.outcome_rows)(report), sys.stdout)
    else:
        from dweomer.console.charts import show_report

        show_report(report)
    if options.plot:
        write_plot(report, options.plot)
    return FINE


def answer(options: argparse.Namespace, watch: Callable[[int | None], AbstractContextManager[Listeners]]) -> Report:
    """`watch` shows the progress of that many cases. Raises UsageError or ScriptError."""
    if options.plot:
        _check_plot_file(options.plot)
    try:
        report = _work_out(options, watch)
    except GoalError as error:
        raise UsageError(f"--solve: {error}") from None
    reasons = (odds.why_sampled for odds in report.cases if odds.samples and odds.why_sampled)
    for reason in {str(reason.span): reason for reason in reasons}.values():
        complain(render(reason, "note") + "\n")
    return evolve(report, view=View(options.view), is_summary=options.summary)


def _work_out(options: argparse.Namespace, watch: Callable[[int | None], AbstractContextManager[Listeners]]) -> Report:
    goal = None if options.solve is None else Goal.parse(options.solve)
    analyses = _analyses(options)
    question = Question(analyses, goal)
    show_problems(in_reading_order({each for analysis in analyses for each in analysis.warnings}))
    with _pool(options.jobs) as executor, watch(question.size) as progress:
        method = Method(
            options.exact,
            options.samples,
            seed=options.seed,
            executor=executor,
            patience=0 if options.jobs else _PATIENCE,
            interpret=options.interpret,
            on_progress=progress.advance,
            on_search=progress.search,
        )
        return question.answer(method, options.against or "")


def _analyses(options: argparse.Namespace) -> list[Analysis]:
    """Of the scenario, and then of the same under the overlay, if there is one."""
    if is_one_file(options) and not options.against:
        return [Analysis(scenario_build(scenario_file(options), search_path(options), to_run=False, mods=options.mods))]
    loader = loader_for(options)
    package = scenario_package(loader, options)
    versions = [package]
    if options.against:
        overlay = ruleset_package(loader, options.against, options.file and options.file.resolve())
        versions.append(package.using(overlay))
    return [Analysis.of(version) for version in versions]


def _check_plot_file(file: Path) -> None:
    """Before the work, which may be long."""
    if file.is_dir():
        raise UsageError(f"--plot {file}: that is a folder; name a file, such as {file / 'odds.svg'}")
    if file.suffix[1:].lower() not in _PLOT_FORMS:
        raise UsageError(f"--plot {file}: a plot is an SVG or a PNG; end its name with .svg or .png")
    if not file.parent.is_dir():
        raise UsageError(f"--plot {file}: there is no folder {file.parent}; make it, or name another")
    if not all(os.access(each, os.W_OK) for each in (file.parent, file) if each.exists()):
        raise UsageError(f"--plot {file}: you may not write there; name another file")
    require_extra("matplotlib", "plot")


def write_plot(report: Report, file: Path) -> None:
    if not report.observed:
        raise UsageError(f"--plot {file}: there is nothing to draw; add an `observe` line")
    from dweomer.reports import plots

    picture, lacks_letters = plots.render(report, file.suffix[1:].lower())
    try:
        write_whole(file, picture)
    except OSError as error:
        raise UsageError(f"--plot {file}: it cannot be written ({error.strerror}); name another file") from None
    if lacks_letters:
        complain(f"note: the font of {file} lacks some of its letters; an SVG uses the fonts of whatever shows it")


@contextmanager
def _pool(jobs: int | None) -> Iterator[Executor | None]:
    """No process starts until there is work to share."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if (jobs or cores) == 1 or sys.platform == "emscripten":  # Pyodide has no processes
        yield None
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    others = set(multiprocessing.active_children())  # a notebook may have processes of its own
    context = multiprocessing.get_context("spawn")  # forking is unsafe beside the progress bar's thread
    pool = ProcessPoolExecutor(min(jobs or cores, 61), context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    try:
        yield pool
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
