"""One model's elements, sorted into its world and the sections that refer to the world's parts."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from robosim.description import WORLD
from robosim.description.markup import Node
from robosim.description.names import Names
from robosim.formats.inputs import Inputs
from robosim.formats.mjcf.reader.assets import Assets
from robosim.formats.mjcf.reader.compiler import read_compiler
from robosim.formats.mjcf.reader.defaults import DefaultClass, Defaults
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.merging import overlaid
from robosim.formats.mjcf.reader.poses import contents

# Each section refers only to the world and to sections before it.
SECTIONS = ("contact", "tendon", "equality", "actuator", "sensor", "keyframe")
JOINTS = ("joint", "freejoint")


@dataclass(frozen=True, slots=True)
class Model:
    """`world` holds the contents of every <worldbody>, and `sections` those of every other section, by tag.

    `roots` are the <mujoco> elements of the model and of those that it attaches, and `options` the <option>s in force.
    """

    world: Element
    sections: dict[str, list[Element]]
    roots: list[Node]
    options: list[Node]
    made_up_names: set[str] = field(default_factory=set)

    def tree_elements(self) -> Iterator[Element]:
        """Yield each body and then its own contents, in the order in which MuJoCo numbers them."""
        pending = [self.world]
        while pending:
            body = pending.pop()
            inside = [element for element, _ in contents(body, [])]
            yield from (body, *(element for element in inside if element.tag != "body"))
            pending += [element for element in reversed(inside) if element.tag == "body"]

    def name_the_unnamed(self) -> None:
        """Name each nameless element after its kind and its number in MuJoCo, as in `body3`."""
        groups = {"key" if section == "keyframe" else section: self.sections[section] for section in SECTIONS}
        for element in self.tree_elements():
            if element.tag in ("body", "site", "camera", *JOINTS):
                groups.setdefault(kind_of(element), []).append(element)
        for kind, elements in groups.items():
            names = Names(element.name for element in elements)
            for number, element in enumerate(elements):
                if not element.name:
                    element.attributes["name"] = names.fresh(f"{kind}{number}")
                    self.made_up_names.update(element.name + ending for ending in ("", "_fixed", "_link"))


def kind_of(element: Node) -> str:
    """Return the kind of thing among whose names a world element's name must be unique."""
    return "joint" if element.tag in JOINTS else element.tag


def read_model(root: Node, inputs: Inputs) -> Model:
    """Return a model's elements with their defaults applied. Its includes must be in place."""
    compiler, defaults = read_compiler(root, inputs.findings), Defaults(root, inputs.findings)
    assets = Assets(root, compiler, defaults, inputs)
    world = Element("body", {"name": WORLD}, root.source, [], compiler=compiler, assets=assets)
    for node in root.find_all("worldbody"):
        _add_contents(world, node, defaults)
    sections: dict[str, list[Element]] = {tag: [] for tag in SECTIONS}
    for section in root.children:
        for node in section.children if section.tag in SECTIONS else ():
            own_class = defaults.class_of(node, "class")
            element = _element(node, own_class, node.tag if section.tag == "contact" else section.tag, world)
            element.inherited = tuple(own_class.actuators) if section.tag == "actuator" else ()
            element.children = [_element(child, DefaultClass(), "", world) for child in node.children]
            sections[section.tag].append(element)
    return Model(world, sections, [root], root.find_all("option"))


def _add_contents(world: Element, worldbody: Node, defaults: Defaults) -> None:
    outermost = defaults.class_of(worldbody, "childclass")
    pending = [(node, world, outermost) for node in worldbody.children[::-1]]
    while pending:
        node, parent, child_class = pending.pop()
        element = _element(node, defaults.class_of(node, "class", child_class), node.tag, world)
        parent.children.append(element)
        inner_class = defaults.class_of(node, "childclass", child_class)
        pending += [(child, element, inner_class) for child in node.children[::-1]]


def _element(node: Node, own_class: DefaultClass, default_tag: str, world: Element) -> Element:
    merged = overlaid(own_class.by_tag.get(default_tag), node)
    return Element(
        node.tag,
        merged.attributes,
        node.source,
        [],
        origins=merged.origins,
        compiler=world.compiler,
        assets=world.assets,
    )
