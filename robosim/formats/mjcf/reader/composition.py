"""<replicate> and <attach>: both turn into frames that hold renamed copies."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from robosim.description import WORLD, codes
from robosim.description.markup import Node
from robosim.description.soundness import undefined_name
from robosim.formats.inputs import Inputs
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.includes import folder_of, included, with_includes
from robosim.formats.mjcf.reader.keyframes import split_by_name
from robosim.formats.mjcf.reader.model import SECTIONS, Model, kind_of, read_model
from robosim.formats.mjcf.reader.options import with_attached
from robosim.formats.mjcf.reader.orientations import euler_quaternion
from robosim.formats.xml.fields import Fields
from robosim.spatial import rotation_from_quaternion

# The kind of thing that each attribute names.
_REFERENCES = {
    attribute: kind
    for kind, attributes in {
        "body": ("body", "body1", "body2", "target", "subtree1", "subtree2"),
        "camera": ("camera",),
        "joint": ("joint", "joint1", "joint2", "jointinparent"),
        "site": ("site", "site1", "site2", "refsite", "cranksite", "slidersite", "sidesite"),
        "geom": ("geom", "geom1", "geom2"),
        "tendon": ("tendon", "tendon1", "tendon2"),
        "actuator": ("actuator",),
    }.items()
    for attribute in attributes
}

_Named = set[tuple[str, str]]  # Kinds and names.
_Sections = dict[str, list[Element]]


def composed(root: Node, inputs: Inputs, open_files: tuple[str, ...] = ()) -> Model:
    """Return a model, whose includes are in place, with all its copies made and everything named."""
    model = read_model(root, inputs)
    makers = [element for element in _innermost_first(model.world) if element.tag in ("replicate", "attach")]
    models = _submodels(model, inputs, (*open_files, root.source.file or "")) if makers else {}
    for element in makers:
        if element.tag == "replicate":
            _replicate(element, model, inputs)
        else:
            _attach(element, model, models, inputs)
        element.tag, element.attributes = "frame", {}
    model.name_the_unnamed()
    split_by_name(model, inputs.findings)
    return model


def _innermost_first(top: Element) -> list[Element]:
    order, pending = [], [top]
    while pending:
        order.append(pending.pop())
        pending += order[-1].parts
    return order[::-1]


def _submodels(model: Model, inputs: Inputs, open_files: tuple[str, ...]) -> dict[str, Model]:
    models = {}
    for node in model.world.assets.all_of("model"):
        if Fields(inputs.findings).require(node, "file"):
            root = included(node, [folder_of(model.world), folder_of(node)], inputs, open_files)
            if root.tag != "mujoco":
                message = f"only an MJCF model can be attached, and this one starts with <{root.tag}>"
                raise codes.NOT_A_ROBOT.error(node.source, message, "convert it with `robosim convert`")
            name = node.attributes.get("name") or root.attributes.get("model") or PurePath(node.attributes["file"]).stem
            models[name] = composed(with_includes(root, inputs, open_files), inputs, open_files)
    return models


def _replicate(element: Element, model: Model, inputs: Inputs) -> None:
    fields = element.fields(inputs.findings)
    count = fields.integer(element, "count", 1) if fields.require(element, "count") else 1
    if count < 1:
        fields.refuse(element, "count", "is not positive", "give the number of copies")
    originals, element.children = element.parts, []
    named = _names_in(originals)
    users = _users(model, named, any)
    inputs.spend(max(count, 0) * (1 + _size(originals) + sum(map(_size, users.values()))), element.source)
    for section, taken in users.items():
        gone = set(taken)
        model.sections[section] = [other for other in model.sections[section] if other not in gone]
    position, offset = np.zeros(3), fields.triple(element, "offset")
    angles = np.multiply(fields.triple(element, "euler"), element.compiler.angle)
    for index in range(count):
        turn = euler_quaternion((index * angles).tolist(), element.compiler.euler_sequence)
        pose = {"pos": _text(position), "quat": _text(turn)}
        element.children.append(frame := element.made("frame", pose))
        suffix = element.attributes.get("sep", "") + str(index).zfill(len(str(count)))
        _add_copies(originals, frame, users, model, named, ("", suffix))
        position = position + rotation_from_quaternion(turn) @ offset


def _attach(element: Element, model: Model, models: dict[str, Model], inputs: Inputs) -> None:
    name = element.attributes.get("model")
    source = model if name is None else models.get(name)
    if source is None:
        inputs.findings.append(undefined_name("<attach>", None, "model", str(name), models, element.source))
        return
    originals = source.world.parts
    for kind in ("body", "frame"):
        if (wanted := element.attributes.get(kind, WORLD)) != WORLD:
            known = {part.name: part for part in _innermost_first(source.world) if part.tag == kind}
            if wanted not in known:
                inputs.findings.append(undefined_name("<attach>", None, kind, wanted, known, element.source))
                return
            originals = [known[wanted]]
    if source is model and any(part is element for original in originals for part in original.walk()):
        raise codes.BAD_VALUE.error(element.source, "<attach> would copy itself", "name a model, or a body elsewhere")
    named = _names_in(originals)
    users = _users(source, named, all)
    inputs.spend(_size(originals) + sum(map(_size, users.values())), element.source)
    element.children = []
    if source.roots[0] not in model.roots:
        model.roots.extend(source.roots)
        model.options[:] = with_attached(
            model.options, source.options, element.compiler.merges_options, inputs.findings
        )
    _add_copies(originals, element, users, model, named, (element.attributes.get("prefix", ""), ""))


def _names_in(elements: list[Element]) -> _Named:
    nodes = (node for element in elements for node in element.walk())
    return {(kind_of(node), node.attributes["name"]) for node in nodes if node.attributes.get("name")}


def _references(element: Node) -> Iterator[tuple[str, str]]:
    for node in element.walk():
        for attribute, name in node.attributes.items():
            if (kind := _kind_named(node, attribute)) and (kind, name) != ("body", WORLD):
                yield kind, name


def _kind_named(node: Node, attribute: str) -> str | None:
    if attribute in ("objname", "refname"):
        return node.attributes.get(attribute.replace("name", "type"), "").replace("xbody", "body")
    return _REFERENCES.get(attribute)


def _users(model: Model, named: _Named, enough: Callable[[Iterable[bool]], bool]) -> _Sections:
    """Return the elements that refer to `named` things with any or all of their references, and add their names."""
    users: _Sections = {}
    for section in SECTIONS:
        candidates = model.sections[section]
        if section == "keyframe" and enough is all:
            candidates = [_part_of_key(key, named) for key in candidates]
        uses = ([reference in named for reference in _references(element)] for element in candidates)
        users[section] = [element for element, use in zip(candidates, uses, strict=True) if use and enough(use)]
        named.update((section, element.name) for element in users[section])
    return users


def _part_of_key(key: Element, named: _Named) -> Element:
    return replace(key, children=[values for values in key.children if named.issuperset(_references(values))])


def _add_copies(
    originals: list[Element], frame: Element, users: _Sections, model: Model, named: _Named, affixes: tuple[str, str]
) -> None:
    frame.children += [_copy(original, named, affixes) for original in originals]
    for section, elements in users.items():
        model.sections[section] += [_copy(element, named, affixes) for element in elements]


def _copy(original: Element, named: _Named, affixes: tuple[str, str]) -> Element:
    """Return a deep copy with a prefix and a suffix on its names, and on its references to `named` things."""

    def renamed(element: Element) -> Element:
        attributes = dict(element.attributes)
        for attribute, name in attributes.items():
            if name and (attribute == "name" or (_kind_named(element, attribute), name) in named):
                attributes[attribute] = name.join(affixes)
        return replace(element, attributes=attributes)

    top = renamed(original)
    pending = [top]
    while pending:
        element = pending.pop()
        element.children = [renamed(part) for part in element.parts]
        pending += element.parts
    return top


def _size(elements: list[Element]) -> int:
    return sum(1 for element in elements for _ in element.walk())


def _text(values: Iterable[float]) -> str:
    return " ".join(repr(float(value)) for value in values)
