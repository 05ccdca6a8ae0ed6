"""Finding the robots in a folder, and telling them from the fragments that they include."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from robosim.description import codes
from robosim.description.markup import Node
from robosim.description.reading import Reading

_SUFFIXES = (".urdf", ".xacro", ".mjcf", ".xml", ".sdf", ".world")
_NOT_SOURCES = ("node_modules", "__pycache__", "site-packages")
_IGNORE_MARKERS = {"COLCON_IGNORE", "CATKIN_IGNORE", "AMENT_IGNORE", "pyvenv.cfg"}
_PROLOG = re.compile(rb"<!--.*?-->|<[?!][^>]*>", re.DOTALL)
_NO_ROBOT = (codes.NO_LINKS.code, codes.NOT_A_ROBOT.code)
_DEFINITIONS = (
    *(f"xacro:{tag}" for tag in ("macro", "property", "arg", "include")),
    *("material", "gazebo", "transmission", "ros2_control"),
)


def robot_files(folder: str, is_excluded: Callable[[str], bool]) -> Iterator[str]:
    """Yield the files below a folder that may be robots, in order. Hidden and build folders are left out."""
    for place, folders, names in os.walk(folder):
        if place != folder and _IGNORE_MARKERS.intersection(names):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NOT_SOURCES)
        for name in sorted(names):
            file = os.path.normpath(os.path.join(place, name))
            is_candidate = name.lower().endswith(_SUFFIXES) and not name.startswith(".") and os.path.isfile(file)
            is_candidate &= ".srdf" not in name.lower()
            if is_candidate and not is_excluded(file) and (not name.lower().endswith(".xml") or _opens_as_robot(file)):
                yield file


def fragments(readings: Mapping[str, Sequence[Reading]]) -> set[str]:
    """Return the files that are not robots of their own: another includes them, or they only define things.

    A file has a reading for each set of arguments.
    """
    includes = {
        os.path.realpath(file): {part for reading in several for part in _included(file, reading)}
        for file, several in readings.items()
    }
    # Files that include each other are a fault to report, not fragments.
    included = {part for whole, parts in includes.items() for part in parts if whole not in includes.get(part, ())}
    return {
        file
        for file, several in readings.items()
        if os.path.realpath(file) in included or all(_only_defines(file, reading) for reading in several)
    }


def _included(file: str, reading: Reading) -> set[str]:
    files = [part.file for part in reading.xml_files] + list(reading.description.files if reading.description else ())
    return {os.path.realpath(part) for part in files if part} - {os.path.realpath(file)}


def _only_defines(file: str, reading: Reading) -> bool:
    if reading.is_sound:
        return False
    if file.lower().endswith(".urdf"):  # An empty one is more likely a failed export than a fragment.
        parts = reading.xml_files[0].root.children if reading.xml_files else []
        return bool(parts) and all(part.tag in _DEFINITIONS for part in parts)
    if any(finding.code in _NO_ROBOT for finding in reading.findings):
        return True
    return bool(reading.xml_files) and _is_library(reading.xml_files[0].root)


def _is_library(root: Node) -> bool:
    return root.find("xacro:macro") is not None and all(child.tag in _DEFINITIONS for child in root.children)


def _opens_as_robot(file: str) -> bool:
    try:
        with open(file, "rb") as stream:
            start = stream.read(1 << 16)
    except OSError:
        return True  # Reading it will say why not.
    first_tag = re.search(rb"<([\w:]+)", _PROLOG.sub(b"", start.replace(b"\0", b"")))
    return first_tag is not None and first_tag[1] in (b"robot", b"mujoco")
