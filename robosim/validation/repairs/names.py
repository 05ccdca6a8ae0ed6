"""Repairs of misspelt tags, attributes and references."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from robosim.description import vocabulary
from robosim.description.markup import Node
from robosim.description.spelling import REPEATABLE, Stray, strays
from robosim.diagnostics import Source
from robosim.formats.xml.editing import Edit
from robosim.validation.repairs.spots import Spot, repairs
from robosim.validation.rules.similar_names import is_typo_of, name_meant

_SWITCHED_OFF = re.compile(r"^[x_]\*$|^\*[x_\d]$", re.IGNORECASE)
# What the attributes that hold a name refer to, by tag and attribute or by attribute alone.
_REFERS_TO = {
    "link": "link link1 link2 base_link tip_link parent_link child_link body1 body2 link/name",
    "joint": "joint joint1 joint2 joint/name passive_joint/name",
    "link joint": "reference",
}


@repairs("SPL001", "SPL003", "VAL001", "LIM001", "LIM002")
def respell_a_tag_or_attribute(spot: Spot) -> Iterator[Edit]:
    """The finding may be about what the typo has cost; its hint then names the typo."""
    said = f"{spot.finding.message} {spot.finding.hint}"
    for stray in _typos_by_place(spot.reading.root).get(spot.source, ()) if spot.reading.root else ():
        is_here = stray.node.source.file == spot.source.file
        is_meant = repr(stray.word) in said or f"<{stray.word}>" in said
        if not (is_here and is_meant and stray.guess and (spot.may_guess or _is_certain(spot, stray))):
            continue
        for tag in spot.document.on_line[stray.node.source.line or 0]:
            if stray.is_tag and tag.name == stray.word:
                yield from tag.renamed(stray.guess)
            elif tag.name == stray.node.tag and stray.word in tag.attributes and stray.guess not in tag.attributes:
                yield Edit(*tag.attributes[stray.word].span(1), stray.guess)
        return


@lru_cache(maxsize=1)
def _typos_by_place(root: Node) -> dict[Source, list[Stray]]:
    typos = defaultdict(list)
    for stray in strays(root):
        for source in {stray.node.source, stray.holder.source} if stray.guess else ():
            typos[source].append(stray)
    return typos


def _is_certain(spot: Spot, stray: Stray) -> bool:
    """A word from another format may come with other units, and a real tag in the wrong place is no typo.

    Nor is `<xcollision>` or `<limit_>`, which an author has switched off, nor a tag beside the one that it is like.
    """
    if _SWITCHED_OFF.search(stray.word.replace(stray.guess or "", "*")) or (stray.is_tag and _is_beside_it(stray)):
        return False
    elements = vocabulary.URDF if spot.subject.urdf else vocabulary.MJCF
    known = elements.get(stray.holder.tag, vocabulary.Element(frozenset(), frozenset()))
    options = known.children if stray.is_tag else known.attributes - stray.node.attributes.keys()
    near = [option for option in options if is_typo_of(stray.word, option)]
    return near == [stray.guess] and not (stray.is_tag and stray.word in elements)


def _is_beside_it(stray: Stray) -> bool:
    return stray.guess not in REPEATABLE and stray.holder.find(stray.guess or "") is not None


@repairs("TRE002", "CTL001", "CTL002", "CTL003", "SRD001")
def respell_a_reference(spot: Spot) -> Iterator[Edit]:
    if "did you mean" not in spot.finding.hint:
        return
    description = spot.subject.description
    named = {"link": [link.name for link in description.links], "joint": [joint.name for joint in description.joints]}
    # A name that a macro or a condition defines may be right under other xacro arguments.
    written = (node for file in spot.subject.reading.xml_files for node in file.root.walk())
    conditions = [node for node in written if node.tag in ("xacro:if", "xacro:unless", "xacro:macro")]
    parts = (part for node in conditions for part in node.children if part.tag in ("link", "joint", "body"))
    elsewhere = {part.attributes.get("name") for part in parts}
    for tag in spot.document.on_line[spot.finding.line or 0]:
        for attribute in tag.attributes:
            keys = {attribute, f"{tag.name}/{attribute}"}
            kinds = next((kinds for kinds, words in _REFERS_TO.items() if keys & set(words.split())), "")
            name, known = tag.literal(attribute), {name for kind in kinds.split() for name in named[kind]}
            is_missed = name and f" {name!r}, which" in spot.finding.message and name not in known | elsewhere
            if is_missed and (meant := name_meant(str(name), known - description.made_up_names, spot.may_guess)):
                yield tag.with_value(attribute, meant)
