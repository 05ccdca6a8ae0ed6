"""Rules about tags and attributes that the format does not have. Readers pass over them, so their content is lost."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from robosim.description import vocabulary
from robosim.description.markup import Node
from robosim.description.registry import Aspect, Doubts, Family, Problem
from robosim.diagnostics import Finding, Severity, nearest

_NAMED = ("link", "joint", "body", "key", "fixed", "connect", "weld", *vocabulary.MJCF["actuator"].children)
_ANYWHERE = ("name", "type", "version", "a", "b", "c")  # Other tools use these for all kinds of things.
REPEATABLE = ("link", "joint", "visual", "collision", "model", "include", "frame")
_LOST_WITH = {
    Aspect.LIMITS: "limit",
    Aspect.RANGE: "lower upper range limited ctrlrange ref type class multiplier offset",
    Aspect.EFFORT: "effort forcerange gear",
    Aspect.VELOCITY: "velocity",
    Aspect.INERTIAL: "inertial mass density inertia origin xyz pos geom",
    Aspect.SHAPES: "scale size",
}


class Stray(NamedTuple):
    """A tag or attribute `word`, on or in `holder`, that does not belong there. `owner` is the link or joint.

    With no `word`, it is the holder's text.
    """

    word: str
    is_tag: bool
    node: Node
    holder: Node
    owner: str | None
    guess: str | None
    elements: Mapping[str, vocabulary.Element]

    def __str__(self) -> str:
        where = f"in {self.owner!r}, " if self.owner else ""
        if not self.word:
            return f"{where}<{self.holder.tag}> takes no text such as {self.holder.text[:40]!r}"
        if self.is_tag:
            return f"{where}<{self.holder.tag}> has no element <{self.word}>"
        return f"{where}<{self.holder.tag}> has no attribute {self.word!r}"

    def problem(self, outcome: str, hint: str) -> Problem:
        """Return the stray as a problem."""
        return Problem(self.node.source, self.owner, f"{self}, {outcome}", hint)


_lenient_rules = Family[Stray]()
_urdf_rules = Family[Stray]()
_mjcf_rules = Family[Stray]()


@_lenient_rules.rule("SPL001", Severity.WARNING)
def misspelt_name(stray: Stray) -> Iterator[Problem]:
    """A tag or attribute of URDF or SDFormat is very like a real one.

    Parsers skip what they do not know, so the value is lost without a word. Names unlike any of URDF's are taken
    for another tool's extension, and get the note SPL005.

        Bad:  <orgin xyz="0 0 0.35"/>
        Good: <origin xyz="0 0 0.35"/>
    """
    if stray.guess:
        yield stray.problem("so it is ignored", f"did you mean {stray.guess!r}?")


@_lenient_rules.rule("SPL002", Severity.WARNING)
def misplaced_element(stray: Stray) -> Iterator[Problem]:
    """An element of URDF or SDFormat stands where it has no effect.

    A URDF link has no origin of its own, for one: its joint places it. SDFormat wants values as elements. A
    material on a collision shape, which nobody sees, is only a note.

        Bad:  <visual><geometry><origin xyz="0 0 0.1"/><sphere radius="0.1"/></geometry></visual>
        Good: <visual><origin xyz="0 0 0.1"/><geometry><sphere radius="0.1"/></geometry></visual>
    """
    homes = [f"<{tag.rpartition('/')[2]}>" for tag, known in stray.elements.items() if stray.word in known.children]
    is_identity = stray.word == "origin" and not re.search("[1-9]", "".join(stray.node.attributes.values()))
    is_sdf = stray.elements is vocabulary.SDF
    if stray.is_tag and not stray.guess and (is_sdf or stray.word in stray.elements) and homes and not is_identity:
        problem = stray.problem("so it is ignored", f"move it into {' or '.join(dict.fromkeys(homes))}")
        yield problem._replace(is_note=(stray.holder.tag, stray.word) == ("collision", "material"))
    elif is_sdf and not stray.is_tag and f"<{stray.holder.tag}>" in homes:
        yield stray.problem("so it is ignored", f"write it as an element, <{stray.word}>")


@_urdf_rules.rule("SPL004", Severity.WARNING)
def misplaced_value(stray: Stray) -> Iterator[Problem]:
    """A URDF value is written as a child, as text or on the wrong element.

    URDF keeps every value in an attribute of one element. Written in another way, as SDFormat would, it is lost.

        Bad:  <origin><xyz>0 0 0.3</xyz></origin>
        Good: <origin xyz="0 0 0.3"/>
    """
    tag, known = stray.holder.tag, vocabulary.URDF[stray.holder.tag]
    if not stray.word:
        if not known.children:
            yield stray.problem("so it is ignored", f"put it in an attribute: {' or '.join(sorted(known.attributes))}")
        return
    if stray.guess or (stray.is_tag and stray.word in vocabulary.URDF):
        return
    value = (stray.node.text or "...") if stray.is_tag else stray.node.attributes[stray.word]
    word = _guess(stray.word, known.attributes) or stray.word
    homes = [f"<{home}>" for home, element in vocabulary.URDF.items() if word in element.attributes]
    if stray.is_tag and word in known.attributes:
        yield stray.problem("so it is ignored", f'write it as an attribute: <{tag} {word}="{value[:40]}">')
    elif word in known.children:
        yield stray.problem("so it is ignored", f"write it as an element of its own, <{word}>, inside <{tag}>")
    elif homes and word not in _ANYWHERE and value.strip("0. "):
        yield stray.problem("so it is ignored", f"it is an attribute of {' or '.join(homes)}")


@_mjcf_rules.rule("SPL003", Severity.ERROR)
def unknown_mjcf_name(stray: Stray) -> Iterator[Problem]:
    """An MJCF tag or attribute does not exist.

    MuJoCo refuses such a file. robosim loads it without that part. Sensors, cameras, lights and the other parts
    that robosim does not simulate are not examined.

        Bad:  <joint name="elbow" dampng="0.5"/>
        Good: <joint name="elbow" damping="0.5"/>
    """
    if stray.word:
        hint = f"did you mean {stray.guess!r}?" if stray.guess else "remove it"
        yield stray.problem("and MuJoCo refuses it", hint)


def check_spelling(root: Node, findings: Iterable[Finding], doubts: Doubts) -> list[Finding]:
    """Return the readers' `findings` and those about spelling, with each typo and its effect made one."""
    found = list(findings)
    families = {"mujoco": [_mjcf_rules], "robot": [_lenient_rules, _urdf_rules]}.get(root.tag, [_lenient_rules])
    for stray in strays(root):
        for typo in (typo for family in families for typo in family.run(stray, doubts)):
            _add_typo(found, typo, stray)
            for aspect, words in _LOST_WITH.items():
                if (stray.guess or stray.word) in words.split():
                    doubts.add(stray.owner, aspect)
            if stray.guess in ("angle", "compiler"):
                for node in root.walk():
                    doubts.add(node.attributes.get("name"), Aspect.RANGE | Aspect.ANGLE_UNIT)
    return found


