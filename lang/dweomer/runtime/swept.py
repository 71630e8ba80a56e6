"""The values that one case of a scenario gives to the constants that it sweeps with `vary const`."""

from collections.abc import Hashable, Mapping

from dweomer.runtime.values import Value


class Swept:
    """A constant that depends on a swept one is kept here, and never with those that all games of the program share.

    So the compiler, which folds only what is shared, cannot fold it, and cases can run side by side.
    """

    def __init__(self, values: Mapping[str, Value]) -> None:
        self.values = values
        """By the key of each `Sweep`."""
        self.dependents: dict[Hashable, Value] = {}
        self.reads = 0
        """It goes up whenever something that may differ between cases is read."""

    def has(self, key: str) -> bool:
        self.reads += 1
        return key in self.values
