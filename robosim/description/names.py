"""Names for things that a file leaves unnamed."""

from collections.abc import Iterable
from pathlib import PurePath


def name_from_file(file: str | None) -> str:
    """Return that of a robot whose file gives it none."""
    return PurePath(file or "").name.partition(".")[0] or "robot"


class Names:
    """Hands out names that clash neither with the file's own nor with each other."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._last_number: dict[str, int] = {}

    def take(self, name: str) -> None:
        self._taken.add(name)

    def fresh(self, wanted: str) -> str:
        """Return `wanted`, with a number after it if it is taken."""
        name, number = wanted, self._last_number.get(wanted, 1)
        while name in self._taken:
            number += 1
            name = f"{wanted}_{number}"
        self._taken.add(name)
        self._last_number[wanted] = number
        return name
