"""Rigid bodies as links, with the shapes and sites below them."""

from collections import defaultdict
from dataclasses import replace

from pxr import UsdGeom

from robosim.description import WORLD, Link, Site
from robosim.formats.usd.masses import mass_of
from robosim.formats.usd.shapes import ShapeReader, approximated, is_drawn, surface_of
from robosim.formats.usd.stage import Prim, Stage, unique_names
from robosim.geometry import Shape
from robosim.spatial import IDENTITY, frozen, inverse

_SITES = ("NewtonSiteAPI", "MjcSiteAPI", "IsaacSiteAPI", "IsaacReferencePointAPI")


class Bodies:
    """The `links` of a stage and what lies on the `world`; its `sites`, `solids` and the shapes that are `wrapped`."""

    def __init__(self, stage: Stage) -> None:
        self._owners: dict[Prim | None, Prim | None] = {None: None}
        self._reader, self.solids, self.wrapped = ShapeReader(), dict[Prim, Shape](), dict[Prim | None, Shape]()
        tendons = (prim for prim in stage.prims.values() if prim.type == "MjcTendon")
        self._on_paths = {target for tendon in tendons for target in tendon.targets("mjc:path")}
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
        self.sites: dict[Prim | None, Site] = {prim: self._site(prim, names[prim]) for prim in frames}

    def owner(self, prim: Prim | None) -> Prim | None:
        """Return the body that a prim is, or moves with; None is the world."""
        return self._owners[prim]

    def name(self, prim: Prim | None) -> str | None:
        """Return the name of the link that a prim moves with."""
        owner = self._owners[prim]
        return None if owner is None else self._names[owner]

    def _add_shape(self, prim: Prim, collider: Prim | None) -> None:
        owner = self._owners[prim]
        is_trigger = collider is not None and "PhysxTriggerAPI" in collider.schemas
        is_solid = collider is not None and collider.value("physics:collisionEnabled", default=True) and not is_trigger
        shape = self._reader.shape(prim, IDENTITY if owner is None else owner.pose)
        if shape is None:
            if is_solid and prim.type != "Mesh":
                prim.note_unsupported(f"colliders of type {prim.type}")
            return
        if is_drawn(prim) or (prim in self._on_paths and not is_solid):
            self._visuals[owner].append(shape)
        if collider is not None and is_solid:
            shape = replace(approximated(shape, prim, collider, owner is None), surface=surface_of(prim, collider))
            self._solids[owner].append((prim, collider, shape))
            self.solids[prim] = shape
            if collider.value("newton:massModel") == "shell":
                collider.note_unsupported("masses spread over a shell", "the shape counts as solid")
        if prim in self._on_paths:
            self.wrapped[prim] = shape

    def _with_shapes(self, link: Link, body: Prim | None) -> Link:
        collisions = tuple(shape for _, _, shape in self._solids[body])
        return replace(link, visuals=tuple(self._visuals[body]), collisions=collisions)

    def _site(self, prim: Prim, name: str) -> Site:
        owner = self._owners[prim]
        return Site(name, self.name(prim), frozen(inverse(owner.pose) @ prim.pose if owner else prim.pose), prim.source)

    def _link(self, prim: Prim) -> Link:
        mass, center, inertia = mass_of(prim, self._solids[prim])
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
