"""Rules that hold a link's collision shapes against its visual ones, and that look into mesh files."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import permutations, product

import numpy as np

from robosim.description import Link
from robosim.description.phrases import label_of, numbers
from robosim.description.registry import Aspect, Family, Problem
from robosim.diagnostics import Severity
from robosim.geometry import Shape
from robosim.spatial import Array, inverse, roll_pitch_yaw, transform, transform_points
from robosim.validation.rules.solids import DIRECTIONS
from robosim.validation.rules.subject import Subject, shapes_of

rules = Family[Subject]()

_MARKER_WIDTH = 0.015  # m. What is smaller marks a frame.
_SLIGHT = 0.001  # m


@rules.rule("GEO007", Severity.WARNING, once=True)
def collision_unlike_visual(subject: Subject) -> Iterator[Problem]:
    """A link's collision shapes match its visual ones, but only once they are turned, mirrored or shifted.

    One `<origin>` was changed and the other was not, or the two meshes were exported in different frames. Planners
    then avoid what is not there. Either of the two may be the wrong one. The outlines are compared, so a rough
    stand-in passes, and so does a simple shape that stands for a part of the next link.

        Bad:  <visual><origin rpy="1.5708 0 0"/> ... <collision><origin rpy="0 0 0"/> ...
        Good: <visual><origin rpy="1.5708 0 0"/> ... <collision><origin rpy="1.5708 0 0"/> ...
    """
    for link in subject.links:
        is_drawn_apart = link.visuals and link.collisions and set(link.visuals).isdisjoint(link.collisions)
        if not is_drawn_apart or not subject.shapes_are_trusted(link) or (motion := _better_fit(subject, link)) is None:
            continue
        R, first = motion[:3, :3], link.collisions[0]
        if np.linalg.det(R) < 0:
            fault, hint = "mirrored", "give both meshes the same signs in their scale, or export one again"
        else:
            angle = np.degrees(np.arccos(np.clip((np.trace(R) - 1) / 2, -1, 1)))
            shift = np.linalg.norm(motion[:3, 3])
            fault = f"turned by {angle:.3g}°" if angle > 0.1 else f"shifted by {1000 * shift:.4g} mm"
            X_LS = motion @ first.link_from_shape
            xyz, rpy = numbers(X_LS[:3, 3].round(4)), numbers(np.round(roll_pitch_yaw(X_LS[:3, :3]), 4), digits=5)
            hint = f'if the visual is right, this shape fits at xyz="{xyz}" rpy="{rpy}"'
        message = f"{label_of(link, first)}: the collision geometry is {fault} against the visual"
        yield Problem(first.source, link.name, message, hint, Aspect.SHAPES)


@rules.rule("MSH004", Severity.WARNING, once=True)
def mesh_inside_out(subject: Subject) -> Iterator[Problem]:
    """A closed mesh's triangles face inwards.

    Viewers show its far side, tools that weigh it find a negative volume, and engines that collide with triangles
    pull things into it. It comes from mirroring a part without reversing its faces.

        Bad:  f 1 3 2, clockwise as seen from outside
        Good: f 1 2 3
    """
    for link, shape in _mesh_uses(subject):
        summary, is_whole = subject.solid(shape).mesh, shape in link.collisions or len(link.visuals) == 1
        if summary and shape.mesh and np.prod(shape.mesh.scale) > 0 and summary.faces_inward(may_have_cracks=is_whole):
            message = f"mesh {shape.mesh.reference!r} of {link.name!r} is inside out"
            yield Problem(shape.source, link.name, message, "reverse its faces, as with Recalculate Outside in Blender")


@rules.rule("MSH005", Severity.WARNING, once=True)
def binary_stl_begins_with_solid(subject: Subject) -> Iterator[Problem]:
    """A binary STL file begins with "solid", the word that marks a text one.

    SolidWorks writes such headers. RViz logs a warning for each, and readers that go by the word find no triangles.
    robosim and MuJoCo go by the file's length, so MJCF is not examined.

        Bad:  solid forearm
        Good: binary forearm
    """
    for link, shape in _mesh_uses(subject) if subject.reading.format in ("urdf", "sdf") else ():
        if shape.mesh and (file := shape.mesh.locate()) and file.suffix.lower() == ".stl":
            with file.open("rb") as stream:
                header = stream.read(84)
            if header.startswith(b"solid") and file.stat().st_size >= 84 + 50 * int.from_bytes(header[80:], "little"):
                message = f'mesh {shape.mesh.reference!r} of {link.name!r} is a binary STL that begins with "solid"'
                yield Problem(shape.source, link.name, message, "overwrite its first five bytes, which mean nothing")


def _mesh_uses(subject: Subject) -> Iterator[tuple[Link, Shape]]:
    """Yield the first use of each mesh that can be read."""
    seen = set()
    for link in subject.links:
        for shape in shapes_of(link):
            if shape.mesh and subject.extents[shape] and shape.mesh.reference not in seen:
                seen.add(shape.mesh.reference)
                yield link, shape


def _better_fit(subject: Subject, link: Link) -> Array | None:
    """Return the simplest motion (4×4) that makes the collision shapes fit far better than they do.

    The outline is the support function h(d). A shift t adds d · t to it, so the best one is a least-squares fit.
    """
    drawn = _support(subject, link.visuals, DIRECTIONS)
    width = 2 * drawn.mean()
    motions = _quarter_turns()
    if len(link.visuals) == len(link.collisions) == 1:
        as_drawn = link.visuals[0].link_from_shape @ inverse(link.collisions[0].link_from_shape)
        motions = np.insert(motions, 1, as_drawn[:3, :3], axis=0)
    misses = drawn - _support(subject, link.collisions, DIRECTIONS @ motions)
    shifts = 3 * misses @ DIRECTIONS / len(DIRECTIONS)
    gaps = np.sqrt(np.mean((misses - shifts @ DIRECTIONS.T) ** 2, axis=1))
    present = np.sqrt(np.mean(misses[0] ** 2))
    if not (width > _MARKER_WIDTH and present > max(_SLIGHT, 0.005 * width)):
        return None
    is_mesh = all(shape.mesh for shape in link.collisions)
    if gaps[0] > 2.5 * gaps.min() + 0.002 * width:
        best = int(np.argmax(gaps < 1.2 * gaps.min() + 0.001 * width))
        is_far_better = present > 3.5 * gaps[best] and gaps[best] < 0.1 * width
    else:
        best, is_far_better = 0, present > (3 if is_mesh else 5) * gaps[0] and gaps[0] < 0.06 * width
        is_far_better &= is_mesh or gaps[0] < 0.005 * width or not _lies_in_a_neighbour(subject, link)
    return transform(motions[best], shifts[best]) if is_far_better else None


def _support(subject: Subject, shapes: Sequence[Shape], directions: Array) -> Array:
    return np.asarray(np.max([subject.solid(shape).support(directions) for shape in shapes], axis=0))


@cache
def _quarter_turns() -> Array:
    """Return the 48 rotations and reflections that map the axes onto each other, the least first."""
    maps = [np.eye(3)[list(order)] * signs for order in permutations(range(3)) for signs in product((1, -1), repeat=3)]
    return np.array(sorted(maps, key=lambda matrix: (np.linalg.det(matrix) < 0, -np.trace(matrix))))


def _lies_in_a_neighbour(subject: Subject, link: Link) -> bool:
    """A hip often collides for the motor that is drawn as a part of the thigh."""
    assert subject.robot is not None
    poses = subject.robot.shape.root_from_links_at_rest
    middle = transform_points(poses[link.index], link.collisions[0].link_from_shape[:3, 3])
    return any(
        extent.distance_to(transform_points(inverse(poses[other.index]), middle)) == 0
        for other, parent in zip(subject.links, subject.parents, strict=True)
        if parent == link.index or other.index == subject.parents[link.index]
        for shape in other.visuals
        if (extent := subject.extents[shape])
    )
