"""What a host has bound: its classes to kinds, and its functions to questions. Scripts reach nothing else."""

import inspect
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from enum import Enum
from operator import attrgetter
from typing import Any, Generic, NamedTuple, TypeVar

from dweomer.api.values import Entity, category_called, from_numpy
from dweomer.ir.callables import Signature
from dweomer.ir.program import Kind, Program, plain_name
from dweomer.ir.types import NOTHING
from dweomer.support.wording import did_you_mean

T = TypeVar("T")


class HostError(Exception):
    """The host's classes or functions do not match what the scripts declare."""


class Mismatch(TypeError):
    """A Python value is not of the type that a script wants."""


class Bind(Generic[T]):
    """An entry of `bind` that says more than which class it is.

    `kind` gives the name of an object's kind, or None if scripts are not to see it.
    `key` gives what identifies an object, where the host makes a fresh one each time.
    `holds` is the list of what an object holds: an attribute's name, a getter, or a getter and a setter.
    `make` builds the object for an entity that a script has made.
    """

    def __init__(
        self,
        cls: type[T],
        *,
        kind: Callable[[T], str | Enum | None] | None = None,
        key: Callable[[T], Hashable] | None = None,
        holds: str | Callable[[T], Sequence[Any]] | tuple[Callable[[T], Any], Callable[[T, Any], Any]] | None = None,
        make: Callable[[Entity], T | None] | None = None,
    ) -> None:
        if not isinstance(cls, type):
            raise HostError(f"`Bind` takes a class, and not {cls!r}")
        for name, given in {"kind": kind, "key": key, "make": make}.items():
            if given is not None and not callable(given):
                raise HostError(f"`{name}` of a `Bind` is a function, and not {given!r}")
        self.cls = cls
        self.kind = kind
        self.key = key
        self.holds = holds
        self.make = make


class Attribute(NamedTuple):
    """How to reach one value on a host's object."""

    title: str
    """For messages."""
    get: Callable[[Any], Any]
    set: Callable[[Any, Any], object] | None
    is_named: bool = False
    """Whether the host gave its name, and not functions."""


class Binding:
    """One of the host's classes, and the kinds that its objects can be."""

    def __init__(self, name: str, bind: Bind[Any], program: Program, entries: Mapping[str, object]) -> None:
        self.name = name
        self.bind = bind
        self.category = program.names.categories.get(name)
        self.key: Callable[[Any], Hashable] | None = bind.key or (bind.cls if bind.cls in (int, str) else None)
        """Python may or may not reuse one object for two equal numbers or texts, so those go by their value."""
        self.holds = None if bind.holds is None else _attribute(bind.cls, "holds", bind.holds)
        self._names = program.names
        self._entries = entries
        self._attributes: dict[Kind, dict[str, Attribute]] = {}
        self._watched: dict[Kind, list[str]] = {}
        if bind.kind is None and not isinstance(self.category, Kind):
            raise HostError(
                f"`{name}` is a type, so say which kind each object is: `Bind({bind.cls.__name__}, kind=...)`"
            )
        if bind.make and self.category is None:
            raise HostError(f"`make` needs to know which kinds it is for, but there is no type called `{name}`")
        if isinstance(self.category, Kind):
            self.attributes(self.category)

    def identity(self, host: object) -> Hashable:
        cls: object = self.bind.cls
        return (cls, self.key(host)) if self.key else id(host)

    def kind_of(self, host: object) -> Kind | None:
        name = self.bind.kind(host) if self.bind.kind else self.name
        if name is None:
            return None
        if isinstance(name, Enum):
            name = name.value if isinstance(name.value, str) else name.name.lower()
        kind = category_called(name, self._names) if isinstance(name, str) else None
        if not isinstance(kind, Kind):
            close = did_you_mean(str(name), self._names.categories)
            raise HostError(f"the scripts have no kind called {name!r}, for {host!r}; {close}".rstrip("; "))
        return kind

    def attributes(self, kind: Kind) -> dict[str, Attribute]:
        """One for each extern field of the kind."""
        if kind not in self._attributes:
            self._attributes[kind] = {key: self._attribute_for(kind, key) for key in kind.externs}
        return self._attributes[kind]

    def watched(self, kind: Kind) -> list[str]:
        """The fields to read around a setter, in case it changes them. A host's getter is not called just for that."""
        if kind not in self._watched:
            attributes = self.attributes(kind).items()
            self._watched[kind] = [key for key, each in attributes if kind.externs[key] and each.set and each.is_named]
        return self._watched[kind]

    def _attribute_for(self, kind: Kind, key: str) -> Attribute:
        cls = self.bind.cls
        field = attribute_name(key)
        nearest_first = sorted(kind.ancestors, key=lambda each: (-len(each.ancestors), each.key))
        owners = [*(name for each in nearest_first for name in (each.key, each.name)), self.name]
        entries = (f"{owner}.{name}" for owner in owners for name in (field, key))
        given = next((self._entries[entry] for entry in entries if entry in self._entries), field)
        attribute = _attribute(cls, f"{kind}.{field}", given)
        if not isinstance(given, str):
            return attribute
        name = given.partition(".")[0]
        # Where a class has several kinds, each may be a subclass with attributes of its own.
        if self.bind.kind is None and not _may_have(cls, name):
            hint = f'to use another attribute, bind "{kind}.{field}" to its name'
            raise HostError(f"{kind} has `extern {field}`, but {cls.__name__} has no attribute {name!r}; {hint}")
        if name != given or not _is_read_only(cls, name):
            return attribute
        if kind.externs[key] and field == key:
            raise HostError(
                f"scripts may assign {kind}.{field}, but {cls.__name__}.{name} is read-only; make it a `const`"
            )
        return attribute._replace(set=None)


