"""The odds of what an action does, as tables: its messages, and the changes that depend on the dice."""

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from math import log2
from typing import Any

from dweomer import Game, Odds, Prompt, ScriptError
from dweomer.api.snippets import prepare
from dweomer.odds.results import Given, Observed, Outcome, summary_of, wilson
from dweomer.repl.plays import APPEARS, MESSAGES, NOT_THERE, VALUE, Play, Player, Subject, Unanswered
from dweomer.repl.references import Resolved
from dweomer.runtime.faults import Fault

_MOST_QUESTIONS = 10
_MOST_TABLES = 4
_MOST_ROWS = 16


class Outcomes:
    def __init__(self, game: Game, resolved: Resolved) -> None:
        self._game = game
        self._function = prepare(game._session, *resolved, compiled=False)[0].snippet.function
        self._player = Player(game, resolved)
        self.left_out: list[str] = []
        """What else may change, once `odds` has given tables for the first few."""

    def odds(self, ask: Callable[[Prompt], Any]) -> Odds:
        """Asks each question once. Changes nothing. Raises ScriptError."""
        player = self._player
        may_be_exact = True
        while True:
            try:
                if may_be_exact and (ways := player.every_way()) is not None:
                    return self._tables(ways, None)
                may_be_exact = False
                samples = list(player.samples())
                return self._tables(samples, len(samples))
            except Unanswered as unanswered:
                if len(player.answers) >= _MOST_QUESTIONS:
                    raise LookupError("this asks too many different questions; give answers with `answer`") from None
                player.answers[unanswered.question] = ask(unanswered.prompt)
            except Fault as fault:
                raise ScriptError([fault.diagnostic(self._function.span)]) from None

    def _tables(self, runs: list[Play], samples: int | None) -> Odds:
        if not runs:
            raise LookupError("what is `given` never held")
        before = self._player.before
        total = sum(run.weight for run in runs)
        tallies = self._tallies(runs)
        happens = [each for each, tally in tallies.items() if list(tally) != [before.get(each)]]
        uncertain = [each for each in happens if len(tallies[each].keys() - {NOT_THERE}) > 1 or each == MESSAGES]
        uncertain.sort(key=lambda each: each[0] is None and each not in (MESSAGES, APPEARS, VALUE))
        shown = uncertain or [each for each in happens if before.get(each, NOT_THERE) != NOT_THERE] or [MESSAGES]
        # A whole list or map is too long for a row, so it gets a table only if nothing else would.
        short = [each for each in shown if not any(str(value).startswith(("[", "{")) for value in tallies[each])]
        tabled = self._most_telling(short or shown, runs)
        self.left_out = [self._title(each) for each in shown if each not in tabled]
        tables = {self._title(each): _rows(tallies[each], samples) for each in tabled}
        summaries = {title: summary for title, rows in tables.items() if (summary := summary_of(rows, samples))}
        played = samples and self._player.samples_played
        given = Given(Fraction(total, played or 1), runs=samples) if self._function.givens else None
        return Odds({}, tables, played, summaries=summaries, given=given)

    def _tallies(self, runs: list[Play]) -> dict[Subject, dict[Any, Fraction]]:
        """The chance of each value of each subject."""
        total = sum(run.weight for run in runs)
        weights = {each: defaultdict[Any, Fraction](Fraction) for each in (MESSAGES, APPEARS)}
        for run in runs:
            for subject, left in run.after.items():
                weights.setdefault(subject, defaultdict(Fraction))[left] += run.weight
        tallies = {}
        for subject, lefts in weights.items():
            if unchanged := total - sum(lefts.values()):
                lefts[self._player.before.get(subject)] += unchanged
            tally = tallies[subject] = defaultdict[Any, Fraction](Fraction)
            for left, weight in lefts.items():
                for value, chance in self._player.values_of(left).items():
                    tally[value] += chance * weight / total
        return dict(tallies)

    def _most_telling(self, subjects: list[Subject], runs: list[Play]) -> list[Subject]:
        """The messages and what appears, and then each time the subject that those before it leave most in doubt."""
        if len(subjects) <= _MOST_TABLES:
            return subjects
        chosen = [each for each in subjects if each in (MESSAGES, APPEARS)]
        while len(chosen) < _MOST_TABLES:
            groups = defaultdict[tuple[Any, ...], list[Play]](list)
            for run in runs:
                groups[tuple(self._left_by(run, each) for each in chosen)].append(run)
            doubts = {
                subject: round(sum(self._doubt(subject, group) for group in groups.values()), 9)
                for subject in subjects
                if subject not in chosen
            }
            chosen.append(max(doubts, key=doubts.__getitem__))
        return chosen

    def _doubt(self, subject: Subject, runs: list[Play]) -> float:
        """Its entropy over these plays, times their weight."""
        lefts = defaultdict[Any, float](float)
        for run in runs:
            lefts[self._left_by(run, subject)] += float(run.weight)
        weights = defaultdict[Any, float](float)
        for left, weight in lefts.items():
            for value, chance in self._player.values_of(left).items():
                weights[value] += weight * chance
        total = sum(weights.values())
        return sum(weight * (log2(total) - log2(weight)) for weight in weights.values() if weight)

    def _left_by(self, run: Play, subject: Subject) -> Any:
        return run.after.get(subject, self._player.before.get(subject))

    def _title(self, subject: Subject) -> str:
        owner, field = subject
        if owner is None:
            return field
        return f"{owner if isinstance(owner, str) else self._game.entity(owner)}.{field}"


def _rows(tally: dict[Any, Fraction], samples: int | None) -> tuple[Outcome, ...]:
    """Numbers go in order, and the rest from the most likely."""
    rows = [(Observed.of(value), tally[value]) for value in sorted(each for each in tally if not isinstance(each, str))]
    texts = sorted(((each, tally[each]) for each in tally if isinstance(each, str)), key=lambda row: -row[1])
    if len(texts) > _MOST_ROWS:
        rare = texts[_MOST_ROWS - 1 :]
        texts[_MOST_ROWS - 1 :] = [(f"({len(rare)} others)", sum((chance for _, chance in rare), Fraction(0)))]
    rows += [(Observed.of(text)._replace(number=place), chance) for place, (text, chance) in enumerate(texts)]
    return tuple(Outcome(value, chance, wilson(chance, samples) if samples else None) for value, chance in rows)
