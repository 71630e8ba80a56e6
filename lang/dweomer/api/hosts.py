"""What a host has bound: its classes to kinds, and its functions to questions. Scripts reach nothing else."""

import inspect
from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import NamedTuple

from dweomer.ir.callables import Signature
from dweomer.ir.program import Kind, Program
from dweomer.ir.types import NOTHING
from dweomer.support.wording import did_you_mean


class HostError(Exception):
    """The host's classes or functions do not match what the scripts declare."""


class Mismatch(TypeError):
    """A Python value is not of the type that a script wants."""


class Binding(NamedTuple):
    """Ties one of the host's classes to a kind."""

    kind: Kind
    paths: dict[str, str]
    """For each extern field, its attribute, which may be dotted."""

    def get(self, host: object, key: str) -> object:
        try:
            return attrgetter(self.paths[key])(host)
        except AttributeError as error:
            raise HostError(f"{self.kind} has `extern {key}`, but {error}") from error

    def set(self, host: object, key: str, value: object) -> None:
        path, _, name = self.paths[key].rpartition(".")
        setattr(attrgetter(path)(host) if path else host, name, value)


class Bindings:
    """The `bind` argument of a game, checked against its scripts. Raises HostError."""

    def __init__(self, program: Program, bind: Mapping[str, object]) -> None:
        self.questions: dict[str, Callable[..., object]] = {}
        self._classes: dict[type, Binding] = {}
        kinds = {name: each for name, each in program.names.categories.items() if isinstance(each, Kind)}
        known = [*kinds, *program.names.externs, *(f"{name}.{key}" for name in kinds for key in kinds[name].externs)]
        for name, given in bind.items():
            if name in program.names.externs:
                self.questions[name] = _question(name, given, program.names.externs[name])
            elif name in kinds and isinstance(given, type):
                self._classes[given] = _binding(kinds[name], given, bind)
            elif name in kinds:
                raise HostError(f"`{name}` is a kind, so it binds to a class, and not to {given!r}")
            elif name not in known:
                raise HostError(
                    f"the scripts have no kind or extern called `{name}`; {did_you_mean(name, known)}".rstrip("; ")
                )
            elif name.partition(".")[0] not in bind or not isinstance(given, str):
                raise HostError(f"`{name}` takes the name of an attribute, and its kind must be bound too")
        for name in program.names.needs_host:
            if bind and name not in self.questions:
                raise HostError(f"nothing is bound to `extern def {name}`, and it has no body to stand in")

    def of(self, host: object) -> Binding | None:
        """That of the object's class, or of its nearest base class that is bound."""
        return next((self._classes[each] for each in type(host).__mro__ if each in self._classes), None)


def _question(name: str, given: object, signature: Signature) -> Callable[..., object]:
    if signature.result is NOTHING:
        raise HostError(f"`{name}` has no result, so it is not bound: look for it in each result's `effects`")
    if not callable(given):
        raise HostError(f"`{name}` binds to a function, and not to {given!r}")
    try:
        inspect.signature(given).bind(*signature.parameters)
    except TypeError as error:
        raise HostError(f"the function for `{name}{signature}` cannot take those arguments: {error}") from None
    except ValueError:
        pass  # some of Python's builtins have no signature to inspect
    return given


def _binding(kind: Kind, cls: type, bind: Mapping[str, object]) -> Binding:
    paths = {key: str(bind.get(f"{kind.name}.{key}", key)) for key in kind.externs}
    for key, path in paths.items():
        name = path.partition(".")[0]
        if not _may_have(cls, name):
            hint = f'to use another attribute, bind "{kind}.{key}" to its name'
            raise HostError(f"{kind} has `extern {key}`, but {cls.__name__} has no attribute {name!r}; {hint}")
        if kind.externs[key] and name == path and _is_read_only(cls, name):
            raise HostError(
                f"scripts may assign {kind}.{key}, but {cls.__name__}.{name} is read-only; make it a `const`"
            )
    return Binding(kind, paths)


def _may_have(cls: type, name: str) -> bool:
    """Whether objects of this class can have the attribute.

    A plain class assigns its attributes in its methods. One with no methods passes, and its first object is checked.
    """
    members = [member for each in cls.__mro__ for member in vars(each).values()]
    methods = [member for member in members if inspect.isfunction(member)]
    annotated = any(name in inspect.get_annotations(each) for each in cls.__mro__)
    assigned = any(name in method.__code__.co_names for method in methods)
    return hasattr(cls, name) or hasattr(cls, "__getattr__") or annotated or assigned or not methods


def _is_read_only(cls: type, name: str) -> bool:
    attribute = inspect.getattr_static(cls, name, None)
    is_frozen = getattr(getattr(cls, "__dataclass_params__", None), "frozen", False)
    is_frozen = is_frozen or getattr(cls.__setattr__, "__name__", "") == "_frozen_setattrs"
    return is_frozen or issubclass(cls, tuple) or (isinstance(attribute, property) and attribute.fset is None)
