"""A robot as JSON, for `robosim load --json`."""

import dataclasses
import math
from collections.abc import Mapping
from enum import Enum
from typing import Any

import numpy as np

from robosim import Robot, Shape, Site, Surface
from robosim.description import Options
from robosim.model.core import description_of
from robosim_cli.robot_overview import quick_mobility

VERSION = 1
_LEFT_OUT = ("sources", "collision_group", "rest_sign", "axes")
_NEWER = ("sensors", "cameras", "inactive_cycles", "inactive_couplings")  # Written only if there are any.
_UNSET = {  # These fields are written only where they have another value.
    **dict.fromkeys(("is_passive", "limit_margin", "margin", "is_concave", "density", "viscosity"), 0),
    **dict.fromkeys(("site", "reference_site"), None),
    **{name: getattr(Options(), name) for name in ("wind", "magnetic_field")},
    **dict.fromkeys(("path", "mocap", "joint_references"), ()),
    **dict.fromkeys(("acceleration_limit", "deceleration_limit", "jerk_limit"), math.inf),
}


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
            **{name: getattr(description, name) for name in _NEWER if getattr(description, name)},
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
        if isinstance(value, Site) and not value.has_zone:
            del fields["kind"], fields["size"]
        fields = {
            name: part for name, part in fields.items() if name not in _UNSET or _plain(part) != _plain(_UNSET[name])
        }
        return {name: _plain(part) for name, part in fields.items() if name not in _LEFT_OUT}
    if isinstance(value, Mapping):
        return {name: _plain(part) for name, part in value.items()}
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, tuple | list | frozenset):
        return [_plain(part) for part in (sorted(value) if isinstance(value, frozenset) else value)]
    return value
