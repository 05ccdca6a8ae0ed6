"""Telling the formats apart, by content."""

import os
from collections.abc import Mapping
from dataclasses import replace

from robosim.description import codes
from robosim.description.markup import Node, XmlFile
from robosim.description.reading import Format, Reading
from robosim.diagnostics import DescriptionError, Finding, Source, missing_extra
from robosim.files import decoded
from robosim.formats.inputs import Inputs
from robosim.formats.paths import Locator
from robosim.formats.trust import Trust
from robosim.formats.urdf.reader import read_urdf
from robosim.formats.xacro.detection import leftovers, needs_expansion
from robosim.formats.xml import parsing

_HINTS = {
    "model": "this is a Gazebo model's manifest: open its folder, or the SDFormat file in it",
    "mujocoinclude": "this is a part of a model: open the file that includes it",
    "launch": "open the URDF or xacro file that this launch file names",
    "package": "this is a package's manifest: open a file in its urdf folder",
    "COLLADA": "this is a mesh: open the description that uses it",
}


def read_file(
    file: str, packages: Mapping[str, str], xacro_args: Mapping[str, object], trust: Trust, findings: list[Finding]
) -> Reading:
    """Read a file. Its faults go to `findings`, or are raised if reading cannot go on."""
    if _is_usd(file):
        return _read_usd(file, None, packages, findings)
    main = parse_named(file, trust, findings)
    locator = Locator(os.path.dirname(file), packages, trust=trust.with_descriptions([file]))
    return _read_xml(main, locator, xacro_args, findings)


def read_string(
    text: str | bytes,
    packages: Mapping[str, str],
    xacro_args: Mapping[str, object],
    trust: Trust,
    findings: list[Finding],
) -> Reading:
    """Read a description that is in no file; see `read_file`."""
    if isinstance(text, str | bytes) and text[:5] in ("#usda", b"#usda"):
        return _read_usd(None, text if isinstance(text, str) else decoded(text)[0], packages, findings)
    locator = Locator("", packages, trust=trust.with_descriptions([None]))
    return _read_xml(parsing.parse_string(text, findings), locator, xacro_args, findings)


def parse_named(file: str, trust: Trust, findings: list[Finding]) -> XmlFile:
    """Parse a file that the user named. If it is a link, its author chose where that leads."""
    is_link = os.path.islink(file) and os.path.isfile(file)
    return parsing.parse_file(
        file, findings, None, trust.with_paths([os.path.dirname(file) or "."]) if is_link else None
    )


def _is_usd(file: str) -> bool:
    """A name that ends as USD's do counts too, unless the file is XML: USD's reader then says what is wrong."""
    try:
        if not os.path.isfile(file):  # A pipe can be read only once.
            return False
        with open(file, "rb") as stream:
            start = stream.read(64)
    except (OSError, ValueError):
        return False  # The XML reader says why.
    is_named_so = file.lower().endswith((".usd", ".usda", ".usdc", ".usdz"))
    return start.startswith((b"#usda", b"PXR-USDC")) or (is_named_so and not start.lstrip().startswith(b"<"))


def _read_usd(file: str | None, text: str | None, packages: Mapping[str, str], findings: list[Finding]) -> Reading:
    if message := missing_extra("usd", "reading USD"):
        raise codes.UNREADABLE_FILE.error(Source(file), *message.split("; "))
    from robosim.formats.usd.document import read_usd

    return Reading((), read_usd(file, text, packages, findings), "usd")


def _read_xml(main: XmlFile, locator: Locator, xacro_args: Mapping[str, object], findings: list[Finding]) -> Reading:
    root, xml_files, data_files = main.root, [main], list[str]()
    if needs_expansion(main):
        from robosim.formats.xacro.process import expand

        root, included, data_files = expand(main, locator, xacro_args, findings)
        xml_files += included
        trust = locator.trust.with_descriptions(part.file for part in included)
        locator = Locator(locator.folder, locator.packages, trust=trust)
    else:
        findings += leftovers(main)
    kind: Format
    if root.tag == "robot":
        kind, description = "urdf", read_urdf(root, locator, findings)
    elif root.tag == "mujoco":
        from robosim.formats.mjcf import reader as mjcf  # Imported late, so that a URDF does not wait for it.

        inputs = Inputs(xml_files, findings, locator.trust)
        root = mjcf.with_includes(root, inputs, ())
        kind, description = "mjcf", mjcf.read_mjcf(root, inputs)
    elif root.tag == "sdf":
        from robosim.formats.sdf.reader import read_sdf

        kind, description = "sdf", read_sdf(root, locator, Inputs(xml_files, findings, locator.trust))
    else:
        raise _not_a_robot(root)
    if not description.links and not description.world.collisions + description.world.visuals:
        findings.append(_no_links(main.root))
    files = dict.fromkeys([*(xml_file.file for xml_file in xml_files if xml_file.file), *data_files])
    return Reading((), replace(description, files=tuple(files)), kind, root, tuple(xml_files))


def _not_a_robot(root: Node) -> DescriptionError:
    hint = _HINTS.get(root.tag, "a URDF starts with <robot>, an MJCF file with <mujoco>, SDFormat with <sdf>")
    return codes.NOT_A_ROBOT.error(root.source, f"the root element is <{root.tag}>, which describes no robot", hint)


def _no_links(written: Node) -> Finding:
    macros = [macro.attributes.get("name", "") for macro in written.find_all("xacro:macro")]
    if macros:
        message = f"the file has no links: it defines the macro {macros[-1]!r}, but never calls it"
        hint = f"open the file that includes this one, or add <xacro:{macros[-1]} .../>"
    else:
        message = "the file has no links" if written.tag != "mujoco" else "the model has no bodies, and so no links"
        hint = "if it is a part of a description, open the file that includes it"
    return codes.NO_LINKS.at(written.source, message, hint)