def _add_typo(found: list[Finding], typo: Finding, stray: Stray) -> None:
    """A reader misses what was misspelt. Its finding stays if it is the graver one, and points to the typo."""
    names_guess = re.compile(rf"\b{re.escape(stray.guess or stray.word or stray.holder.tag)}\b")
    for index, effect in enumerate(found):
        is_near = effect.line in (typo.line, stray.holder.source.line) and effect.file == typo.file
        if is_near and not effect.code.startswith("SPL") and names_guess.search(effect.message):
            if effect.severity is Severity.ERROR:
                found[index] = replace(
                    effect, hint=f"line {typo.line} has {stray.word or stray.holder.text[:40]!r}; {typo.hint}"
                )
            else:
                found[index] = typo
            return
    found.append(typo)


def strays(root: Node) -> Iterator[Stray]:
    """Yield all that the standard elements of a URDF, SDFormat or MJCF tree hold and the format does not have."""
    elements = vocabulary.BY_ROOT[root.tag]
    pending: list[tuple[Node, str, str | None]] = [(root, "", None)]
    while pending:
        node, parent_tag, owner = pending.pop()
        known = elements.get(f"{parent_tag}/{node.tag}") or elements.get(node.tag)
        if known is None:
            continue
        if node.tag in _NAMED:
            owner = node.attributes.get("name", owner)
        if node.text and elements is not vocabulary.SDF:
            yield Stray("", False, node, node, owner, None, elements)
        for word in node.attributes:
            if word not in known.attributes and ":" not in word and word != "xmlns":
                guess = _guess(word, known.attributes - node.attributes.keys())
                yield Stray(word, False, node, node, owner, guess, elements)
        for child in node.children:
            if child.tag in known.children:
                pending.append((child, node.tag, owner))
            elif ":" not in child.tag:
                present = {sibling.tag for sibling in node.children} if root.tag != "mujoco" else set()
                guess = _guess(child.tag, known.children - present.difference(REPEATABLE))
                yield Stray(child.tag, True, child, node, owner or child.attributes.get("name"), guess, elements)


def _guess(word: str, candidates: frozenset[str] | set[str]) -> str | None:
    word, ordered = word.lower(), sorted(candidates)
    if vocabulary.SYNONYMS.get(word) in candidates:
        return vocabulary.SYNONYMS[word]
    # Short words with one typo, such as xzy, are too unlike for a ratio of matching letters.
    typos = (name for name in ordered if len(name) == len(word) > 2 and _is_typo(word, name))
    return nearest(word, ordered, cutoff=0.78) or next(typos, None)


def _is_typo(word: str, name: str) -> bool:
    return sorted(word) == sorted(name) or sum(map(str.__ne__, word, name)) == 1
