"""Telling the formats apart, by content."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from robosim.description import codes
from robosim.description.markup import Node, XmlFile
from robosim.description.reading import Reading
from robosim.diagnostics import DescriptionError, Finding
from robosim.formats.paths import Locator
from robosim.formats.urdf.reader import read_urdf
from robosim.formats.xacro.detection import leftovers, needs_expansion

_HINTS = {
    "sdf": "SDFormat is not supported; use the URDF that it was made from",
    "mujocoinclude": "this is a part of a model: open the file that includes it",
    "launch": "open the URDF or xacro file that this launch file names",
    "package": "this is a package's manifest: open a file in its urdf folder",
    "COLLADA": "this is a mesh: open the description that uses it",
}


def read_any(main: XmlFile, locator: Locator, xacro_args: Mapping[str, object], findings: list[Finding]) -> Reading:
    """Expand and read a parsed file. Its faults go to `findings`, or are raised if reading cannot go on."""
    root, xml_files, data_files = main.root, [main], list[str]()
    if needs_expansion(main):
        from robosim.formats.xacro.process import expand

        root, included, data_files = expand(main, locator, xacro_args, findings)
        xml_files += included
    else:
        findings += leftovers(main)
    kind: Literal["urdf", "mjcf"]
    if root.tag == "robot":
        kind, description = "urdf", read_urdf(root, locator, findings)
    elif root.tag == "mujoco":
        from robosim.formats.mjcf import reader as mjcf  # Imported late, so that a URDF does not wait for it.

        inputs = mjcf.Inputs(xml_files, findings)
        root = mjcf.with_includes(root, inputs, ())
        kind, description = "mjcf", mjcf.read_mjcf(root, inputs)
    else:
        raise _not_a_robot(root)
    if not description.links and not description.world.collisions + description.world.visuals:
        findings.append(_no_links(main.root))
    files = dict.fromkeys([*(xml_file.file for xml_file in xml_files if xml_file.file), *data_files])
    return Reading((), replace(description, files=tuple(files)), kind, root, tuple(xml_files))


def _not_a_robot(root: Node) -> DescriptionError:
    hint = _HINTS.get(root.tag, "a URDF starts with <robot>, an MJCF file with <mujoco>")
    return codes.NOT_A_ROBOT.error(root.source, f"the root element is <{root.tag}>, which describes no robot", hint)


def _no_links(written: Node) -> Finding:
    macros = [macro.attributes.get("name", "") for macro in written.find_all("xacro:macro")]
    if macros:
        message = f"the file has no links: it defines the macro {macros[-1]!r}, but never calls it"
        hint = f"open the file that includes this one, or add <xacro:{macros[-1]} .../>"
    else:
        message = "the file has no links" if written.tag == "robot" else "the model has no bodies, and so no links"
        hint = "if it is a part of a description, open the file that includes it"
    return codes.NO_LINKS.at(written.source, message, hint)
