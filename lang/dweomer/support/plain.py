"""A base for small values. What a game needs at start-up uses this or NamedTuple, as attrs is slow to import."""


class Plain:
    """Never changed once made. Equal when the class, and the attributes in `__match_args__`, are."""

    __slots__ = ()
    __match_args__: tuple[str, ...] = ()

    def _parts(self) -> tuple[object, ...]:
        return tuple([getattr(self, name) for name in self.__match_args__])

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and self._parts() == other._parts())

    def __hash__(self) -> int:
        return hash(self._parts())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._parts()))})"
