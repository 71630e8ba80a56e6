"""Arguments in, exit status out. Each command is imported only when it is the one asked for."""

import argparse
import gc
import glob
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from dweomer.cli.usage import CALL_AT_FAULT, SCRIPT_AT_FAULT, UsageError
from dweomer.console.printing import complain, show_json, show_problems
from dweomer.support.stack import MOST_FRAMES, borrowed_stack
from dweomer.support.system import is_terminal
from dweomer.syntax.diagnostics import ScriptError

_INTERRUPTED = 130
_BROKEN_PIPE = 141
_TAKE_CODE = {"-e": "--expression", "--expression": "--expression", "--solve": "--solve"}
_RULESET = "a name, as for `use`, or a path"


def main(argv: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    options = parse_arguments(arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            _set_encoding(stream, is_data=getattr(options, "csv", False))
    try:
        status = _dispatch(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again as it exits
        return _BROKEN_PIPE
    except KeyboardInterrupt:
        complain("\ninterrupted")
        return _INTERRUPTED
    except OSError as error:
        complain(f"error: {error.filename or 'output'}: {error.strerror}")
        return CALL_AT_FAULT
    return status


def _set_encoding(stream: io.TextIOWrapper, *, is_data: bool) -> None:
    """A pipe or file gets UTF-8, and not the locale's code page, which on Windows lacks most characters.

    ASCII is only ever chosen on purpose, so it is kept for text that a person reads.
    """
    is_kept = is_terminal(stream) or (stream.encoding == "ascii" and not is_data)
    stream.reconfigure(encoding=None if is_kept else "utf-8", errors="backslashreplace")


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    """Raises SystemExit."""
    words: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        # Code is no path to expand, and `-1d4` is no flag.
        code = next(rest, None) if argument in _TAKE_CODE else None
        words += _expanded(argument) if code is None else [f"{_TAKE_CODE[argument]}={code}"]
    return _parser().parse_args(words)


def _expanded(argument: str) -> list[str]:
    """Expand `~`, `*` and `?` as a Unix shell does, since the shells of Windows leave that to the program."""
    if argument.startswith("-") or os.path.lexists(argument):
        return [argument]
    path = os.path.expanduser(argument)
    if "*" not in path and "?" not in path:
        return [path]
    pattern = path.replace("[", "[[]")  # brackets are common in the names of folders
    return sorted(glob.glob(pattern, recursive=True)) or [path]


def script() -> int:
    """Run `main` as the whole process. Loaded scripts last until the end, so garbage collection is made rare."""
    mostly_loads = sys.argv[1:2] in (["run"], ["check"])
    gc.set_threshold(2_000_000 if mostly_loads else 100_000)
    status = main()
    gc.freeze()
    return status


def _dispatch(options: argparse.Namespace) -> int:
    try:
        with borrowed_stack(MOST_FRAMES):  # there is no host here whose own recursion needs a low limit
            return int(import_module(f"dweomer.cli.{options.command}").command(options))
    except UsageError as error:
        complain(f"error: {error}")
        return CALL_AT_FAULT
    except ScriptError as error:
        show_problems(error.diagnostics)
        if getattr(options, "json", False):
            show_json({"diagnostics": [diagnostic.as_json() for diagnostic in error.diagnostics]})
        return SCRIPT_AT_FAULT
    except MemoryError:
        complain("error: out of memory")
        return SCRIPT_AT_FAULT
    except (OSError, KeyboardInterrupt):
        raise
    except Exception as error:
        if os.environ.get("DWEOMER_TRACEBACK"):
            raise
        complain(f"internal error: {error!r}\nThis is a bug in Dweomer. Set DWEOMER_TRACEBACK=1 for details to report.")
        return SCRIPT_AT_FAULT


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print("dweomer", import_module("importlib.metadata").version("dweomer"))
        parser.exit()


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {text!r}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="dweomer", description="A scripting language for game item effects.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, takes: str = "") -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        if takes == "file":
            sub.add_argument("file", type=Path, nargs="?", metavar="FILE", help="a scenario")
            sub.add_argument("-e", "--expression", metavar="CODE", help="in place of a file, such as 4d6kh3")
            sub.add_argument("--use", action="append", default=[], metavar="RULESET", help="as a `use` line would")
        elif takes == "paths":
            where = "a file or a ruleset's folder (default: this folder)"
            sub.add_argument("paths", type=Path, nargs="*", default=[Path()], metavar="PATH", help=where)
        where = "another folder in which `use` looks"
        sub.add_argument("--path", type=Path, action="append", default=[], metavar="DIR", help=where)
        return sub

    run = command("run", "play a scenario once", "file")
    run.add_argument("--seed", type=int, metavar="N", help="repeat an earlier run (default: a new seed)")
    run.add_argument("--trace", action="store_true", help="show each action, event, roll and change")
    run.add_argument("--json", action="store_true", help="print one JSON object")

    odds = command("odds", "work out the chances of all that a scenario observes", "file")
    method = odds.add_mutually_exclusive_group()
    method.add_argument("--exact", action="store_true", help="fail instead of sampling")
    method.add_argument("--samples", type=_positive, metavar="N", help="sample N runs, without trying to be exact")
    odds.add_argument("--seed", type=int, default=0, metavar="N", help="for sampling (default: 0)")
    odds.add_argument("--jobs", type=_positive, metavar="N", help="processes to work in (default: one for each core)")
    odds.add_argument("--against", metavar="OVERLAY", help="compare with the odds under this overlay, by name or path")
    odds.add_argument("--solve", metavar="GOAL", help='find the `vary` value that is closest to a goal: "won = 50%%"')
    odds.add_argument("--plot", type=Path, metavar="FILE", help="also draw a chart, as .svg or .png")
    view = odds.add_mutually_exclusive_group()
    view.add_argument("--summary", action="store_true", help="one line for each case, or a grid for two `vary` lines")
    for words in ("at least", "at most"):
        flag, name = f"--{words.replace(' ', '-')}", words.replace(" ", "_")
        view.add_argument(
            flag, dest="view", action="store_const", const=name, help=f"the chance of {words} each number"
        )
    odds.set_defaults(view="exactly")
    form = odds.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one JSON object")
    form.add_argument("--csv", action="store_true", help="print a row for each outcome")

    check = command("check", "find mistakes without running anything", "paths")
    check.add_argument("--json", action="store_true", help="print one JSON object")

    test = command("test", "check each `test` block on every outcome", "paths")
    test.add_argument("--coverage", action="store_true", help="report the lines and branches that no test reached")

    for each in (run, odds, test):
        each.add_argument("--interpret", action="store_true", help="use the plain interpreter, and not compiled code")

    show = command("show", "print one definition as it stands after overlays")
    show.add_argument("ruleset", metavar="RULESET", help=_RULESET)
    show.add_argument("name", metavar="NAME", help="such as `name`, or `name.member` for one member")

    diff = command("diff", "list what two rulesets disagree on")
    diff.add_argument("first", metavar="RULESET", help=_RULESET)
    diff.add_argument("second", nargs="?", metavar="RULESET", help="which gets any mods (default: the first)")

    repl = command("repl", "try things out in a live game")
    repl.add_argument("rulesets", nargs="*", metavar="RULESET", help=f"{_RULESET} (default: ./rules and sandbox)")
    repl.add_argument("--seed", type=int, metavar="N", help="repeat an earlier game (default: a new seed)")

    docs = command("docs", "build a static site for rulesets")
    docs.add_argument("rulesets", nargs="+", metavar="RULESET", help=_RULESET)
    docs.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the site goes")
    docs.add_argument("--pages", type=Path, metavar="DIR", help="Markdown pages of your own, to come first")
    docs.add_argument("--playground", action="store_true", help="add a page that runs scripts; this needs Node.js")

    for each in (run, odds, check, test, show, diff, repl, docs):
        what = f"a player's mod: {_RULESET}. Repeat it in load order; a later one wins a conflict"
        each.add_argument("--mod", dest="mods", action="append", default=[], metavar="NAME", help=what)

    fmt = command("fmt", "put scripts into one style", "paths")
    fmt.add_argument("--check", action="store_true", help="change nothing, and fail if anything would change")

    command("lsp", "serve an editor, over standard input and output")
    command("new", "start a ruleset").add_argument("folder", type=Path, metavar="DIR", help="where it goes")
    return parser
