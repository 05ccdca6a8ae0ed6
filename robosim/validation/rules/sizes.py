"""Rules about the sizes of shapes and offsets, and about mesh files."""

import math
import posixpath
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from robosim.description import Link, codes
from robosim.description.phrases import label_of, listed
from robosim.description.registry import Aspect, Family, Problem
from robosim.description.topology import lineage, moving_links
from robosim.diagnostics import Finding, Severity
from robosim.formats.meshes.reader import MeshFile
from robosim.formats.paths import depends_on, split_package
from robosim.geometry import Shape
from robosim.geometry.decomposition import concavity
from robosim.validation.rules.subject import Subject, place, shapes_of

rules = Family[Subject]()


def _problem(link: Link, shape: Shape, message: str, hint: str) -> Problem:
    about = Aspect.SHAPES if "inertial" in link.sources or not link.mass else Aspect.SHAPES | Aspect.INERTIAL
    return Problem(shape.source, link.name, f"{label_of(link, shape)}: {message}", hint, about)


@rules.rule("GEO001", Severity.ERROR)
def bad_size(subject: Subject) -> Iterator[Problem]:
    """A shape's size is negative or zero, or a mesh's scale is zero.

    Such a shape has no inside. A sphere of radius 0 passes, as the usual way to write a contact point, and so
    does a negative mesh scale, which mirrors.

        Bad:  <cylinder radius="-0.04" length="0.3"/>
        Good: <cylinder radius="0.04" length="0.3"/>
    """
    for link in (subject.description.world, *subject.description.links):
        for shape in shapes_of(link):
            if fault := _size_fault(shape):
                yield _problem(link, shape, fault, "give sizes above zero, or remove the shape")


@rules.rule("GEO002", Severity.WARNING)
def offset_in_millimetres(subject: Subject) -> Iterator[Problem]:
    """A joint lies tens of metres from the link that carries it, unlike the rest of the robot.

    Its position is in millimetres. Where the robot stands in the world is not examined.

        Bad:  <origin xyz="0 0 350"/>
        Good: <origin xyz="0 0 0.35"/>
    """
    offsets = {
        joint: math.hypot(*joint.parent_link_from_joint[:3, 3])
        for joint, parent in zip(subject.tree, subject.parents, strict=True)
        if parent >= 0 and (subject.body_of[parent] >= 0 or (joint.nv == 1 and subject.links[parent].mass))
    }
    sizes = [extent.diagonal for extent in subject.extents.values() if extent]
    lengths = [length for length in (*offsets.values(), *sizes) if length > 0]
    usual = statistics.median_low(lengths) if lengths else math.inf
    for joint, offset in offsets.items():
        if offset > max(10.0, 100 * usual):
            child = subject.links[joint.index]
            subject.doubts.add(child.name, Aspect.MASS)  # Its weight now acts on a false lever.
            message = f"joint {joint.name!r} lies {offset:.4g} m from link {joint.parent!r}"
            hint = f"if the position is in millimetres, divide it by 1000: {offset / 1000:.4g} m"
            yield Problem(place(joint, "origin"), joint.name, message, hint)


@rules.rule("GEO003", Severity.WARNING, once=True)
def wrong_scale(subject: Subject) -> Iterator[Problem]:
    """A shape dwarfs the robot, or a mesh is a speck beside it.

    STL and OBJ files have no unit, and CAD programs mostly write millimetres. The yardsticks are the distances
    between the joints, and the size that the link's inertia implies. Floors and walls pass.

        Bad:  <mesh filename="forearm_in_mm.stl"/>
        Good: <mesh filename="forearm_in_mm.stl" scale="0.001 0.001 0.001"/>
    """
    for link in subject.links:
        implied = _size_from_inertia(link) if "inertial" in link.sources else 0.0
        yardstick = max(subject.skeleton_size, implied) or 1.0
        for shape in shapes_of(link):
            if (extent := subject.extents[shape]) is None:
                continue
            across = extent.diagonal
            is_scenery = subject.body_of[link.index] < 0 and not (implied and across > 300 * implied)
            is_giant = across > max(20 * yardstick, 3.0) or (implied and across > max(20 * implied, 3 * yardstick))
            if is_giant and not (is_scenery and shape.mesh is None) and across > 2:
                hint = _scale_hint(shape, 0.001, "millimetres")
            elif shape.mesh and across < 0.002 and across < (implied or yardstick) / 100:
                hint = _scale_hint(shape, 1000, "metres already")
            else:
                continue
            what = f"mesh {shape.mesh.reference!r}" if shape.mesh else f"the {shape.kind.value}"
            yield _problem(link, shape, f"{what} is {across:.4g} m across, on a robot of about {yardstick:.2g} m", hint)
            break  # The link's other shapes are as a rule the same, drawn and collided with.


