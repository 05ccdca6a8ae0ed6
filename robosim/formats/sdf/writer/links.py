"""SDFormat's `<link>`: inertia, shapes and surfaces."""

from collections import Counter
from dataclasses import replace
from itertools import combinations, pairwise
from math import inf

import numpy as np

from robosim.description import Link
from robosim.description.names import Names
from robosim.description.topology import moving_links
from robosim.formats.losses import CHANGED, LEFT_OUT, REWRITTEN, Losses
from robosim.formats.meshes.assets import Assets
from robosim.formats.meshes.shape_files import ShapeFiles
from robosim.formats.sdf.reader.surfaces import ALL_BITS, in_our_terms
from robosim.formats.sdf.writer.layout import Layout
from robosim.formats.sdf.writer.values import add_pose, add_values
from robosim.formats.urdf.writer.contacts import add_direction
from robosim.formats.urdf.writer.links import INERTIA_ENTRIES
from robosim.formats.xml.markup import Element, add, unless
from robosim.geometry import Shape, Surface
from robosim.geometry.mass import possible_moments, principal
from robosim.model.contact_filters import (
    named_pairs,
    neighbours,
    opted_out,
    ordered,
    overlapping,
    overlapping_at_rest,
    passes_through_group,
)
from robosim.model.core import Model
from robosim.spatial import transform


class LinkWriter:
    """Adds links to a `<model>`."""

    def __init__(self, layout: Layout, assets: Assets, losses: Losses) -> None:
        self._layout, self._files, self._losses = layout, ShapeFiles(assets, losses), losses
        solid = [link for link in layout.links if link.collisions]
        surfaces = {shape.surface for link in solid for shape in link.collisions}
        self._has_masks = any((surface.contype, surface.conaffinity) != (1, 1) for surface in surfaces)
        self._moving, self._passing = moving_links(layout.robot.joints), _without_self_collision(layout.robot, losses)
        may_meet = len({link.name in self._passing or link.name for link in solid}) > 1
        if may_meet and not _lower_friction_wins(surfaces):
            losses.add_name(CHANGED, "of two frictions that meet, Gazebo takes the lower", layout.robot.name)
        solid = [replace(link, collision_group="", self_collide=link.name not in self._passing) for link in solid]
        for link, again in zip(solid, in_our_terms(solid), strict=True):
            shapes = zip(link.collisions, again.collisions, strict=True)
            for ours, read in ((one.surface, other.surface) for one, other in shapes):
                if ours.priority not in (0, read.priority):
                    losses.add(LEFT_OUT, "SDFormat has no contact priority", [link])
                if ours.friction_combine not in ("default", "min"):
                    losses.add(LEFT_OUT, "SDFormat has no friction combine mode for contacts", [link])

    def add_link(self, model: Element, link: Link) -> None:
        """Add a link. Its inertia is always written, since the default is 1 kg."""
        element = add(model, "link", name=self._layout.name("link", link))
        add_pose(element, self._layout.pose(link))
        collides = bool(link.collisions) and link.name not in self._passing
        add_values(element, gravity=False if link.gravity_compensation == 1 else None, self_collide=collides or None)
        self._add_inertial(add(element, "inertial"), link)
        for tag, shapes in (("visual", link.visuals), ("collision", link.collisions)):
            names = Names(())
            for shape in shapes:
                self._add_shape(element, tag, shape, link, names)

    def _add_inertial(self, inertial: Element, link: Link) -> None:
        (moments, axes), inertia = principal(link.inertia), link.inertia
        possible = possible_moments(moments)
        if link.mass < 0 or np.abs(possible - moments).max() > 1e-14 * np.abs(moments).max():
            what = "Gazebo refuses impossible mass and inertia, so the nearest possible was written for"
            self._losses.add(CHANGED, what, [link], "robosim validate says what is wrong")
            inertia = axes * (possible + 1e-12 * possible.max()) @ axes.T
        add_pose(inertial, transform(position=link.center_of_mass))
        add_values(inertial, mass=max(link.mass, 0.0))
        add_values(inertial, "inertia", **{name: inertia[place] for name, place in INERTIA_ENTRIES.items()})

    def _add_shape(self, parent: Element, tag: str, shape: Shape, link: Link, names: Names) -> None:
        is_visual = tag == "visual"
        meshes = self._files.meshes(shape, is_visual, link.collision_group is not None) if shape.mesh else []
        for mesh in meshes or (None,):
            element = add(parent, tag, name=names.fresh((shape.name or tag).replace("::", "/")))
            if shape.is_concave and not is_visual:
                element.set("concave", "yes")
            add_pose(element, shape.link_from_shape)
            if mesh is None:
                add_values(element, "geometry", shape.kind.value, **shape.primitive.dimensions())
            else:
                add_values(element, "geometry", "mesh", uri=mesh.file, scale=unless(mesh.scale, 1.0))
                if not (is_visual or shape.is_concave or shape.is_concave_if_fixed or link.name in self._moving):
                    element.set("concave", "no")  # The attribute `optimization` would rule out Gazebo Classic.
                    self._losses.add(
                        REWRITTEN, "Gazebo meets the triangles, and not the hulls, of the fixed meshes of", [link]
                    )
            look = shape if mesh is None else mesh.look
            if is_visual:
                add_values(element, "material", ambient=look.rgba, diffuse=look.rgba)
                texture = look.texture and self._files.texture(look.texture, link)
                add_values(element, "material", "pbr", "metal", albedo_map=texture or None)
            else:
                self._add_surface(element, shape.surface, link)

    def _add_surface(self, collision: Element, surface: Surface, link: Link) -> None:
        sliding = unless(surface.friction[0] if surface.condim > 1 else 0.0, 1.0)
        if surface.is_anisotropic and surface.condim > 1:
            add_values(collision, "surface", "friction", "ode", mu=surface.friction[0], mu2=surface.friction_across)
            frame = surface.friction_frame
            frame = frame and self._layout.end(frame if frame in self._layout.robot.shape.link_names else None)
            add_direction(collision.findall("surface/friction/ode")[0], surface, frame)
        else:
            add_values(collision, "surface", "friction", "ode", mu=sliding, mu2=sliding)
        if surface.condim > 3:
            add_values(collision, "surface", "friction", "torsional", coefficient=1, patch_radius=surface.friction[1])
        elif surface.friction[1:] != Surface().friction[1:]:
            self._losses.add(LEFT_OUT, "SDFormat has no torsional or rolling friction that condim switches off", [link])
        if surface.condim > 4:
            self._losses.add(LEFT_OUT, "SDFormat has no rolling friction that all engines share", [link])
        if surface.condim == 1:
            self._losses.add(CHANGED, "SDFormat has no condim, so the friction is zero on", [link])
        if surface.restitution:
            add_values(collision, "surface", "bounce", restitution_coefficient=surface.restitution, threshold=0)
        if self._has_masks:
            masks = {"category_bitmask": surface.contype, "collide_bitmask": surface.conaffinity}
            add_values(collision, "surface", "contact", **{name: mask & ALL_BITS for name, mask in masks.items()})
            if max(masks.values()) > ALL_BITS:
                self._losses.add(CHANGED, "SDFormat's contact masks have 16 bits, so the higher ones went from", [link])
        if surface.stiffness < inf:
            add_values(collision, "surface", "contact", "ode", kp=surface.stiffness, kd=surface.damping)


