"""Repairs that rest on a guess: a change of unit, or an inertia from the shapes."""

import math
from collections.abc import Iterator

import numpy as np

from robosim.description import Link
from robosim.diagnostics import DescriptionError
from robosim.formats.input_limits import MAGNITUDE
from robosim.formats.xml.editing import Edit, Tag
from robosim.geometry.mass import MassProperties, combined
from robosim.spatial import Array, pose_from_rpy
from robosim.validation.repairs.spots import Spot, numbers_in, repairs

_DENSITY = 1000.0  # kg/m³, as for --fill-inertia.
_ENTRIES = {"ixx": (0, 0), "ixy": (0, 1), "ixz": (0, 2), "iyy": (1, 1), "iyz": (1, 2), "izz": (2, 2)}
_RANGE_FACTORS = {"LIM014": math.radians(1), "LIM015": math.degrees(1), "LIM016": 0.001}


@repairs(*_RANGE_FACTORS, is_guess=True)
def convert_a_range(spot: Spot) -> Iterator[Edit]:
    for tag in spot.tags("limit", "joint"):
        names = [name for name in ("lower", "upper", "range") if name in tag.attributes]
        if all(numbers_in(tag, name) for name in names):
            yield from (_scaled(tag, name, _RANGE_FACTORS[spot.finding.code]) for name in names)


@repairs("LIM022", is_guess=True)
def convert_a_velocity(spot: Spot) -> Iterator[Edit]:
    for tag in spot.tags("limit") if spot.finding.hint.startswith("if it is in") else ():
        if numbers_in(tag, "velocity"):
            yield _scaled(tag, "velocity", 0.001 if "mm/s" in spot.finding.hint else math.radians(1))


@repairs("GEO005", is_guess=True)
def convert_a_rotation(spot: Spot) -> Iterator[Edit]:
    factor = math.degrees(1) if spot.subject.angles_are_degrees else math.radians(1)
    for tag in spot.tags():
        for name in ("rpy", "euler"):
            if numbers_in(tag, name) and f'{name}="{tag.literal(name)}"' in spot.finding.message:
                yield _scaled(tag, name, factor)


@repairs("INE011", "INE012", "INE013", "INE014", "INE017", is_guess=True)
def estimate_the_inertia(spot: Spot) -> Iterator[Edit]:
    """A mass and a centre of mass that are given are kept."""
    owners = (owner for tag in spot.tags() for owner in (tag, *tag.ancestors()) if owner.name == "link")
    tag = next((owner for owner in owners if owner.literal("name") == spot.finding.element), None)
    link = next((link for link in spot.subject.links if link.name == spot.finding.element), None)
    if tag is None or link is None or "$" in spot.document.text[tag.start : tag.end] or not (solid := _solid(link)):
        return
    inertial = tag.find("inertial")
    if inertial is None and "inertial" not in link.sources:
        body = solid.scaled(_DENSITY)
        entries = " ".join(f'{name}="{_words(body.inertia[index])}"' for name, index in _ENTRIES.items())
        parts = f'<origin xyz="{_words(body.center)}"/><mass value="{_words(body.mass)}"/><inertia {entries}/>'
        yield spot.document.ahead_of(tag.children[0], f"<inertial>{parts}</inertial>")
    elif inertial and link.mass > 0 and (inertia := inertial.find("inertia")):
        origin = inertial.find("origin")
        R_LI = pose_from_rpy((0, 0, 0), (origin and numbers_in(origin, "rpy")) or (0, 0, 0))[:3, :3]
        tensor = R_LI.T @ solid.inertia @ R_LI * (link.mass / solid.mass)
        values = {name: _words(tensor[index]) for name, index in _ENTRIES.items()}
        if not (origin and "quat_xyzw" in origin.attributes):
            yield from (inertia.with_value(n, value) for n, value in values.items() if inertia.literal(n) != value)


def _solid(link: Link) -> MassProperties | None:
    """Return the link's shapes at unit density."""
    try:
        solid = combined(shape.mass_properties() for shape in link.collisions or link.visuals)
    except DescriptionError:
        return None
    return solid if solid.mass > 1 / MAGNITUDE else None


def _scaled(tag: Tag, attribute: str, factor: float) -> Edit:
    return tag.with_value(attribute, _words(np.multiply(numbers_in(tag, attribute), factor)))


def _words(values: Array | float) -> str:
    return " ".join(f"{round(value, 15) + 0.0:.6g}" for value in np.ravel(values).tolist())
