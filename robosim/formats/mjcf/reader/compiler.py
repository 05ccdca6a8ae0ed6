"""The <compiler> settings. They hold for a whole model wherever they appear, and the last wins."""

import math
from dataclasses import dataclass

from robosim.description import codes
from robosim.description.markup import Node
from robosim.diagnostics import Finding
from robosim.formats.mjcf.reader.merging import last_wins
from robosim.formats.xml.fields import Fields


@dataclass(frozen=True, slots=True)
class Compiler:
    """`angle` is the file's unit of angle in radians."""

    angle: float
    euler_sequence: str
    auto_limits: bool
    inertia_from_geom: str
    inertia_groups: tuple[float, ...]
    least_mass: float
    least_inertia: float
    balances_inertia: bool
    total_mass: float
    fits_to_bounds: bool
    strips_paths: bool
    merges_options: bool
    mesh_folder: str
    texture_folder: str


def read_compiler(root: Node, findings: list[Finding]) -> Compiler:
    """Return a model's settings."""
    node, fields = last_wins("compiler", root.find_all("compiler")), Fields(findings)
    sequence = node.attributes.get("eulerseq", "xyz")
    if len(sequence) != 3 or not set(sequence) <= set("xyzXYZ"):
        fields.refuse(node, "eulerseq", "is not three of the letters x, y, z, X, Y, Z", 'the default is "xyz"')
        sequence = "xyz"
    fields.choice(node, "coordinate", ("local",), "local")
    if fields.flag(node, "alignfree"):
        message = "alignfree is ignored: free bodies keep their frames as written, so their q differs from MuJoCo's"
        fields.report(codes.IGNORED_ELEMENT, node.source_of("alignfree"), message, "remove it")
    assets = node.attributes.get("assetdir", "")
    return Compiler(
        angle=math.pi / 180 if fields.choice(node, "angle", ("degree", "radian"), "degree") == "degree" else 1.0,
        euler_sequence=sequence,
        auto_limits=fields.flag(node, "autolimits", True),
        inertia_from_geom=fields.choice(node, "inertiafromgeom", ("auto", "true", "false"), "auto"),
        inertia_groups=tuple(fields.numbers(node, "inertiagrouprange", (0, 5))),
        least_mass=fields.number(node, "boundmass"),
        least_inertia=fields.number(node, "boundinertia"),
        balances_inertia=fields.flag(node, "balanceinertia"),
        total_mass=fields.number(node, "settotalmass", -1.0),
        fits_to_bounds=fields.flag(node, "fitaabb"),
        strips_paths=fields.flag(node, "strippath"),
        merges_options=fields.choice(node, "conflict", ("warning", "merge", "error"), "warning") == "merge",
        mesh_folder=node.attributes.get("meshdir", assets).replace("\\", "/"),
        texture_folder=node.attributes.get("texturedir", assets).replace("\\", "/"),
    )
