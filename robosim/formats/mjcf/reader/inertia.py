"""A body's inertia: as written or from its geoms, within the compiler's bounds."""

import numpy as np

from robosim.description import codes
from robosim.diagnostics import DescriptionError, Finding
from robosim.formats.mjcf.reader.compiler import Compiler
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.geoms import Geom
from robosim.formats.mjcf.reader.merging import ORIENTATIONS
from robosim.formats.mjcf.reader.poses import Placed, read_pose
from robosim.formats.xml.fields import Fields
from robosim.geometry.mass import MassProperties, combined
from robosim.spatial import ZERO_VECTOR, Array, frozen


def body_mass(body: Element, inertials: list[Placed], geoms: list[Geom], findings: list[Finding]) -> MassProperties:
    """Return a body's mass properties in its own frame."""
    compiler, fields = body.compiler, body.fields(findings)
    result = MassProperties()
    for element, placement in inertials[:1]:
        result = _written(element, fields).moved(placement)
    for element, _ in inertials[1:2]:
        fields.report(codes.IGNORED_ELEMENT, element.source, "a second <inertial> is ignored", "keep one of them")
    if compiler.inertia_from_geom == "true" or (compiler.inertia_from_geom == "auto" and not inertials):
        lowest, highest = compiler.inertia_groups
        try:
            weighed = combined(
                [geom.mass(geom.element.fields(findings)) for geom in geoms if lowest <= geom.group <= highest]
            )
        except DescriptionError as error:
            findings += error.findings
        else:
            result = weighed if weighed.mass else result
    return _bounded(result, compiler)


def written_axes(body: Element, inertials: list[Placed], geoms: list[Geom]) -> Array | None:
    """Return the axes of a body's diagonal <inertial>, or of its only geom."""
    if inertials and body.compiler.inertia_from_geom != "true":
        element, placement = inertials[0]
        is_diagonal = "fullinertia" not in element.attributes
        return frozen((placement @ read_pose(element, element.fields([])))[:3, :3]) if is_diagonal else None
    lowest, highest = body.compiler.inertia_groups
    weighed = [geom.shape for geom in geoms if lowest <= geom.group <= highest and geom.has_mass()]
    return weighed[0].link_from_shape[:3, :3] if len(weighed) == 1 and weighed[0].mesh is None else None


def _written(element: Element, fields: Fields) -> MassProperties:
    fields.require(element, "mass")
    if "fullinertia" in element.attributes:
        xx, yy, zz, xy, xz, yz = fields.numbers(element, "fullinertia", (0.0,) * 6)
        inertia = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
        for other in element.attributes.keys() & {"diaginertia", *ORIENTATIONS}:
            fields.refuse(
                element, other, "contradicts fullinertia", "fullinertia is in the body's axes, and stands alone"
            )
    else:
        inertia = np.diag(fields.triple(element, "diaginertia"))
    return MassProperties(fields.number(element, "mass"), ZERO_VECTOR, inertia).moved(read_pose(element, fields))


def _bounded(body: MassProperties, compiler: Compiler) -> MassProperties:
    if compiler.least_mass > 0:
        body = body._replace(mass=max(body.mass, compiler.least_mass))
    if compiler.least_inertia > 0 or compiler.balances_inertia:
        written, axes = np.linalg.eigh(body.inertia)
        moments = np.maximum(written, compiler.least_inertia)
        if compiler.balances_inertia and moments[0] + moments[1] < moments[2]:
            moments = np.full(3, moments.mean())
        if not np.array_equal(moments, written):
            body = body._replace(inertia=axes * moments @ axes.T)
    return body
