"""MJCF's `<geom>`, and which of them collide."""

from dataclasses import replace
from typing import Any

from robosim.description import Link
from robosim.description.names import Names
from robosim.description.topology import moving_links, scenery
from robosim.diagnostics import DescriptionError, RobosimError
from robosim.formats.losses import CHANGED, LEFT_OUT, REWRITTEN, Losses
from robosim.formats.meshes.assets import Assets
from robosim.formats.meshes.reader import InlineMesh
from robosim.formats.meshes.sharing import is_private
from robosim.formats.meshes.writer import stem_of
from robosim.formats.mjcf.attributes import written_attributes
from robosim.formats.mjcf.writer.mesh_assets import MeshAssets, MeshLook
from robosim.formats.mjcf.writer.poses import placed
from robosim.formats.trust import HOW_TO_TRUST
from robosim.formats.xml.markup import Element, add
from robosim.geometry import Shape, ShapeKind, Surface
from robosim.geometry.decomposition import collides_as_triangles, concavity, convex_parts
from robosim.geometry.pieces import as_png
from robosim.geometry.shapes import Mesh
from robosim.geometry.terrain import Terrain
from robosim.model.contact_filters import passes_through_group
from robosim.model.core import Model, description_of
from robosim.spatial import Array, transform

_SEEN_ONLY, _HIDDEN = 2, 3  # The groups of the MuJoCo Menagerie.
_MASK_BITS = 31
_DEEP = 0.02  # Of a concavity, in m.


