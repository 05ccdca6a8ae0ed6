"""A model's meshes, height fields, materials and textures."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np

from robosim.cache import Arrays, kept_on_disk
from robosim.description import codes
from robosim.description.markup import Node
from robosim.formats.inputs import Inputs
from robosim.formats.listings import existing
from robosim.formats.meshes.height_maps import MOST_HEIGHTS, PICTURES, TerrainFile, stretched
from robosim.formats.meshes.reader import InlineMesh, MeshFile, texture_file
from robosim.formats.mjcf.reader.compiler import Compiler
from robosim.formats.mjcf.reader.defaults import Defaults
from robosim.formats.mjcf.reader.includes import folder_of
from robosim.formats.mjcf.reader.merging import overlaid
from robosim.formats.mjcf.reader.orientations import quaternion_rotation
from robosim.formats.paths import Locator
from robosim.formats.xml.fields import Fields
from robosim.geometry import Mesh
from robosim.geometry.mass import MassProperties, enclosed_mass, hull_triangles, surface_mass
from robosim.geometry.terrain import InlineTerrain, Terrain
from robosim.spatial import Array, frozen, inverse, transform


@dataclass(frozen=True, eq=False)
class MeshAsset:
    """A mesh, and how its inertia is to be computed: "legacy", "exact", "convex" or "shell"."""

    mesh: Mesh
    inertia: str

    @cached_property
    def unit_mass(self) -> MassProperties:
        """The mass properties at density 1, in the mesh's frame. Asking for them reads its file."""
        corners = self.mesh.vertices() if self.inertia == "convex" else self.mesh.triangles()
        mass, center, inertia = _unit_mass(corners, self.inertia)
        return MassProperties(float(mass), center, inertia)


@kept_on_disk
def _unit_mass(corners: Array, kind: str) -> Arrays:
    triangles = hull_triangles(corners) if kind == "convex" else corners
    mass, center, inertia = surface_mass(triangles) if kind == "shell" else enclosed_mass(triangles, kind == "legacy")
    return np.array(mass), center, inertia


class Assets:
    """The assets of one model, by kind and name."""

    def __init__(self, root: Node, compiler: Compiler, defaults: Defaults, inputs: Inputs) -> None:
        self._folder, self._compiler, self._findings = folder_of(root), compiler, inputs.findings
        self._trust, self._locators = inputs.trust, dict[str, Locator]()
        self._nodes: dict[str, dict[str, Node]] = {
            tag: {} for tag in ("mesh", "hfield", "material", "texture", "model")
        }
        self._meshes: dict[str, MeshAsset | None] = {}
        self._terrains: dict[str, Terrain | None] = {}
        for node in (node for section in root.find_all("asset") for node in section.children):
            if node.tag in self._nodes:
                merged = overlaid(defaults.class_of(node, "class").by_tag.get(node.tag), node)
                merged.children = node.children
                name = node.attributes.get("name") or _file_name(node).stem
                if self._nodes[node.tag].setdefault(name, merged) is not merged and node.tag == "mesh":
                    message = f"a second mesh is named {name!r}"
                    hint = "give one of them another name"
                    self._findings.append(codes.DUPLICATE_NAME.at(node.source, message, hint))
        for node in (node for node in self.all_of("mesh") if "file" in node.attributes):
            reference, locator = self._reference(node, compiler.mesh_folder)
            locator.expect(reference)

    def all_of(self, kind: str) -> list[Node]:
        """Return the asset elements of one kind."""
        return list(self._nodes[kind].values())

    def mesh(self, user: Node, fields: Fields) -> MeshAsset | None:
        """Return the mesh that an element names. If there is none to be had, the reason has been reported."""
        for name in fields.references(user, ["mesh"], "mesh", self._nodes["mesh"]):
            if name not in self._meshes:
                self._meshes[name] = self._mesh(self._nodes["mesh"][name], name)
            return self._meshes[name]
        return None

    def terrain(self, user: Node, fields: Fields) -> Terrain | None:
        """Return the height field that a geom names. If there is none to be had, the reason has been reported."""
        for name in fields.references(user, ["hfield"], "height field", self._nodes["hfield"]):
            if name not in self._terrains:
                self._terrains[name] = self._terrain(self._nodes["hfield"][name], name)
            return self._terrains[name]
        return None

    def material(self, user: Node, fields: Fields) -> tuple[Node | None, str | None]:
        """Return the material that an element names, and the file of its texture."""
        name = user.attributes.get("material", "")
        node = self._nodes["material"].get(name) if name else None
        if node is None:
            if name:  # A colour is no reason to refuse a robot.
                message, hint = f"material {name!r} is not defined; MuJoCo refuses this", "add it to <asset>"
                fields.report(codes.IGNORED_ELEMENT, user.source_of("material"), message, hint)
            return None, None
        layers = [layer for layer in node.find_all("layer") if layer.attributes.get("role") in ("rgb", "rgba")]
        texture = self._nodes["texture"].get((layers[0] if layers else node).attributes.get("texture", ""))
        if texture is None or "file" not in texture.attributes:
            return node, None
        reference, locator = self._reference(texture, self._compiler.texture_folder)
        return node, texture_file(reference, locator, texture.source, self._findings)

    def _reference(self, node: Node, subfolder: str) -> tuple[str, Locator]:
        """Return a file's name and where it starts: beside the main file or else beside the included one."""
        reference = _file_name(node).name if self._compiler.strips_paths else node.attributes["file"]
        folders = [os.path.join(self._folder, subfolder)]
        if folder_of(node) != self._folder:
            folders += [os.path.join(folder_of(node), subfolder), folder_of(node)]
            folders.sort(key=lambda folder: existing(os.path.join(folder, reference)) is None)
        if folders[0] not in self._locators:
            self._locators[folders[0]] = Locator(folders[0], trust=self._trust)
        return reference, self._locators[folders[0]]

    def _terrain(self, node: Node, name: str) -> Terrain | None:
        fields = Fields(self._findings, "height field", name)
        x, y, height, depth = fields.numbers(node, "size", (1.0,) * 4) if fields.require(node, "size") else (1.0,) * 4
        if min(x, y, height, depth) <= 0:
            fields.refuse(node, "size", "is not positive", "give half the extent in x and y, the height and the depth")
        elif node.attributes.get("file"):
            reference, locator = self._reference(node, self._compiler.mesh_folder)
            is_picture = reference.lower().endswith(PICTURES) or node.attributes.get("content_type") == "image/png"
            return TerrainFile(reference, (2 * x, 2 * y), -depth, height, True, is_picture, locator, node.source, name)
        elif fields.require(node, "nrow", "ncol") and (grid := _elevation(node, fields)) is not None:
            return InlineTerrain(name, (2 * x, 2 * y), -depth, stretched(grid - grid.min(), height))
        return None

    def _mesh(self, node: Node, name: str) -> MeshAsset | None:
        fields = Fields(self._findings, "mesh", name)
        scale = fields.triple(node, "scale", (1.0, 1.0, 1.0))
        inertia = fields.choice(node, "inertia", ("legacy", "exact", "convex", "shell"), "legacy")
        placement = None
        if "refpos" in node.attributes or "refquat" in node.attributes:
            placement = inverse(transform(quaternion_rotation(node, "refquat", fields), fields.triple(node, "refpos")))
        if "builtin" in node.attributes or node.find("plugin"):
            message = "a generated mesh is not simulated, so its geoms and their mass are left out"
            fields.report(codes.NOT_SIMULATED, node.source, message, "export it to a file")
        elif "vertex" in node.attributes:
            inline = _inline_mesh(node, name, fields)
            return MeshAsset(replace(inline, scale=scale, unscaled_from_file=placement), inertia) if inline else None
        elif fields.require(node, "file"):
            reference, locator = self._reference(node, self._compiler.mesh_folder)
            return MeshAsset(MeshFile(reference, scale, locator, node.source, name, placement), inertia)
        return None


