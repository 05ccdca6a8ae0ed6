"""A pickled `Robot`: its description as plain data, by the names of classes and fields, with a version.

It names no module but `Robot`'s, so classes may move, and a field that it lacks takes its default.
"""

import inspect
import sys
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from importlib import import_module
from pathlib import Path, PurePath
from types import ModuleType
from typing import Any

import numpy as np

from robosim.description import Description
from robosim.diagnostics import RobosimError

VERSION = 1
_CLASS = "class"
_HOMES = (
    *("description", "geometry", "diagnostics", "geometry.terrain"),
    *("formats.meshes.reader", "formats.meshes.height_maps", "formats.paths", "formats.urdfpy.reader"),
)


def to_plain(description: Description) -> dict[str, Any]:
    """Return dicts, tuples, numbers, texts and bytes. What the description shares, such as a mesh, stays shared."""
    done: dict[int, tuple[object, Any]] = {}  # It holds each value, so that no id is used twice.

    def plain(value: Any) -> Any:
        if value is None or type(value) in (bool, int, float, str):
            return value
        if id(value) not in done:
            done[id(value)] = value, converted(value)
        return done[id(value)][1]

    def converted(value: Any) -> Any:
        if _classes().get(name := type(value).__name__) is type(value):
            return {_CLASS: name} | {key: plain(part) for key, part in _arguments(value).items()}
        if isinstance(value, np.ndarray):
            return {_CLASS: "array", "dtype": value.dtype.str, "shape": value.shape, "data": value.tobytes()}
        if isinstance(value, dict):
            return {_CLASS: "dict", "items": plain(tuple(value.items()))}
        if isinstance(value, PurePath):
            return {_CLASS: "path", "text": str(value)}
        if isinstance(value, tuple | list):
            return tuple(map(plain, value))
        return value.item() if isinstance(value, np.generic) else value

    return {"version": VERSION, "description": plain(description)}


def from_plain(stored: dict[str, Any]) -> Description:
    if stored["version"] > VERSION:
        raise RobosimError(f"the robot was pickled in version {stored['version']} of the format; update robosim")
    done: dict[int, Any] = {}
    makers: dict[str, Any] = {"array": _array, "dict": lambda items: dict(items), "path": lambda text: Path(text)}

    def restored(value: Any) -> Any:
        if not isinstance(value, dict):
            return tuple(map(restored, value)) if isinstance(value, tuple) else value
        if id(value) not in done:
            arguments = {key: restored(part) for key, part in value.items() if key != _CLASS}
            try:
                done[id(value)] = (makers.get(value[_CLASS]) or _classes()[value[_CLASS]])(**arguments)
            except (KeyError, TypeError, ValueError) as error:
                raise RobosimError(f"the robot was pickled by a later robosim, so update this one: {error}") from None
        return done[id(value)]

    description: Description = restored(stored["description"])
    return description


def _arguments(value: Any) -> dict[str, Any]:
    """Return those that make the value again."""
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Enum):
        return {"value": value.value}
    if isinstance(value, tuple):
        return dict(value._asdict())  # type: ignore[attr-defined]
    return dict(zip(inspect.signature(type(value)).parameters, value.__reduce__()[1], strict=False))


def _array(dtype: str, shape: tuple[int, ...], data: bytes) -> np.ndarray:
    return np.frombuffer(data, dtype).reshape(shape)


@cache
def _classes() -> dict[str, type]:
    things = (thing for home in _HOMES for thing in vars(import_module(f"robosim.{home}")).values())
    return {kind.__name__: kind for kind in things if isinstance(kind, type) and kind.__module__.startswith("robosim.")}


class _FormerModule(ModuleType):
    """Where the pickles of the first release look for classes that have moved since."""

    def __getattr__(self, name: str) -> Any:
        if name not in ("Robot", "MeshFile", "InlineMesh", "Locator", "_LoadedMesh"):
            raise AttributeError(name)
        return sys.modules["robosim"].Robot if name == "Robot" else _classes()[name]


for _name in ("model.robot", "readers.meshes", "readers.paths", "urdfpy_bridge"):
    sys.modules[f"robosim.{_name}"] = _FormerModule(f"robosim.{_name}")