class GeomWriter:
    """Adds links' shapes. One that is both seen and solid is one geom."""

    def __init__(self, robot: Model, asset: Element, assets: Assets, losses: Losses) -> None:
        self._description, self._losses = description_of(robot), losses
        self._meshes, self._names = MeshAssets(asset, assets, losses), Names(())
        self._solid_names: set[str | None] = set()
        self._bit_of = self._group_bits()
        self._moving, self._scenery = moving_links(robot.joints), {self._description.world.name, *scenery(robot.joints)}
        joints = (joint for joint in robot.joints[: len(robot.links)] if 0 < joint.nv < 6)
        self._parents = {robot.shape.parents[joint.index] for joint in joints}

    def add_geoms(self, body: Element, link: Link) -> None:
        """Add a link's shapes to its body."""
        link = replace(link, collisions=tuple(part for shape in link.collisions for part in self._hulls(shape, link)))
        unseen = {_form(shape): shape for shape in reversed(link.collisions)}
        visual_of = {unseen.pop(_form(shape), shape): shape for shape in link.visuals if not _is_split(shape, link)}
        for solid in link.collisions:
            self._add(body, link, solid, visual_of.pop(solid, None))
        for visual in link.visuals:
            if visual in visual_of.values() or _is_split(visual, link):
                self._add(body, link, None, visual)

    def add_pairs(self, contact: Element) -> None:
        """Add the explicit contact pairs."""
        for pair in self._description.contact_pairs:
            if {pair.first, pair.second} <= self._solid_names:
                sliding, torsional, rolling = pair.surface.friction
                across, rolling_across = pair.friction_across or (sliding, rolling)
                values = written_attributes(replace(pair.surface, contype=1, conaffinity=1, priority=0))
                values |= {"friction": (sliding, across, torsional, rolling, rolling_across)}
                add(contact, "pair", geom1=pair.first, geom2=pair.second, **values, **written_attributes(pair))
            else:
                self._losses.add_name(LEFT_OUT, "contact pairs went with their shapes", pair.first, pair.source)

    def _hulls(self, shape: Shape, link: Link) -> list[Shape]:
        """Return a shape for each convex part, since MuJoCo takes the hull of every mesh."""
        if shape.mesh is None or isinstance(shape.mesh, Terrain) or is_private(shape.mesh):
            return [shape]
        try:
            parts = self._parts(shape, shape.mesh, link)
        except DescriptionError:  # It is listed when the geom is written.
            return [shape]
        meshes = (InlineMesh(f"{stem_of(shape)}_{k}", (1.0, 1.0, 1.0), part) for k, part in enumerate(parts))
        return [replace(shape, mesh=mesh) for mesh in meshes] if len(parts) > 1 else [shape]

    def _parts(self, shape: Shape, mesh: Mesh, link: Link) -> list[Array]:
        """Splitting takes seconds, so the fixed parts of a robot are split only for the sake of a bin or a tray."""
        is_fixed = link.name not in self._moving
        if not (collides_as_triangles(shape, True) if is_fixed else shape.is_concave and len(mesh.parts()) == 1):
            return mesh.parts()
        if not (shape.is_concave or link.name in self._scenery):
            is_deep = concavity(mesh) >= _DEEP
            if link.index in self._parents or not is_deep:
                what, hint = "MuJoCo takes the hulls of a robot's fixed meshes, as on", "--concave has them split"
                self._losses.add(CHANGED if is_deep else REWRITTEN, what, [link], hint)
                return mesh.parts()
        try:
            parts = convex_parts(mesh)
        except DescriptionError:
            raise
        except RobosimError as error:
            self._losses.add(CHANGED, "MuJoCo fills the concavities of the concave meshes of", [link], str(error))
            return mesh.parts()
        if is_fixed and len(parts) > 1:
            self._losses.add(CHANGED, "convex parts, which fill fine concavities, stand for the meshes of", [link])
        else:
            self._losses.add(REWRITTEN, "concave meshes became the convex parts that they collide as, on", [link])
        return parts

    def _add(self, body: Element, link: Link, solid: Shape | None, visual: Shape | None) -> None:
        shape = solid or visual
        assert shape is not None
        size = () if shape.mesh else shape.primitive.sizes
        if shape.kind is ShapeKind.PLANE:
            size = *shape.size[:2], shape.size[2] or 1.0
        elif not all(part > 0 for part in size):
            self._losses.add(LEFT_OUT, "MuJoCo refuses shapes whose size is not positive", [link])
            return
        is_terrain = isinstance(shape.mesh, Terrain)
        for look in self._looks(visual or shape, link, is_visual=visual is not None):
            name = shape.name or (visual and visual.name)
            rgba = None if visual is None else look.rgba or visual.rgba
            geom = add(
                body,
                "geom",
                name=self._names.fresh(name) if name else None,
                type="hfield" if is_terrain else shape.kind.value,
                size=size or None,
                **{"hfield" if is_terrain else "mesh": look.mesh},
                **placed(shape.link_from_shape @ transform(position=(0, 0, look.rise))),
                rgba=rgba,
                material=look.material,
                group=_HIDDEN if visual is None else _SEEN_ONLY if solid is None else None,
                **({"contype": 0, "conaffinity": 0} if solid is None else self._contact(solid.surface, link)),
            )
            if solid is not None:
                self._solid_names.add(geom.get("name"))

    def _looks(self, shape: Shape, link: Link, is_visual: bool) -> list[MeshLook]:
        if shape.mesh is None:
            png = as_png(shape.texture) if is_visual and shape.texture else None
            return [MeshLook(None, self._meshes.material(png, shape.kind.value) if png else None)]
        if is_private(shape.mesh):
            what = "shapes whose mesh is hidden or outside the robot's folders were left out"
            self._losses.add_name(LEFT_OUT, what, shape.mesh.reference, shape.source, HOW_TO_TRUST)
            return []
        try:
            return self._meshes.looks(shape, is_visual, link.collision_group is not None)
        except DescriptionError:
            what = "shapes whose mesh is missing or unreadable were left out"
            self._losses.add_name(LEFT_OUT, what, shape.mesh.reference, shape.source, "robosim validate says more")
            return []

    def _contact(self, surface: Surface, link: Link) -> dict[str, Any]:
        own = self._bit_of.get(link.collision_group, 0) if passes_through_group(link) else 0
        others = sum(set(self._bit_of.values())) - own
        contype = own if own and surface.contype else surface.contype
        conaffinity = surface.conaffinity | (others if surface.conaffinity & 1 else 0)
        return written_attributes(replace(surface, contype=contype, conaffinity=conaffinity))

    def _group_bits(self) -> dict[str | None, int]:
        """Links that pass through each other get a `contype` that their own shapes do not answer."""
        links, used = (self._description.world, *self._description.links), 1
        for shape in (shape for link in links for shape in link.collisions):
            used |= (shape.surface.contype | shape.surface.conaffinity) & (2**_MASK_BITS - 1)
        free = [1 << bit for bit in range(_MASK_BITS) if not used >> bit & 1] or [2]
        groups = list(
            dict.fromkeys(link.collision_group for link in links if passes_through_group(link) and link.collisions)
        )
        for group in groups[len(free) :]:
            self._losses.add_name(CHANGED, "the masks are used up, so these pass through some robots", str(group))
        return {group: free[index % len(free)] for index, group in enumerate(groups)}


def _form(shape: Shape) -> object:
    mesh = shape.mesh and (shape.mesh.reference, shape.mesh.scale, getattr(shape.mesh, "submesh", None))
    return shape.kind, shape.size, shape.link_from_shape.tobytes(), mesh


def _is_split(shape: Shape, link: Link) -> bool:
    """Return whether a visual may become several geoms, whose hulls are not the hull of the whole."""
    return shape.mesh is not None and link.collision_group is not None and not isinstance(shape.mesh, Terrain)