def _file_name(node: Node) -> PurePosixPath:
    return PurePosixPath(node.attributes.get("file", "").replace("\\", "/"))


def _elevation(node: Node, fields: Fields) -> Array | None:
    """MJCF writes the row with the largest y first."""
    rows, columns = fields.integer(node, "nrow", 2), fields.integer(node, "ncol", 2)
    values = fields.sequence(node, "elevation")
    if min(rows, columns) < 2 or rows * columns > MOST_HEIGHTS:
        message = f"it has {rows} rows and {columns} columns"
        fields.report(
            codes.BAD_VALUE, node.source, message, f"give at least 2 of each, for at most {MOST_HEIGHTS:,} heights"
        )
    elif len(values) not in (0, rows * columns):
        fields.refuse(node, "elevation", f"has {len(values)} numbers, not {rows} rows of {columns}", "fill every row")
    else:
        return np.reshape(values, (rows, columns))[::-1] if values else np.zeros((rows, columns))
    return None


def _inline_mesh(node: Node, name: str, fields: Fields) -> InlineMesh | None:
    points, corners = np.array(fields.sequence(node, "vertex")), np.array(fields.sequence(node, "face"))
    if len(points) % 3 or len(points) < 9:
        fields.refuse(node, "vertex", "is not a list of three or more points", "give x, y and z for each")
    elif len(corners) % 3 or not np.isin(corners, np.arange(len(points) // 3)).all():
        fields.refuse(node, "face", "is not a list of triangles", "give three vertex numbers for each, counting from 0")
    elif not len(corners) and _is_flat(points.reshape(-1, 3)):
        fields.refuse(node, "vertex", "has no volume, so it has no hull", "add a point outside their plane")
    else:
        faces = corners.astype(np.int64).reshape(-1, 3) if len(corners) else None
        return InlineMesh(name, (1.0, 1.0, 1.0), frozen(points.reshape(-1, 3)), faces)
    return None


def _is_flat(points: Array) -> bool:
    spreads = np.linalg.svd(points - points[0], compute_uv=False)
    return bool(spreads[-1] <= 1e-9 * spreads[0])
