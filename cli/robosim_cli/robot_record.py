"""A robot as JSON, for `robosim load --json`."""

import dataclasses
import math
from collections.abc import Mapping
from enum import Enum
from typing import Any

import numpy as np

from robosim import Robot, Shape
from robosim.description import Description
from robosim.model.core import description_of
from robosim.schema import declarations
from robosim_cli.constraint_model import model_record
from robosim_cli.robot_overview import quick_mobility

VERSION = 1


def record_of(robot: Robot) -> Any:
    """Return everything about a robot in plain JSON types."""
    description = description_of(robot)
    whole = {field.name: getattr(description, field.name) for field in declarations(Description)}
    summary: dict[str, object] = {"mass": robot.mass, "nq": robot.nq, "nv": robot.nv, "mobility": quick_mobility(robot)}
    summary |= model_record(robot, robot.constraint_model)
    head = {"version": VERSION, "name": robot.name, "files": description.files, **summary}
    tail = {"keyframes": list(robot.keyframes.values()), "warnings": robot.warnings}
    return _plain(head | {"rest_pose": robot.rest_pose, "shape": robot.shape} | whole | tail)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)  # JSON has no infinity; float() reads these back.
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, np.ndarray):
        return value.tolist() if np.isfinite(value).all() else _plain(value.tolist())
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, Shape) and value.mesh is not None:
            fields["mesh"] = {"reference": value.mesh.reference, "scale": value.mesh.scale}
        return {name: _plain(part) for name, part in fields.items() if name != "sources"}
    if isinstance(value, Mapping):
        return {name: _plain(part) for name, part in value.items()}
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, tuple | list | frozenset):
        return [_plain(part) for part in (sorted(value) if isinstance(value, frozenset) else value)]
    return value
