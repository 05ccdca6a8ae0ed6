"""URDF's `<link>`: inertia, shapes and materials."""

from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import replace

from robosim.description import Link
from robosim.description.names import Names
from robosim.diagnostics import DescriptionError
from robosim.formats.losses import CHANGED, LEFT_OUT, REWRITTEN, Losses
from robosim.formats.meshes.assets import Assets
from robosim.formats.meshes.shape_files import ShapeFiles
from robosim.formats.urdf.writer.origins import add_origin
from robosim.formats.xml.markup import Element, add, unless
from robosim.geometry import Shape, ShapeKind
from robosim.geometry.decomposition import collides_as_triangles
from robosim.spatial import transform

INERTIA_ENTRIES = {"ixx": (0, 0), "ixy": (0, 1), "ixz": (0, 2), "iyy": (1, 1), "iyz": (1, 2), "izz": (2, 2)}


class LinkWriter:
    """Adds links to a `<robot>`, and declares each material once."""

    def __init__(
        self,
        root: Element,
        assets: Assets,
        losses: Losses,
        moving: Container[str | None],
        scenery: Container[str | None],
    ) -> None:
        self._moving, self._scenery = moving, scenery
        self._root, self._files, self._losses = root, ShapeFiles(assets, losses), losses
        self._materials: dict[object, str] = {}
        self._material_names = Names(())

    def add_link(self, link: Link, is_root: bool) -> None:
        """Add a link.

        PyBullet gives 1 kg to a link with no <inertial>, so it is left out only of the root, or where the source did.
        """
        element = add(self._root, "link", name=link.name)
        had_none = is_root or (link.collision_group is not None and not link.is_filler)
        if link.mass or link.inertia.any() or "inertial" in link.sources or not had_none:
            inertial = add(element, "inertial")
            add_origin(inertial, transform(position=link.center_of_mass))
            add(inertial, "mass", value=link.mass)
            add(inertial, "inertia", **{name: link.inertia[place] for name, place in INERTIA_ENTRIES.items()})
        elif not is_root:
            hint = "PyBullet alone does so; give them an <inertial> with a mass of 0 for it"
            self._losses.add(CHANGED, "PyBullet gives 1 kg to each link with no <inertial>, such as", [link], hint)
        for tag, shapes in (("visual", link.visuals), ("collision", link.collisions)):
            for shape in shapes:
                for part in self._standard(shape, link):
                    self._add_shape(element, tag, part, link)

    def _standard(self, shape: Shape, link: Link) -> Iterator[Shape]:
        """Yield shapes that URDF 1.0 has, or that can be meshes, and that fill the same space."""
        if shape.kind is ShapeKind.PLANE:
            self._losses.add(LEFT_OUT, "URDF has no planes", [link], "simulate it with ground=True")
        elif shape.kind is ShapeKind.CAPSULE:
            self._losses.add(REWRITTEN, "each capsule became a cylinder and two spheres", [link])
            radius, _, half_length = shape.size
            yield replace(shape, kind=ShapeKind.CYLINDER)
            for end, z in (("top", half_length), ("bottom", -half_length)):
                pose, name = shape.link_from_shape @ transform(position=(0, 0, z)), shape.name and f"{shape.name}_{end}"
                yield replace(shape, kind=ShapeKind.SPHERE, size=(radius,) * 3, link_from_shape=pose, name=name)
        else:
            yield shape

    def _add_shape(self, parent: Element, tag: str, shape: Shape, link: Link) -> None:
        for form, look in self._forms(shape, link, is_visual=tag == "visual"):
            element = add(
                parent, tag, name=shape.name, concave=self._concave(shape, link) if tag == "collision" else None
            )
            add_origin(element, shape.link_from_shape)
            add(element, "geometry").append(form)
            if tag == "visual" and (look.rgba or look.texture):
                add(element, "material", name=self._material(look, link))

    def _concave(self, shape: Shape, link: Link) -> str | None:
        """PyBullet keeps no concavity unless it is told to, and robosim fills none of a fixed mesh."""
        with suppress(DescriptionError):
            if shape.is_concave or collides_as_triangles(shape, link.name in self._scenery):
                return "yes"
        return "no" if shape.mesh and not shape.is_concave_if_fixed and link.name not in self._moving else None

    def _forms(self, shape: Shape, link: Link, is_visual: bool) -> list[tuple[Element, Shape]]:
        """Return the elements for `<geometry>`, each with the shape whose colour it has."""
        if shape.kind in (ShapeKind.BOX, ShapeKind.SPHERE, ShapeKind.CYLINDER):
            return [(add(None, shape.kind.value, **shape.primitive.dimensions()), shape)]
        if shape.mesh is None:
            self._losses.add(CHANGED, f"URDF has no {shape.kind.value}s, so they became meshes", [link])
        meshes = self._files.meshes(shape, is_visual, link.collision_group is not None)
        return [(add(None, "mesh", filename=mesh.file, scale=unless(mesh.scale, 1.0)), mesh.look) for mesh in meshes]

    def _material(self, shape: Shape, link: Link) -> str:
        key = shape.rgba, shape.texture
        if key not in self._materials:
            code = "".join(f"{round(255 * min(max(part, 0), 1)):02x}" for part in shape.rgba or ())
            self._materials[key] = self._material_names.fresh(f"color_{code}" if code else "texture")
            material = add(None, "material", name=self._materials[key])
            self._root.insert(len(self._materials) - 1, material)
            if shape.rgba:
                add(material, "color", rgba=shape.rgba)
            if shape.texture:
                add(material, "texture", filename=self._files.texture(shape.texture, link))
        return self._materials[key]
