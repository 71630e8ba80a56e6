"""Odds as tables with bars. When piped, or under NO_COLOR, they are plain text."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from rich.console import Console
from rich.table import Table
from rich.text import Text

from dweomer.odds.results import NOT_OBSERVED, Observed, Odds, Outcome, wilson
from dweomer.syntax.diagnostics import printable

_MAX_ROWS = 24
_BAR_WIDTH, _NARROW_BAR_WIDTH = 30, 10
_LONGEST_FRACTION = 15
_EIGHTHS = " \u258f\u258e\u258d\u258c\u258b\u258a\u2589"
_PIPED_WIDTH = 120


class _Column(NamedTuple):
    title: str
    odds: Odds
    baseline: Odds | None = None
    """What it is compared with."""


class _Band(NamedTuple):
    label: str
    values: Sequence[Observed]


def show_odds(before: list[Odds], after: list[Odds] | None, seed: int | None) -> None:
    fancy = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    console = Console(
        color_system="auto" if fancy else None, width=None if sys.stdout.isatty() else _PIPED_WIDTH, highlight=False
    )
    blocks = fancy and console.encoding.startswith("utf")
    columns = list(_columns(before, after))
    for name in dict.fromkeys(name for column in columns for name in column.odds.observations):
        bands = _bands(sorted({o.observed for column in columns for o in _outcomes(column.odds, name)}))
        together = _columns_that_fit(console, name, columns, bands, step=2 if after else 1)
        for start in range(0, len(columns), together):
            with console.capture() as capture:
                console.print(_table(name, columns[start : start + together], bands, blocks=blocks))
            print("\n".join(line.rstrip() for line in capture.get().splitlines()), end="\n\n")
    samples = {column.odds.samples for column in columns}
    if samples == {None}:
        print("All odds are exact.")
    else:
        exact = " Columns without +/- are exact." if None in samples else ""
        seeded = "" if seed is None else f" with --seed {seed}"
        print(f"Sampled {max(filter(None, samples)):,} times{seeded}; +/- covers a 95% interval.{exact}")


def _columns(before: list[Odds], after: list[Odds] | None) -> Iterator[_Column]:
    def title(odds: Odds, *more: str) -> str:
        settings = (f"{name} = {v if isinstance(v, str) else json.dumps(v)}" for name, v in odds.vary.items())
        return "\n".join([*settings, *more])

    if after is None:
        yield from (_Column(title(odds), odds) for odds in before)
        return
    baselines = {title(odds): odds for odds in before}
    changed = {title(odds): odds for odds in after}
    for case in baselines | changed:
        if case in baselines:
            yield _Column(title(baselines[case], "before"), baselines[case])
        if case in changed:
            yield _Column(title(changed[case], "after"), changed[case], baselines.get(case))


def _bands(values: list[Observed]) -> list[_Band]:
    """A row for each value. When there are too many numbers, a row for each range of a round width."""
    numbers = [value for value in values if value.is_number]
    others = [_Band(value.label, [value]) for value in values if not value.is_number]
    if len(numbers) <= _MAX_ROWS:
        return [*(_Band(value.label, [value]) for value in numbers), *others]
    low, high = numbers[0].number, numbers[-1].number
    widths = (Fraction(digit * 10**power, 1000) for power in count() for digit in (1, 2, 5))
    width = next(width for width in widths if high // width - low // width < _MAX_ROWS)
    groups: dict[int, list[Observed]] = {}
    for value in numbers:
        groups.setdefault(value.number // width, []).append(value)
    labels = (g[0].label if len(g) == 1 else f"{g[0].label}..{g[-1].label}" for g in groups.values())
    return [*map(_Band, labels, groups.values()), *others]


def _columns_that_fit(console: Console, name: str, columns: list[_Column], bands: list[_Band], step: int) -> int:
    roomy = console.options.update_width(sys.maxsize)
    fitting = step
    while fitting < len(columns):
        trial = fitting + step
        tables = (_table(name, columns[at : at + trial], bands, blocks=False) for at in range(0, len(columns), trial))
        if any(console.measure(table, options=roomy).maximum > console.width for table in tables):
            break
        fitting = trial
    return fitting


def _table(name: str, columns: list[_Column], bands: list[_Band], *, blocks: bool) -> Table:
    table = Table(box=None, pad_edge=False, padding=(0, 2), collapse_padding=True)
    table.add_column(_text(name, "bold"), justify="right", overflow="fold")
    cells = []
    for column in columns:
        table.add_column(_text(column.title), overflow="fold")
        chances = [_chance(column.odds, name, band) for band in bands]
        cells.append((column, chances, _figures(column, name, bands, chances)))
    tallest = max(chance for _, chances, _ in cells for chance in chances) or Fraction(1)
    width = _BAR_WIDTH if len(columns) == 1 else _NARROW_BAR_WIDTH
    for row, band in enumerate(bands):
        if not any(chances[row] for _, chances, _ in cells):
            continue
        bars = (_bar(chances[row] / tallest * width, blocks=blocks) for _, chances, _ in cells)
        table.add_row(
            _text(band.label or '""'), *(figures[row] + bar for (*_, figures), bar in zip(cells, bars, strict=True))
        )
    summaries = [column.odds.summary(name) if name in column.odds.observations else None for column in columns]
    if any(summaries) and len(bands) > 1:
        means = (s and f"{_decimal(s.mean)}{_accuracy(s.mean, s.margin)}" for s in summaries)
        table.add_row(_text("mean", "dim"), *(_text(mean or "") for mean in means))
        table.add_row(_text("range", "dim"), *(_text(f"{s.low}..{s.high}" if s else "") for s in summaries))
    return table


def _outcomes(odds: Odds, name: str) -> tuple[Outcome, ...]:
    return odds.observations.get(name, (Outcome(NOT_OBSERVED, Fraction(1)),))


def _chance(odds: Odds, name: str, band: _Band) -> Fraction:
    return Fraction(sum(o.p for o in _outcomes(odds, name) if band.values[0] <= o.observed <= band.values[-1]))


def _figures(column: _Column, name: str, bands: list[_Band], chances: list[Fraction]) -> list[Text]:
    """For each row: the percentage, then its fraction or its margin, then its change."""
    details = [_detail(chance, column.odds.samples) for chance in chances]
    width = max(map(len, details))
    figures = []
    for band, chance, detail in zip(bands, chances, details, strict=True):
        figure = Text(f"{_percent(chance):>7} ").append(f"{detail:<{width}} ", "dim")
        if column.baseline:
            change = float(chance - _chance(column.baseline, name, band)) * 100
            figure.append(f"{f'{change:+.2f}' if change else '':>7} ", "green" if change > 0 else "red")
        figures.append(figure)
    return figures


def _percent(chance: Fraction) -> str:
    """Rounding never turns the possible into 0%, or the uncertain into 100%."""
    if chance in (0, 1):
        return "100%" if chance else "-"
    shown = f"{float(chance):.2%}"
    return {"0.00%": "<0.01%", "100.00%": ">99.99%"}.get(shown, shown)


def _detail(chance: Fraction, samples: int | None) -> str:
    if samples and chance:
        return f"+/-{max(abs(end - float(chance)) for end in wilson(chance, samples)):.2%}"
    return _short_fraction(chance)


def _short_fraction(value: Fraction) -> str:
    is_short = 1 < value.denominator < 10**_LONGEST_FRACTION and len(str(value)) <= _LONGEST_FRACTION
    return str(value) if is_short else ""


def _decimal(value: Fraction | float) -> str:
    return f"{float(value):.3f}".rstrip("0").rstrip(".")


def _accuracy(mean: Fraction, margin: float | None) -> str:
    return (
        f" +/-{_decimal(margin)}" if margin is not None else f" ({shown})" if (shown := _short_fraction(mean)) else ""
    )


def _bar(cells: Fraction, *, blocks: bool) -> Text:
    if not blocks:
        return Text("#" * round(cells))
    whole, eighths = divmod(round(cells * 8), 8)
    return Text(("\u2588" * whole + _EIGHTHS[eighths]).rstrip(), "cyan")


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
