"""Repairs of values and of where they stand."""

import html
import os
import re
from collections.abc import Iterator

from robosim.description import WORLD, vocabulary
from robosim.description.markup import Node
from robosim.formats.paths import plain_spelling
from robosim.formats.xml.editing import Edit, Tag
from robosim.formats.xml.fields import read_as, respellings
from robosim.validation.repairs.spots import Spot, numbers_in, repairs
from robosim.validation.rules.portability import guessed_meshes

_RANGES = ("range", "ctrlrange", "forcerange", "actrange", "actuatorfrcrange")
_THOUSANDS = re.compile(r"(?<![\d,])[1-9]\d{0,2},\d{3}(?![\deE])")
_SURELY_DECIMAL = re.compile(r"""["' -](0,\d+|\d+,(\d{1,2}|\d{4,}))["' eE]""")


@repairs("LIM011")
def swap_the_ends(spot: Spot) -> Iterator[Edit]:
    for tag in spot.tags():
        lower, upper = numbers_in(tag, "lower"), numbers_in(tag, "upper")
        if tag.name == "limit" and lower and upper and _is_swapped(spot, lower[0], upper[0]):
            yield tag.with_value("lower", tag.attributes["upper"][3])
            yield tag.with_value("upper", tag.attributes["lower"][3])
        for name in _RANGES:
            if len(ends := numbers_in(tag, name)) == 2 and _is_swapped(spot, *ends):
                yield Edit(
                    *tag.attributes[name].span(3), re.sub(r"(\S+)(\s+)(\S+)", r"\3\2\1", tag.attributes[name][3])
                )


def _is_swapped(spot: Spot, lower: float, upper: float) -> bool:
    """Ends of one sign may have lost a minus instead, and 0 to -1 is Bullet's way to say that there is no limit."""
    return lower > upper and (spot.may_guess or (lower >= 0 >= upper and (lower, upper) != (0, -1)))


@repairs("VAL003")
def respell_a_number(spot: Spot) -> Iterator[Edit]:
    for tag in spot.tags():
        for name in tag.attributes:
            text = tag.literal(name) or ""
            if _THOUSANDS.search(text) and not spot.may_guess and not _SURELY_DECIMAL.search(spot.document.text):
                continue  # 1,250 may be a thousand and more.
            node = Node(tag.name, {name: text}, spot.source, [])
            for spelling in dict.fromkeys(respellings(text)):
                if spelling != text and read_as(node, name, spelling) in spot.finding.message:
                    yield tag.with_value(name, spelling)
                    break


@repairs("VAL004", is_guess=True)
def remove_an_ignored_mimic(spot: Spot) -> Iterator[Edit]:
    """The mistake may be in the joint's type instead."""
    for tag in spot.tags("mimic") if "<mimic>" in spot.finding.message else ():
        if tag.parent and tag.parent.literal("type") == "fixed" and "<!--" not in _markup(spot, tag):
            yield spot.document.without(tag)


@repairs("MSH003")
def write_the_path_that_was_found(spot: Spot) -> Iterator[Edit]:
    """Another spelling of the same path is certain. A file that lies elsewhere may be another part's."""
    attribute = "filename" if spot.subject.urdf else "file"
    paths = {}
    for mesh, file in guessed_meshes(spot.subject, spot.source):
        right = mesh.locator.reference_to(file, mesh.reference, may_name_package=spot.subject.urdf is not None)
        if right is None or not (spot.may_guess or plain_spelling(right) == plain_spelling(mesh.reference)):
            continue
        if len({os.path.realpath(match) for match in mesh.locator.matches(mesh.reference)}) == 1:
            paths[mesh.reference] = right
    for tag in spot.tags("mesh"):
        for reference, right in paths.items() if (written := tag.literal(attribute)) else ():
            folder = reference.removesuffix(str(written).strip())  # MJCF's meshdir comes before what is written.
            if folder != reference and right.startswith(folder) and not (folder and spot.subject.urdf):
                yield tag.with_value(attribute, right.removeprefix(folder))
                break


@repairs("POR001", "POR002")
def remove_spaces(spot: Spot) -> Iterator[Edit]:
    for tag in spot.tags():
        for name in tag.attributes:
            text = tag.literal(name) or ""
            is_faulted = repr(text[:40]) in spot.finding.message or f"> {name} has a tab" in spot.finding.message
            tidy = " ".join(text.split()) if numbers_in(tag, name) else text.strip()
            if is_faulted and tidy != text:
                yield tag.with_value(name, tidy)


@repairs("POR001")
def state_the_default_damping(spot: Spot) -> Iterator[Edit]:
    for tag in spot.tags("dynamics") if "has no damping" in spot.finding.message else ():
        if not tag.attributes and tag.closing is None:
            yield tag.with_value("damping", "0")


@repairs("TRE009")
def declare_the_world(spot: Spot) -> Iterator[Edit]:
    """A macro or a condition may declare it under other xacro arguments."""
    written = (node for file in spot.reading.xml_files for node in file.root.walk())
    if any(node.tag == "link" and node.attributes.get("name") == WORLD for node in written):
        return
    for joint in spot.tags("joint")[:1]:
        if joint.parent and joint.parent.name == "robot" and spot.finding.file == spot.reading.xml_files[0].file:
            yield spot.document.ahead_of(joint, f'<link name="{WORLD}"/>')


@repairs("SPL004")
def make_a_child_an_attribute(spot: Spot) -> Iterator[Edit]:
    for tag in spot.tags():
        known = vocabulary.URDF.get(tag.parent.name) if tag.parent else None
        if not tag.parent or not known or tag.name not in known.attributes - tag.parent.attributes.keys():
            continue
        text = spot.document.text[tag.inside : tag.closing or tag.inside].strip()
        if text and "<" not in text and not tag.attributes and f"<{tag.name}>" in spot.finding.message:
            yield tag.parent.with_value(tag.name, " ".join(html.unescape(text).split()))
            yield spot.document.without(tag)
            return


@repairs("SPL002")
def move_out_of_the_geometry(spot: Spot) -> Iterator[Edit]:
    for tag in spot.tags():
        if tag.parent is None or f"has no element <{tag.name}>" not in spot.finding.message:
            continue
        outer = tag.parent.parent
        if tag.parent.name == "geometry" and outer and _takes(outer, tag) and not outer.find(tag.name):
            yield spot.document.ahead_of(tag.parent, _markup(spot, tag))
            yield spot.document.without(tag)


def _takes(holder: Tag, tag: Tag) -> bool:
    return holder.name in vocabulary.URDF and tag.name in vocabulary.URDF[holder.name].children


def _markup(spot: Spot, tag: Tag) -> str:
    return spot.document.text[tag.start : tag.end]
