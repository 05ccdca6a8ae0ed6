"""Shapes compared by the room that they take, however they were written.

A shape's reach in a direction is the most that any of its points has along it. A box is then the same as its mesh, and
a capsule as a cylinder with two balls. Concavities do not show.
"""

import posixpath
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from robosim.description import Link
from robosim.description.phrases import counted, listed
from robosim.diagnostics import DescriptionError
from robosim.geometry import Shape
from robosim.spatial import Array
from robosim.validation.diff.records import Differences, shown

_MESH_ROUNDING = 1e-6  # m. Mesh files hold single precision, or six digits.


def compare_shapes(pairs: Sequence[tuple[str, Link, Link]], found: Differences) -> None:
    """Note the links whose collision shapes, visual shapes or colours differ."""
    for name, *links in pairs:
        found.words("link", name, "color", "colors", *(listed(sorted(_looks(link))) or None for link in links))
    for role in [role for role in ("collision", "visual") if role in found.wanted]:
        sides = [(name, getattr(one, f"{role}s"), getattr(other, f"{role}s")) for name, one, other in pairs]
        if not found.both_have(f"{role} shapes", role, any(s[1] for s in sides), any(s[2] for s in sides)):
            continue
        unread = []
        for name, ours, theirs in sides:
            try:
                _compare(name, role, ours, theirs, found)
            except DescriptionError:
                if [_file_of(shape) for shape in ours] != [_file_of(shape) for shape in theirs]:
                    unread.append(name)
                elif not _are_written_alike(ours, theirs, found.tolerance):
                    unlike = f"{_kinds(theirs)}, of another size or place"
                    found.words("link", name, role, f"{role} shapes", _kinds(ours), unlike)
        if unread:
            found.not_compared.append(f"{role} shapes whose meshes cannot be read, of {listed(unread)}")


def _compare(name: str, role: str, ours: Sequence[Shape], theirs: Sequence[Shape], found: Differences) -> None:
    place = "link", name, role, f"{role} shapes"
    if not ours or not theirs:
        found.words(*place, _kinds(ours), _kinds(theirs))
        return
    first, second = (np.array([shape.support(_directions()) for shape in side]) for side in (ours, theirs))
    gap = np.abs(first.max(axis=0) - second.max(axis=0)).max()
    if sorted(shape.kind.value for shape in ours) == sorted(shape.kind.value for shape in theirs):
        apart = np.array([np.abs(second - reach).max(axis=1) for reach in first])  # A part may move inside the whole.
        gap = max(gap, apart.min(axis=0).max(), apart.min(axis=1).max())
    has_mesh = any(shape.mesh for shape in (*ours, *theirs))
    if not gap <= max(found.tolerance, _MESH_ROUNDING * max(1.0, np.abs(first).max()) if has_mesh else 1e-12):
        found.words(*place, _summary(ours, first), f"{_summary(theirs, second)}, {gap:.3g} m off")


@cache
def _directions() -> Array:
    """The six axes first, and then a seeded scatter."""
    scatter = np.random.default_rng(0).normal(size=(122, 3))
    return np.vstack([np.eye(3), -np.eye(3), scatter / np.linalg.norm(scatter, axis=1, keepdims=True)])


def _looks(link: Link) -> set[str]:
    return {shown(shape.rgba) for shape in link.visuals} | {Path(s.texture).name for s in link.visuals if s.texture}


def _kinds(shapes: Sequence[Shape]) -> str | None:
    return counted(len(shapes), "shape") if len(shapes) > 1 else shapes[0].kind.value if shapes else None


def _summary(shapes: Sequence[Shape], reaches: Array) -> str:
    whole = reaches.max(axis=0)
    return f"{_kinds(shapes)} of {' x '.join(f'{side:.3g}' for side in whole[:3] + whole[3:6])} m"


def _file_of(shape: Shape) -> str | None:
    return posixpath.basename(shape.mesh.reference.replace("\\", "/")) if shape.mesh else None


def _are_written_alike(ours: Sequence[Shape], theirs: Sequence[Shape], tolerance: float) -> bool:
    first, second = (
        [[*(s.mesh.scale if s.mesh else s.size), *s.link_from_shape.ravel()] for s in side] for side in (ours, theirs)
    )
    return bool(np.allclose(first, second, rtol=0.0, atol=max(tolerance, 1e-12)))
