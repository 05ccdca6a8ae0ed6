"""Things that are worked out from a robot once, and kept for as long as it is."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from robosim.model.core import Model

_Kept = TypeVar("_Kept")
_MOST_KEPT = 16


def kept_with(robot: Model, key: Hashable, make: Callable[[], _Kept]) -> _Kept:
    """Return what `make` gave for this robot and key before. It refers to the robot, so a weak map would not do."""
    kept: dict[Hashable, _Kept] = vars(robot).setdefault("_kept", {})
    if (found := kept.get(key)) is None:
        if len(kept) >= _MOST_KEPT:
            kept.clear()
        found = kept[key] = make()
    return found
