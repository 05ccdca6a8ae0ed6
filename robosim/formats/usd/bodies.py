"""Rigid bodies as links, with the shapes and sites below them."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from pxr import UsdGeom

from robosim.description import WORLD, Link, Site, codes
from robosim.formats.usd.shapes import ShapeReader, is_concave_collider, is_drawn, physics_material, surface_of
from robosim.formats.usd.stage import Prim, Stage, unique_names
from robosim.geometry import Shape
from robosim.geometry.mass import MassProperties, combined
from robosim.geometry.primitives import Sphere
from robosim.spatial import IDENTITY, frozen, inverse, transform_points

_DENSITY = 1000.0
_STAND_IN_RADIUS = 0.1  # m: the ball that a body with no collider and no inertia is taken for.
_SITES = ("NewtonSiteAPI", "MjcSiteAPI", "IsaacSiteAPI", "IsaacReferencePointAPI")
_NOT_SIMULATED = {
    "initial velocities": ("physics:velocity", "physics:angularVelocity"),
    "dampings of a whole body": ("physxRigidBody:linearDamping", "physxRigidBody:angularDamping"),
    "locked axes of a body": ("physxRigidBody:lockedPosAxis", "physxRigidBody:lockedRotAxis"),
}


class Bodies:
    """The `links` of a stage by their prims, what lies on the `world`, and the `sites`."""

    def __init__(self, stage: Stage) -> None:
        self._owners: dict[Prim | None, Prim | None] = {None: None}
        self._reader = ShapeReader()
        self._visuals: dict[Prim | None, list[Shape]] = defaultdict(list)
        self._solids: dict[Prim | None, list[tuple[Prim, Prim, Shape]]] = defaultdict(list)
        colliders: dict[Prim | None, Prim | None] = {None: None}
        frames, holders = [], {prim.parent for prim in stage.prims.values()}
        for prim in stage.prims.values():
            is_body = "PhysicsRigidBodyAPI" in prim.schemas and prim.value("physics:rigidBodyEnabled", default=True)
            self._owners[prim] = prim if is_body else self._owners[prim.parent]
            colliders[prim] = (
                prim if "PhysicsCollisionAPI" in prim.schemas else None if is_body else colliders[prim.parent]
            )
            is_bare = prim.type == "Xform" and prim not in holders and self._owners[prim] not in (None, prim)
            if (is_bare and prim.name not in ("visuals", "collisions")) or set(_SITES).intersection(prim.schemas):
                frames.append(prim)
            elif prim.usd.IsA(UsdGeom.Gprim):
                self._add_shape(prim, colliders[prim])
        self._names = unique_names(prim for prim in stage.prims.values() if self._owners[prim] is prim)
        self.links = {prim: self._link(prim) for prim in stage.prims.values() if prim in self._names}
        self.world = self._with_shapes(Link(WORLD, source=stage.source), None)
        names = unique_names(frames)
        self.sites = tuple(self._site(prim, names[prim]) for prim in frames)

    def owner(self, prim: Prim | None) -> Prim | None:
        """Return the body that a prim is, or moves with; None is the world."""
        return self._owners[prim]

    def name(self, prim: Prim | None) -> str | None:
        """Return the name of the link that a prim moves with."""
        owner = self._owners[prim]
        return None if owner is None else self._names[owner]

    def _add_shape(self, prim: Prim, collider: Prim | None) -> None:
        owner = self._owners[prim]
        is_solid = collider is not None and collider.value("physics:collisionEnabled", default=True)
        shape = self._reader.shape(prim, IDENTITY if owner is None else owner.pose)
        if shape is None:
            if is_solid and prim.type != "Mesh":
                prim.note_unsupported(f"colliders of type {prim.type}")
            return
        if collider is not None and is_solid:
            is_concave = is_concave_collider(prim, collider, is_static=owner is None)
            shape = replace(shape, surface=surface_of(prim, collider), is_concave=is_concave)
            self._solids[owner].append((prim, collider, shape))
        if is_drawn(prim):
            self._visuals[owner].append(shape)

    def _with_shapes(self, link: Link, body: Prim | None) -> Link:
        collisions = tuple(shape for _, _, shape in self._solids[body])
        return replace(link, visuals=tuple(self._visuals[body]), collisions=collisions)

    def _site(self, prim: Prim, name: str) -> Site:
        owner = self._owners[prim]
        return Site(name, self.name(prim), frozen(inverse(owner.pose) @ prim.pose if owner else prim.pose), prim.source)

    def _link(self, prim: Prim) -> Link:
        for feature, attributes in _NOT_SIMULATED.items():
            for attribute in (attribute for attribute in attributes if np.any(prim.value(attribute, default=0))):
                prim.note_unsupported(feature, attribute=attribute)
        mass, center, inertia = self._mass(prim)
        is_weightless = prim.value("physxRigidBody:disableGravity", default=False)
        link = Link(
            self._names[prim],
            mass,
            frozen(center),
            frozen((inertia + inertia.T) / 2),
            gravity_compensation=1.0 if is_weightless else prim.number("mjc:body:gravcomp", "mjc:gravcomp"),
            is_mocap=bool(prim.value("physics:kinematicEnabled", default=False)),
            source=prim.source,
            sources={"inertial": prim.source_of("physics:mass")},
        )
        return self._with_shapes(link, prim)

    def _mass(self, prim: Prim) -> MassProperties:
        """What the body states overrules what its colliders add up to, value by value. Zero means not stated."""
        stage = prim.stage
        mass, center = prim.number("physics:mass") * stage.kilograms, prim.numbers("physics:centerOfMass", 3)
        inertia, moments = prim.numbers("newton:inertia", 6), prim.numbers("physics:diagonalInertia", 3)
        if inertia is not None:
            inertia = inertia[[[0, 3, 4], [3, 1, 5], [4, 5, 2]]]
        elif moments is not None and moments.any():
            inertia = prim.rotation("physics:principalAxes") * moments @ prim.rotation("physics:principalAxes").T
        if not mass and inertia is not None and not inertia.any():  # The converters' way to write a massless link.
            return MassProperties()
        is_whole = mass and center is not None and inertia is not None
        body = MassProperties() if is_whole else combined(self._weighed(*solid, prim) for solid in self._solids[prim])
        if not body.mass:
            body = Sphere.of(_STAND_IN_RADIUS).solid()
            body = body.scaled(stage.kilograms / body.mass)
            if (not mass or inertia is None) and not prim.value("physics:kinematicEnabled"):
                lacking = "inertia" if mass else "mass"
                message = (
                    f"it has no collider and no {lacking}, so it counts as a ball of radius {_STAND_IN_RADIUS:g} m"
                )
                prim.report(codes.ESTIMATED_INERTIA, f"{message} and {mass or body.mass:g} kg", "give it a MassAPI")
        body = body.scaled(mass / body.mass) if mass else body
        if center is not None:
            body = body._replace(center=transform_points(inverse(prim.pose) @ prim.placement, center))
        return body if inertia is None else body._replace(inertia=inertia * stage.kilograms * stage.metres**2)

    def _weighed(self, prim: Prim, collider: Prim, shape: Shape, body: Prim) -> MassProperties:
        stage, solid, material = prim.stage, shape.mass_properties(), physics_material(prim)
        if collider.value("newton:massModel") == "shell":
            collider.note_unsupported("masses spread over a shell", "the shape counts as solid")
        if collider is not body and solid.mass and (mass := collider.number("physics:mass") * stage.kilograms):
            return solid.scaled(mass / solid.mass)
        stated = (source.number("physics:density") for source in (collider, body, material) if source)
        density = next(filter(None, stated), 0.0) * stage.kilograms / stage.metres**3
        return solid.scaled(density or _DENSITY)