class Bindings:
    """The `bind` argument of a game, checked against its scripts. Raises HostError."""

    def __init__(self, program: Program, bind: Mapping[str, object]) -> None:
        self.questions: dict[str, Callable[..., object]] = {}
        self.classes: dict[type, Binding] = {}
        self.warnings: list[str] = []
        self.makers: dict[Kind, Callable[[Entity], object]] = {}
        self._nearest: dict[type, Binding | None] = {bool: None}  # a bool is no handle, even where an int is
        names = program.names
        bindings = []
        fields = []
        for name, given in bind.items():
            if name in names.externs:
                self.questions[name] = _question(name, given, names.externs[name])
            elif name in names.categories or (isinstance(given, Bind) and given.kind):
                if not isinstance(given, type | Bind):
                    raise HostError(f"`{name}` is a kind, so it binds to a class, and not to {given!r}")
                bindings.append(Binding(name, Bind(given) if isinstance(given, type) else given, program, bind))
            else:
                fields.append(name)
        for binding in bindings:
            self._add(binding, program)
        for name in fields:
            _require_field(name, program, bindings)
        for name in names.needs_host:
            if bind and name not in self.questions:
                raise HostError(f"nothing is bound to `extern def {name}`, and it has no body to stand in")
        self.has_keys = any(binding.key for binding in self.classes.values())
        self.has_lists = any(binding.holds for binding in self.classes.values())

    def _add(self, binding: Binding, program: Program) -> None:
        cls = binding.bind.cls
        if earlier := self.classes.get(cls):
            self.warnings.append(
                f"{cls.__name__} is bound to both `{earlier.name}` and `{binding.name}`, and only the last counts; "
                f"for one class with several kinds, write `dweomer.Bind({cls.__name__}, kind=...)`"
            )
        self.classes[cls] = binding
        if make := binding.bind.make:
            self.makers.update({kind: make for kind in program.kinds if binding.category in kind.ancestors})

    def of(self, host: object) -> Binding | None:
        """That of the object's class, or of its nearest base class that is bound."""
        cls = type(host)
        if cls not in self._nearest:
            self._nearest[cls] = next((self.classes[each] for each in cls.__mro__ if each in self.classes), None)
        return self._nearest[cls]

    def identity(self, host: object) -> Hashable:
        """Equal for two objects that stand for the same thing."""
        binding = self.of(host)
        return binding.identity(host) if binding else id(host)

    def same(self, first: object, second: object) -> bool:
        """As `==`, but bound objects go by their identity, at any depth. Two rats may be equal, and are still two."""
        if type(first) is type(second) is int:
            return first == second
        return first is second or (self._comparable(first) == self._comparable(second)) is True

    def _comparable(self, value: object) -> object:
        value = from_numpy(value)
        if isinstance(value, int | str | bytes | range):
            return value
        if binding := self.of(value):
            return binding, binding.identity(value)
        if isinstance(value, Mapping):
            return {self._comparable(key): self._comparable(entry) for key, entry in value.items()}
        return tuple(map(self._comparable, value)) if isinstance(value, Collection) else value


def attribute_name(key: str) -> str:
    """What a host calls an extern field."""
    return plain_name(key).removeprefix("_")


def _require_field(name: str, program: Program, bindings: Sequence[Binding]) -> None:
    """An entry such as "actor.hp" must name an extern field of some kind that is bound."""
    owner, _, field = name.rpartition(".")
    category = program.names.categories.get(owner)
    is_label = any(binding.name == owner and binding.bind.kind for binding in bindings)
    kinds = [kind for kind in program.kinds if category in kind.ancestors or is_label]
    if not any(field == attribute_name(key) for kind in kinds for key in kind.externs):
        known = [f"{kind}.{attribute_name(key)}" for kind in program.kinds for key in kind.externs]
        close = did_you_mean(name, [*(kind.name for kind in program.kinds), *program.names.externs, *known])
        raise HostError(f"the scripts have no kind or extern called `{name}`; {close}".rstrip("; "))
    if not any(binding.bind.kind or binding.category in kinds for binding in bindings):
        raise HostError(f"`{name}` takes the name of an attribute, and its kind must be bound too")


def _attribute(cls: type, what: str, given: object) -> Attribute:
    """From an attribute's name, which may be dotted; or a getter; or a getter and a setter."""
    match given:
        case str():
            return _named_attribute(cls, what, given)
        case [getter, setter] if callable(getter) and (setter is None or callable(setter)):
            return Attribute(f"the getter for {what}", getter, setter)
        case _ if callable(given):
            return Attribute(f"the getter for {what}", given, None)
    raise HostError(f"`{what}` takes the name of an attribute, a getter, or (getter, setter), and not {given!r}")


def _named_attribute(cls: type, what: str, path: str) -> Attribute:
    read = attrgetter(path)
    owner, _, name = path.rpartition(".")

    def get(host: object) -> object:
        try:
            return read(host)
        except AttributeError as error:
            raise HostError(f"{what} is the host's {cls.__name__}.{path}, but {error}") from error

    def set_(host: object, value: object) -> None:
        setattr(attrgetter(owner)(host) if owner else host, name, value)

    return Attribute(f"{cls.__name__}.{path}", get, set_, is_named=True)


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
    return is_frozen or (attribute.fset is None if isinstance(attribute, property) else issubclass(cls, tuple))
