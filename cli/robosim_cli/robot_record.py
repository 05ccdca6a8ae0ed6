"""A robot as JSON, for `robosim load --json`."""

import dataclasses
import math
from collections.abc import Mapping
from enum import Enum
from typing import Any

import numpy as np

from robosim import Joint, Robot, Shape, Surface
from robosim.model.core import description_of
from robosim_cli.robot_overview import quick_mobility

_RATES = ("acceleration_limit", "deceleration_limit", "jerk_limit")  # Written only where they are set.
VERSION = 1
_LEFT_OUT = ("sources", "collision_group", "rest_sign")


def record_of(robot: Robot) -> Any:
    """Return everything about a robot in plain JSON types."""
    description = description_of(robot)
    return _plain(
        {
            "version": VERSION,
            "name": robot.name,
            "files": description.files,
            "mass": robot.mass,
            "nq": robot.nq,
            "nv": robot.nv,
            "mobility": quick_mobility(robot),
            "rest_pose": robot.rest_pose,
            "shape": robot.shape,
            "links": robot.links,
            "joints": robot.joints,
            "world": description.world,
            "sites": robot.sites,
            "tendons": robot.tendons,
            "couplings": robot.couplings,
            "actuators": robot.actuators,
            "keyframes": list(robot.keyframes.values()),
            "contact_pairs": description.contact_pairs,
            "excluded_contacts": description.excluded_contacts,
            "options": description.options,
            "warnings": robot.warnings,
        }
    )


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
        if isinstance(value, Surface) and value.stiffness == math.inf:
            del fields["stiffness"], fields["damping"]
        if isinstance(value, Joint):
            fields = {name: part for name, part in fields.items() if name not in _RATES or part != math.inf}
        if isinstance(value, Surface) and not value.margin:
            del fields["margin"]
        if isinstance(value, Joint) and not value.is_passive:
            del fields["is_passive"]
        return {name: _plain(part) for name, part in fields.items() if name not in _LEFT_OUT}
    if isinstance(value, Mapping):
        return {name: _plain(part) for name, part in value.items()}
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, tuple | list | frozenset):
        return [_plain(part) for part in (sorted(value) if isinstance(value, frozenset) else value)]
    return value
