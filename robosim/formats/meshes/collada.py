"""A COLLADA file cut down to what pycollada takes. It is strict where Assimp and Gazebo are not."""

import re

from lxml import etree

from robosim.formats.xml.parsing import NOT_A_TAG, parse_strictly

_IN_NODE = {"node", "matrix", "translate", "rotate", "scale", "lookat", "instance_geometry", "instance_node"}
_LOOKS = ("bind_material", "library_effects", "library_materials", "library_images")
_UNUSED = ("extra", "library_animations", "library_cameras", "library_lights", "library_controllers")
_END = re.compile(r"</COLLADA\s*>")
_BARE_AMPERSAND = re.compile(r"&(?!(?:#\w+|amp|lt|gt|quot|apos);)")


def plain_collada(text: str, submesh: str | None, with_looks: bool) -> bytes:
    """Return the scene's meshes alone: those of the nodes named `submesh`, if that is given."""
    tags = NOT_A_TAG.sub(lambda match: match["data"] or "", text)
    end = _END.search(tags)
    tags = _BARE_AMPERSAND.sub("&amp;", tags[max(tags.find("<"), 0) : end and end.end()])
    root = parse_strictly(tags)
    _unskin(root)
    etree.strip_elements(root, *(f"{{*}}{tag}" for tag in _UNUSED + _LOOKS * (not with_looks)))
    for node in list(root.iter("{*}node", "{*}visual_scene")):
        is_wanted = submesh is None or submesh in _names_of(node)
        for child in list(node):
            tag = etree.QName(child).localname
            if tag not in _IN_NODE or (tag == "instance_geometry" and not is_wanted):
                node.remove(child)
    for unit in root.iter("{*}unit"):
        unit.set("meter", unit.get("meter", "1").replace(",", "."))
    _choose_scene(root)
    return etree.tostring(root)


def _names_of(node: etree._Element) -> tuple[str | None, str | None]:
    """As in Gazebo, a node with no name has that of the nearest one above it."""
    names = (above.get("name") for above in (node, *node.iterancestors("{*}node")))
    return next(filter(None, names), None), node.get("id")


def _unskin(root: etree._Element) -> None:
    """A mesh on a skeleton stays in the pose in which it was bound."""
    skins = {f"#{c.get('id')}": skin for c in root.iter("{*}controller") for skin in c.findall("{*}skin")}
    for instance in list(root.iter("{*}instance_controller")):
        skin, parent, space = skins.get(instance.get("url", "")), instance.getparent(), _space_of(instance)
        if skin is not None and parent is not None:
            holder = etree.SubElement(parent, f"{space}node")
            if matrix := skin.findtext("{*}bind_shape_matrix"):
                etree.SubElement(holder, f"{space}matrix").text = matrix
            geometry = etree.SubElement(holder, f"{space}instance_geometry", url=skin.get("source", ""))
            geometry.extend(instance.findall("{*}bind_material"))


def _choose_scene(root: etree._Element) -> None:
    first, space = root.find("{*}library_visual_scenes/{*}visual_scene"), _space_of(root)
    if first is not None and root.find("{*}scene/{*}instance_visual_scene") is None:
        etree.strip_elements(root, "{*}scene")
        first.set("id", "scene")
        etree.SubElement(etree.SubElement(root, f"{space}scene"), f"{space}instance_visual_scene", url="#scene")


def _space_of(element: etree._Element) -> str:
    return element.tag[: element.tag.find("}") + 1]