def _without_self_collision(robot: Model, losses: Losses) -> set[str]:
    """Return the one set of links that pass through each other, which is all that a model can have.

    Gazebo would push links apart that are drawn into each other, so those are among them.
    """
    solid = [link for link in robot.links if link.collisions]
    groups = Counter(link.collision_group for link in solid if passes_through_group(link))
    main = next((group for group, count in groups.most_common(1) if count > 1), None)
    mixed = [
        k for k in solid if passes_through_group(k) and k.collision_group != main and groups[k.collision_group] > 1
    ]
    losses.add(CHANGED, "in one SDFormat model, the links of a second robot collide with each other", mixed)
    declining = {link.index for link in solid if passes_through_group(link) and link.collision_group == main}
    joined = {ordered(index, parent) for index, parent in enumerate(robot.shape.parents.tolist())}
    joined |= {ordered(cycle.parent, cycle.child) for cycle in robot.shape.cycles}
    welded = neighbours(robot) - joined  # Gazebo spares only the two links of a joint.
    passing = declining.union(*overlapping_at_rest(robot), *overlapping(robot, welded.__contains__))
    apart = named_pairs(robot) | neighbours(robot) | opted_out(robot) | overlapping_at_rest(robot)
    freed = [pair for pair in combinations(sorted(passing), 2) if pair not in apart and not declining.issuperset(pair)]
    meeting = [pair for pair in opted_out(robot) | welded if not passing.issuperset(pair)]
    what = "SDFormat switches self-collision by link and not by pair, so other pairs touch among"
    losses.add(CHANGED, what, (robot.links[index] for index in sorted(set[int]().union(*freed, *meeting))))
    return {robot.links[index].name for index in passing}


def _lower_friction_wins(surfaces: set[Surface]) -> bool:
    if all(surface.friction_combine == "min" for surface in surfaces):
        return True
    ranked = sorted({(surface.friction[0], surface.priority) for surface in surfaces})
    return all(a[0] == b[0] or a[1] > b[1] for a, b in pairwise(ranked))
