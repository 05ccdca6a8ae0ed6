"""The mass of a body, by the rules of OpenUSD's `ComputeMassProperties`."""

from collections.abc import Iterable

from robosim.description import codes
from robosim.formats.usd.shapes import physics_material
from robosim.formats.usd.stage import Prim
from robosim.geometry import Shape
from robosim.geometry.mass import MassProperties, combined
from robosim.geometry.primitives import Sphere
from robosim.spatial import Array, inverse, point_inertia, transform_points

_DENSITY = 1000.0
_STAND_IN_RADIUS = 0.1  # m: the ball that a body with no collider and no inertia is taken for.


def mass_of(body: Prim, solids: Iterable[tuple[Prim, Prim, Shape]]) -> MassProperties:
    """What a body states overrules what its colliders add up to, value by value. Zero means not stated.

    Each solid is a gprim, the prim that makes it a collider, and its shape.
    """
    mass, center, inertia = _stated(body, body)
    if not mass and inertia is not None and not inertia.any():  # The converters' way to write a massless link.
        return MassProperties()
    if mass and center is not None and inertia is not None:
        return MassProperties(mass, center, inertia)
    parts: dict[Prim, list[MassProperties]] = {}
    for prim, collider, shape in solids:
        parts.setdefault(collider, []).append(_weighed(prim, collider, shape, body))
    whole = combined(
        combined(own) if collider is body else _overruled(combined(own), *_stated(collider, body))
        for collider, own in parts.items()
    )
    if whole.mass:
        return _overruled(whole, mass, center, inertia)
    ball = Sphere.of(_STAND_IN_RADIUS).solid()
    ball = ball.scaled(body.stage.kilograms / ball.mass)
    if (not mass or inertia is None) and not body.value("physics:kinematicEnabled"):
        lacking = "inertia" if mass else "mass"
        message = f"it has no collider and no {lacking}, so it counts as a ball of radius {_STAND_IN_RADIUS:g} m"
        body.report(codes.ESTIMATED_INERTIA, f"{message} and {mass or ball.mass:g} kg", "give it a MassAPI")
    return _overruled(ball if center is None else ball._replace(center=center), mass, center, inertia)


def _stated(prim: Prim, body: Prim) -> tuple[float, Array | None, Array | None]:
    """Return the mass, its centre and the inertia that a prim states, in the frame of its body."""
    stage, body_from_world = prim.stage, inverse(body.pose)
    center = prim.numbers("physics:centerOfMass", 3)
    inertia, moments = prim.numbers("newton:inertia", 6), prim.numbers("physics:diagonalInertia", 3)
    if inertia is not None:
        inertia = inertia[[[0, 3, 4], [3, 1, 5], [4, 5, 2]]]
    elif moments is not None and moments.any():
        inertia = prim.rotation("physics:principalAxes") * moments @ prim.rotation("physics:principalAxes").T
    if inertia is not None and prim is not body:
        R_BP = (body_from_world @ prim.pose)[:3, :3]
        inertia = R_BP @ inertia @ R_BP.T
    return (
        prim.number("physics:mass") * stage.kilograms,
        None if center is None else transform_points(body_from_world @ prim.placement, center),
        None if inertia is None else inertia * stage.kilograms * stage.metres**2,
    )


def _overruled(solid: MassProperties, mass: float, center: Array | None, inertia: Array | None) -> MassProperties:
    """A centre that is stated alone keeps the shapes where they are, so their inertia about it is larger."""
    solid = solid.scaled(mass / solid.mass) if mass and solid.mass else solid._replace(mass=mass or solid.mass)
    if center is not None:
        solid = MassProperties(solid.mass, center, solid.inertia + point_inertia(solid.mass, center - solid.center))
    return solid if inertia is None else solid._replace(inertia=inertia)


def _weighed(prim: Prim, collider: Prim, shape: Shape, body: Prim) -> MassProperties:
    stage = prim.stage
    stated = (source.number("physics:density") for source in (collider, body, physics_material(prim)) if source)
    density = next(filter(None, stated), 0.0) * stage.kilograms / stage.metres**3
    return shape.mass_properties().scaled(density or _DENSITY)
