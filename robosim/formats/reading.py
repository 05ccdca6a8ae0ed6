"""From a file to a `Description`: parse, expand, read, and check the structure."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from robosim.description import Description, codes, vocabulary
from robosim.description.base import with_base
from robosim.description.markup import Node
from robosim.description.reading import Reading, UnchosenError
from robosim.description.soundness import structure_errors
from robosim.diagnostics import DescriptionError, Finding, Source, nearest
from robosim.files import StrPath
from robosim.formats.detection import read_file, read_string
from robosim.formats.springs import with_springs_as_asked
from robosim.formats.trust import Trust, trust_in
from robosim.formats.urdf.reader.surfaces import with_stated_springs

Packages = Mapping[str, StrPath]
_BASES = ("fixed", "floating", "planar", None)


def read(
    path: StrPath,
    base: str | None = None,
    packages: Packages | None = None,
    xacro_args: Mapping[str, object] | None = None,
    fill_inertia: bool = False,
    trust: Trust | None = None,
) -> Reading:
    """Read a file as `load` does, but return its faults instead of raising them.

    `trust` holds what the user named, which by default is every package and argument.
    """
    named = trust or trust_in(packages, xacro_args)
    return _read(
        lambda findings: read_file(_located(path, findings), _expanded(packages), xacro_args or {}, named, findings),
        base,
        fill_inertia,
    )


def read_text(
    text: str | bytes,
    base: str | None = None,
    packages: Packages | None = None,
    xacro_args: Mapping[str, object] | None = None,
    fill_inertia: bool = False,
) -> Reading:
    """Read a text as `loads` does, but return its faults instead of raising them."""
    named = trust_in(packages, xacro_args)
    return _read(
        lambda findings: read_string(text, _expanded(packages), xacro_args or {}, named, findings), base, fill_inertia
    )


def usable(reading: Reading, soft_contacts: bool = False) -> Description:
    """Return the description from which a robot is built, or raise `DescriptionError` with every cause."""
    description, root = reading.description, reading.root
    if description is None or reading.refusals:
        raise DescriptionError(reading.refusals)
    if root is not None:
        description = _with_misspellings(description, root)
    if root is not None and reading.format == "urdf" and soft_contacts:
        description = with_stated_springs(description, root)
    return with_springs_as_asked(description, soft_contacts)


def with_srdf_file(
    reading: Reading, path: StrPath | None, packages: Packages | None, xacro_args: Mapping[str, object] | None
) -> Reading:
    """Return the reading with what an SRDF file adds to it, and with that file's faults."""
    if path is None or reading.description is None or reading.refusals:
        return reading
    from robosim.formats.semantics import with_srdf
    from robosim.formats.srdf import read_srdf

    findings = list(reading.findings)
    try:
        srdf = read_srdf(path, findings, packages, xacro_args)
    except DescriptionError as error:
        return replace(reading, findings=_in_order([*findings, *error.findings]))
    description = with_srdf(replace(reading.description, findings=tuple(findings)), srdf)
    ordered = _in_order(description.findings)
    return replace(reading, description=replace(description, findings=ordered), findings=ordered)


def _expanded(packages: Packages | None) -> dict[str, str]:
    return {name: os.path.expanduser(path) for name, path in (packages or {}).items()}


def _read(read_whole: Callable[[list[Finding]], Reading], base: str | None, fill_inertia: bool) -> Reading:
    if base not in _BASES:
        raise ValueError(f'base must be "fixed", "floating", "planar" or None, not {base!r}')
    findings: list[Finding] = []
    try:
        with np.errstate(all="ignore"):  # The numbers are the file's. What overflows is refused below.
            reading = read_whole(findings)
            description = reading.description
            assert description is not None
            _refuse_overflow(description)
            description = replace(description, findings=(*findings, *structure_errors(description)))
            if not any(codes.CODES[finding.code].refuses for finding in description.findings):
                description = _adjusted(description, base, fill_inertia)
    except DescriptionError as error:
        choices = error.choices if isinstance(error, UnchosenError) else {}
        return Reading(_in_order([*findings, *error.findings]), choices=choices)
    ordered = _in_order(description.findings)
    return replace(reading, description=replace(description, findings=ordered), findings=ordered)


def _adjusted(description: Description, base: str | None, fill_inertia: bool) -> Description:
    if base is not None:
        description = with_base(description, base)
    if fill_inertia:
        from robosim.description.inertia_filling import with_inertia_filled

        description = with_inertia_filled(description)
        _refuse_overflow(description)
    return description


def _refuse_overflow(description: Description) -> None:
    """Every number in a file is finite, but a mass that comes from a vast or a vanishing shape need not be."""
    for link in description.links:
        if not math.isfinite(link.mass + link.inertia.sum()):
            message = f"link {link.name!r}: its mass or inertia is too large or too small to be computed"
            raise codes.BAD_VALUE.error(link.source, message, "check the sizes of its shapes", link.name)


def _in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Sort by file and line. A macro or a default that is used often gives the same finding only once."""
    return tuple(sorted(dict.fromkeys(findings), key=lambda finding: (finding.file or "", finding.line or 0)))


def _located(path: StrPath, findings: list[Finding]) -> str:
    """Return the file that `path` names or, if there is none, the bundled robot that it names."""
    file = os.path.expanduser(os.fsdecode(path))
    if os.path.exists(file) and not os.path.isdir(file):
        return file
    import robosim_robots

    bundled = [robot for robot in Path(robosim_robots.__file__).parent.iterdir() if robot.suffix in (".urdf", ".xml")]
    for robot in bundled:
        if file in (robot.name, robot.stem):
            return str(robot)
    if file.lstrip().startswith("<"):
        raise codes.UNREADABLE_FILE.error(Source(), "this is XML, not the path of a file", "use robosim.loads")
    if os.path.isdir(file):
        from robosim.formats.sdf.reader.includes import model_file

        if model := model_file(file, findings):
            return model
        raise codes.UNREADABLE_FILE.error(Source(file), "this is a folder", "name a robot's file in it")
    folder, name = os.path.split(file)
    neighbours = os.listdir(folder or ".") if os.path.isdir(folder or ".") and os.access(folder or ".", os.R_OK) else []
    guess = nearest(name, neighbours + [robot.stem for robot in bundled if not folder], cutoff=0.75)
    hint = f"did you mean {os.path.join(folder, guess)!r}?" if guess else "`robosim robots` lists the bundled robots"
    raise codes.UNREADABLE_FILE.error(Source(file), "there is no such file", hint)


def _with_misspellings(description: Description, root: Node) -> Description:
    """Readers pass over what they do not know, so a typo such as <orgin> would change the robot without a word."""
    if not _has_unknown_names(root):
        return description
    from robosim.description.registry import Doubts  # Few files get this far.
    from robosim.description.spelling import check_spelling

    return replace(description, findings=_in_order(check_spelling(root, description.findings, Doubts())))


def _has_unknown_names(root: Node) -> bool:
    elements = vocabulary.BY_ROOT[root.tag]
    pending = [("", root)]
    for parent_tag, node in pending:
        if known := elements.get(f"{parent_tag}/{node.tag}") or elements.get(node.tag):
            if node.text or not known.attributes.issuperset(node.attributes):
                return True
            for child in node.children:
                if child.tag not in known.children:
                    return True
                pending.append((node.tag, child))
    return False