@rules.rule("GEO006", Severity.NOTE)
def hollow_is_filled(subject: Subject) -> Iterator[Problem]:
    """A bin, a tray or a cup collides as its convex hull, so what is put into it rests in mid-air.

    Only loose objects, and scenery whose file means a hull, are examined.
    `with_concave_shapes` and `--concave` keep the concavity too.

        Bad:  <collision concave="no"><geometry><mesh filename="bin.stl"/></geometry></collision>
        Good: <collision concave="yes"><geometry><mesh filename="bin.stl"/></geometry></collision>
    """
    moving = moving_links(subject.description.joints)
    jointed = {k for joint in subject.tree if 0 < joint.nv < 6 for k in lineage(subject.parents, joint.index)}
    jointed |= {
        k for k in range(len(subject.links)) if any(subject.tree[j].nv in (1, 3) for j in lineage(subject.parents, k))
    }
    for link in (link for link in (subject.description.world, *subject.links) if link.index not in jointed):
        for shape in link.collisions:
            is_concave = shape.is_concave or (shape.is_concave_if_fixed and link.name not in moving)
            is_hull = shape.mesh and subject.extents.get(shape) and not is_concave and len(link.collisions) < 4
            if is_hull and shape.mesh and len(shape.mesh.parts()) == 1 and (depth := concavity(shape.mesh)) > 0.02:
                message = f"the convex hull of mesh {shape.mesh.reference!r} fills a concavity {depth:.2g} m deep"
                hint = "to put things into it, use with_concave_shapes or --concave"
                yield Problem(shape.source, link.name, f"{label_of(link, shape)}: {message}", hint)


def mesh_findings(subject: Subject) -> Iterator[Finding]:
    """Yield a finding for each mesh file that cannot be read; one for all of a package or folder that is missing."""
    found = (shape.mesh.reference for shape, extent in subject.extents.items() if shape.mesh and extent)
    inhabited = {home for reference in found for home in _homes_of(reference)}
    failures: dict[str, list[Finding]] = defaultdict(list)
    for reference, finding in subject.bad_meshes.items():
        homes = _homes_of(reference) if finding.code == codes.MISSING_MESH.code else []
        failures[next((home for home in homes if home not in inhabited), reference)].append(finding)
    for home, (first, *others) in failures.items():
        first = replace(first, severity=_severity_of_missing(subject, home, bool(inhabited)) or first.severity)
        if len(others) > 1 or (others and first.severity is not Severity.ERROR):
            owners = listed(finding.element for finding in others if finding.element)
            yield replace(
                first, message=f"{first.message}, and neither were {len(others)} more from there, of {owners}"
            )
        else:
            yield from (first, *others)


def _severity_of_missing(subject: Subject, home: str, has_others: bool) -> Severity | None:
    """Return how grave it is that meshes are missing, if they lie in another package and that is not there."""
    package, inside = split_package(home) or ("", "")
    mesh = next((shape.mesh for shape in subject.extents if isinstance(shape.mesh, MeshFile)), None)
    if not mesh or not package or inside or subject.package in (None, package) or mesh.locator.package_folders(package):
        return None
    return Severity.NOTE if depends_on(mesh.locator.folder, package) else Severity.WARNING if has_others else None


def _homes_of(reference: str) -> list[str]:
    """Return a mesh's package, if it names one, and its folder."""
    return [*re.findall(r"^\w+://[^/]+", reference), posixpath.dirname(reference.replace("\\", "/"))]


def _size_fault(shape: Shape) -> str | None:
    if shape.mesh is not None:
        return None if all(shape.mesh.scale) else f"mesh {shape.mesh.reference!r} has a scale of 0"
    if min(shape.size) < 0:
        return f"the {shape.kind.value} has a negative size"
    if any(size == 0 and axis not in shape.primitive.may_be_zero for axis, size in enumerate(shape.size)):
        return f"the {shape.kind.value} has a size of 0"
    return None


def _size_from_inertia(link: Link) -> float:
    """Return the diagonal of a solid box with the link's mass and inertia; 0 if they say nothing."""
    trace = float(np.trace(link.inertia))
    size = math.sqrt(6 * trace / link.mass) if link.mass > 0 and trace > 0 else 0.0
    return size if size < 10 else 0.0


def _scale_hint(shape: Shape, factor: float, unit: str) -> str:
    if shape.mesh is None:
        return "if its size is in millimetres, divide it by 1000"
    return f'if the file is in {unit}, write scale="{" ".join(f"{factor * part:g}" for part in shape.mesh.scale)}"'
